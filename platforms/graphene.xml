<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Published: 144 nodes in cabinets of 39, 35, 30 and 40; 4 cores at 2.53 GHz; 1 Gbit/s Ethernet, with 10 Gbit/s
         between cabinets in SimGrid's model. The nodes also had 20 Gbit/s InfiniBand, which this file leaves out.
       Assumed: caches and NUMA domains, from general knowledge; 2 flop a cycle for traces that count flops (Grid'5000
         lists 8.0 Gflop/s a core); 24 us on each node's link, as in SimGrid's model of griffon at the same site, and
         24 us more between cabinets; memory bandwidth; transfers inside a node.
       Sources: grid5000/reference-repository, graphene-1.json; SimGrid's examples g5k.xml and griffon.xml. -->
  <zone id="graphene" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Grid'5000 graphene: 144 nodes of 4 Xeon X3440 cores, Gigabit Ethernet"/>
    <prop id="dperf/warning" value="graphene is not calibrated. Published: nodes, cores, clock and link rates. Assumed: caches, latency and memory bandwidth"/>
    <prop id="dperf/design" value="nehalem"/>
    <prop id="dperf/clock" value="2.53GHz"/>
    <prop id="dperf/l2" value="256KiB"/>
    <prop id="dperf/l3" value="8MiB"/>
    <prop id="dperf/cores-per-l3" value="4"/>
    <prop id="dperf/numa-domains" value="1"/>
    <prop id="dperf/memory-error" value="0.15"/>
    <prop id="dperf/memory-bandwidth" value="1:8GBps 4:12GBps"/>
    <prop id="dperf/overhead" value="2.5us"/>
    <prop id="dperf/message-rate" value="8e5"/>
    <prop id="dperf/network-error" value="0.5"/>
    <cluster id="cabinet1" prefix="graphene-" suffix="" radical="1-39" speed="5.06Gf" core="4"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="3GBps" loopback_lat="0.5us"
             router_id="switch1"/>
    <cluster id="cabinet2" prefix="graphene-" suffix="" radical="40-74" speed="5.06Gf" core="4"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="3GBps" loopback_lat="0.5us"
             router_id="switch2"/>
    <cluster id="cabinet3" prefix="graphene-" suffix="" radical="75-104" speed="5.06Gf" core="4"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="3GBps" loopback_lat="0.5us"
             router_id="switch3"/>
    <cluster id="cabinet4" prefix="graphene-" suffix="" radical="105-144" speed="5.06Gf" core="4"
             bw="1Gbps" lat="24us" sharing_policy="SPLITDUPLEX" loopback_bw="3GBps" loopback_lat="0.5us"
             router_id="switch4"/>
    <link id="uplink1" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <link id="uplink2" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <link id="uplink3" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <link id="uplink4" bandwidth="10Gbps" latency="12us" sharing_policy="SPLITDUPLEX"/>
    <zoneRoute src="cabinet1" dst="cabinet2" gw_src="switch1" gw_dst="switch2">
      <link_ctn id="uplink1" direction="UP"/><link_ctn id="uplink2" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet1" dst="cabinet3" gw_src="switch1" gw_dst="switch3">
      <link_ctn id="uplink1" direction="UP"/><link_ctn id="uplink3" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet1" dst="cabinet4" gw_src="switch1" gw_dst="switch4">
      <link_ctn id="uplink1" direction="UP"/><link_ctn id="uplink4" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet2" dst="cabinet3" gw_src="switch2" gw_dst="switch3">
      <link_ctn id="uplink2" direction="UP"/><link_ctn id="uplink3" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet2" dst="cabinet4" gw_src="switch2" gw_dst="switch4">
      <link_ctn id="uplink2" direction="UP"/><link_ctn id="uplink4" direction="DOWN"/>
    </zoneRoute>
    <zoneRoute src="cabinet3" dst="cabinet4" gw_src="switch3" gw_dst="switch4">
      <link_ctn id="uplink3" direction="UP"/><link_ctn id="uplink4" direction="DOWN"/>
    </zoneRoute>
  </zone>
</platform>
