#!/usr/bin/env bash
# How programs are started: scripts, launchers, other tools, mismatched MPIs, and wrong usage.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"

export OMPI_MCA_odls_base_sigkill_timeout=0
all_calls='.complete and .ranks == 2 and .calls.MPI_Barrier.count == 6'

for mpi in "${mpis[@]}"; do
    build "$mpi" endings
    record -n 2 --param size=3 -- "./endings.$mpi" 'a b' : '\:' '' -n >output
    expect_equal "arguments under $mpi" "$(cat output)" '[a b][:][\:][][-n]'
    expect_text record.err 'exact mode'
    expect_info "$all_calls"

    printf '#!/bin/sh\n"%s" && true\n' "./endings.$mpi" >run.sh
    chmod +x run.sh
    record -n 2 -- ./run.sh
    expect_info "$all_calls"

    "mpicc.$mpi" -shared -fPIC "$sources/tool.c" -o libtool.so
    LD_PRELOAD=$work/libtool.so record -n 2 -- "./endings.$mpi" >output
    expect_equal "preloaded tool under $mpi" "$(grep -c 'saw 3 barriers' output)" 2
    expect_info "$all_calls"
    "mpicc.$mpi" -w "$sources/endings.c" "$sources/tool.c" -o with_tool
    record -n 2 -- ./with_tool >output
    expect_equal "linked tool under $mpi" "$(grep -c 'saw 3 barriers' output)" 2
    expect_info "$all_calls"
done

# Like a batch system's launcher, this one hands on neither the environment nor the working folder.
mpi=${mpis[0]}
cat >'remote launcher' <<END
#!/bin/sh
echo "\$LD_PRELOAD|\$1 \$2 \$3" >"$work/launcher.log"
shift
cd / && exec env -i PATH="$PATH" HOME="$HOME" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \\
    OMPI_MCA_rmaps_base_oversubscribe=1 mpiexec.$mpi "\$@"
END
chmod +x 'remote launcher'
record -n 2 --launcher "'./remote launcher' --nodes=2" -- "$work/endings.$mpi"
expect_equal "the launcher's preloading and arguments" "$(cat launcher.log)" "|--nodes=2 -n 2"
expect_info "$all_calls"

mkdir 'a prefix'
cp -r "$DPERF_PREFIX/bin" "$DPERF_PREFIX/lib" 'a prefix'
PATH="$work/a prefix/bin:$PATH" record -n 2 -- "./endings.$mpi"
expect_info "$all_calls"

# shellcheck disable=SC2016 # the name must be hidden from dperf
hidden=(sh -c 'exec "./endings.$0"')
try=(dperf record -o other.dperf)
expect_failure 1 'run as a program without MPI, but it used' "${try[@]}" -- "${hidden[@]}" "$mpi"
if ((${#mpis[@]} == 2)); then
    record -n 2 --mpi mpich -- "${hidden[@]}" mpich
    expect_info "$all_calls"
    expect_failure 1 'does not fit.*--mpi' "${try[@]}" -n 2 --mpi mpich -- "${hidden[@]}" openmpi
    expect_failure 1 'does not fit.*--mpi' "${try[@]}" -n 2 --mpi openmpi -- "${hidden[@]}" mpich
    expect_failure 1 'links MPICH' "${try[@]}" -n 2 --mpi openmpi -- ./endings.mpich
    expect_failure 1 'MPI_COMM_WORLD has 1' "${try[@]}" -n 2 --launcher mpiexec.mpich -- ./endings.openmpi
fi

if /usr/bin/python3 -c 'import mpi4py' 2>/dev/null; then
    record -n 2 -- /usr/bin/python3 -c 'from mpi4py import MPI
for _ in range(3): MPI.COMM_WORLD.Barrier()'
    expect_info "$all_calls"
fi

if command -v script >/dev/null; then
    TERM=xterm script -qec "dperf record --force -o run.dperf -- sh -c 'sleep 1.2; echo done'" /dev/null >terminal
    expect_text terminal $'recording sh in exact mode \\([0-9]+ s\\)\r\e\\[Kdone'
fi

cc -static -w "$sources/serial.c" -o static
expect_failure 1 'linked statically' "${try[@]}" -- ./static
expect_failure 1 'cannot find the program ./absent' "${try[@]}" -- ./absent
expect_failure 1 'write ./run.sh' "${try[@]}" -- run.sh
expect_failure 1 'not instrumented.*dperf-cc' "${try[@]}" --mode threshold -- "./endings.$mpi"
expect_failure 1 'cannot find the launcher' "${try[@]}" -n 2 --launcher ./absent -- "./endings.$mpi"
expect_failure 1 'never called MPI_Init' "${try[@]}" -n 2 --mpi "$mpi" -- true
expect_failure 1 'cannot write absent/x.dperf' dperf record -o absent/x.dperf -- true
expect_failure 1 'is a launcher itself' "${try[@]}" --launcher mpiexec -- mpirun -n 2 "./endings.$mpi"
expect_failure 2 'threshold, exact or model' "${try[@]}" --mode fast -- true
expect_failure 2 'NAME=VALUE' "${try[@]}" --param size -- true
expect_failure 2 'cycles, flops' "${try[@]}" --counters cycle -- true
expect_failure 2 'whole number' "${try[@]}" -n 0 -- true
expect_failure 2 'name the program' "${try[@]}"
expect_failure 2 '-o FILE' dperf record -- true
[[ ! -e other.dperf ]] || fail "a refused recording left a trace"
