<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 1844 nodes of 8 Opteron cores at 2.4 GHz; a 3-D torus with links of 9.6 GB/s.
       Assumed: a torus of 10 x 12 x 16, which has 1920 places; that the 9.6 GB/s count both directions; 1 us on each
         hop; caches and NUMA domains, from general knowledge; 1.7 flop a cycle for traces that count flops; memory
         bandwidth; transfers inside a node; overheads and the message rate; 2.0 GB/s for one rank, as Sandia
         measured on the older SeaStar 2.1.
       Sources: the CSCS course "Parallel Profiling using IPM on Rosa"; euroben.nl/reports/web10/xe6.php. -->
  <zone id="rosa" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="CSCS Rosa (Cray XT5, 2009): 1844 nodes of 8 Opteron cores, 3-D torus"/>
    <prop id="dperf/warning" value="rosa is not calibrated. Published: nodes, cores, clock, link rate and kind of topology. Assumed: the shape of the torus, caches, latency and memory bandwidth"/>
    <prop id="dperf/design" value="amdfam10"/>
    <prop id="dperf/clock" value="2.4GHz"/>
    <prop id="dperf/l2" value="512KiB"/>
    <prop id="dperf/l3" value="6MiB"/>
    <prop id="dperf/cores-per-l3" value="4"/>
    <prop id="dperf/numa-domains" value="2"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:6GBps 8:18GBps"/>
    <prop id="dperf/mpi" value="cray"/>
    <prop id="dperf/overhead" value="0.5us"/>
    <prop id="dperf/eager-limit" value="131072"/>
    <prop id="dperf/message-rate" value="2e6"/>
    <prop id="dperf/pair-share" value="0.42"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1919" speed="4.08Gf" core="8"
             bw="4.8GBps" lat="1us" sharing_policy="SPLITDUPLEX" loopback_bw="2GBps" loopback_lat="0.6us"
             topology="TORUS" topo_parameters="10,12,16"/>
  </zone>
</platform>
