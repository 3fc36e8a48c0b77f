#!/usr/bin/env bash
# Each family of calls, replayed on a slow network, against SMPI running the program itself or against a closed form.
source "$(dirname "$0")/common.bash"
needs smpicc smpirun "$DPERF_PREFIX/lib/dperf/dperf-replay"

mpicc.openmpi -O1 -o native "$programs/replay_families.c"
smpicc -O1 -o simulated "$programs/replay_families.c"

# platform FILE [KEY:VALUE...]: 1 MB/s and 100 us between nodes.
platform() {
    local file=$1 option
    shift
    {
        echo '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">'
        echo '<platform version="4.1"><config>'
        for option in smpi/host-speed:1Gf "$@"; do echo "<prop id=\"${option%%:*}\" value=\"${option#*:}\"/>"; done
        echo '</config><zone id="z" routing="Full">'
        echo '<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" core="2" bw="1MBps" lat="50us"'
        echo 'loopback_bw="20MBps" loopback_lat="1us"/></zone></platform>'
    } >"$file"
}

# Algorithms that SMPI has, and what dperf assumes where a platform is silent, spelled out for smpirun.
algorithms=(smpi/allgather:bruck smpi/allgatherv:ompi_bruck smpi/allreduce:rdb smpi/alltoall:ring smpi/alltoallv:ring
    smpi/barrier:ompi_bruck smpi/bcast:binomial_tree smpi/gather:ompi_binomial smpi/reduce:binomial
    smpi/reduce_scatter:mpich smpi/scatter:ompi_binomial)
platform bare.xml
platform plain.xml "${algorithms[@]}"
platform spelled.xml "${algorithms[@]}" network/crosstraffic:0 network/TCP-gamma:0 smpi/async-small-thresh:65536 \
    smpi/lat-factor:0:1 smpi/bw-factor:0:1
platform tuned.xml network/model:SMPI network/crosstraffic:1 network/TCP-gamma:4194304 smpi/async-small-thresh:0 \
    smpi/coll-selector:default 'smpi/os:0:1e-3:1e-7;65536:0:0' smpi/ois:0:5e-4:0 'smpi/or:0:1e-3:2e-7;65536:0:0'
printf 'n%d\n' 0 1 2 3 >hosts

predicted() {
    dperf predict "$1.dperf" --platform "$2" --hostfile hosts --set speed=1e9x --json >prediction.json
    expect_json prediction.json '[.warnings[] | select(test("not modelled|unmatched"))] == []'
    jq .predicted_seconds prediction.json
}

simulated() {
    smpirun -np 4 -platform "$2" -hostfile hosts --cfg=smpi/simulate-computation:no --cfg=smpi/grow-injected-times:no \
        --log=root.thresh:error ./simulated "$1" | sort -g | tail -1
}

for family in send_modes persistent_ring polling_and_uneven_collectives probes_and_wildcards cancel collectives \
    in_place_and_derived_types rows_and_columns fences; do
    dperf record -n 4 --mode exact -o "$family.dperf" -- ./native "$family" &>record.log || fail "$(cat record.log)"
    expect_near "$family" "$(predicted "$family" plain.xml)" "$(simulated "$family" spelled.xml)" 0.02
    expect_near "$family on a tuned platform" "$(predicted "$family" tuned.xml)" "$(simulated "$family" tuned.xml)" 0.02
done

for family in send_modes persistent_ring probes_and_wildcards cancel fences; do
    expect_near "$family without SMPI" "$(predicted "$family" bare.xml)" "$(simulated "$family" spelled.xml)" 0.02
done

# Algorithms that know of nodes, with two ranks on each.
printf 'n%d\n' 0 0 1 1 >hosts
for selector in ompi mpich mvapich2; do
    platform nodes.xml network/model:SMPI network/crosstraffic:0 smpi/async-small-thresh:0 "smpi/coll-selector:$selector"
    for family in collectives rows_and_columns; do
        expect_near "$family by $selector" "$(predicted "$family" nodes.xml)" "$(simulated "$family" nodes.xml)" 0.02
    done
done
printf 'n%d\n' 0 1 2 3 >hosts
dperf predict collectives.dperf --platform bare.xml --hostfile hosts --set gather=ompi_linear_sync --json >prediction.json
expect_json prediction.json 'any(.warnings[]; test("small messages wait"))'

# The counts are large messages in a row, of 0.2 s each; the program says how they come about.
for case in matched_probe_and_freed_request:2 neighbours:5 intercommunicator:7 epochs_and_locks:5; do
    family=${case%:*}
    dperf record -n 4 --mode exact -o "$family.dperf" -- ./native "$family" &>record.log || fail "$(cat record.log)"
    expect_near "$family" "$(predicted "$family" bare.xml)" "${case#*:} * 0.2" 0.005
done
