#!/usr/bin/env bash
# The size of traces beside SimGrid's text format, and how far clustering and jumping move a prediction. Each run is
# recorded once with exact times and clustered afterwards, so that both forms are of the same run.
#
#   tests/bench/traces.sh                       the halo exchange as steps and ranks grow, then the writer's time and memory
#   tests/bench/traces.sh RANKS PROGRAM [ARGS]  any program
#
# Uses the build in $DPERF_BUILD (default: build/). Needs jq and xz.
set -euo pipefail

bench=$(dirname "$(realpath "$0")")
build=$(realpath "${DPERF_BUILD:-$bench/../../build}")
dperf=$build/bin/dperf
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

row() {
    printf '%-28s %6s %10s %10s %11s %10s %7s %7s\n' "$@"
}

size_of() {
    stat -c %s "$work/$1.dperf"
}

predicted() {
    "$dperf" predict "$work/$1.dperf" --platform infiniband-hdr "${@:2}" --json | jq .predicted_seconds
}

# record RANKS PROGRAM [ARGS]
record() {
    "$dperf" record -n "$1" --mode exact --exact-times --force -o "$work/exact.dperf" -- "${@:2}" &>"$work/log" ||
        { cat "$work/log" >&2 && exit 1; }
    "$build/tests/bench/recluster" "$work/exact.dperf" "$work/clustered.dperf"
    label="$(basename "$2") ${*:3}"
}

sizes_alone() {
    record "$@"
    row "$label" "$1" "$(size_of clustered)" "$(size_of exact)" - - - -
}

with_baseline() {
    local text packed
    record "$@"
    "$dperf" export "$work/exact.dperf" --format ti -o "$work/text" 2>"$work/log"
    text=$(cat "$work"/text/rank-*.txt | wc -c)
    packed=$(cat "$work"/text/rank-*.txt | xz | wc -c)
    rm -r "$work/text"
    row "$label" "$1" "$(size_of clustered)" "$(size_of exact)" "$text" "$packed" \
        "$(jq -n "$packed / $(size_of clustered) * 10 | round / 10")" \
        "$(jq -n "($(predicted clustered) / $(predicted exact --no-jump) - 1) * 1e4 | round / 100")%"
}

row program ranks bytes 'all times' text 'text, xz' ratio moved
if (($#)); then
    with_baseline "$@"
    exit
fi

"${MPICC:-mpicc}" -O2 -o "$work/halo" "$bench/halo.c"
with_baseline 16 "$work/halo" 10000
sizes_alone 16 "$work/halo" 100000
sizes_alone 64 "$work/halo" 10000
echo
for pattern in regular phases random; do
    for steps in 100000 1000000 10000000; do
        "$build/tests/bench/writer_cost" "$pattern" "$steps"
    done
done
