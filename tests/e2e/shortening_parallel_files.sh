#!/usr/bin/env bash
# Results that MPI-IO writes may be stale unless they are read back, and never replace the user's own.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc

for way in 1 2; do
    dperf-cc -O2 -DREAD_BACK=$way -o reads "$programs/shortening/parallel_output.c"
    dperf loops --json reads >loops.json
    expect_json loops.json 'all(.loops[]; .shortened | not)'
done

for mpi in openmpi mpich; do
    command -v "mpicc.$mpi" >/dev/null || continue
    DPERF_CC=mpicc.$mpi dperf-cc -O2 -o writes "$programs/shortening/parallel_output.c"
    rm -f sums.bin*
    dperf record -n 2 --mode exact --force -o full.dperf -- ./writes 50000 &>log || fail "$(cat log)"
    cp sums.bin right.bin
    dperf record -n 2 --keep-outputs "$mpi" --force -o short.dperf -- ./writes 50000 &>log || fail "$(cat log)"
    dperf info short.dperf --json >info.json
    expect_json info.json '.estimated_fraction > 0'
    cmp sums.bin right.bin || fail "under $mpi a shortened run replaced the results"
    ! cmp -s "$mpi/run-1-shortened/sums.bin" right.bin || fail "the shortened run's results were right"
    [[ -s $mpi/run-1-shortened/sums.bin ]] || fail "under $mpi the shortened run's file is missing"
done
