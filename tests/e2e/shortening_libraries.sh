#!/usr/bin/env bash
# Work that OpenMP, BLAS and FFTW do is shortened too.
source "$(dirname "$0")/common.bash"
needs dperf-cc
sources=$programs/shortening
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

# expect_shortened BLOCKS PROGRAM...: it makes the same calls, and at least so many of its blocks skip work.
expect_shortened() {
    dperf check -n 1 --json -- "${@:2}" >check.json 2>messages || fail "$(cat messages check.json)"
    dperf record -n 1 --force -o run.dperf -- "${@:2}" >/dev/null 2>&1
    dperf info --json run.dperf >info.json
    expect_json info.json "[.blocks[] | select(.iterations_run < .iterations)] | length >= $1"
}

dperf-cc -O1 -fopenmp -o teams "$sources/teams.c"
mpicc -O1 -fopenmp -o plain "$sources/teams.c"
expect_same_output "output" "${mpirun[@]}" -n 1 ./teams == "${mpirun[@]}" -n 1 ./plain
expect_shortened 3 ./teams

dperf-cc -O1 -o kernels "$sources/kernels.c" -lblas -lfftw3
dperf loops --json kernels | jq -r '.loops[] | select(.column == 1) | "\(.line) \(.reason_code)"' >got
grep -n '; */\* [a-z_]* \*/$' "$sources/kernels.c" | sed -E 's|: .*/\* (.*) \*/| \1|' >expected
diff expected got || fail "verdicts of the kernels"
expect_shortened 2 ./kernels 192
line=$(grep -n '/\* mpi_argument' "$sources/kernels.c" | cut -d: -f1)
expect_failure 1 "does not stand" dperf check -n 1 --hint "shorten kernels.c:$line" -- ./kernels 256
expect_text failure.out "MPI_Bcast, differs in the bytes sent: 300 in the full run and [0-9]+ in"
