<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- A generic network, not a measured one. The rate is the standard's line rate; the latency is assumed, and a
       message pays it twice, on its way to the switch and from it. -->
  <zone id="ethernet-1g" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Generic Gigabit Ethernet: 1 Gbit/s and 50 us between nodes, one switch"/>
    <prop id="dperf/cores" value="recording"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/overhead" value="2.5us"/>
    <prop id="dperf/message-rate" value="8e5"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-15" speed="1Gf" core="1"
             bw="1Gbps" lat="25us" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.3us"/>
  </zone>
</platform>
