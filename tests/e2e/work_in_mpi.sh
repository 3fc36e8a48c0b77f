#!/usr/bin/env bash
# What a core does inside MPI counts as compute, and a rank that polls between its work is known for it.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"
needs "$DPERF_PREFIX/lib/dperf/dperf-replay"

# expect_compute PROGRAM CASE LEAST MOST: as shares of the CPU time that the program itself measures for that work.
expect_compute() {
    record -n 2 -- "$1" "$2" >alone
    dperf predict run.dperf --json >prediction.json
    expect_json prediction.json ".by_rank[0].compute_seconds / $(cat alone) | . > $3 and . < $4"
}

polling_ranks() {
    record -n 2 -- "$@" >/dev/null
    dperf export run.dperf --format text --force -o run.txt
    grep -c 'info polls_while_working 1' run.txt || true
}

for mpi in "${mpis[@]}"; do
    build "$mpi" work_in_mpi
    expect_compute "./work_in_mpi.$mpi" operation 0.9 1.5
    expect_compute "./work_in_mpi.$mpi" column 0.4 5
done
expect_equal "ranks that poll between work" "$(polling_ranks "./work_in_mpi.${mpis[0]}" polls)" 1
expect_equal "the same where they only spin" "$(polling_ranks "./work_in_mpi.${mpis[0]}" spins)" 0
if command -v smpicc >/dev/null; then
    smpicc -w "$sources/work_in_mpi.c" -o simulated
    expect_compute ./simulated operation 0.9 1.5
fi
