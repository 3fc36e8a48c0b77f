#!/usr/bin/env bash
# Compute on another node, against closed forms: bytes over bandwidth, CPU time over threads, and sleep as it was.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs mpicc.openmpi
mpicc.openmpi -O2 -fopenmp -pthread "$programs/nodes/work.c" -o work

record() {
    dperf record --force -o run.dperf "$@" >record.log 2>&1 || fail "dperf record $*: $(cat record.log)"
}

seconds() {
    dperf predict run.dperf --json "$@" >answer.json
    jq .predicted_seconds answer.json
}

record -n 2 -- ./work sleep 100 3
expect_near "sleep on slow cores" "$(seconds --platform mont-blanc)" 0.3 0.25
expect_json answer.json '.limited_by.io > 0.8'

record -n 1 -- ./work file 1000000 2
expect_near "files at the platform's speed" "$(seconds --set storage-bandwidth=4MBps)" "16e6 / 4e6" 0.15

# Four ranks share 1 GB/s, whatever their cores could do. With a cache that holds the arrays, they do not need it.
record -n 4 -- ./work triad 500000 150
printf '%s\n' 'design: haswell' 'clock: 2GHz' 'cores: 4' 'memory-bandwidth: 1 GB/s' >slow.yaml
{ cat slow.yaml && echo 'l3: 4MiB'; } >small.yaml
{ cat slow.yaml && echo 'l3: 400MiB'; } >large.yaml
expect_near "a triad on slow memory" "$(seconds --platform small.yaml)" "4 * 24 * 500000 * 150 / 1e9" 0.6
expect_json answer.json '.limited_by.memory > 5 * .limited_by.core and .blocks[0].limited_by.memory > 0.9 and (.notes | any(test("compiler")))'
seconds --platform large.yaml >/dev/null
expect_json answer.json '.limited_by.memory < 0.1'

# Four threads on one core.
core=$(taskset -cp $$ | grep -oE '[0-9]+$')
OMP_NUM_THREADS=4 record -n 1 -- taskset -c "$core" ./work openmp 20 3
expect_near "four threads" "$(seconds)" "3 * (0.02 + 0.02)" 0.15
expect_near "one thread, from four" "$(seconds --threads 1)" "3 * (0.02 + 0.08)" 0.15
expect_near "four threads on two cores" "$(seconds --platform mont-blanc) / $(seconds --platform mont-blanc --threads 1)" "3 / 5" 0.1
OMP_NUM_THREADS=1 record -n 1 -- ./work openmp 20 3
expect_near "four threads, from one" "$(seconds --threads 4)" "3 * (0.02 + 0.02)" 0.15
record -n 1 -- taskset -c "$core" ./work pthreads 20 3
expect_near "the program's own threads" "$(seconds)" "3 * 0.02" 0.2
expect_json answer.json '.threads == 4'

if command -v clang-19 >/dev/null; then
    OMPI_CC=clang-19 mpicc.openmpi -O2 -fopenmp -pthread "$programs/nodes/work.c" -o llvm_work
    OMP_NUM_THREADS=4 record -n 1 -- taskset -c "$core" ./llvm_work openmp 40 3
    expect_near "LLVM's OpenMP" "$(seconds)" "3 * (0.04 + 0.04)" 0.2
fi
