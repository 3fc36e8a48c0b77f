<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config>
    <prop id="network/model" value="SMPI"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <prop id="network/weight-S" value="0"/>
    <prop id="smpi/lat-factor" value="0:0.78939;107:0.47866;459:4;1270:4;3563:1;5032:0.25;40148:0.25;65496:4;160546:4"/>
    <prop id="smpi/bw-factor" value="0:0.8717;107:0.96655;459:1.0357;1270:0.9757;3563:1.0388;5032:1.0078;40148:0.99622;65496:0.98967;160546:0.99817"/>
    <prop id="smpi/os" value="0:1.1774e-06:5.0861e-11;65480:0:0"/>
    <prop id="smpi/ois" value="0:1.1667e-06:5.2373e-11;65480:0:0"/>
    <prop id="smpi/or" value="0:7.3096e-07:7.2346e-11;65480:0:0"/>
    <prop id="smpi/send-is-detached-thresh" value="65481"/>
    <prop id="smpi/async-small-thresh" value="65481"/>
  </config>
  <zone id="calibrated" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Measured by dperf calibrate"/>
    <prop id="dperf/cpu-model" value="AMD EPYC"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/memory-bandwidth" value="1:22.61GBps"/>
    <prop id="dperf/network-error" value="0.033"/>
    <prop id="dperf/compute-spread" value="0.038"/>
    <prop id="dperf/burst" value="3580"/>
    <prop id="dperf/burst-shared" value="no"/>
    <prop id="dperf/calls" value="
      3:1.8e-06:1.14e-06:1.91e-06
      15:1.87e-06:1.14e-06:1.91e-06
      63:1.83e-06:1.13e-06:1.92e-06
      255:1.81e-06:1.18e-06:1.94e-06
      1023:2e-06:1.49e-06:2.03e-06
      4092:8.95e-06:3.21e-06:2.41e-06
      16370:7.65e-06:5.45e-06:3.93e-06
      65480:1.73e-05:3.13e-05:9.98e-06"/>
    <prop id="dperf/packet" value="0"/>
    <prop id="dperf/head" value="0"/>
    <prop id="dperf/send-buffer" value="2075952"/>
    <prop id="dperf/clearance-queues" value="yes"/>
    <prop id="dperf/measurements" value="node cores 0 2 0;
      node hidden-cores 0 0 0;
      node packages 0 1 0;
      node memory-nodes 0 1 0;
      node cpu AMD EPYC;
      node memory 1 3.592265e+10 0.051;
      node memory 2 4.521178e+10 0.18;
      node speed 0 1.258402e+10 0.097;
      node one-machine 0 1 0;
      far one-way 0 2.487473e-06 0.13;
      far one-way 2097152 0.04382376 0.00019;
      far one-way 1572864 0.03287589 0.0005;
      far one-way 1048576 0.02189829 0.00067;
      far one-way 786432 0.01641348 0.001;
      far one-way 524288 0.01093374 0.00099;
      far one-way 393216 0.008188024 0.002;
      far one-way 262144 0.005440938 0.0012;
      far one-way 196608 0.00406539 0.00093;
      far one-way 131072 0.002692015 0.0043;
      far one-way 98304 0.002001314 0.0058;
      far one-way 65536 0.001316169 0.0037;
      far one-way 49152 0.000963948 0.0041;
      far one-way 32768 0.0006150549 0.0047;
      far one-way 24576 0.0004412791 0.0038;
      far one-way 16384 0.0002718812 0.012;
      far one-way 12288 0.0001837673 0.0098;
      far one-way 8192 9.82705e-05 0.021;
      far one-way 6144 5.498988e-05 0.038;
      far one-way 4096 1.058551e-05 0.21;
      far one-way 3072 4.970631e-06 0.34;
      far one-way 2048 4.428714e-06 0.13;
      far one-way 1536 4.491839e-06 0.21;
      far one-way 1024 2.655195e-06 0.32;
      far one-way 768 2.630487e-06 0.23;
      far one-way 512 3.004458e-06 0.35;
      far one-way 384 2.697064e-06 0.33;
      far one-way 256 2.594349e-06 0.24;
      far one-way 128 2.482086e-06 0.2;
      far one-way 64 2.689881e-06 0.23;
      far one-way 32 2.597753e-06 0.25;
      far one-way 65480 0.001316257 0.003;
      far one-way 65481 0.001318039 0.0067;
      far send 65480 1.732625e-05 0.49;
      far isend 65480 1.827225e-05 0.24;
      far receive 65480 3.1297e-05 0.3;
      far send 16370 7.6465e-06 0.37;
      far isend 16370 8.4826e-06 0.42;
      far receive 16370 5.45325e-06 0.33;
      far send 4092 8.948e-06 0.17;
      far isend 4092 7.74005e-06 0.26;
      far receive 4092 3.21175e-06 0.093;
      far send 1023 1.998981e-06 0.19;
      far isend 1023 2.166907e-06 0.28;
      far receive 1023 1.492281e-06 0.27;
      far send 255 1.808661e-06 0.057;
      far isend 255 1.801729e-06 0.055;
      far receive 255 1.183189e-06 0.11;
      far send 63 1.834619e-06 0.09;
      far isend 63 1.775113e-06 0.044;
      far receive 63 1.131259e-06 0.11;
      far send 15 1.871473e-06 0.094;
      far isend 15 1.829339e-06 0.1;
      far receive 15 1.142016e-06 0.067;
      far send 3 1.802641e-06 0.059;
      far isend 3 1.822661e-06 0.059;
      far receive 3 1.135212e-06 0.12;
      far large-receive 65481 0.001347907 0.014;
      far large-send 2097152 0.0004116475 0.4;
      far exchange-train 131072 0.005038447 0.00078;
      far exchange 2097152 0.04494049 0.0039;
      far exchange 524288 0.01120426 0.0014;
      far exchange 131072 0.002772301 0.0067;
      far exchange 32768 0.0006343422 0.0049;
      far exchange 8192 9.869036e-05 0.017;
      far eager 0 65481 0;
      far burst 0 3580 0;
      far drained 0 5.0275e-06 0;
      far lost 0 0.03989086 0"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1" speed="12.58Gf" core="1"
             bw="47.7372MBps" lat="0.12437us" sharing_policy="SPLITDUPLEX" limiter_link="93.1059MBps"
             loopback_bw="10000MBps" loopback_lat="0.3us"/>
  </zone>
</platform>
