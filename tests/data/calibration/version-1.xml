<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config>
    <prop id="network/model" value="SMPI"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
    <prop id="network/weight-S" value="0"/>
    <prop id="smpi/lat-factor" value="0:0.49196;61:0.25;197:0.33499;1270:3.0195;3563:0.25;10049:0.25;65496:4"/>
    <prop id="smpi/bw-factor" value="0:1.0301;61:0.95469;197:0.98905;1270:0.97527;3563:1.0572;10049:1.011;65496:0.99672"/>
    <prop id="smpi/os" value="0:3.1577e-06:2.5272e-10;65480:0:0"/>
    <prop id="smpi/ois" value="0:3.2072e-06:2.6063e-10;65480:0:0"/>
    <prop id="smpi/or" value="0:1.8985e-06:2.1007e-10;65480:0:0"/>
    <prop id="smpi/send-is-detached-thresh" value="65481"/>
    <prop id="smpi/async-small-thresh" value="65481"/>
  </config>
  <zone id="calibrated" routing="Full">
    <prop id="dperf/format" value="1"/>
    <prop id="dperf/description" value="Measured by dperf calibrate"/>
    <prop id="dperf/cpu-model" value="AMD EPYC"/>
    <prop id="dperf/grow" value="yes"/>
    <prop id="dperf/memory-bandwidth" value="1:20.5GBps"/>
    <prop id="dperf/network-error" value="0.072"/>
    <prop id="dperf/burst" value="3300"/>
    <prop id="dperf/burst-shared" value="yes"/>
    <prop id="dperf/measurements" value="node cores 0 2 0;
      node hidden-cores 0 0 0;
      node packages 0 1 0;
      node memory-nodes 0 1 0;
      node cpu AMD EPYC;
      node memory 1 3.552841e+10 0.047;
      node memory 2 4.099825e+10 0.047;
      node speed 0 1.921806e+10 0.01;
      node one-machine 0 1 0;
      far one-way 0 6.718192e-06 0.12;
      far one-way 524288 0.04460991 0.001;
      far one-way 393216 0.03342865 0.0017;
      far one-way 262144 0.02220327 0.00048;
      far one-way 196608 0.01662594 0.0049;
      far one-way 131072 0.01098769 0.0033;
      far one-way 98304 0.008162064 0.0035;
      far one-way 65536 0.005380765 0.01;
      far one-way 49152 0.003941454 0.01;
      far one-way 32768 0.002521741 0.0067;
      far one-way 24576 0.001823211 0.019;
      far one-way 16384 0.00111414 0.01;
      far one-way 12288 0.0007592828 0.004;
      far one-way 8192 0.0003979698 0.016;
      far one-way 6144 0.0002261215 0.044;
      far one-way 4096 5.364247e-05 0.2;
      far one-way 3072 1.739814e-05 0.23;
      far one-way 2048 1.279606e-05 0.2;
      far one-way 1536 1.296961e-05 0.13;
      far one-way 1024 8.746522e-06 0.19;
      far one-way 768 7.513474e-06 0.2;
      far one-way 512 7.280171e-06 0.22;
      far one-way 384 6.979346e-06 0.17;
      far one-way 256 7.16837e-06 0.21;
      far one-way 128 7.329708e-06 0.1;
      far one-way 64 6.877626e-06 0.083;
      far one-way 32 6.652917e-06 0.057;
      far one-way 65480 0.005336629 0.0049;
      far one-way 65481 0.005400896 0.01;
      far send 65480 3.8858e-05 0.39;
      far isend 65480 4.2144e-05 0.27;
      far receive 65480 4.2523e-05 0.53;
      far send 16370 2.8593e-05 0.33;
      far isend 16370 2.98495e-05 0.38;
      far receive 16370 2.4717e-05 0.46;
      far send 4092 2.8399e-05 0.57;
      far isend 4092 2.5685e-05 0.47;
      far receive 4092 1.33005e-05 0.59;
      far send 1023 5.669857e-06 0.093;
      far isend 1023 5.978714e-06 0.23;
      far receive 1023 3.7138e-06 0.26;
      far send 255 5.94075e-06 0.052;
      far isend 255 5.968875e-06 0.17;
      far receive 255 3.665363e-06 0.24;
      far send 63 5.736364e-06 0.12;
      far isend 63 5.815091e-06 0.12;
      far receive 63 3.401375e-06 0.16;
      far send 15 5.60332e-06 0.11;
      far isend 15 5.80476e-06 0.14;
      far receive 15 3.529474e-06 0.16;
      far send 3 5.793077e-06 0.12;
      far isend 3 5.803423e-06 0.11;
      far receive 3 3.37445e-06 0.16;
      far exchange 524288 0.08943506 0.0015;
      far exchange 131072 0.02218781 0.0012;
      far exchange 32768 0.005169799 0.0044;
      far eager 0 65481 0;
      far burst 0 3300 0;
      far lost 0 0.06439295 0"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-1" speed="19.22Gf" core="1"
             bw="11.6665MBps" lat="0.33591us" sharing_policy="SHARED" bb_bw="11.6665MBps" bb_lat="0us"
             loopback_bw="10000MBps" loopback_lat="0.3us"/>
  </zone>
</platform>
