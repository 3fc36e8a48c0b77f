#!/usr/bin/env bash
# Extrapolates a program from a few small runs, and compares the prediction with that of a direct recording.
#
#   tests/bench/extrapolation.sh [-r ROUNDS] [-n RANKS] [-p PLATFORM] [-c PLAIN] NAME 'SMALL VALUES' TARGET PROGRAM [ARGS]
#
# NAME is `ranks`, or a parameter whose value replaces {} in ARGS. With -c, the comparison is with a native run of the
# binary PLAIN, which must print "time: SECONDS" as the samples do. Each round records everything anew.
set -euo pipefail

rounds=3 ranks=2 platform=ethernet-10g plain=
while getopts r:n:p:c: option; do
    case $option in
    r) rounds=$OPTARG ;;
    n) ranks=$OPTARG ;;
    p) platform=$OPTARG ;;
    c) plain=$OPTARG ;;
    *) exit 2 ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 4)) || { sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2; }
name=$1 target=$3 program=$4
read -ra values <<<"$2"
arguments=("${@:5}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
    local how=(-n "$ranks" --param "$name=$1")
    [[ $name != ranks ]] || how=(-n "$1")
    dperf record "${how[@]}" --force -o "$work/$1.dperf" -- "$program" "${arguments[@]//\{\}/$1}" >"$work/log" 2>&1 ||
        { cat "$work/log" >&2 && exit 1; }
}

reference() {
    if [[ $plain ]]; then
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n "$ranks" "$plain" "${arguments[@]//\{\}/$target}" 2>&1 |
            awk '$1 == "time:" { print $2 }'
    else
        record "$target"
        dperf predict "$work/$target.dperf" --platform "$platform" --json | jq .predicted_seconds
    fi
}

for ((round = 0; round < rounds; round++)); do
    traces=()
    for value in "${values[@]}"; do
        record "$value"
        traces+=("$work/$value.dperf")
    done
    dperf extrapolate "${traces[@]}" --to "$name=$target" --force -o "$work/large.dperf" >"$work/formulas"
    seconds=$(reference)
    dperf predict "$work/large.dperf" --platform "$platform" --json | jq -c --argjson reference "$seconds" \
        '{predicted: .predicted_seconds, $reference, error: (.predicted_seconds / $reference - 1),
          compute_share: (.mean.compute_seconds / .mean.total_seconds),
          in_interval: (.interval_seconds[0] <= $reference and $reference <= .interval_seconds[1])}'
done | tee "$work/rounds"
cat "$work/formulas"
jq -rs 'map(.error * 1000 | round / 10) | sort | "errors in percent: \(.); median \(.[length / 2 | floor])"' "$work/rounds"
