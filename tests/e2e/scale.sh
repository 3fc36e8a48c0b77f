#!/usr/bin/env bash
# Each point of a scaling study is the prediction of its trace, and the study draws the right conclusions from them.
source "$(dirname "$0")/common.bash"
[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || needs dperf-replay

mpicc.openmpi -O2 -g -o patterns "$programs/extrapolation/patterns.c"
scale=(dperf scale --platform home-peers --record-up-to 8)

"${scale[@]}" -n 16,2..8 -n 32 --keep traces --json -- ./patterns ring 2000 2 >strong.json 2>log
expect_json strong.json '.schema_version and .scaling == "strong" and (.points | map(.ranks) == [2, 4, 8, 16, 32])'
expect_json strong.json '.points | map(.origin) == ["recorded", "recorded", "recorded", "extrapolated", "extrapolated"]'
expect_json strong.json '.extrapolated_from | length >= 3 and max == 8'
# shellcheck disable=SC2016 # the variable is jq's
expect_json strong.json '.points[0] as $first | .points | all((.speedup * .predicted_seconds / $first.predicted_seconds - 1 | fabs) < 1e-6
    and (.efficiency * .ranks / 2 / .speedup - 1 | fabs) < 1e-6)'
for ranks in 4 32; do
    expect_equal "the time of $ranks" "$(jq ".points[] | select(.ranks == $ranks).predicted_seconds" strong.json)" \
        "$(dperf predict "traces/ranks-$ranks.dperf" --platform home-peers --json | jq .predicted_seconds)"
done
# A ring without compute only gets slower.
expect_json strong.json '.stops_paying_beyond == 2 and .fastest_ranks == 2'
expect_failure 1 --force "${scale[@]}" -n 2,4 --keep traces -- ./patterns ring 2000 2

# Under weak scaling, the arguments of an extrapolated count are those that a recording would have had.
cp patterns 'a<b&'
"${scale[@]}" -n 3,4,6,8,12 --keep weak -o plot.svg -- './a<b&' ring '{10 * (ranks + 0)^2 / sqrt(4)}' 2 >table.txt 2>log
expect_text table.txt '^Weak scaling of a<b& on home-peers'
expect_text table.txt '^ +12 .*extrapolated'
# Latency rules, and a round of the ring takes one less than its ranks: the efficiency is 2 / (ranks - 1).
expect_text table.txt 'stop paying beyond 4'
expect_text plot.svg 'a&lt;b&amp;'
expect_equal "marks in the plot" "$(grep -c '<title>' plot.svg)" 15
expect_equal "bytes" "$(dperf info weak/ranks-12.dperf --json | jq .calls.MPI_Sendrecv.bytes)" $((2 * 11 * 720 * 24))

# Counts that fail leave the others standing.
expect_failure 1 '^dperf: 12 ranks: .*patterns.c:[0-9]+.*--record-up-to 12' "${scale[@]}" -n 4,6,8,12 --csv -- ./patterns erratic 1 10
expect_equal CSV "$(cut -d, -f1,9 failure.out | tr -d '\r"' | paste -sd' ')" "ranks,origin 4,recorded 6,recorded 8,recorded 12,failed"
expect_failure 1 'ended with status 2' "${scale[@]}" -n 1,2 -- ./patterns unknown 1 1
expect_failure 1 'no file and no preset' dperf scale -n 1,2 --platform nowhere -- ./patterns ring 1 1
expect_failure 2 'two or more' dperf scale -n 4 -- ./patterns
expect_failure 2 'such as 1,4,16' dperf scale -n 4,,8 -- ./patterns
expect_failure 2 'gives no number' dperf scale -n 1,2 -- ./patterns '{ranks*}'
expect_failure 2 'after --' dperf scale -n 1,2
