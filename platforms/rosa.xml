<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 1844 nodes of 8 Opteron cores at 2.4 GHz; a 3-D torus with links of 9.6 GB/s.
       Assumed: a torus of 10 x 12 x 16, which has 1920 places; that the 9.6 GB/s count both directions; 1 us on
         each hop; 1.7 flop a cycle in plain C; memory bandwidth; transfers inside a node.
       Sources: the CSCS course "Parallel Profiling using IPM on Rosa"; euroben.nl/reports/web10/xe6.php. -->
  <zone id="rosa" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="CSCS Rosa (Cray XT5, 2009): 1844 nodes of 8 Opteron cores, 3-D torus"/>
    <prop id="dperf/warning" value="rosa is not calibrated. Published: nodes, cores, clock, link rate and kind of topology. Assumed: the shape of the torus, core speed, latency and memory bandwidth"/>
    <prop id="dperf/memory-bandwidth" value="1:6GBps 4:16GBps 8:18GBps"/>
    <prop id="dperf/network-error" value="0.25"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1919" speed="4.08Gf" core="8"
             bw="4.8GBps" lat="1us" sharing_policy="SPLITDUPLEX" loopback_bw="2GBps" loopback_lat="0.6us"
             topology="TORUS" topo_parameters="10,12,16"/>
  </zone>
</platform>
