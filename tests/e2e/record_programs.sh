#!/usr/bin/env bash
# The program that is recorded is the one that the user would run, however it finds its MPI and its ranks.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"

all_calls='.complete and .ranks == 2 and .calls.MPI_Barrier.count == 6'
echo 'int run(void); int main(void) { return run(); }' >main.c

for mpi in "${mpis[@]}"; do
    build "$mpi" endings

    # A copy of the MPI, which only a library of the program leads to.
    library=$(ldd "endings.$mpi" | awk '/libmpi(ch)?\.so/ { print $3 }')
    mkdir -p "$mpi/libs"
    cp "$library" "$mpi/libs"
    "mpicc.$mpi" -shared -fPIC "$sources/which_library.c" -Wl,-rpath,"$work/$mpi/libs" -o "$mpi/librun.so"
    cc main.c -L"$mpi" -lrun -Wl,-rpath,"$work/$mpi" -o indirect
    record -n 2 -- ./indirect >output
    expect_equal "the library under $mpi" "$(grep -oF "$work/$mpi/libs/${library##*/}" output | wc -l)" 2
    expect_info "$all_calls"

    record -n 1 -- "./endings.$mpi" first : -n 1 "./endings.$mpi" second >output
    expect_equal "the arguments of the last rank" "$(cat output)" '[second]'
    expect_info "$all_calls"

    printf '#!/bin/sh\n# mpirun -n 2 this\nexport LD_PRELOAD=libm.so.6\nunset DPERF_RUN\nexec "$@"\n' >wrapper.sh
    record -n 2 -- sh wrapper.sh "./endings.$mpi"
    expect_info "$all_calls"

    printf '#!/bin/bash\n#SBATCH -n 2\necho once\necho wrong >result\ntime mpirun.%s \\\n  -n 2 ./endings.%s\n' "$mpi" "$mpi" >job.sh
    record --keep-outputs "kept.$mpi" -- bash job.sh >output
    expect_equal "runs of the job script under $mpi" "$(grep -c once output)" 1
    expect_info "$all_calls"
    [[ ! -e result && -s kept.$mpi/run-1/result ]] || fail "the job script was not isolated"
    record -- "mpiexec.$mpi" -n 2 "./endings.$mpi"
    expect_info "$all_calls"
done

if [[ ${mpis[0]} == openmpi ]]; then
    cc -w "$sources/by_handle.c" -o by_handle
    record -n 2 --mpi openmpi -- ./by_handle libmpi.so.40
    expect_info "$all_calls"
fi

if command -v dperf-cc >/dev/null && command -v libtool >/dev/null; then
    echo 'double add(long n) { double s = 0; for (long i = 0; i < n; i++) s += 1.0 / (i + 1); return s; }' >add.c
    echo 'double add(long); int printf(const char *, ...); int main(void) { printf("%g", add(200000000)); }' >app.c
    libtool --quiet --tag=CC --mode=compile dperf-cc -O1 -shared -c add.c
    libtool --quiet --tag=CC --mode=link dperf-cc -rpath /nowhere -o libadd.la add.lo
    libtool --quiet --tag=CC --mode=link dperf-cc -O1 -o app app.c libadd.la
    record -- ./app
    expect_info '.estimated_fraction > 0.1'
fi

# An installation without a runtime for a family gets one from that MPI's compiler.
mpi=${mpis[-1]}
cp -r "$DPERF_PREFIX" lacking
rm "lacking/lib/dperf/libdperf-$mpi.so"
export PATH=$work/lacking/bin:$PATH XDG_DATA_HOME=$work/data
expect_failure 1 'dperf add-mpi' dperf record -n 2 -o none.dperf -- "./endings.$mpi"
dperf add-mpi "mpicc.$mpi"
record -n 2 -- "./endings.$mpi"
expect_info "$all_calls"
