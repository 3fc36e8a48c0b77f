#!/usr/bin/env bash
# Other tools' formats: how fast a large Paraver trace is read, and how far an export moves a prediction.
#
#   tests/bench/formats.sh read [STEPS...]   reads generated traces of 64 ranks; 10000 steps make about 1 GB in $TMPDIR
#   tests/bench/formats.sh back TRACE...     predicts each trace, and again after a trip through Paraver and through text
#
# Uses the build in $DPERF_BUILD (default: build/). Needs jq and GNU time.
set -euo pipefail

build=$(realpath "${DPERF_BUILD:-$(dirname "$0")/../../build}")
PATH=$build/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# convert TRACE FORMAT OUTPUT: shows the export's notes only if it fails.
convert() {
    dperf export "$1" --format "$2" --force -o "$3" 2>"$work/notes" || { cat "$work/notes" >&2 && exit 1; }
}

time_reading() {
    "$build/tests/bench/grid_trace" 64 "$1" "$work/$1.dperf"
    convert "$work/$1.dperf" paraver "$work/large.prv"
    for _ in 1 2 3; do
        command time -f '%e %M' dperf info "$work/large.prv" 2>&1 >/dev/null
    done | sort -n | awk -v bytes="$(stat -c %s "$work/large.prv")" \
        'NR == 2 { printf "%6.0f MB in %6.2f s: %4.0f MB/s, in %4.0f MB of memory\n", bytes / 1e6, $1, bytes / 1e6 / $1, $2 / 1e3 }'
}

predicted() {
    dperf predict "$1" --platform "$2" --json | jq .predicted_seconds
}

read_back() {
    local platform direct format
    convert "$1" paraver "$work/back.prv"
    convert "$1" text "$work/back.text"
    for platform in infiniband-hdr ethernet-1g; do
        direct=$(predicted "$1" "$platform")
        printf '%-20s %-15s %10.6f s' "${1##*/}" "$platform" "$direct"
        for format in prv text; do
            printf '  %s %+.3f%%' "$format" "$(jq -n "100 * ($(predicted "$work/back.$format" "$platform") / $direct - 1)")"
        done
        echo
    done
}

case ${1:-} in
read)
    (($# > 1)) || set -- read 1000 10000
    for steps in "${@:2}"; do time_reading "$steps"; done
    ;;
back) for trace in "${@:2}"; do read_back "$trace"; done ;;
*) echo "usage: tests/bench/formats.sh read [STEPS...] | back TRACE..." >&2 && exit 2 ;;
esac
