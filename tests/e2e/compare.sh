#!/usr/bin/env bash
# Each point of a comparison is the prediction of its trace; workloads, resuming, crews, and the page in a browser.
# shellcheck disable=SC2016 # the variables are jq's
source "$(dirname "$0")/common.bash"
# shellcheck source=browser.bash
source "$tests/e2e/browser.bash"
needs chromium "$DPERF_PREFIX/lib/dperf/dperf-replay"

mkdir app sheets results
mpicc.openmpi -O2 -g -o app/patterns "$programs/extrapolation/patterns.c"
printf '%s\n' 'name: Fast <b>&' 'nodes: 4' 'cores: 2' 'latency: 1ms' 'price: 43830' 'watts: 500' >sheets/fast.yaml
printf '%s\n' 'name: =Slow' 'nodes: 2' 'cores: 4' 'latency: 50ms' 'price: 43830' 'watts: 1000' >sheets/slow.yaml
compare=(dperf compare -p sheets/fast.yaml -p sheets/slow.yaml)
ring=(--to steps=5000 -- app/patterns ring 100 '{steps}')

"${compare[@]}" --nodes 2,4 --threads 1,2 --deadline 2min --keep kept --json -o page.html "${ring[@]}" >results/first.json 2>first.log
expect_json results/first.json '.points | map([.platform, .nodes]) == [["Fast <b>&", 2], ["Fast <b>&", 4], ["=Slow", 2]]'
expect_json results/first.json '.layouts | map([.ranks, .threads]) == [[4, 1], [2, 2], [8, 1], [4, 2], [8, 1], [4, 2]]'
expect_json results/first.json '(.points | map(.predicted_seconds)) == [.layouts | _nwise(2) | map(.predicted_seconds) | min]'
expect_equal "a point" "$(jq -c '.points[2] | [.predicted_seconds, .interval_seconds]' results/first.json)" \
    "$(dperf predict kept/*/ranks-4.dperf -p sheets/slow.yaml --nodes 2 --threads 2 --json | jq -c '[.predicted_seconds, .interval_seconds]')"
# Five years have 43830 hours.
expect_json results/first.json '.points[2] | [.node_hours * 1800, .energy_joules / 2000, .cost / 1.2 * 1800] as $times
    | .predicted_seconds as $time | $times | all(. / $time - 1 | fabs < 1e-6)'
expect_json results/first.json '.verdict | startswith("On 2 nodes, Fast <b>& is")'
expect_json results/first.json '.deadline | map(.nodes) == [2, null]'

# Other figures and other machines need no run, but another input does.
"${compare[@]}" --nodes 2 --threads 2 --keep kept --lifetime 2.5 --power-price 0 --csv "${ring[@]}" >results/points.csv 2>again.log
expect_equal "runs" "$(grep -c running again.log)" 0
expect_text results/points.csv "^\"patterns\",\"'=Slow\",2,4,2,"
expect_near "cost" "$(tail -n 1 results/points.csv | cut -d, -f10)" "$(jq '.points[2].node_hours * 2' results/first.json)" 1e-6
touch app/patterns
sed 's/Fast/Twin/' sheets/fast.yaml >sheets/twin.yaml
dperf compare -p sheets/fast.yaml -p sheets/twin.yaml --nodes 1 --keep kept "${ring[@]}" >twins.out 2>twins.log
expect_text twins.log 'patterns has changed'
expect_text twins.out '^On 1 node, the time is too close to call'

cat >sheets/mix.yaml <<'END'
programs:
  - name: long ring
    weight: 3
    folder: ../app
    command: ./patterns 'ring' 100 {steps}
    to: {steps: 5000}
  - command: [../app/patterns, ring, 100, 2]
    only-ranks: square
END
mix=("${compare[@]}" --nodes 2 --workload sheets/mix.yaml --json)
# One that cannot deliver keeps its work, as a killed one does.
expect_failure 1 'the same command resumes it' bash -c '"$@" >/dev/full' - "${mix[@]}"
"${mix[@]}" >results/mix.json 2>mix.log
expect_equal "runs after resuming" "$(grep -c running mix.log)" 0
expect_json results/mix.json '.points | map([.program, .ranks]) == [["long ring", 4], ["long ring", 8], ["patterns", 4], ["patterns", 4]]'
expect_json results/mix.json '(3 * .points[1].predicted_seconds + .points[3].predicted_seconds) / .totals[1].predicted_seconds - 1 | fabs < 1e-6'

"${mpirun[@]}" -n 2 "${compare[@]}" --nodes 1,2 --json -- app/patterns ring 100 2 >results/crew.json 2>crew.log
expect_json results/crew.json '.points | map(select(.predicted_seconds > 0).ranks) == [2, 4, 4, 8]'
expect_equal "journals that are left" "$(find . -maxdepth 1 -name '.dperf-*')" ""

# refuse_workload MESSAGE LINE...
refuse_workload() {
    printf '%s\n' "${@:2}" >bad.yaml
    expect_failure 1 "$1" "${compare[@]}" --nodes 1 --workload bad.yaml
}
refuse_workload "bad.yaml:3: unknown key 'wieght'.*weight" 'programs:' '- command: app/patterns' '  wieght: 2'
refuse_workload "bad.yaml:3: weight must .*1,5" 'programs:' '- command: app/patterns' '  weight: 1,5'
refuse_workload "bad.yaml:3: command is given twice" 'programs:' '- command: app/patterns' '  command: app/patterns'
refuse_workload "bad.yaml:2: no shell runs" 'programs:' '- command: app/patterns <input'
refuse_workload "bad.yaml:3: the error above is in the program" 'programs:' '- command: app/patterns' '- command: app/missing'
refuse_workload "bad.yaml:2: .*with a tab" 'programs:' $'\t- command: app/patterns'
refuse_workload "bad.yaml:1: .*the one key 'programs'" '- command: app/patterns'
expect_failure 1 'nothing could be predicted' "${compare[@]}" --nodes 1 -- app/patterns unknown 1 1
expect_failure 1 '=Slow has 2 nodes' "${compare[@]}" --nodes 4 "${ring[@]}"
expect_failure 1 --force "${compare[@]}" --nodes 2 -o page.html "${ring[@]}"
expect_failure 2 'such as 30s' "${compare[@]}" --nodes 2 --deadline 8 "${ring[@]}"
expect_failure 2 '2 to 16 machines' dperf compare -p sheets/fast.yaml --nodes 2 "${ring[@]}"

browser_start
browser_open page.html
browser_value 'document.querySelector("#verdict").textContent'
expect_equal "the verdict" "$value" "$(jq -r .verdict results/first.json)"
browser_value '["b, script", "#scaling circle", "#cost circle", "#limits tbody tr"].map((s) => document.querySelectorAll(s).length).join()'
expect_equal "markup, marks and bars" "$value" 0,3,6,3
browser_stop
expect_equal "requests" "$(jq -s 'map(select(.method == "Network.requestWillBeSent")) | length' browser.events)" 1
