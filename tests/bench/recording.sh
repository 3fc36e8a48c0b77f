#!/usr/bin/env bash
# What recording in exact mode costs, and whether the trace gives the run back. Uses the dperf on PATH, on 2 ranks.
#
#   tests/bench/recording.sh                   nanoseconds that dperf adds to a call
#   tests/bench/recording.sh PROGRAM [ARGS]    the program's time alone, recorded, and replayed on a model of shared memory
#
# MPI (openmpi or mpich) and ROUNDS may be set in the environment. Runs take turns, and figures are medians.
set -euo pipefail

sources=$(dirname "$(realpath "$0")")/recording
mpi=${MPI:-openmpi}
rounds=${ROUNDS:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 SPAN_FILE=$work/span
alone=("mpiexec.$mpi" -n 2)
recorded=(dperf record -n 2 --mode exact --force -o "$work/run.dperf" --)

median() {
    jq -s 'sort | .[length / 2 | floor]'
}

# span_of COMMAND...: the seconds from MPI_Init to MPI_Finalize on the slower rank.
span_of() {
    rm -f "$SPAN_FILE"
    "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && exit 1; }
    jq -s max "$SPAN_FILE"
}

measure_calls() {
    "mpicc.$mpi" -O2 "$sources/call_cost.c" -o "$work/call_cost"
    for ((round = 0; round < rounds; round++)); do
        "${alone[@]}" "$work/call_cost" >>"$work/alone"
        "${recorded[@]}" "$work/call_cost" >>"$work/recorded" 2>/dev/null
    done
    printf '%-16s %10s %12s %10s\n' pattern 'alone ns' 'recorded ns' 'added ns'
    cut -d' ' -f1 "$work/alone" | sort -u | while read -r pattern; do
        before=$(sed -n "s/^$pattern //p" "$work/alone" | median)
        after=$(sed -n "s/^$pattern //p" "$work/recorded" | median)
        printf '%-16s %10.0f %12.0f %10.0f\n' "$pattern" "$before" "$after" "$(jq -n "$after - $before")"
    done
}

measure_program() {
    "mpicc.$mpi" -O2 -shared -fPIC "$sources/span.c" -o "$work/span.so"
    "mpicc.$mpi" -O2 "$sources/shared_memory.c" -o "$work/shared_memory"
    for ((round = 0; round < rounds; round++)); do
        "${alone[@]}" "$work/shared_memory" >"$work/platform.xml"
        before=$(span_of "${alone[@]}" env LD_PRELOAD="$work/span.so" "$@")
        after=$(LD_PRELOAD=$work/span.so span_of "${recorded[@]}" "$@")
        replayed=$(dperf predict "$work/run.dperf" --platform "$work/platform.xml" --json | jq .predicted_seconds)
        steps=$(dperf info --json "$work/run.dperf" | jq .steps)
        echo "{\"alone\": $before, \"recorded\": $after, \"replayed\": $replayed, \"steps\": $steps}" >>"$work/rounds"
    done
    figure() { jq "$1" "$work/rounds" | median; }
    printf '%s: %d calls, %.3f s alone; recorded %+.1f%%; replayed %+.1f%% of its own run, %+.1f%% of the one alone\n' \
        "${1##*/}" "$(figure .steps)" "$(figure .alone)" "$(figure '(.recorded / .alone - 1) * 100')" \
        "$(figure '(.replayed / .recorded - 1) * 100')" "$(figure '(.replayed / .alone - 1) * 100')"
}

if (($#)); then measure_program "$@"; else measure_calls; fi
