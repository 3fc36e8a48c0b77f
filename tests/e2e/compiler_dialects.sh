#!/usr/bin/env bash
# Ordinary sources are rewritten, however they reach the compiler, and print what their plain builds do.
source "$(dirname "$0")/common.bash"
needs dperf-cc cmake

# expect_rewritten PROGRAM LOOPS: so many of its loops are shortened.
expect_rewritten() {
    dperf loops --json "$1" >loops.json
    expect_json loops.json ".not_rewritten == [] and .not_placed == [] and ([.loops[] | select(.shortened)] | length) == $2"
}

mpicc -O2 -o plain "$programs/shortening/dialect.c" -lm
dperf-cc -O2 -o dialect "$programs/shortening/dialect.c" -lm
expect_rewritten dialect 1
expect_same_output "output" ./dialect == ./plain

cat >fill.h <<'END'
static inline
void fill(double *values, int count) { for (int i = 0; i < count; i++) values[i] = i; }
END
cat >inline.cc <<'END'
#include <cmath>
#include <cstdlib>
#include <vector>
#include "fill.h"
int main(int argc, char **) { std::vector<double> values(1000); fill(values.data(), 1000 / argc); }
END
dperf-c++ -O2 -o inline inline.cc
expect_rewritten inline 1

# Preprocessed first, under either name.
dperf-c++ -O2 -E inline.cc >early.cpp
dperf-c++ -O2 -o early early.cpp
expect_rewritten early 1
dperf-cc -O2 -U__SSE2__ -E "$programs/shortening/dialect.c" >early.i
dperf-cc -O2 -o early early.i -lm
expect_rewritten early 1

# A system header that includes mpi.h, which only the wrapper can find; and an edition that is only the default.
mkdir system
echo '#include <mpi.h>' >system/parallel_io.h
printf '%s\n' '#include <parallel_io.h>' '#include "fill.h"' 'double values[99];' \
    'int main(int argc, char **argv) { [[maybe_unused]] int spare = 1'"'"'000; MPI_Init(&argc, &argv); fill(values, 99 / argc); return MPI_Finalize(); }' >user.c
printf '#!/bin/sh\nexec mpicc -std=gnu2x "$@"\n' >newer-cc
chmod +x newer-cc
DPERF_CC=./newer-cc dperf-cc -O2 -isystem system -o user user.c
expect_rewritten user 1

printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(ahead C)' 'add_executable(ahead ahead.c)' \
    'target_precompile_headers(ahead PRIVATE fill.h <stdio.h>)' >CMakeLists.txt
echo 'double values[99]; int main(int argc, char **argv) { fill(values, 99 / argc); return !argv; }' >ahead.c
CC=dperf-cc cmake -S . -B tree >/dev/null
cmake --build tree >/dev/null
expect_rewritten tree/ahead 1

# The dependency file is the compiler's own.
mkdir objects
mpicc -MMD -include fill.h -c ahead.c -o objects/ahead.o
mv objects/ahead.d expected.d
dperf-cc -MMD -include fill.h -c ahead.c -o objects/ahead.o
diff expected.d objects/ahead.d || fail "another dependency file"

# What is left alone or unplaced is named.
echo 'int main(void) { int inner(void) { return 0; } return inner(); }' >nested.c
dperf-cc -c nested.c 2>messages
expect_text messages "^dperf-cc: nested.c is compiled as it is, .*nested.c:1"
dperf-cc -O2 -fstack-usage -include fill.h -o unplaced ahead.c
dperf loops unplaced >loops.txt
expect_text loops.txt "ahead.c do not lie where .* -fstack-usage"
[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || exit 0
dperf predict --json -- ./unplaced >prediction.json 2>/dev/null
expect_json prediction.json 'any(.warnings[]; test("-fstack-usage"))'
