#!/usr/bin/env bash
# An extrapolated trace has the calls, partners and sizes of a direct recording, or there is none.
source "$(dirname "$0")/common.bash"
[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || needs dperf-replay

# Without lines, the copies that the compiler makes of a call are different sites.
mpicc.openmpi -O2 -g -o lines "$programs/extrapolation/patterns.c"
mpicc.openmpi -O3 -o copies "$programs/extrapolation/patterns.c"
many=lines
if [[ -x $DPERF_PREFIX/lib/dperf/dperf-smpi ]] && command -v smpicc >/dev/null; then
    many=simulated # which starts many ranks sooner
    smpicc -O2 -o simulated "$programs/extrapolation/patterns.c"
fi

# record PROGRAM PATTERN RANKS SIZE STEPS: prints the trace's name.
record() {
    local trace=$1-$2-$3-$4-$5.dperf
    [[ -f $trace ]] || dperf record -n "$3" --param "size=$4" --param "steps=$5" -o "$trace" -- "./$1" "$2" "$4" "$5" >log 2>&1 ||
        fail "recording $trace: $(cat log)"
    echo "$trace"
}

calls() {
    dperf export "$1" --format text --force -o calls.txt >/dev/null 2>&1
    grep -E '^p[0-9]+ ' calls.txt | grep -Ev '^p[0-9]+ (compute|info) ' | sed -E 's/ (site|ns)=[0-9]+//g'
}

# derive PROGRAM PATTERN 'RANKS SIZE STEPS'...: extrapolates from all but the last run to the last, and records that.
derive() {
    local traces=() run ranks size steps
    for run in "${@:3}"; do
        read -r ranks size steps <<<"$run"
        traces+=("$(record "$1" "$2" "$ranks" "$size" "$steps")")
    done
    direct=${traces[-1]}
    dperf extrapolate "${traces[@]:0:${#traces[@]}-1}" --to "ranks=$ranks" --to "size=$size" --to "steps=$steps" --force --json \
        -o derived.dperf >derived.json || fail "extrapolating $2"
}

expect_same() {
    derive "$@"
    calls derived.dperf >derived.calls
    calls "$direct" >direct.calls
    [[ -s direct.calls ]] || fail "$direct shows no calls"
    diff derived.calls direct.calls >difference || fail "$2 differs from its recording: $(head -c 1000 difference)"
}

# in_ranks CHECK PROGRAM PATTERN SIZE STEPS RANKS...
in_ranks() {
    local runs=("${@:6}")
    "$1" "$2" "$3" "${runs[@]/%/ $4 $5}"
}

totals() {
    dperf info "$1" --json | jq -ecS .calls
}

# Where the order of arrival decides, only the totals can be the same.
expect_same_totals() {
    derive "$@"
    expect_same_output "calls of $2" totals derived.dperf == totals "$direct"
    dperf predict derived.dperf >/dev/null
}

# A longer run repeats recorded steps, so it has their tags, and ends as the recorded run does.
expect_near_totals() {
    derive "$@"
    dperf info derived.dperf --json >derived.info
    dperf info "$direct" --json >direct.info
    local call figure
    for call in $(jq -r '.calls | keys[]' direct.info); do
        for figure in count bytes; do
            expect_near "$figure of $call in $2" "$(jq ".calls.$call.$figure" derived.info)" "$(jq ".calls.$call.$figure" direct.info)" "$tolerance"
        done
    done
    dperf predict derived.dperf >/dev/null
}

in_ranks expect_same copies ring 1003 3 4 6 9 14
in_ranks expect_same copies line 100 30 4 6 9 13
in_ranks expect_same $many plane 101 12 6 12 20 42
in_ranks expect_same $many torus 37 2 8 12 27 48
in_ranks expect_same $many box 37 2 8 12 27 48 64
in_ranks expect_same $many persistent 50 2 9 16 25 36 100
in_ranks expect_same $many butterfly 4096 2 4 8 16 64
in_ranks expect_same $many tree 10 2 5 8 14 43
in_ranks expect_same $many cannon 480 1 4 16 64 256
in_ranks expect_same lines pencils 240 7 6 8 12 20
in_ranks expect_same $many pivots 90 1 3 4 6 17
in_ranks expect_same $many vectors 103 2 3 4 6 17
in_ranks expect_same lines windows 100 3 3 4 6 9
in_ranks expect_same_totals lines everyone 10 3 3 4 6 11
in_ranks expect_same_totals lines master 103 3 3 5 8 13
in_ranks expect_same_totals lines farm 200 1 3 5 8 13

# Steps, with calls that recur at other paces; a size; several at once; and a size that grows with the ranks.
tolerance=0.02
expect_near_totals copies line '3 10 20' '3 10 40' '3 10 60' '3 10 503'
expect_same lines pivots '3 20 1' '3 31 1' '3 43 1' '3 200 1'
tolerance=0.06 expect_near_totals $many plane '9 50 10' '16 50 10' '25 50 10' '9 71 10' '9 100 10' '9 50 20' '9 50 35' '49 1000 103'
expect_same $many ring '3 30 2' '5 50 2' '8 80 2' '20 200 2'
weak=("$many"-ring-{3-30,5-50,8-80}-2.dperf)

in_ranks expect_same $many summa 203 2 4 9 16 49
expect_json derived.json '.schema_version and .ranks == 49 and .grid == "7 x 7" and .held_out.same_calls and .held_out.byte_error == 0'
expect_json derived.json '[.formulas[] | select(.quantity == "count") | .formula] | any(test("X|Y"))'
squares=("$many"-summa-{4,9,16}-203-2.dperf)

# It is an ordinary trace, whose interval widens with the distance.
dperf info derived.dperf --json >info.json
expect_json info.json '.ranks == 49 and .complete and .extrapolated and .estimated_fraction == 1'
dperf predict derived.dperf --platform home-peers --json >near.json
expect_near "the prediction" "$(jq .predicted_seconds near.json)" "$(dperf predict "$direct" --platform home-peers --json | jq .predicted_seconds)" 0.01
expect_json near.json '.standard_errors_seconds.extrapolation > 0 and (.notes | any(test("extrapolated to ranks=49")))'
dperf report derived.dperf --platform ethernet-1g --format full >/dev/null
dperf report derived.dperf >/dev/null
dperf sweep derived.dperf --vary bandwidth=1x,2x >/dev/null
dperf export derived.dperf --format ti -o ti >/dev/null 2>&1
dperf extrapolate "${squares[@]}" --to ranks=400 --json -o far.dperf >far.json
expect_json far.json ".standard_errors.communication > $(jq .standard_errors.communication derived.json)"

# Sizes that the data picks carry over to more steps and more ranks, and partners that it picks only to more steps.
expect_near_totals lines particles '3 1000 20' '3 1000 40' '3 1000 60' '3 1000 500'
in_ranks expect_near_totals $many particles 1000 60 4 6 9 40
expect_near_totals lines erratic '4 1 10' '4 1 30' '4 1 60' '4 1 1000'
line=$(grep -n 'by data' "$programs/extrapolation/patterns.c" | cut -d: -f1)
refused=(--to ranks=16 -o refused.dperf)
expect_failure 1 "(depend on the data.*patterns.c:$line|patterns.c:$line.*depend on the data)" dperf extrapolate \
    "$(record lines erratic 4 1 10)" "$(record lines erratic 6 1 10)" "$(record lines erratic 8 1 10)" "${refused[@]}"
expect_failure 1 'do not carry over to ranks=48: on rank [0-9]+, MPI_' dperf extrapolate "$many"-butterfly-{4,8,16}-4096-2.dperf \
    --to ranks=48 -o refused.dperf

mpicc.openmpi -O1 -o jacobi "$DPERF_PREFIX/share/dperf/samples/jacobi.c" -lm
dperf record -n 2 -o jacobi.dperf -- ./jacobi 50 5 >/dev/null 2>&1
dperf record -n 1 -o bare.dperf -- "./$many" summa 203 2 >/dev/null 2>&1
expect_failure 1 'it takes 3 to fit and check' dperf extrapolate "${squares[@]:1}" "${refused[@]}"
expect_failure 1 '2 values of ranks' dperf extrapolate "${squares[@]:1}" "${squares[2]}" --to ranks=25 -o refused.dperf
expect_failure 1 'different programs' dperf extrapolate "${squares[@]}" jacobi.dperf "${refused[@]}"
expect_failure 1 'bare.dperf lacks the parameter size' dperf extrapolate "${squares[@]}" bare.dperf "${refused[@]}"
expect_failure 1 'no numeric parameter n, only ranks, size, steps' dperf extrapolate "${squares[@]}" --to n=5 -o refused.dperf
expect_failure 1 '1 value of steps' dperf extrapolate "${squares[@]}" --to steps=50 "${refused[@]}"
expect_failure 1 'add --to size=VALUE' dperf extrapolate "${weak[@]}" "${refused[@]}"
expect_failure 1 'size varies together with ranks.*--to size=160' dperf extrapolate "${weak[@]}" --to size=80 "${refused[@]}"
expect_failure 1 'a trace cannot hold' dperf extrapolate copies-line-3-10-{20,40,60}.dperf --to steps=1e14 -o refused.dperf
expect_failure 1 'itself extrapolated' dperf extrapolate "${squares[@]}" far.dperf "${refused[@]}"
expect_failure 1 'cannot read' dperf extrapolate "${squares[@]}" missing.dperf "${refused[@]}"
expect_failure 1 --force dperf extrapolate "${squares[@]}" --to ranks=25 -o far.dperf
expect_failure 1 'one of the traces' dperf extrapolate "${squares[@]}" --to ranks=25 --force -o "${squares[0]}"
expect_failure 2 'NAME=NUMBER' dperf extrapolate "${squares[@]}" --to ranks -o refused.dperf
expect_failure 2 'whole number' dperf extrapolate "${squares[@]}" --to ranks=2.5 -o refused.dperf
expect_failure 2 'say what to aim at' dperf extrapolate "${squares[@]}" -o refused.dperf
expect_failure 2 '-o FILE' dperf extrapolate "${squares[@]}" --to ranks=25
[[ ! -e refused.dperf ]] || fail "a refusal left a trace"
