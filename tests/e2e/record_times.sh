#!/usr/bin/env bash
# What counts as compute. A busy machine only lengthens wall time, so upper bounds are on what leaves that out.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"

# expect_step CALL JQ_CONDITION: rank 0 has exactly one such step, and it meets the condition.
expect_step() {
    steps 0 times | jq -s "map(select(.call == \"$1\"))" >step.json
    expect_json step.json "length == 1 and (.[0] | $2)"
}

mpi=${mpis[0]}
build "$mpi" times

# A poll loop is one step, and a wait, whether it spins or sleeps; work between polls stays compute.
record -n 2 --exact-times -- "./times.$mpi" polls
expect_step MPI_Test '.compute < 0.25 * .inside and .inside > 0.1'
expect_step MPI_Testall '.compute < 0.25 * .inside and .inside > 0.1'
# The program works by its own clock, which also counts the taking of its signature.
expect_step MPI_Testany '.compute > 0.016'

# Four ranks on one core: the others' turns are not compute, and sleep is.
core=$(taskset -cp $$ | grep -oE '[0-9]+$')
record -n 4 --exact-times --counters software,cycles -- taskset -c "$core" "./times.$mpi"
expect_step MPI_Bcast '.compute > 0.044 and .compute < 0.075 and .counters.cpu_ns > 44e6 and .counters.cpu_ns < 75e6'
expect_step MPI_Barrier '.compute > 0.09 and .counters.cpu_ns < 20e6 and .counters.context_switches >= 1'
expect_step MPI_Allreduce '.counters.page_faults >= 1'

# One rank, and two other programs on its core: their turns are not compute either.
others=()
for _ in 1 2; do
    timeout 20 taskset -c "$core" sh -c 'while :; do :; done' &
    others+=($!)
done
record -n 1 --exact-times -- taskset -c "$core" "./times.$mpi"
kill "${others[@]}"
expect_step MPI_Bcast '.compute > 0.044 and .compute < 0.06'

for mpi in "${mpis[@]}"; do
    build "$mpi" threads
    record -n 2 -- "./threads.$mpi"
    expect_info '.calls.MPI_Ssend == {count: 100, bytes: 400} and .calls.MPI_Wait.count == 100'
    expect_info '.compute_seconds > 0.27 and (.warnings | any(test("several threads")))'
    steps 0 times | jq -s '.[:(map(.call) | index("MPI_Recv")) + 1] | map(.compute) | add' >before_receive.json
    expect_json before_receive.json '. > 0.01'
    # A replay would deadlock if both ranks had their Nth receive before their Nth send.
    steps 0 >order.0
    steps 1 >order.1
    awk 'FNR == 1 { rank++ } /^Ssend/ { sent[rank]++ } /^Wait/ { before[rank, ++got[rank]] = sent[rank] }
         END { for (i = 1; i <= 50; i++) if (before[1, i] < i && before[2, i] < i) exit 1 }' order.0 order.1 ||
        fail "under $mpi, both ranks received a message before sending it"
done

"mpicc.$mpi" -w -Wl,--no-as-needed "$sources/serial.c" -o serial
record -- ./serial
expect_info '.complete and .ranks == 1 and .compute_seconds > 0.044 and .compute_seconds < 0.54'
expect_failure 3 'failed with status 3' dperf record --force -o run.dperf -- ./serial 3
expect_info '.complete and .compute_seconds > 0.044'
