#!/usr/bin/env bash
# The memory model on this machine: what a stream loop and the N-body sample gain from each resource, and the stream
# loop's slowdown from one busy core to two, predicted and real.
#
# Usage: memory.sh [MEGABYTES [SWEEPS [TURNS]]]      dperf, dperf-cc and mpirun are those on PATH
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
stream=(./stream "${1:-480}" "${2:-150}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

dperf-cc -O3 -o stream "$bench/stream.c"
dperf-cc -O3 -o nbody "$bench/../../samples/nbody.c" -lm
dperf record -n 2 -o nbody.dperf -- ./nbody 3000 20 >/dev/null 2>&1

# real_seconds RANKS
real_seconds() {
    mpirun -n "$1" "${stream[@]}" </dev/null | sed -n 's/.*time: \(.*\) s/\1/p' | jq -s max
}

for ((turn = 0; turn < ${3:-3}; turn++)); do
    dperf calibrate --seconds 2 --force -o node.xml >/dev/null 2>&1
    dperf record -n 2 --force -o stream.dperf -- "${stream[@]}" >/dev/null 2>&1
    dperf sweep stream.dperf --platform node.xml --vary ranks-per-node=2,1 --json |
        jq -c --argjson real "$(real_seconds 2)" --argjson alone "$(real_seconds 1)" \
            '{predicted: (.points[0].predicted_seconds / .points[1].predicted_seconds), real: ($real / $alone)}'
done | jq -rs 'def median(f): map(f) | sort | .[length / 2 | floor];
    (.[] | tojson), "slowdown from 1 to 2 busy cores: predicted \(median(.predicted)), real \(median(.real))"'

for program in stream nbody; do
    dperf sensitivity "$program.dperf" --json | jq -r --arg program "$program" '.resources
        | "\($program): speed=2x saves \(.speed.gain), memory-bandwidth=2x saves \(.["memory-bandwidth"].gain)"'
done
