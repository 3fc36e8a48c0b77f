<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 1080 nodes on 72 blades; 2 Cortex-A15 cores at 1.7 GHz.
       Assumed: the whole network: 1 Gbit/s and 30 us on each link, a switch on each blade of 15 nodes, and 10 Gbit/s
         from it to one above; caches and NUMA domains, from general knowledge; 0.9 flop a cycle for traces that count
         flops; memory bandwidth; transfers inside a node. The GPUs are left out.
       Sources: bsc.es, "Innovative embedded architecture for HPC made in Europe"; tgdaily.com, "Mont-Blanc
         supercomputer powered by Samsung's Exynos". -->
  <zone id="mont-blanc" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Mont-Blanc prototype: 1080 nodes of 2 Cortex-A15 cores, with an assumed Gigabit Ethernet"/>
    <prop id="dperf/warning" value="mont-blanc is not calibrated. Published: nodes, cores and clock. Assumed: the whole network, caches and memory bandwidth"/>
    <prop id="dperf/design" value="cortex-a15"/>
    <prop id="dperf/clock" value="1.7GHz"/>
    <prop id="dperf/l2" value="32KiB"/>
    <prop id="dperf/l3" value="1MiB"/>
    <prop id="dperf/cores-per-l3" value="2"/>
    <prop id="dperf/numa-domains" value="1"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:4.5GBps 2:5.5GBps"/>
    <prop id="dperf/overhead" value="10us"/>
    <prop id="dperf/message-rate" value="2e5"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1079" speed="1.53Gf" core="2"
             bw="1Gbps" lat="30us" sharing_policy="SPLITDUPLEX" loopback_bw="1.5GBps" loopback_lat="1.5us"
             topology="FAT_TREE" topo_parameters="2;15,72;1,1;1,10"/>
  </zone>
</platform>
