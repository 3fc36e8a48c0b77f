#!/usr/bin/env bash
# Clustered times add to a prediction's interval, and exact ones do not.
source "$(dirname "$0")/common.bash"
needs smpirun

mpicc.openmpi -O2 -o jacobi "$tests/../samples/jacobi.c" -lm

# predicted [RECORD_OPTION]
predicted() {
    dperf record -n 2 --force -o run.dperf "$@" -- ./jacobi 200 1000 &>record.log || fail "$(cat record.log)"
    dperf predict run.dperf --platform infiniband-hdr --json >prediction.json
}

predicted
expect_json prediction.json '.standard_errors_seconds.clustering > 0'
predicted --exact-times
expect_json prediction.json '.standard_errors_seconds.clustering == 0'
