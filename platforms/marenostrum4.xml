<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 3456 nodes of 48 cores at 2.1 GHz; 100 Gbit/s Omni-Path in a full fat-tree, with three 48-port
         edge switches for each rack of 72 nodes; 12 DIMMs of DDR4-2667, a peak of 256 GB/s.
       Assumed: caches and NUMA domains, from general knowledge; 3 flop a cycle for traces that count flops (the peak
         is 67 Gflop/s a core); 1.1 us between neighbours; overheads and the message rate;
         the director switches as 6 of one level; 75% of the memory's
         peak, and 12 GB/s for one core; transfers inside a node.
       Sources: bsc.es/marenostrum/marenostrum/technical-information. -->
  <zone id="marenostrum4" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="MareNostrum 4: 3456 nodes of 48 Xeon 8160 cores, 100 Gbit/s Omni-Path fat-tree"/>
    <prop id="dperf/warning" value="marenostrum4 is not calibrated. Published: nodes, cores, clock, link rate and topology. Assumed: caches, latency and sustained memory bandwidth"/>
    <prop id="dperf/design" value="skylake-avx512"/>
    <prop id="dperf/clock" value="2.1GHz"/>
    <prop id="dperf/l2" value="1MiB"/>
    <prop id="dperf/l3" value="33MiB"/>
    <prop id="dperf/cores-per-l3" value="24"/>
    <prop id="dperf/numa-domains" value="2"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:12GBps 48:192GBps"/>
    <prop id="dperf/mpi" value="intel"/>
    <prop id="dperf/overhead" value="0.25us"/>
    <prop id="dperf/eager-limit" value="65536"/>
    <prop id="dperf/message-rate" value="8e7"/>
    <prop id="dperf/hop-latency" value="0.11us"/>
    <prop id="dperf/routes-collide" value="yes"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-3455" speed="6.3Gf" core="48"
             bw="100Gbps" lat="0.55us" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.4us"
             topology="FAT_TREE" topo_parameters="2;24,144;1,6;1,4"/>
  </zone>
</platform>
