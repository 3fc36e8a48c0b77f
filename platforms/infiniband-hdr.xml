<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- A generic network, not a measured one. The rate is the standard's line rate; the latency is assumed, and a
       message pays it twice, on its way to the switch and from it. -->
  <zone id="infiniband-hdr" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Generic HDR InfiniBand: 200 Gbit/s and 1.2 us between nodes, one switch"/>
    <prop id="dperf/cores" value="recording"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/overhead" value="0.2us"/>
    <prop id="dperf/eager-limit" value="8192"/>
    <prop id="dperf/message-rate" value="1e8"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-15" speed="1Gf" core="1"
             bw="200Gbps" lat="0.6us" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.3us"/>
  </zone>
</platform>
