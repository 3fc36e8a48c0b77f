<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Assumed: everything. Each peer runs one rank on a core like the recording core. Its upload, 20 Mbit/s, limits
         a transfer between two peers, and this file gives its download the same rate. Each peer is 15 ms from the
         middle of the network, which is never the bottleneck. -->
  <zone id="home-peers" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Peers on home links: any number of PCs, 20 Mbit/s and 30 ms between them"/>
    <prop id="dperf/warning" value="home-peers is not calibrated and nothing in it is published. Assumed: link rates, latency, and cores like the recording core"/>
    <prop id="dperf/cores" value="recording"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/overhead" value="2.5us"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="peers" prefix="peer-" suffix="" radical="0-15" speed="1Gf" core="1"
             bw="20Mbps" lat="15ms" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.3us"/>
  </zone>
</platform>
