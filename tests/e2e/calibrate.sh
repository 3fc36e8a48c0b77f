#!/usr/bin/env bash
# The probe finds what it was set up to find. Only figures that load on the machine cannot move are compared.
source "$(dirname "$0")/common.bash"
[[ -x $DPERF_PREFIX/lib/dperf/dperf-probe-openmpi ]] || needs dperf-probe-openmpi
needs smpirun

# Open MPI's eager limit counts its header, of under 100 bytes.
launcher='mpirun.openmpi --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo --mca btl_tcp_eager_limit 20000'
dperf calibrate --launcher "$launcher" --seconds 0.1 --json -o tcp.xml >tcp.json
expect_json tcp.json '.eager_limit_bytes > 19900 and .eager_limit_bytes <= 20000 and .core_flops > 0'
expect_json tcp.json '.between_nodes != null'
expect_json tcp.json '(.memory | length > 0) and .memory[-1].busy_cores == .cores'
for operation in add-latency sqrt l2-line memory-strided page-fault vector-bytes; do
    expect_text tcp.xml "operation $operation 0 [1-9]"
done
dperf calibrate --from tcp.xml -o again.xml >/dev/null
cmp tcp.xml again.xml
if [[ -x $DPERF_PREFIX/lib/dperf/dperf-probe-mpich ]]; then
    dperf calibrate --mpi mpich --seconds 0.1 --json -o mpich.xml >mpich.json
    expect_json mpich.json '(.inside_node // .between_nodes).bandwidth_bytes_per_second > 0'
fi

# The stored file is of a shared 100 Mbit/s link, on which TCP carries 1448 bytes in 1514, and acknowledges them.
dperf calibrate --from "$tests/data/calibration/version-1.xml" --nodes 8 --topology torus --json -o torus.xml >torus.json
expect_near bandwidth "$(jq .between_nodes.bandwidth_bytes_per_second torus.json)" "12.5e6 * 1448 / (1514 + 33)" 0.01
expect_json torus.json '.nodes == 8 and .duplex < 1.05 and .burst_bytes > 2048 and .burst_bytes <= 4096'

# It is a plain platform: smpirun takes it, and gives the time that dperf does. Both spend it on the network.
jacobi=$DPERF_PREFIX/share/dperf/samples/jacobi.c
smpicc -O1 -o simulated "$jacobi" -lm
smpirun -np 2 -platform torus.xml --cfg=smpi/simulate-computation:no ./simulated 400 50 >smpi.out 2>&1
mpicc.openmpi -O1 -o jacobi "$jacobi" -lm
grep -v dperf/burst torus.xml >steady.xml
dperf predict -n 2 --platform steady.xml --set speed=1e6x --set memory-bandwidth=1e6x --json -- ./jacobi 400 50 >predicted.json 2>/dev/null
expect_near "smpirun's time" "$(sed -n 's/^time: \(.*\) s/\1/p' smpi.out)" "$(jq .predicted_seconds predicted.json)" 0.02

expect_failure 1 --force dperf calibrate -o tcp.xml
expect_failure 1 'false ended with status 1' dperf calibrate --launcher false --force -o tcp.xml
expect_failure 1 'missing or incomplete' dperf calibrate --launcher true --force -o tcp.xml
cmp tcp.xml again.xml
expect_failure 1 'holds no measurements' dperf calibrate --from rosa -o new.xml
expect_failure 2 'flat, fat-tree, torus and dragonfly' dperf calibrate --topology ring --nodes 4 -o new.xml
expect_failure 2 'give --nodes' dperf calibrate --topology torus -o new.xml
expect_equal "files from failed runs" "$(find . -name '*new.xml*')" ""

# This stored file is of a duplex 400 Mbit/s link, where exchanges in a row really took twice a message's time each.
transport=$tests/data/calibration/version-1-transport.xml
for ((i = 0; i < 40; i++)); do
    printf '%s\n' '0 irecv 1 0 500000' '0 isend 1 0 500000' '0 waitall' '1 irecv 0 0 500000' '1 isend 0 0 500000' '1 waitall'
done >train.txt
dperf predict train.txt --platform "$transport" --json >train.json
expect_near "exchanges in a row" "$(jq .predicted_seconds train.json)" "40 * 2 * 500000 / (50e6 * 1448 / 1514)" 0.05
sed 's/id="dperf\/head" value="0"/id="dperf\/head" value="1kB"/' "$transport" >damaged.xml
expect_failure 1 "dperf/head is a number without a unit" dperf predict train.txt --platform damaged.xml

# This one also has the chance that an exchange falls out of step, which then takes a second message's time.
for ((i = 0; i < 400; i++)); do
    for rank in 0 1; do
        exchange=("$rank irecv $((1 - rank)) 0 200000" "$rank isend $((1 - rank)) 0 200000" "$rank waitall")
        printf '%s\n' "$rank barrier" "${exchange[@]}" "${exchange[@]}"
    done
done >pairs.txt
slips=$tests/data/calibration/version-1-slips.xml
chance=$(sed -n 's/.*"dperf\/slips" value="[0-9]*:\([0-9.]*\) .*/\1/p' "$slips")
dperf predict pairs.txt --platform "$slips" --json >pairs.json
expect_near "pairs of exchanges" "$(jq .predicted_seconds pairs.json)" "400 * (2 + $chance) * 200000 / (50e6 * 1448 / 1514)" 0.04
sed 's/id="dperf\/slips" value="[^"]*"/id="dperf\/slips" value="1000:2"/' "$slips" >damaged.xml
expect_failure 1 "dperf/slips has two words" dperf predict pairs.txt --platform damaged.xml
