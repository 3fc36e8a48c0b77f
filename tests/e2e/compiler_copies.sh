#!/usr/bin/env bash
# The copies of a loop that get timed do the plain build's work: the compiler spills no more registers in them.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc valgrind

# counts PROGRAM: its instructions and its accesses to memory.
counts() {
    valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=/dev/null "$1" 200 2>&1 |
        sed -nE 's/,//g; s/.* [ID] +refs: +([0-9]+).*/\1/p' | xargs
}

gcc -O2 -o plain "$programs/shortening/product.c"
gcc -O2 -I"$tests/.." -c "$programs/shortening/one_chunk.c"
DPERF_CC=gcc dperf-cc -O2 -o instrumented "$programs/shortening/product.c" one_chunk.o
read -r plain_instructions plain_accesses < <(counts ./plain)
for depth in 1 2; do
    DEPTH=$depth ./instrumented 200 || fail "no chunk ran at depth $depth"
    read -r instructions accesses < <(DEPTH=$depth counts ./instrumented)
    expect_near "instructions at depth $depth" "$instructions" "$plain_instructions" 0.03
    expect_near "accesses at depth $depth" "$accesses" "$plain_accesses" 0.03
done
