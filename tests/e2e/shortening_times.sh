#!/usr/bin/env bash
# The time of a shortened run against a closed form, and work that changes where a loop's text does not show it.
source "$(dirname "$0")/common.bash"
needs dperf-cc
sources=$programs/shortening

cc -O1 -shared -fPIC -o libclock.so "$sources/counter_clock.c" -ldl
compilers=(mpicc)
[[ ! -x $DPERF_PREFIX/lib/dperf/dperf-smpi ]] || compilers+=(smpicc)
for compiler in "${compilers[@]}"; do
    DPERF_CC=$compiler dperf-cc -O1 -o known "$sources/known_time.c" -L. -lclock -Wl,-rpath,"$PWD"
    for case in 'short 5000*100*1e-5' 'long 3*1e5*2e-5' 'triangle 1e-8*30000*29999/2' 'spike 64*(19990*1e-6+10*1e-3)'; do
        LD_PRELOAD=$PWD/libclock.so dperf record -n 1 --force -o known.dperf -- ./known "${case% *}" 2>messages ||
            fail "$(cat messages)"
        dperf info --json known.dperf >info.json
        expect_near "${case% *} with $compiler" "$(jq '[.blocks[].seconds] | add' info.json)" "${case#* }" 0.01
        [[ $case == spike* ]] || expect_json info.json '.estimated_fraction > 0.7'
    done
done

# A loop whose work may change between calls is never priced from another call.
dperf-cc -O2 -o phases "$sources/phases.c" "$sources/phases_work.c"
dperf record -n 1 -o phases.dperf -- ./phases >/dev/null 2>&1
dperf info --json phases.dperf >info.json
dperf loops --json phases >loops.json
while IFS=: read -r line text; do
    varies=$([[ $text == *varies* ]] && echo true || echo false)
    here="select(.line == $line and (.file | endswith(\"phases.c\")))"
    expect_json loops.json "[.loops[] | $here | .shortened and .varies == $varies] == [true]"
    expect_json info.json "[.blocks[] | $here | (.iterations_run == .iterations) == $varies] | all"
done < <(grep -nE '/\* (varies|steady) \*/' "$sources/phases.c")

# With -flto, what only the link can inline is compiled as in the plain build.
instructions() {
    objdump -d --no-show-raw-insn "$1" | grep -oE '(add|mul)[sp]d' | sort | uniq -c
}
sed '/by_table(counts)/,/^        }/d; /refined(values/s/refined//' "$sources/phases.c" >linked.c
mpicc -O2 -flto -o plain linked.c "$sources/phases_work.c"
dperf-cc -O2 -flto -o linked linked.c "$sources/phases_work.c"
expect_equal "vectorised" "$(instructions linked | grep mul)" "$(instructions plain | grep mul)"

# Its loops cannot be put where the plain build has them, and the prediction says so.
dperf loops --json linked >loops.json
expect_json loops.json '.not_placed | any(test("-flto"))'
dperf-cc -O1 -flto -o known "$sources/known_time.c" -L. -lclock -Wl,-rpath,"$PWD"
LD_PRELOAD=$PWD/libclock.so dperf predict -n 1 --json -- ./known triangle >answer.json 2>messages || fail "$(cat messages)"
expect_json answer.json '.warnings | any(test("-flto"))'
