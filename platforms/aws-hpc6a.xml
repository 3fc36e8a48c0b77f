<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 96 cores at up to 3.6 GHz; 100 Gbit/s, with full bisection in a placement group. One user measured
         9.87 us for one byte, and 5.8 GB/s for one pair of ranks.
       Assumed: caches and NUMA domains, from general knowledge; 4 flop a cycle for traces that count flops, at 3.4
         GHz; that the 9.87 us hold between nodes; one switch; the full link rate also for a single pair; memory
         bandwidth; transfers inside a node.
       Sources: a third party's copy of the EC2 FAQ; the AWS Well-Architected HPC Lens; aws/aws-parallelcluster,
         report 6449. -->
  <zone id="aws-hpc6a" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="AWS hpc6a: any number of nodes of 96 EPYC Milan cores, 100 Gbit/s Ethernet with EFA"/>
    <prop id="dperf/warning" value="aws-hpc6a is not calibrated. Published: cores, clock and link rate. Assumed: caches, latency, one switch and memory bandwidth"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/design" value="znver3"/>
    <prop id="dperf/clock" value="3.4GHz"/>
    <prop id="dperf/l2" value="512KiB"/>
    <prop id="dperf/l3" value="32MiB"/>
    <prop id="dperf/cores-per-l3" value="8"/>
    <prop id="dperf/numa-domains" value="4"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:25GBps 96:307GBps"/>
    <prop id="dperf/network-error" value="0.25"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-15" speed="13.6Gf" core="96"
             bw="100Gbps" lat="4.935us" sharing_policy="SPLITDUPLEX" loopback_bw="12GBps" loopback_lat="0.3us"/>
  </zone>
</platform>
