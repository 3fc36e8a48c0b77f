#!/usr/bin/env bash
# Predicts programs on real, shaped TCP links, and then runs them there.
#
# Usage: validation.sh FOLDER add NAME PROGRAM [ARGS]   names a program for 2 ranks
#        validation.sh FOLDER calibrate KIND RATE       calibrates a link of shaped-link.sh
#        validation.sh FOLDER run KIND RATE [NAME...]   records each over shared memory, then really runs it on the link
#        validation.sh FOLDER table                     predicts, and prints the comparison as Markdown
#        validation.sh FOLDER plot                      the same as SVG
#
# Programs run in FOLDER, so their input files go there. Repeat `run`: medians count, and taking recordings and real
# runs in turns keeps a drift in the machine's speed out of the error. dperf is the one on PATH.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
[[ $# -ge 2 ]] || { sed -n '4,8s/^# //p' "$0" >&2 && exit 2; }
mkdir -p "$1"
cd "$1"

add() {
    printf '%s\0' "${@:2}" >"$1.command"
}

calibrate() {
    dperf calibrate --mpi openmpi --launcher "'$bench/shaped-link.sh' $1 $2" --force -o "$1-$2.xml"
}

# The real run has only a stopwatch: even a recorder's microseconds change how handshakes race over TCP.
run() {
    local kind=$1 rate=$2 name words stem
    shift 2
    (($#)) || set -- *.command
    [[ -f stopwatch.so ]] || mpicc.openmpi -O2 -shared -fPIC -o stopwatch.so "$bench/stopwatch.c"
    for name in "${@%.command}"; do
        mapfile -d '' words <"$name.command"
        stem=$name.$kind-$rate.$(date +%s%N)
        dperf record -n 2 -o "$stem.dperf" -- "${words[@]}" >"$name.log" 2>&1
        "$bench/shaped-link.sh" "$kind" "$rate" -n 2 env "LD_PRELOAD=$PWD/stopwatch.so" "STOPWATCH_FILE=$stem.real" \
            "${words[@]}" </dev/null >"$name.log" 2>&1
    done
}

# One JSON object for each pair of a recording and a real run.
pairs() {
    local real name link
    for real in *.real; do
        IFS=. read -r name link _ <<<"$real"
        dperf predict "${real%.real}.dperf" --platform "$link.xml" --json |
            jq --arg name "$name" --arg link "$link" --slurpfile real "$real" '{$name, $link, real: ($real | max),
                predicted: .predicted_seconds, interval: .interval_seconds,
                width: (.interval_seconds[1] / .predicted_seconds - 1),
                in_mpi: (.mean | 1 - .compute_seconds / .total_seconds)}
                | .inside = (.interval[0] <= .real and .real <= .interval[1])'
    done
}

# The medians for each program and link.
compare() {
    pairs | jq -s '
        def median(f): map(f) | sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
        group_by(.name, (.link | split("-")[0]), (.link | test("gbit")), .link) | map(
            {name: .[0].name, link: .[0].link, runs: length, real: median(.real), predicted: median(.predicted),
             width: median(.width), in_mpi: median(.in_mpi), inside: map(select(.inside)) | length,
             inside_narrow: map(select(.inside and .width <= 0.1 and .interval[0] >= 0.9 * .predicted)) | length}
            | .error = .predicted / .real - 1)'
}

table() {
    compare | jq -r '
        def fixed(scale): . * scale | round / scale + 0;
        def percent: "\(. * 100 | fixed(10))%";
        def summary(f): map(f | fabs) | sort | "median \(.[length / 2 | floor] | percent), worst \(.[-1] | percent)";
        "| Program | Link | Runs | In MPI | Real (s) | Predicted (s) | Interval | Error |",
        "|---|---|---|---|---|---|---|---|",
        (.[] | "| \(.name) | \(.link) | \(.runs) | \(.in_mpi * 100 | round)% | \(.real | fixed(1000)) "
            + "| \(.predicted | fixed(1000)) | ±\(.width | percent) | \(.error | percent) |"),
        "\nError: \(summary(.error)).",
        "\(map(.inside) | add) of \(map(.runs) | add) real runs fell in the interval of the recording before them,",
        "and \(map(.inside_narrow) | add) in one that is no wider than ±10%."'
}

plot() {
    compare | jq -rf "$bench/validation-plot.jq"
}

case $2 in
add | calibrate | run | table | plot) "${@:2}" ;;
*) echo "unknown step '$2'" >&2 && exit 2 ;;
esac
