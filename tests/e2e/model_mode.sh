#!/usr/bin/env bash
# --mode model: the same calls as a full run, with times that come from the costs of operations.
# shellcheck source=estimating.bash
source "$(dirname "$0")/estimating.bash"

priced_platform add=100 add-latency=400 divide=1000 divide-latency=3000 >slow.xml
priced_platform add=200 add-latency=800 divide=2000 divide-latency=6000 >slower.xml
seconds() {
    dperf predict "$1" --platform "$2" --json | jq .predicted_seconds
}

dperf-cc -O3 "$sources/shapes.c" -o shapes
strip shapes
dperf record --mode model -o shapes.dperf -- ./shapes recurrence 100000 1000000 >/dev/null 2>&1
dperf info shapes.dperf --json >info.json
expect_json info.json '.mode == "model" and .complete and .estimated_fraction > 0.999'
# All its time went to the chain of divisions, apart from what the caches add.
expect_near "the platform's own costs" "$(seconds shapes.dperf slow.xml)" '1e11 * 3000e-9' 0.15
expect_near "twice those" "$(seconds shapes.dperf slower.xml)" "2 * $(seconds shapes.dperf slow.xml)" 0.001
dperf export shapes.dperf --format text -o shapes.txt
expect_near "as text" "$(seconds shapes.txt slow.xml)" "$(seconds shapes.dperf slow.xml)" 1e-4
static=$(dperf estimate "$sources/shapes.c" -O3 --json -- recurrence 100000 1000000 | jq .predicted_seconds)
expect_near "as the static estimate" "$(seconds shapes.dperf infiniband-hdr)" "$static" 0.02

# The run finds how often a solver iterates, and its loops are priced although they must run.
dperf-cc -O3 "$samples/cg.c" -o cg -lm
dperf record -n 2 --mode exact -o exact.dperf -- ./cg 200 >exact.txt 2>/dev/null
dperf record -n 2 --mode model -o model.dperf -- ./cg 200 >model.txt 2>/dev/null
expect_same_output "results" cat model.txt == cat exact.txt
expect_equal "calls" "$(dperf info model.dperf --json | jq -c '.calls | map_values([.count, .bytes])')" \
    "$(dperf info exact.dperf --json | jq -c '.calls | map_values([.count, .bytes])')"
iterations=$(sed -E 's/.* ([0-9]+) iterations.*/\1/' exact.txt)
priced=$(dperf info model.dperf --json | jq '.compute_seconds * .estimated_fraction / 2')
static=$(dperf estimate "$samples/cg.c" -O3 -n 2 --hint "iterations cg.c:89 $iterations" --json -- 200 | jq .mean.compute_seconds)
expect_near "as the static estimate with that hint" "$priced" "$static" 0.15

# Bounds in members of classes, and in another rank's message.
dperf-c++ -O3 -DOMPI_SKIP_MPICXX "$sources/grid.cpp" -o grid
dperf predict -n 2 --mode model --json -- ./grid 1200 300 >out.json 2>/dev/null
expect_json out.json '.mode == "model" and all(.warnings[]; test("not priced") | not)'
static=$(dperf estimate "$sources/grid.cpp" -O3 -n 2 --json -- 1200 300 | jq .mean.compute_seconds)
expect_near "C++" "$(jq '.mean.compute_seconds * .estimated_fraction' out.json)" "$static" 0.15

# What the model cannot count is timed, and named.
cat >foreign.c <<'CODE'
#include <math.h>
#include <stdio.h>
int main(void)
{
    double sum = 0;
    for (int i = 0; i < 200000; i++) sum += j0(i);
    printf("%g\n", sum);
}
CODE
dperf-cc -O2 foreign.c -o foreign -lm
dperf predict --mode model --json -- ./foreign >out.json 2>/dev/null
expect_json out.json 'any(.warnings[]; test("foreign.c:6 was timed, not priced: .*call at foreign.c:6"))'

cc foreign.c -o plain -lm
expect_failure 1 'not instrumented, so model mode' dperf predict --mode model -- ./plain
