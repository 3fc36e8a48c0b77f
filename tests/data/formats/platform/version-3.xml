<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "http://simgrid.gforge.inria.fr/simgrid.dtd" [<!ENTITY speed "1E9">]>
<platform version="3">
  <config id="General"><prop id="network/TCP_gamma" value="4194304"/></config>
  <AS id="top" routing="Full">
    <cluster id="c" prefix="n" suffix=".site" radical="0-3,7" power="&speed;" core="2" bw="1.25E8" lat="5E-5"/>
    <AS id="other" routing="Full">
      <host id="h" power="1Gf,500Mf"/>
      <peer id="p" speed="1Gf" bw_in="1MBps" bw_out="8Mbps" coordinates="1 2 3"/>
      <cabinet id="k" prefix="k" suffix="" radical="1-2" power="1Gf" bw="1GBps" lat="1us"/>
    </AS>
    <link id="l" bandwidth="1Gbps" latency="10us" sharing_policy="FULLDUPLEX"/>
    <ASroute src="c" dst="other" gw_src="nc_router.site" gw_dst="h"><link_ctn id="l"/></ASroute>
  </AS>
</platform>
