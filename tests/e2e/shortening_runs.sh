#!/usr/bin/env bash
# Threshold runs against full runs: the same MPI calls, what hints change, and the user's files.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc
sources=$programs/shortening

check() {
    dperf check --json "$@" >check.json 2>check.err || fail "check $*: $(cat check.err check.json)"
}

allreduces() {
    dperf record -n 1 --force -o run.dperf "$@" 2>record.err || fail "record $*: $(cat record.err)"
    dperf info --json run.dperf >info.json
    jq '.calls.MPI_Allreduce.count' info.json
}

# Every form of loop is cut, and leaves its indexes where the full loop does.
dperf-cc -O1 -o forms "$sources/loop_forms.c"
check -n 1 --epsilon 0.5 -- ./forms 1000 60000
expect_json check.json '.same_messages and .estimated_fraction > 0'
dperf record -n 1 --epsilon 0.5 -o forms.dperf -- ./forms 1000 400000 >/dev/null 2>&1
dperf info --json forms.dperf >info.json
expect_json info.json '[.blocks[] | select(.calls == 1 and .iterations_run < .iterations)] | length >= 7'

# A convergence loop is not shortened. 0.99^n first falls below 0.01 at n = 459.
cp "$sources/relaxation.c" .
sweep=relaxation.c:$(grep -n "the sweep" relaxation.c | cut -d: -f1)
line=$(grep -n "the steps" relaxation.c | cut -d: -f1)
steps=relaxation.c:$line
dperf-cc -O2 -o relaxation relaxation.c
check -n 2 -- ./relaxation 100000
expect_json check.json '.same_messages and .estimated_fraction == 0'
expect_equal "steps" "$(allreduces -- ./relaxation 100000)" 459

# Hints, as options, in a file and as pragmas. `assume` pins only the stale half of the condition.
check -n 2 --hint "iterations $steps 459" -- ./relaxation 100000
expect_json check.json '.same_messages and .estimated_fraction > 0'
expect_equal "assumed" "$(allreduces --hint "assume $steps true" -- ./relaxation 100000)" 600
printf '\xef\xbb\xbfdperf-hints 1\r\n\r\n  ITERATIONS\t%s  300 # measured\r' "$steps" >hints.txt
expect_equal "from a file" "$(allreduces --hints hints.txt -- ./relaxation 100000)" 300
dperf predict run.dperf >prediction.txt
expect_text prediction.txt "iterations $steps 300"
allreduces --hints hints.txt --hint "whole $sweep" -- ./relaxation 100000 >/dev/null
expect_json info.json "[.blocks[] | select(.line == ${sweep#*:}) | .iterations_run == .iterations] == [true]"
sed "${line}i #pragma dperf iterations 200" relaxation.c >pragma.c
dperf-cc -O2 -Wall -Werror -o pragma pragma.c
expect_equal "from a pragma" "$(allreduces -- ./pragma 100000)" 200

# A wrong hint is what `check` is for.
expect_failure 1 "does not stand for the full run" dperf check -n 1 --hint "shorten $sweep" -- ./relaxation 100000
expect_text failure.out "DIFFERENT"
expect_failure 2 "no hint" dperf loops --hint "skip $sweep" relaxation
expect_failure 1 "no loop there" dperf loops --hint "whole relaxation.c:1" relaxation
printf 'dperf-hints 2\n' >newer.txt
expect_failure 1 "newer.txt:1: .*version 1" dperf loops --hints newer.txt relaxation

# A shortened run leaves good results alone, unless it is asked to replace them.
echo good >result.txt
allreduces --hints hints.txt -- ./relaxation 100000 result.txt >/dev/null
expect_equal "the user's file" "$(cat result.txt)" good
allreduces --hints hints.txt --replace-files -- ./relaxation 100000 result.txt >/dev/null
expect_equal "when asked" "$(wc -l <result.txt)" 2

# Pages that the skipped iterations would have touched are touched, and no others.
dperf-cc -O1 -o memory "$sources/memory_state.c"
peak_bytes() {
    dperf record --epsilon 0.5 --force -o memory.dperf -- ./memory "$@" >/dev/null 2>&1
    dperf info --json memory.dperf >info.json
    dperf report --format full --json memory.dperf | jq ".runs[0].summary.memory_bytes"
}
expect_near "memory" "-$(peak_bytes 1) + $(peak_bytes 20000)" "20000 * 4096" 0.35
expect_json info.json '.estimated_fraction > 0.5'

# The first touch of a call's pages, which takes a hundred times as long as its work, is not in the price of later calls.
dperf-cc -O1 -o late_pages "$sources/late_pages.c"
check -n 1 -- ./late_pages
expect_json check.json '.estimated_fraction > 0.1 and .error < 3'

# Values that may change the timing are noticed.
dperf-cc -O1 -o values "$sources/stale_values.c"
warnings_for() {
    dperf predict --json -- ./values "$1" 2>/dev/null | jq -r '.warnings[]' | { grep -o "NaNs\|denormal" || true; } | sort -u
}
expect_equal "ordinary values" "$(warnings_for 1)" ""
expect_equal "infinity" "$(warnings_for inf)" NaNs
expect_equal "a tiny value" "$(warnings_for 1e-310)" denormal

dperf-cc -O1 -o spoilt "$sources/spoilt_values.c" -lm
check -n 1 -- ./spoilt
expect_json check.json '.estimated_fraction > 0.5 and .error > -0.7'

# A branch that a hint lets stale data decide does not make each call of its loop a case of its own.
printf '%s\n' '#include <mpi.h>' 'double a[99999], exp(double);' 'int main(void) { MPI_Init(0, 0); for (int t = 0; t < 999; t++) {' \
    'for (int i = 0; i < 99999; i++) a[i] += 1;' 'for (int i = 0; i < 99999; i++) if (a[i] > 9) a[i] = exp(exp(exp(-a[i])));' \
    'MPI_Barrier(MPI_COMM_WORLD); } return MPI_Finalize(); }' >branching.c
dperf-cc -O1 -o branching branching.c -lm
dperf loops --json --hint 'shorten branching.c:3' branching >loops.json
expect_json loops.json '[.loops[] | select(.line > 3) | .shortened and (.varies | not)] == [true, true]'

# The samples, whose checks of their results must pass either way.
for run in 'matmul 900' 'jacobi 600 600' 'nbody 2000 20' 'cg 100'; do
    read -ra command <<<"./$run"
    dperf-cc -O2 -o "${command[0]}" "$DPERF_PREFIX/share/dperf/samples/${command[0]}.c" -lm
    check -n 2 -- "${command[@]}"
    expect_json check.json ".same_messages and (.estimated_fraction > 0) == (\"$run\" != \"cg 100\")"
done

# One call with a far larger inner bound holds nearly all the work: 6e8 divisions, which no core makes in 0.1 s.
dperf-cc -O1 -o bounds "$sources/changing_bounds.c"
dperf record -n 1 -o bounds.dperf -- ./bounds >/dev/null 2>&1
dperf info --json bounds.dperf >info.json
expect_json info.json '[.blocks[] | select(.seconds > 0.1)] | length >= 2'
