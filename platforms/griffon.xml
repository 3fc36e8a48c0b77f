<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 92 nodes in cabinets of 32, 28 and 32; 8 cores at 2.5 GHz; 1 Gbit/s Ethernet. From SimGrid's
         model, not from a measurement: 10 Gbit/s and 24 us between cabinets, and 24 us on each node's link. The
         nodes also had 20 Gbit/s InfiniBand, which this file leaves out.
       Assumed: caches and NUMA domains, from general knowledge; 1.8 flop a cycle for traces that count flops; memory
         bandwidth; transfers inside a node.
       Sources: grid5000/reference-repository, griffon-1.json; SimGrid's example griffon.xml. -->
  <zone id="griffon" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Grid'5000 griffon: 92 nodes of 8 Xeon L5420 cores, Gigabit Ethernet"/>
    <prop id="dperf/warning" value="griffon is not calibrated. Published: nodes, cores, clock and link rates. Assumed: caches, latency and memory bandwidth"/>
    <prop id="dperf/design" value="penryn"/>
    <prop id="dperf/clock" value="2.5GHz"/>
    <prop id="dperf/l2" value="32KiB"/>
    <prop id="dperf/l3" value="6MiB"/>
    <prop id="dperf/cores-per-l3" value="2"/>
    <prop id="dperf/numa-domains" value="1"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:3.5GBps 8:7GBps"/>
    <prop id="dperf/overhead" value="2.5us"/>
    <prop id="dperf/message-rate" value="8e5"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="cabinet1" prefix="griffon-" suffix="" radical="1-29,58-60" speed="4.5Gf" core="8"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="1.5GBps" loopback_lat="0.6us"
             router_id="switch1"/>
    <cluster id="cabinet2" prefix="griffon-" suffix="" radical="30-57" speed="4.5Gf" core="8"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="1.5GBps" loopback_lat="0.6us"
             router_id="switch2"/>
    <cluster id="cabinet3" prefix="griffon-" suffix="" radical="61-92" speed="4.5Gf" core="8"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="1.5GBps" loopback_lat="0.6us"
             router_id="switch3"/>
    <link id="uplink1" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <link id="uplink2" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <link id="uplink3" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <zoneRoute src="cabinet1" dst="cabinet2" gw_src="switch1" gw_dst="switch2">
      <link_ctn id="uplink1" direction="UP"/><link_ctn id="uplink2" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet1" dst="cabinet3" gw_src="switch1" gw_dst="switch3">
      <link_ctn id="uplink1" direction="UP"/><link_ctn id="uplink3" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet2" dst="cabinet3" gw_src="switch2" gw_dst="switch3">
      <link_ctn id="uplink2" direction="UP"/><link_ctn id="uplink3" direction="DOWN"/>
    </zoneRoute>
  </zone>
</platform>
