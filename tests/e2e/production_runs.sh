#!/usr/bin/env bash
# --to gives the calls and the compute of a long, wide or large run, as their closed forms say, from short runs alone.
source "$(dirname "$0")/common.bash"
needs mpicc.openmpi "$DPERF_PREFIX/lib/dperf/dperf-replay"

mpicc.openmpi -O2 -o production "$programs/extrapolation/production.c"

# expect_run TRACE RANKS STEPS
expect_run() {
    dperf info "$1" --json >info.json
    expect_json info.json ".ranks == $2 and .calls.MPI_Barrier.count == 2 * $2 and .calls.MPI_Sendrecv.count == $2 * $3"
    expect_json info.json ".calls.MPI_Allreduce.count == $2 * $3 / 10"
}

# A billion steps cost no more than a few, and the set-up counts once.
dperf record -n 2 --to steps=1000000000 --from steps=40,80,160 -o long.dperf -- ./production '{steps}' 20000 >log 2>&1 || fail "$(cat log)"
expect_run long.dperf 2 1000000000
expect_success dperf predict long.dperf

# dperf chooses the runs, and each sees the template filled in and no other run's restart file.
printf 'steps {steps} cells {5000*ranks}\r\n' >input
cp input input.before
dperf predict -n 2 --to steps=20000 --template input -o chosen.dperf --json -- ./production input >answer.json 2>log || fail "$(cat log)"
expect_run chosen.dperf 2 20000
expect_json answer.json '[.runs[].values.steps] | max | . >= 400 and . <= 5200'
expect_near "compute" "$(jq .mean.compute_seconds answer.json)" "0.02 + 20000 * 5000 * 1e-7" 0.15
cmp input input.before || fail "the template has changed"
[[ ! -e restart ]] || fail "a short run left its restart file"

# An end time, on more ranks than are recorded.
dperf record -n 50 --to end=5000.0 --from end=10,20,40 --from ranks=3,4,6 -o wide.dperf -- ./production '{end}' '{10000*ranks}' time >log 2>&1 ||
    fail "$(cat log)"
expect_run wide.dperf 50 20000

# A size: the compute of 40 steps over 50 million cells, of which each of 2 ranks has half.
dperf predict -n 2 --to cells=50000000 --from cells=25000,50000,100000,200000 --json -- ./production 40 '{cells}' >answer.json 2>log || fail "$(cat log)"
expect_near "compute of a larger size" "$(jq .mean.compute_seconds answer.json)" "40 * 25000000 * 1e-7" 0.25

expect_failure 2 "steps" dperf predict -n 2 --to steps=100 -- ./production 100 200
expect_failure 2 "stesp" dperf predict -n 2 --to steps=100 -- ./production '{steps}' '{stesp}'
expect_failure 2 "cells" dperf predict -n 2 --to steps=100 --from cells=1,2,3 -- ./production '{steps}' 200
expect_failure 1 "missing.in" dperf predict -n 2 --to steps=100 --template missing.in -- ./production missing.in
