<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 96 cores at up to 3.6 GHz; 100 Gbit/s, with full bisection in a placement group.
       Measured by others: 15.7 us for a small message, and 4.43 GB/s for one pair of ranks.
       Assumed: caches and NUMA domains, from general knowledge; 4 flop a cycle for traces that count flops, at 3.4
         GHz; one switch; that all ranks together reach 95% of the link's rate; overheads and the message rate; memory
         bandwidth; transfers inside a node.
       Sources: a third party's copy of the EC2 FAQ; the AWS Well-Architected HPC Lens; the OSU latencies in
         converged-computing/performance-study. -->
  <zone id="aws-hpc6a" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="AWS hpc6a: any number of nodes of 96 EPYC Milan cores, 100 Gbit/s Ethernet with EFA"/>
    <prop id="dperf/warning" value="aws-hpc6a is not calibrated. Published: cores, clock, link rate and ping-pong. Assumed: caches, one switch and memory bandwidth"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/design" value="znver3"/>
    <prop id="dperf/clock" value="3.4GHz"/>
    <prop id="dperf/l2" value="512KiB"/>
    <prop id="dperf/l3" value="32MiB"/>
    <prop id="dperf/cores-per-l3" value="8"/>
    <prop id="dperf/numa-domains" value="4"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:25GBps 96:307GBps"/>
    <prop id="dperf/overhead" value="0.7us"/>
    <prop id="dperf/eager-limit" value="65536"/>
    <prop id="dperf/message-rate" value="1e7"/>
    <prop id="dperf/pair-share" value="0.372"/>
    <prop id="dperf/network-error" value="0.7"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-15" speed="13.6Gf" core="96"
             bw="11.9GBps" lat="7.85us" sharing_policy="SPLITDUPLEX" loopback_bw="21GBps" loopback_lat="0.45us"/>
  </zone>
</platform>
