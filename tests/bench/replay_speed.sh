#!/usr/bin/env bash
# Times `dperf predict` against `smpirun -replay` on the halo exchange of tests/bench/halo.c, start-up included, and again
# with ten times the steps. Both replay on the same network with the same allreduce.
#
#   tests/bench/replay_speed.sh FOLDER [RANKS [STEPS]]
#
# Traces are kept in FOLDER and used again, since recording them takes longest. dperf must be on PATH.
set -euo pipefail
(($#)) || { echo "usage: $0 FOLDER [RANKS [STEPS]]" >&2 && exit 2; }
halo=$(realpath "$(dirname "$0")/halo.c")
ranks=${2:-16}
steps=${3:-10000}
mkdir -p "$1"
cd "$1"

short=halo-$ranks-$steps.dperf
long=halo-$ranks-$((10 * steps)).dperf
mpicc -O2 "$halo" -o halo
[[ -e $short ]] || dperf record -n "$ranks" --mode exact -o "$short" -- ./halo "$steps" >&2
[[ -e $long ]] || dperf record -n "$ranks" --mode exact -o "$long" -- ./halo $((10 * steps)) >&2
dperf export "$short" --format ti --force -o text &>export.log
sed "s/radical=\"[^\"]*\"/radical=\"0-$((ranks - 1))\"/" \
    "$(dperf platforms --json | jq -r '.platforms[] | select(.default).file')" >text/platform.xml
seq -f 'node-%g' 0 $((ranks - 1)) >text/hosts

stock_replay() (
    cd text
    smpirun -np "$ranks" -platform platform.xml -hostfile hosts --cfg=smpi/allreduce:rdb --cfg=smpi/lat-factor:0:1 \
        --cfg=smpi/bw-factor:0:1 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:0 -replay index.txt 2>&1
)

# timed NAME COMMAND...: appends its wall time to NAME.times, and keeps its output in NAME.out.
timed() {
    local start=$EPOCHREALTIME
    "${@:2}" >"$1.out"
    echo "$EPOCHREALTIME - $start" | tr , . | awk '{ print $1 - $3 }' >>"$1.times"
}

median() {
    jq -s 'sort | .[length / 2 | floor]' "$1.times"
}

rm -f ./*.times
for _ in 1 2 3; do
    timed short dperf predict "$short" --json
    timed long dperf predict "$long" --json
    timed stock stock_replay
done
timed full dperf predict "$short" --json --no-jump

jq -rn --argjson stock "$(median stock)" --argjson short "$(median short)" --argjson long "$(median long)" \
    --argjson full "$(median full)" --slurpfile jumped short.out --slurpfile whole full.out \
    --arg stock_answer "$(sed -n 's/.*Simulation time //p' stock.out)" '
    def digits(n): . * pow(10; n) | round / pow(10; n);
    "smpirun -replay          \($stock | digits(2)) s, predicts \($stock_answer) s",
    "dperf predict --no-jump  \($full | digits(2)) s, predicts \($whole[0].predicted_seconds | digits(6)) s",
    "dperf predict            \($short | digits(3)) s, predicts \($jumped[0].predicted_seconds | digits(6)) s:"
        + " \($stock / $short | digits(1)) times faster than smpirun",
    "ten times the steps      \($long | digits(3)) s: \($long / $short | digits(2)) times as long"'
