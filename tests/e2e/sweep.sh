#!/usr/bin/env bash
# Each point of a sweep is the single prediction, however the sweep is run, interrupted or failed.
source "$(dirname "$0")/common.bash"
[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || needs dperf-replay

mpicc.openmpi -O1 -o jacobi "$DPERF_PREFIX/share/dperf/samples/jacobi.c" -lm
dperf record -n 2 -o run.dperf -- ./jacobi 100 50 >/dev/null 2>&1
sweep=(dperf sweep run.dperf --platform ethernet-1g --platform graphene --set ranks-per-node=1
    --vary 'bandwidth=100Mbps,2x' --vary 'stall=0,0.1:1ms:3')

"${sweep[@]}" -j 1 --json >alone.json
expect_json alone.json '.schema_version and (.points | length == 8 and (map(.predicted_seconds) | unique | length == 8))'
jq -r '.points[] | [.settings[], .predicted_seconds] | @tsv' alone.json | while read -r platform bandwidth stall seconds; do
    single=$(dperf predict run.dperf --platform "$platform" --set ranks-per-node=1 --set "bandwidth=$bandwidth" \
        --set "stall=$stall" --json | jq .predicted_seconds)
    expect_equal "$platform $bandwidth $stall" "$seconds" "$single"
done
"${sweep[@]}" -j 3 --json | cmp - alone.json
"${mpirun[@]}" -n 3 "${sweep[@]}" --json | cmp - alone.json
if command -v mpiexec.mpich >/dev/null; then
    mpiexec.mpich -n 2 "${sweep[@]}" --json </dev/null | cmp - alone.json
fi
expect_equal "what is left behind" "$(find . -name '.dperf-sweep*')" ""

"${sweep[@]}" -o points.csv 2>warnings.txt
expect_equal CSV "$(tail -n +2 points.csv | cut -d, -f4 | jq -sc .)" "$(jq -c '[.points[].predicted_seconds]' alone.json)"
expect_text warnings.txt 'graphene is not calibrated'
expect_failure 1 --force "${sweep[@]}" -o points.csv
cp "$DPERF_PREFIX/share/dperf/platforms/ethernet-1g.xml" '=a<b&.xml'
dperf sweep run.dperf --platform '=a<b&.xml' --platform rosa --vary latency=1x,2x,4x --svg >plot.svg 2>/dev/null
expect_equal "marks in the plot" "$(grep -c '<circle' plot.svg)" 6
expect_text plot.svg 'platform==a&lt;b&amp;.xml'

# A sweep that cannot deliver keeps its points, as a killed one does. One of them is then cut short, and one lost.
expect_failure 1 'cannot write' bash -c '"$@" >/dev/full' - "${sweep[@]}" --json
journal=$(echo .dperf-sweep-*)
truncate -s 20 "$journal/2"
rm "$journal/5"
"${sweep[@]}" --json 2>resumed.txt | cmp - alone.json
expect_text resumed.txt 'resuming, with 7 of 8 points'

# Kept points are used as they are, but not once the platform has changed.
failing=(dperf sweep run.dperf --platform '=a<b&.xml' --vary 'allreduce=rdb,no_such,lr' --json)
expect_failure 1 '1 of 3 points failed' "${failing[@]}"
expect_json failure.out '.points | .[0].predicted_seconds > 0 and .[2].predicted_seconds > 0 and (.[1].error | test("no_such"))'
before=$(jq '.points[0].predicted_seconds' failure.out)
touch -d 2001-01-01 .dperf-sweep-*/0
expect_failure 1 resuming "${failing[@]}"
expect_equal "points that were not written again" "$(find .dperf-sweep-* -type f -mtime +1 | wc -l)" 1
sed -i 's/lat="25us"/lat="50us"/' '=a<b&.xml'
expect_failure 1 failed "${failing[@]}"
expect_json failure.out ".points[0].predicted_seconds > $before"

expect_failure 2 'keys are bandwidth, .*memory-bandwidth, .*stall' dperf sweep run.dperf --vary band=1x
expect_failure 2 'Mbps, Gbps' dperf sweep run.dperf --vary bandwidth=1Gbps,10Gbit
expect_failure 2 'at most 100000 points' dperf sweep run.dperf --vary "speed=$(seq -s x, 400)x" --vary "latency=$(seq -s x, 400)x"
expect_failure 2 'give --vary' dperf sweep run.dperf
expect_failure 1 'no file and no preset' dperf sweep run.dperf --platform nowhere --platform rosa

dperf sensitivity run.dperf --platform home-peers --json >limits.json
expect_json limits.json '.limited_by == "latency" and (.tolerances | map(.cost) == [0.01, 0.05, 0.1])'
slower=$(dperf predict run.dperf --platform home-peers --set "latency=$(jq '.tolerances[1].latency_factor' limits.json)x" --json)
expect_near "the latency that costs 5%" "$(jq .predicted_seconds <<<"$slower")" "1.05 * $(jq .predicted_seconds limits.json)" 0.001
