#!/usr/bin/env bash
# The commands of docs/tutorial.md work as they stand, and make what it promises.
source "$(dirname "$0")/common.bash"
needs mpicc dperf-cc "$DPERF_PREFIX/lib/dperf/dperf-replay"

cp "$tests/../samples/jacobi.c" .
awk '/^```/ { inside = $0 == "```sh"; next } inside' "$tests/../docs/tutorial.md" >commands
expect_success bash -e commands
expect_equal "predictions" "$(grep -c '^Predicted time' success.out)" 4
expect_text success.out '^On 2 nodes, '
expect_text sweep.svg '<svg'
expect_text report.html 'MPI_Isend'
expect_text quotes.html 'Quote B'
dperf info long.dperf --json >long.json
expect_json long.json '.calls.MPI_Isend.count == 4 * 2 * 20000'
