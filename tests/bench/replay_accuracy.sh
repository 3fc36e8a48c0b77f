#!/usr/bin/env bash
# Records a program in full on 2 ranks, and replays it on a platform that stands for this machine's shared memory.
# Prints the error against the recorded run's own time, and what jumping over repeats changed.
#
#   tests/bench/replay_accuracy.sh PROGRAM [ARGS]
#
# LATENCY and BANDWIDTH describe a message between two cores. dperf must be on PATH.
set -euo pipefail
(($#)) || { echo "usage: $0 PROGRAM [ARGS]" >&2 && exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat >"$work/memory.xml" <<XML
<platform version="4.1"><zone id="node" routing="Full">
  <prop id="dperf/cores" value="recording"/>
  <cluster id="cores" prefix="node" suffix="" radical="0" core="2" speed="1Gf" bw="1Gbps" lat="0"
           loopback_bw="${BANDWIDTH:-10GBps}" loopback_lat="${LATENCY:-0.3us}"/>
</zone></platform>
XML

dperf record -n 2 --mode exact -o "$work/run.dperf" -- "$@" &>"$work/log" || { cat "$work/log" >&2 && exit 1; }
{
    dperf info "$work/run.dperf" --json
    dperf predict "$work/run.dperf" --platform "$work/memory.xml" --json
    dperf predict "$work/run.dperf" --platform "$work/memory.xml" --json --no-jump
} | jq -rs --arg name "$(basename "$1")" '
    def digits(n): . * pow(10; n) | round / pow(10; n);
    def percent_off(reference): (. / reference - 1) * 100 | digits(2);
    . as [$info, $jumped, $full] | (($info.compute_seconds + $info.mpi_seconds) / $info.ranks) as $real
    | "\($name): ran \($real | digits(3)) s, predicted \($jumped.predicted_seconds | digits(3)) s,"
      + " error \($jumped.predicted_seconds | percent_off($real))%;"
      + " jumped \($jumped.jumped_steps) of \($info.steps) steps,"
      + " which moved it by \($jumped.predicted_seconds | percent_off($full.predicted_seconds))%"'
