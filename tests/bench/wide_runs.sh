#!/usr/bin/env bash
# Extrapolates a program to more ranks, and compares that with a direct recording. Needs dperf on PATH, and jq.
#
#     tests/bench/wide_runs.sh FOLDER 27,64,125 216 [OPTIONS OF dperf record] -- PROGRAM [ARGS]
#
# Arguments may have formulas of the ranks in braces. Recordings stay in FOLDER, and are used again.
set -euo pipefail
folder=$1 target=$3
IFS=, read -ra sources <<<"$2"
shift 3
mkdir -p "$folder"

for ranks in "${sources[@]}" "$target"; do
    [[ -f $folder/$ranks.dperf ]] ||
        dperf record -n "$ranks" --record-up-to "$ranks" -o "$folder/$ranks.dperf" "$@" >"$folder/log" 2>&1 </dev/null
done
mapfile -t aims < <(dperf info "$folder/$target.dperf" --json | jq -r '.parameters[] | "--to=\(.)"')
traces=("${sources[@]/#/$folder/}")
start=$EPOCHREALTIME
dperf extrapolate "${traces[@]/%/.dperf}" --to "ranks=$target" "${aims[@]}" --force -o "$folder/derived.dperf" >"$folder/derived.txt"
seconds=$(jq -n "$EPOCHREALTIME - $start")

figures() {
    dperf info "$1" --json | jq '{calls: ([.calls[].count] | add), bytes: ([.calls[].bytes] | add)}'
    dperf predict "$1" --platform ethernet-10g --json | jq '{seconds: .predicted_seconds, interval: .interval_seconds}'
}
{ figures "$folder/derived.dperf" && figures "$folder/$target.dperf"; } | jq -rs --argjson took "$seconds" '
    def off(made; real): (made / real - 1) * 1000 | round / 10;
    "took \($took * 10 | round / 10) s; calls \(off(.[0].calls; .[2].calls))%, bytes \(off(.[0].bytes; .[2].bytes))%, " +
    "time \(off(.[1].seconds; .[3].seconds))%, \(if .[3].seconds >= .[1].interval[0] and .[3].seconds <= .[1].interval[1] then "inside" else "outside" end) the interval"'
