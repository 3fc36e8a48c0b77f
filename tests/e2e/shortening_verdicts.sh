#!/usr/bin/env bash
# The analysis against the verdicts written beside each loop: across files, archives and shared libraries, and in C++.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc
sources=$programs/shortening

# expect_verdicts BINARY SOURCE...
expect_verdicts() {
    dperf loops --json "$1" | jq -r '.loops[] | "\(.file | sub(".*/"; "")):\(.line) \(.reason_code)"' | sort >got
    (cd "$sources" && grep -Hn '{  */\* [a-z_]* \*/$' "${@:2}") | sed -E 's|: .*/\* (.*) \*/| \1|' | sort >expected
    diff expected got || fail "verdicts of $1"
}

expect_same_calls() {
    dperf check -n 1 --json -- "$@" >check.json 2>check.err || fail "check $*: $(cat check.err check.json)"
    expect_json check.json .same_messages
}

dperf-cc -O2 -fPIC -c "$sources/verdicts.c" "$sources/verdicts_library.c"
ar rc libarchive.a verdicts_library.o
dperf-cc -o archived verdicts.o -L. -larchive -lm -Wl,--gc-sections -s
expect_verdicts archived verdicts.c verdicts_library.c
expect_same_calls ./archived 100000

dperf-cc -shared -o libshared.so verdicts_library.o
dperf-cc -o linked verdicts.o -L. -lshared -Wl,-rpath,"$PWD" -lm
expect_verdicts linked verdicts.c verdicts_library.c

dperf loops archived >loops.txt
expect_text loops.txt "steers how often a loop runs"
expect_text loops.txt "--hint 'iterations verdicts.c:[0-9]+ N'"

# Memory that comes from unseen code may be read by it, so nothing that is stored there may be stale.
mpicc -c "$sources/verdicts_library.c" -o plain.o
dperf-cc -o mixed verdicts.o plain.o -lm
dperf loops --json mixed >mixed.json
expect_json mixed.json '[.loops[] | select(.line == 38) | .reason_code] == ["unseen_code"]'

dperf-cc -O2 -D_FORTIFY_SOURCE=2 -w -o system "$sources/verdicts_system.c"
expect_verdicts system verdicts_system.c
echo 100000 >size.txt
expect_same_calls ./system size.txt
for route in BY_SIZE BY_DURATION; do
    dperf-cc -O2 "-D$route" -o steered "$sources/verdicts_system.c"
    dperf loops --json steered >steered.json
    expect_json steered.json '.loops | length == 2 and all(.shortened | not)'
done

dperf-c++ -O1 -o objects "$sources/verdicts.cpp"
expect_verdicts objects verdicts.cpp
expect_same_calls ./objects 100000
expect_json check.json '.estimated_fraction > 0'
# A throw is a self-check only while every handler fails.
dperf-c++ -O1 -DSTATUS_AFTER_THROW=0 -o surviving "$sources/verdicts.cpp"
dperf loops --json surviving >surviving.json
expect_json surviving.json 'any(.loops[]; .reason_code == "exit")'

dperf-c++ -O1 -o handlers "$sources/handlers.cpp"
expect_verdicts handlers handlers.cpp
expect_same_calls ./handlers 10000000
# A handler may end well through a pointer, and a stream swallows what its buffer throws.
for ending in 'void (*volatile end)() = [] { exit(0); }; try { test(); } catch (int) { end(); return 1; }' \
    'struct : std::streambuf { int sync() { test(); return 0; } } buffer; std::ostream(&buffer).flush();'; do
    printf '%s\n' '#include <cstdlib>' '#include <ostream>' 'double sum; void test() { if (sum > 9) throw 1; }' \
        "int main(int n, char **) { for (int i = 0; i < n; i++) sum += i; $ending }" >ending.cpp
    dperf-c++ -o ending ending.cpp
    dperf loops --json ending >ending.json
    expect_json ending.json '[.loops[].shortened] == [false]'
done

dperf-cc -O2 -o scratch "$sources/scratch.c"
expect_verdicts scratch scratch.c
for way in -UJUMPS -DJUMPS; do
    dperf-cc -O2 -fopenmp "$way" -o kept "$sources/kept_values.c"
    expect_verdicts kept kept_values.c
done

# Each of many loads may give any of many objects. The analysis gives up on that, and then shortens nothing.
{
    echo '#include <stdlib.h>
void *table[64]; double sum;
int main(int n, char **words) { void *volatile *slot = table + n; for (int i = 0; i < n; i++) sum += i;'
    printf '*slot = malloc(8); **(long *volatile *)slot = 1;%.0s\n' {1..3000}
    echo 'return 0; }'
} >tangled.c
dperf-cc -w -o tangled tangled.c
timeout 60 dperf loops --json tangled >tangled.json
expect_json tangled.json '[.loops[].reason_code] == ["too_large"]'

expect_failure 1 "not built by dperf-cc" dperf loops /bin/true
head -c 9000 archived >partial
expect_failure 1 "partial is cut short" dperf loops ./partial
expect_failure 1 "cannot find" dperf loops ./absent
objcopy --dump-section .dperf_summary=summary archived
printf 'x' | dd of=summary bs=1 seek=200 conv=notrunc status=none
objcopy --update-section .dperf_summary=summary archived damaged
expect_failure 1 "damaged" dperf loops damaged
