<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config>
    <prop id="network/model" value="SMPI"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <prop id="network/weight-S" value="0"/>
    <prop id="smpi/lat-factor" value="0:0.66185;329:1.2705;1270:4;3563:1;5032:0.25;65496:4"/>
    <prop id="smpi/bw-factor" value="0:0.93905;329:0.99574;1270:0.98064;3563:1.0293;5032:1.0083;65496:0.99691"/>
    <prop id="smpi/os" value="0:9.9522e-07:1.4978e-10;65480:0:0"/>
    <prop id="smpi/ois" value="0:9.8065e-07:1.5081e-10;65480:0:0"/>
    <prop id="smpi/or" value="0:6.1126e-07:9.3287e-11;65480:0:0"/>
    <prop id="smpi/send-is-detached-thresh" value="65481"/>
    <prop id="smpi/async-small-thresh" value="65481"/>
  </config>
  <zone id="calibrated" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Measured by dperf calibrate"/>
    <prop id="dperf/cpu-model" value="AMD EPYC"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/memory-bandwidth" value="1:25.31GBps"/>
    <prop id="dperf/network-error" value="0.031"/>
    <prop id="dperf/compute-spread" value="0.022"/>
    <prop id="dperf/burst" value="3662"/>
    <prop id="dperf/burst-shared" value="no"/>
    <prop id="dperf/calls" value="
      3:1.77e-06:1.09e-06:1.61e-06
      15:1.78e-06:1.09e-06:1.61e-06
      63:1.77e-06:1.09e-06:1.62e-06
      255:1.81e-06:1.11e-06:1.67e-06
      1023:1.83e-06:1.16e-06:1.86e-06
      4092:7.46e-06:2.95e-06:2.6e-06
      16370:5.88e-06:4.05e-06:5.59e-06
      65480:1.05e-05:1.36e-05:1.75e-05"/>
    <prop id="dperf/packet" value="58"/>
    <prop id="dperf/head" value="0"/>
    <prop id="dperf/send-buffer" value="1768067"/>
    <prop id="dperf/clearance-queues" value="yes"/>
    <prop id="dperf/slips" value="261924:0.74 2095392:0.69"/>
    <prop id="dperf/measurements" value="node cores 0 2 0;
      node hidden-cores 0 0 0;
      node packages 0 1 0;
      node memory-nodes 0 1 0;
      node cpu AMD EPYC;
      node memory 1 2.837028e+10 0.036;
      node memory 2 5.061521e+10 0.087;
      node speed 0 1.727757e+10 0.067;
      operation instruction 0 4.78210249e-11 0;
      operation iteration 0 2.80578671e-10 0;
      operation integer-latency 0 2.70813039e-10 0;
      operation integer-multiply-latency 0 7.95288169e-10 0;
      operation integer-divide 0 1.59603875e-09 0;
      operation integer-divide-latency 0 3.17156978e-09 0;
      operation add 0 1.36932354e-10 0;
      operation add-latency 0 5.33935451e-10 0;
      operation multiply 0 1.40594536e-10 0;
      operation multiply-latency 0 7.98645039e-10 0;
      operation divide 0 1.06146247e-09 0;
      operation divide-latency 0 3.4399108e-09 0;
      operation sqrt 0 1.98599237e-09 0;
      operation sqrt-latency 0 5.54388413e-09 0;
      operation load 0 1.40014667e-10 0;
      operation load-latency 0 1.32403555e-09 0;
      operation store 0 1.40319756e-10 0;
      operation store-to-load-latency 0 2.6416016e-09 0;
      operation misprediction 0 7.23342908e-09 0;
      operation call 0 1.09600817e-09 0;
      operation exp 0 3.49984741e-09 0;
      operation log 0 2.72839362e-09 0;
      operation sin 0 8.89639284e-09 0;
      operation pow 0 9.79895021e-09 0;
      operation rand 0 1.22504273e-08 0;
      operation malloc 0 8.86157225e-09 0;
      operation printf 0 1.76715331e-07 0;
      operation l2-line 0 4.72703837e-10 0;
      operation l3-line 0 1.02824421e-09 0;
      operation memory-line 0 1.50776118e-09 0;
      operation l2-strided 0 5.3177377e-10 0;
      operation l3-strided 0 8.70982834e-10 0;
      operation memory-strided 0 2.26609896e-09 0;
      operation page-walk 0 1.83123595e-09 0;
      operation page-fault 0 7.75203613e-07 0;
      operation l1-bytes 0 49152 0;
      operation l2-bytes 0 1048576 0;
      operation l3-bytes 0 33554432 0;
      operation l3-cores 0 2 0;
      operation vector-bytes 0 64 0;
      operation core-flops 0 2.11389408e+10 0;
      node one-machine 0 1 0;
      far drained 460 1.084663e-05 0.00065;
      far one-way 0 2.111398e-06 0.042;
      far one-way 2097152 0.04380224 0.00026;
      far one-way 1572864 0.032843 0.00043;
      far one-way 1048576 0.02188119 0.00055;
      far one-way 786432 0.01639703 0.00034;
      far one-way 524288 0.01091261 0.00061;
      far one-way 393216 0.008166764 0.00045;
      far one-way 262144 0.005421956 0.00084;
      far one-way 196608 0.00405129 0.0011;
      far one-way 131072 0.002679558 0.001;
      far one-way 98304 0.001994049 0.0015;
      far one-way 65536 0.001308026 0.002;
      far one-way 49152 0.0009586416 0.0018;
      far one-way 32768 0.0006126694 0.0024;
      far one-way 24576 0.0004395956 0.0012;
      far one-way 16384 0.0002697082 0.0019;
      far one-way 12288 0.0001824799 0.0052;
      far one-way 8192 9.830769e-05 0.015;
      far one-way 6144 5.397633e-05 0.012;
      far one-way 4096 9.777901e-06 0.079;
      far one-way 3072 4.56101e-06 0.15;
      far one-way 2048 4.392396e-06 0.19;
      far one-way 1536 3.737677e-06 0.079;
      far one-way 1024 2.499071e-06 0.24;
      far one-way 768 2.546855e-06 0.27;
      far one-way 512 2.341017e-06 0.12;
      far one-way 384 2.349154e-06 0.18;
      far one-way 256 2.575891e-06 0.22;
      far one-way 128 2.253826e-06 0.12;
      far one-way 64 2.22516e-06 0.095;
      far one-way 32 2.13617e-06 0.055;
      far one-way 65480 0.001305442 0.0032;
      far one-way 65481 0.001307966 0.0027;
      far send 65480 1.04635e-05 0.044;
      far isend 65480 1.14545e-05 0.12;
      far receive 65480 1.36455e-05 0.22;
      far send 16370 5.8789e-06 0.067;
      far isend 16370 5.6133e-06 0.038;
      far receive 16370 4.04875e-06 0.064;
      far send 4092 7.46375e-06 0.2;
      far isend 4092 6.323601e-06 0.13;
      far receive 4092 2.9475e-06 0.062;
      far send 1023 1.826092e-06 0.036;
      far isend 1023 1.8095e-06 0.02;
      far receive 1023 1.157562e-06 0.021;
      far send 255 1.813356e-06 0.036;
      far isend 255 1.796551e-06 0.046;
      far receive 255 1.111797e-06 0.037;
      far send 63 1.768705e-06 0.011;
      far isend 63 1.771801e-06 0.029;
      far receive 63 1.088645e-06 0.02;
      far send 15 1.776376e-06 0.024;
      far isend 15 1.743e-06 0.012;
      far receive 15 1.09277e-06 0.028;
      far send 3 1.771625e-06 0.023;
      far isend 3 1.739656e-06 0.017;
      far receive 3 1.086083e-06 0.016;
      far large-receive 65481 0.001316861 0.01;
      far large-send 2097152 0.006876068 1.4;
      far exchange-train 131072 0.005028848 0.00056;
      far exchange 2097152 0.04498277 0.0072;
      far exchange 524288 0.01130968 0.018;
      far exchange 131072 0.002762162 0.0036;
      far exchange 32768 0.0006284299 0.0016;
      far exchange 8192 9.707834e-05 0.0032;
      far eager 0 65481 0;
      far burst 0 3662 0;
      far lost 0 0.01489404 0;
      far slips 261924 0.7393939 0;
      far slips 2095392 0.6941176 0"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1" speed="17.28Gf" core="1"
             bw="47.782MBps" lat="0.10557us" sharing_policy="SPLITDUPLEX" limiter_link="93.0602MBps"
             loopback_bw="10000MBps" loopback_lat="0.3us"/>
  </zone>
</platform>
