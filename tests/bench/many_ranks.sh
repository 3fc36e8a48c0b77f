#!/usr/bin/env bash
# Measures recordings under SMPI. dperf must be on PATH.
set -euo pipefail

usage() {
    cat >&2 <<TEXT
Usage: $0 cost RANKS PROGRAM [ARGS...]
           the time and memory that recording and predicting take
       $0 network RANKS PROGRAM PLAIN [ARGS...]
           the prediction on a slow network, against smpirun running PLAIN there
       $0 compute RANKS PROGRAM 'ARGS' NATIVE 'ARGS' [OPTION]...
           a rank's compute, against that in full runs of NATIVE on 2 ranks; give both the same work for each rank
       $0 replay TRACE [OPTION]...
           the time and memory that predicting takes
dperf-cc built PROGRAM with DPERF_CC=smpicc; smpicc built PLAIN, and mpicc NATIVE.
TEXT
    exit 2
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measured LABEL COMMAND...: prints its wall time and peak memory, and leaves its stdout in $work/out.
measured() {
    /usr/bin/time -o "$work/usage" -f '%e %M' "${@:2}" >"$work/out" 2>"$work/err" || { cat "$work/err" >&2 && exit 1; }
    awk -v label="$1" '{ printf "%-8s %6.1f s %6.0f MB\n", label, $1, $2 * 1024 / 1e6 }' "$work/usage"
}

cost() {
    measured record dperf record -n "$1" -o "$work/trace" -- "${@:2}"
    replay "$work/trace"
}

replay() {
    measured predict dperf predict --json "$@"
    jq -r '"predicts \(.predicted_seconds) s, from \(.simulated_steps) of \(.simulated_steps + .jumped_steps) calls"' \
        "$work/out"
}

# The platform spells out what dperf assumes, so that smpirun does the same. Both count the program's compute.
network() {
    local option simulated
    {
        echo '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">'
        echo '<platform version="4.1"><config>'
        for option in smpi/host-speed:1Gf network/crosstraffic:0 network/TCP-gamma:0 smpi/lat-factor:0:1 \
            smpi/bw-factor:0:1 smpi/async-small-thresh:65536 smpi/allreduce:rdb smpi/barrier:ompi_bruck \
            smpi/bcast:binomial_tree smpi/reduce:binomial; do
            echo "<prop id=\"${option%%:*}\" value=\"${option#*:}\"/>"
        done
        echo "</config><cluster id=\"c\" prefix=\"n\" suffix=\"\" radical=\"0-$(($1 - 1))\" speed=\"1Gf\""
        echo 'bw="1MBps" lat="1ms"/></platform>'
    } >"$work/slow.xml"
    seq -f 'n%g' 0 $(($1 - 1)) >"$work/hosts"
    measured dperf dperf predict -n "$1" --platform "$work/slow.xml" --json -- "$2" "${@:4}"
    mv "$work/out" "$work/prediction"
    measured smpirun smpirun -np "$1" -platform "$work/slow.xml" -hostfile "$work/hosts" \
        --cfg=smpi/display-timing:yes "$3" "${@:4}"
    simulated=$(sed -n 's/.*Simulated time: \([0-9.e-]*\) seconds.*/\1/p' "$work/err")
    jq -r --argjson simulated "$simulated" '"predicts \(.predicted_seconds) s against \($simulated) s: " +
        "\((.predicted_seconds / $simulated - 1) * 10000 | round / 100)%"' "$work/prediction"
}

rank_compute() {
    measured record dperf record --force -o "$work/trace" "$@" >/dev/null
    dperf info --json "$work/trace" | jq '.compute_seconds / .ranks'
}

compute() {
    local many few
    read -ra many <<<"$3"
    read -ra few <<<"$5"
    for _ in 1 2 3 4 5; do
        echo "[$(rank_compute -n 2 --mode exact -- "$4" "${few[@]}"), $(rank_compute -n "$1" "${@:6}" -- "$2" "${many[@]}")]"
    done | jq -rs --arg name "$(basename "$2") $3" '
        def median(f): map(f) | sort | .[length / 2 | floor];
        def percent: (. - 1) * 100 | round;
        "\($name): native \(median(.[0]) * 1e5 | round / 100) ms, recorded \(median(.[1]) * 1e5 | round / 100) ms," +
        " error \(median(.[1] / .[0]) | percent)% (\(map(.[1] / .[0]) | min | percent) to" +
        " \(map(.[1] / .[0]) | max | percent))"'
}

case ${1:-}:$# in
cost:[0-2] | network:[0-3] | compute:[0-5] | replay:1) usage ;;
cost:* | network:* | compute:* | replay:*) "$@" ;;
*) usage ;;
esac
