#!/usr/bin/env bash
# Runs a program natively and under `dperf predict`, in turns, and prints the median error and speed-up.
set -euo pipefail

usage() {
    cat >&2 <<TEXT
Usage: $0 [-n RANKS] [-r ROUNDS] [-p PREDICTIONS] [-H HINT]... PLAIN INSTRUMENTED [ARGS...]
PLAIN is the program as mpicc builds it, and INSTRUMENTED as dperf-cc does. RANKS is 2 unless given; 0 is for a program
without MPI. Each of the rounds (3) has one native run among its predictions (3).
dperf, mpicc and mpirun must be on PATH.
TEXT
    exit 2
}

ranks=2 rounds=3 predictions=3 options=()
while getopts n:r:p:H: option; do
    case $option in
    n) ranks=$OPTARG ;;
    r) rounds=$OPTARG ;;
    p) predictions=$OPTARG ;;
    H) options+=(--hint "$OPTARG") ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 2)) || usage
plain=$(realpath "$1") instrumented=$(realpath "$2")
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# timed COMMAND...: prints its wall time, and leaves its stdout in the file "out".
timed() {
    local start=$EPOCHREALTIME
    "$@" >out 2>err || { cat err >&2 && return 1; }
    jq -n "${EPOCHREALTIME/,/.} - ${start/,/.}"
}

# The predicted time leaves out starting and ending MPI, which an empty program measures.
launcher=() start_up=0
if ((ranks > 0)); then
    launcher=(env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n "$ranks")
    options+=(-n "$ranks")
    mpicc -x c -o empty - <<<'#include <mpi.h>
int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }'
    start_up=$(timed "${launcher[@]}" ./empty)
fi

predict() {
    local spent
    spent=$(timed dperf predict "${options[@]}" --platform infiniband-hdr --json -- "$instrumented" "$@")
    jq --argjson spent "$spent" '. + {$spent}' out
}

for ((round = 0; round < rounds; round++)); do
    predict "$@" >predictions
    native=$(timed "${launcher[@]}" "$plain" "$@")
    for ((count = 1; count < predictions; count++)); do predict "$@" >>predictions; done
    jq --argjson native "$native" --argjson start_up "$start_up" \
        '($native - $start_up) as $real | {$real, spent, predicted: .predicted_seconds, speedup: ($native / .spent),
          error: (.predicted_seconds / $real - 1), held: (.interval_seconds | .[0] <= $real and $real <= .[1])}' predictions
done | jq -rs --arg name "$(basename "$plain") $*" '
    def median(f): map(f) | sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    def rounded(n): . * n | round / n;
    "\($name): native \(median(.real) | rounded(100)) s, predicted \(median(.predicted) | rounded(100)) s" +
    " in \(median(.spent) | rounded(100)) s, error \(median(.error) * 100 | rounded(10))%," +
    " speed-up \(median(.speedup) | rounded(10)), interval held \(map(select(.held)) | length) of \(length)"'
