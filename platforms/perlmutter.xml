<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 3072 nodes of 128 cores, each with a peak of 39.2 Gflop/s; 25 GB/s a node; a dragonfly with 16
         switches and 256 nodes in a group; a peak of 409.6 GB/s from memory.
       Assumed: 4 flop a cycle in plain C at 2.45 GHz; 2 links between two switches of a group, and 4 between two
         groups; 0.7 us on each link; 75% of the memory's peak, and 25 GB/s for one core; transfers inside a node.
         SimGrid routes by the shortest path, where the real network adapts to congestion.
       Sources: a third party's copy of NERSC's "Perlmutter Architecture". -->
  <zone id="perlmutter" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Perlmutter's CPU partition: 3072 nodes of 128 EPYC 7763 cores, Slingshot 11 dragonfly"/>
    <prop id="dperf/warning" value="perlmutter is not calibrated. Published: nodes, cores, link rate and topology. Assumed: core speed, latency, links between switches and sustained memory bandwidth"/>
    <prop id="dperf/memory-bandwidth" value="1:25GBps 16:280GBps 128:307GBps"/>
    <prop id="dperf/network-error" value="0.25"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-3071" speed="9.8Gf" core="128"
             bw="25GBps" lat="0.7us" sharing_policy="SPLITDUPLEX" loopback_bw="12GBps" loopback_lat="0.3us"
             topology="DRAGONFLY" topo_parameters="12,4;1,1;16,2;16"/>
  </zone>
</platform>
