#!/usr/bin/env bash
# What `dperf export --format ti` writes must replay under smpirun in the time that SMPI gives the program itself.
source "$(dirname "$0")/common.bash"
needs smpicc smpirun

mpicc.openmpi -O1 -o native "$programs/replay_families.c"
smpicc -O1 -o simulated "$programs/replay_families.c"
cat >slow.xml <<'XML'
<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="z" routing="Full">
<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1MBps" lat="50us"/></zone></platform>
XML
printf 'n%d\n' 0 1 2 3 >hosts
smpirun=(smpirun -np 4 -platform slow.xml -hostfile hosts --cfg=smpi/grow-injected-times:no --cfg=smpi/host-speed:1f)

# replayed FAMILY: records, exports to FAMILY/ with the notes in notes.txt, and prints smpirun's time for that.
replayed() {
    dperf record -n 4 -o "$1.dperf" -- ./native "$1" &>record.log || fail "$(cat record.log)"
    dperf export "$1.dperf" --format ti --gflops 0.001 -o "$1" 2>notes.txt || fail "$(cat notes.txt)"
    "${smpirun[@]}" -replay "$1/index.txt" &>replay.log || fail "$(cat replay.log)"
    sed -n 's/.*Simulation time //p' replay.log | grep . || fail "$1: $(cat replay.log)"
}

simulated() {
    "${smpirun[@]}" --cfg=smpi/simulate-computation:no --log=root.thresh:error ./simulated "$1" | sort -g | tail -1
}

for family in persistent_ring polling_and_uneven_collectives cancel collectives in_place_and_derived_types; do
    expect_near "$family" "$(replayed "$family")" "$(simulated "$family")" 0.02
done

# These lose something, which is named; every message must still find its receiver.
for case in "send_modes:synchronous sends" "probes_and_wildcards:wildcard receives" "neighbours:became plain messages" \
    "rows_and_columns:became plain messages" "nonblocking_collectives:became blocking"; do
    replayed "${case%%:*}" >/dev/null
    expect_text notes.txt "${case#*:}"
done

# Compute is exact in total, at a flop a nanosecond unless --gflops says otherwise.
dperf export cancel.dperf --format ti -o flops 2>notes.txt
expect_near "flops" "$(cat flops/rank-*.txt | awk '$2 == "compute" { sum += $3 } END { print sum }')" \
    "$(dperf info --json cancel.dperf | jq '.compute_seconds * 1e9')" 1e-5

echo mine >flops/notes
expect_failure 1 'flops exists.*--force' dperf export cancel.dperf --format ti -o flops
dperf export collectives.dperf --format ti -o flops --force 2>notes.txt
expect_text flops/rank-0.txt bcast
expect_equal "the user's own file" "$(cat flops/notes)" mine
expect_failure 2 "no format 'otf9'; choose from paraver, paje" dperf export cancel.dperf --format otf9 -o other
expect_failure 2 'name the output' dperf export cancel.dperf --format ti
expect_failure 1 'cannot hold this trace.*16 GiB' dperf export "$tests/data/trace/version-1.dperf" --format ti -o refused
[[ ! -e refused ]] || fail "a refused export left its folder"
