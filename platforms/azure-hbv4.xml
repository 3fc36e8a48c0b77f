<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: up to 300 nodes in a job; 176 cores at 2.55 to 3.7 GHz; 400 Gbit/s in a non-blocking fat-tree,
         with a latency under 2 us; 750 to 780 GB/s in STREAM Triad.
       Assumed: caches and NUMA domains, from general knowledge; 4 flop a cycle for traces that count flops, at 3.3
         GHz (the peak is 53 Gflop/s a core); two levels with 30 nodes on each edge switch; 1.6 us between
         neighbours, as measured on HBv3; overheads and the message rate;
         memory bandwidth with fewer than all cores; transfers inside a node.
       Sources: MicrosoftDocs/azure-compute-docs, hbv4-series-overview.md and hbv4-performance.md; Azure's summary
         of the HBv4 series. -->
  <zone id="azure-hbv4" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Azure HBv4: 300 nodes of 176 EPYC 9V33X cores, 400 Gbit/s NDR InfiniBand fat-tree"/>
    <prop id="dperf/warning" value="azure-hbv4 is not calibrated. Published: nodes, cores, clock, link rate, kind of topology and memory bandwidth. Assumed: caches, switch sizes and latency"/>
    <prop id="dperf/design" value="znver4"/>
    <prop id="dperf/clock" value="3.3GHz"/>
    <prop id="dperf/l2" value="1MiB"/>
    <prop id="dperf/l3" value="96MiB"/>
    <prop id="dperf/cores-per-l3" value="8"/>
    <prop id="dperf/numa-domains" value="4"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:40GBps 176:765GBps"/>
    <prop id="dperf/overhead" value="0.2us"/>
    <prop id="dperf/eager-limit" value="8192"/>
    <prop id="dperf/message-rate" value="1.65e8"/>
    <prop id="dperf/hop-latency" value="0.13us"/>
    <prop id="dperf/routes-collide" value="yes"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-299" speed="13.2Gf" core="176"
             bw="400Gbps" lat="0.8us" sharing_policy="SPLITDUPLEX" loopback_bw="34GBps" loopback_lat="0.45us"
             topology="FAT_TREE" topo_parameters="2;30,10;1,15;1,2"/>
  </zone>
</platform>
