#!/usr/bin/env bash
# What the order of a program's calls tells the analysis, and hints that follow the order of a loop's uses.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc
cp "$programs"/shortening/{set_up,solves}.c .

place_of() {
    echo "$1:$(grep -n "/\* $2 \*/" "$1" | cut -d: -f1)"
}

step=$(place_of set_up.c "the step")
for order in {1..10}; do
    dperf-cc -O1 -w -DORDER="$order" -o set_up set_up.c
    dperf loops --json set_up >loops.json
    expect_json loops.json "[.loops[] | select(.line == ${step#*:}) | .shortened] == [$order <= 3]"
    if ((order <= 3)); then
        dperf check -n 2 --json -- ./set_up >check.json 2>messages || fail "order $order: $(cat messages check.json)"
        expect_json check.json '.estimated_fraction > 0'
    else
        expect_failure 1 "does not stand for the full run" dperf check -n 2 --hint "shorten $step" -- ./set_up
    fi
done

solve=$(place_of solves.c "the solve")
steady="steady $(place_of solves.c "the rounds")"
dperf-cc -O1 -o solves solves.c
dperf loops --json solves >loops.json
expect_json loops.json ".offered_hints | sort == [\"iterations $solve N\", \"$steady\"]"
expect_failure 1 "does not stand" dperf check -n 1 --hint "$steady" --hint "iterations $solve 459" -- ./solves 0
expect_text failure.out "bears out: --hint 'iterations $solve 459/69/230'"
hints=(--hint "$steady" --hint "iterations $solve 459/69/230")
dperf check -n 2 --json "${hints[@]}" -- ./solves 0 >check.json 2>messages || fail "$(cat messages check.json)"
expect_json check.json ".estimated_fraction > 0 and .measured_hints == [\"iterations $solve 459/69/230\"]"
sed -e '/the solve \*/i #pragma dperf iterations 459/69/230' -e '/the rounds \*/i #pragma dperf steady' solves.c >pragmas.c
dperf-cc -O1 -o pragmas pragmas.c
dperf check -n 1 --json -- ./pragmas 0 >check.json 2>messages || fail "$(cat messages check.json)"
expect_json check.json '.estimated_fraction > 0'
expect_failure 1 "nothing is computed there" dperf loops --hint "steady solves.c:1" solves
expect_failure 2 "one count" dperf estimate solves.c -n 2 --hint "iterations $solve 459/69/230"

# Skipping a use would put the list out of step.
printf '%s\n' '#include <stdio.h>' 'double a[99]; void solve(double);' \
    'int main(int n, char **w) { for (int i = 0; i < 99 * n; i++) solve(i); printf("%g", a[0]); }' >cells.c
printf '%s\n' 'extern double a[99]; void solve(double limit) { while (a[0] < limit)' 'for (int i = 0; i < 99; i++) a[i] += 1; }' >cell.c
dperf-cc -O1 -o cells cells.c cell.c
for counts in 1 0/1; do
    dperf loops --json --hint "iterations cell.c:1 $counts" cells >loops.json
    expect_json loops.json "[.loops[] | select(.line > 1) | .shortened] == [true, \"$counts\" == \"1\"]"
done

# The last count holds for all further uses. MPI_Wtime includes what was skipped, which is most of the time.
dperf record -n 1 --hint "$steady" --hint "iterations $solve 100/2000" -o run.dperf -- ./solves 0 >output 2>&1
dperf info --json run.dperf >info.json
expect_json info.json '.calls.MPI_Allreduce.count == 4100 and .estimated_fraction > 0.5'
expect_json info.json "$(sed -n 's/.*seconds //p' output) > 0.7 * ([.blocks[].seconds] | add)"

command -v smpicc >/dev/null || exit 0
DPERF_CC=smpicc dperf-cc -O1 -o simulated solves.c
dperf check -n 3 --json "${hints[@]}" -- ./simulated 0 >check.json 2>messages || fail "$(cat messages check.json)"
expect_json check.json ".estimated_fraction > 0 and .measured_hints == [\"iterations $solve 459/69/230\"]"
