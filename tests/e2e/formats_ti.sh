#!/usr/bin/env bash
# Time-independent traces in every dialect, and the cases that SimGrid's own replayer gets wrong in silence.
source "$(dirname "$0")/formats.bash"

# expect_replay SECONDS ACTIONS [OPTIONS]: semicolons part the lines, and the last has no newline.
expect_replay() {
    printf %s "${2//;/$'\n'}" >actions.txt
    expect_time "$1" actions.txt --set ranks-per-node=1 "${@:3}"
}

# expect_refusal MESSAGE ACTIONS
expect_refusal() {
    printf %s "${2//;/$'\n'}" >actions.txt
    expect_failure 1 "$1" dperf predict actions.txt
}

# 2 MB, then 1 s of compute, in each dialect.
expect_replay 3 '0 isend 1 5 250000 0;0 wait 0 1 5;1 recv 0 5 250000 0;1 compute 2e9'
expect_replay 3 '0 init x;1 init x;0 send 1 5 250000;1 recv 0 5 250000;1 compute 2e9'
expect_replay 3 '0 Isend 1 500000 1;0 wait;1 recv 0 500000 1;1 compute 2e9'
expect_replay 3 '0 send 1 250000 0;1 recv 0 250000 0;1 compute 2e9'
expect_warning 'dialect is ambiguous'
expect_replay 3 'p0 send p1 2e6;p1 Irecv p0;p1 wait;p1 compute 2e9'
expect_warning 'unit of compute is ambiguous.* read as flops'
expect_replay 3 'p0 send p1 2000000;p1 recv p0;p1 compute 1000000000'
expect_warning 'unit of compute is ambiguous.* read as nanoseconds'
expect_replay 2.5 'p0 send p1 2000000;p1 recv p0;p1 compute 1000000000' --compute-unit flops
expect_refusal 'choose with --dialect' '0 send 1 1000 4;1 recv 0 1000 4'
expect_time 0.008 actions.txt --set ranks-per-node=1 --dialect old-smpi

# Persistent requests: compute, 1 MB, 2 s, 1 MB, a cancelled receive, 3 MB.
expect_time 7.430564064 "$data/ti/dperf.txt" --set ranks-per-node=1

dperf info "$data/ti/collectives.txt" --json >info.json
expect_json info.json '.calls | [.MPI_Bcast, .MPI_Reduce, .MPI_Gatherv, .MPI_Scatterv, .MPI_Alltoallv,
    .MPI_Reduce_scatter | .bytes] == [80, 80, 12, 56, 10, 6]'

# As SimGrid's tracer writes a gather off its root, and a send to MPI_PROC_NULL.
expect_replay 2 '0 gather 250000 1 0 0;0 send -333 0 1 0;1 gather 250000 250000 1 0 0'

expect_replay 5000 '0 send 1 0 5e9;1 recv 0 0 5e9'
expect_replay 1.5 '0 compute 2e9;0 sleep 0.5' --cfg smpi/simulate-computation:no
# A wildcard takes the message that comes first, and its wait is not skipped.
expect_replay 3 '0 irecv -555 -444 1;0 wait -555 0 -444;0 compute 4e9;0 recv -555 1 1;1 compute 4e9;1 send 0 1 1 6;2 compute 2e9;2 send 0 2 1 6'
expect_replay 2 '0 irecv 1 0 1e6;0 test 1 0 0;0 test 1 0 0;0 compute 2e9;1 send 0 0 1e6'
expect_replay 1 '0 irecv 1 0 1e6;0 test 1 0 0;0 compute 2e9;0 wait 1 0 0;1 send 0 0 1e6'
expect_replay 2 '0 irecv 1 0 1e6;0 wait 0 1 0;0 compute 2e9;1 send 0 0 1e6'
expect_warning 'wrong way round'
expect_replay 2 '0 barrier;0 compute 2e9;1 compute 2e9;1 barrier'
expect_warning 'names no communicators'
expect_replay 1 '0 isend 1 0 1e6;0 isend 1 0 0;0 waitall 1;1 recv 0 0 1e6;1 recv 0 0 0'
expect_warning 'fewer requests than were open'
expect_refusal 'actions.txt:2: this wait matches no request' '0 irecv 1 0 8;0 wait 1 0 9;1 send 0 0 8'
expect_refusal 'differ in their collectives' '0 barrier;1 barrier;2 compute 1'
expect_refusal 'actions.txt:1: rank 1 has no actions' '0 send 1 0 8'
expect_refusal 'actions.txt:1: no message ever comes' '0 recv -555 0 8;1 compute 1'
expect_refusal 'actions.txt:2: .1,000. is not a number' '0 init;0 compute 1,000'
expect_refusal 'limit of 1048576 ranks' '2000000 init'
expect_refusal '[Dd]eadlock' '0 recv 1 0 8;1 recv 0 0 8'

# An index still works once its folder has moved.
mkdir moved
printf '0\tsend 1 0 1e6\r\n' >moved/0.txt
printf '\xef\xbb\xbf# rank 1\n1 recv 0 0 1e6\n\n1 compute 2e9' >moved/1.txt
printf '/gone/0.txt\r\n1.txt' >moved/index.txt
expect_time 2 moved/index.txt --set ranks-per-node=1
expect_time 2 moved --set ranks-per-node=1
echo $'\n2.txt' >>moved/index.txt
expect_failure 1 "index.txt:3: there is no file '2.txt'" dperf info moved/index.txt
