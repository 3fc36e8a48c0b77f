<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 3072 nodes of 128 cores, each with a peak of 39.2 Gflop/s; 25 GB/s a node; a dragonfly with 16
         switches and 256 nodes in a group; a peak of 409.6 GB/s from memory.
       Assumed: caches and NUMA domains, from general knowledge; 4 flop a cycle for traces that count flops, at 2.45
         GHz; that adaptive routes make the dragonfly as good as one switch, as the published all-to-alls of ARCHER2
         show up to 32 nodes; 2.3 us between nodes and 95% of the link's rate; overheads and the message rate; 75% of
         the memory's peak, and 25 GB/s for one core; transfers inside a node.
       Sources: a third party's copy of NERSC's "Perlmutter Architecture". -->
  <zone id="perlmutter" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Perlmutter's CPU partition: 3072 nodes of 128 EPYC 7763 cores, Slingshot 11 dragonfly"/>
    <prop id="dperf/warning" value="perlmutter is not calibrated. Published: nodes, cores, link rate and topology. Assumed: caches, latency, a network that never blocks, and sustained memory bandwidth"/>
    <prop id="dperf/design" value="znver3"/>
    <prop id="dperf/clock" value="2.87GHz"/>
    <prop id="dperf/base-clock" value="2.45GHz"/>
    <prop id="dperf/l2" value="512KiB"/>
    <prop id="dperf/l3" value="32MiB"/>
    <prop id="dperf/cores-per-l3" value="8"/>
    <prop id="dperf/numa-domains" value="8"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:25GBps 128:307GBps"/>
    <prop id="dperf/mpi" value="cray"/>
    <prop id="dperf/overhead" value="0.25us"/>
    <prop id="dperf/eager-limit" value="16384"/>
    <prop id="dperf/message-rate" value="1e8"/>
    <prop id="dperf/progress" value="yes"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-3071" speed="9.8Gf" core="128"
             bw="23.8GBps" lat="1.15us" sharing_policy="SPLITDUPLEX" loopback_bw="21GBps" loopback_lat="0.45us"/>
  </zone>
</platform>
