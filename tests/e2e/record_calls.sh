#!/usr/bin/env bash
# Each call is recorded once with the right arguments, from C and Fortran, under each MPI.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"

# check_program MPI NAME RANKS: the trace holds what the program says it did.
check_program() {
    build "$1" "$2"
    record -n "$3" --regions -- "./$2.$1"
    for ((rank = 0; rank < $3; rank++)); do
        steps "$rank" | diff "expected.$rank" - || fail "rank $rank of $2 under $1"
    done
}

check_fortran() {
    local mpi=$1 binding=$2 mark=''
    if command -v dperf-cc >/dev/null; then
        DPERF_CC=mpicc.$mpi dperf-cc -c "$sources/barrier_from_c.c"
    else
        "mpicc.$mpi" -c "$sources/barrier_from_c.c"
    fi
    "mpif90.$mpi" -g -w -fallow-argument-mismatch -DBINDING="$binding" -o fortran \
        "$sources/bindings.F90" barrier_from_c.o
    record -n 2 --regions -- ./fortran >output
    expect_equal "output of binding $binding under $mpi" "$(cat output)" "sum 3"
    ((binding > 1)) || mark=$'\n'"Pcontrol 1 'exchange'"
    expect_equal "steps of binding $binding under $mpi" "$(steps 0)" "Init
Comm_dup comm=1 new=3 members=0,1$mark
Irecv comm=3 receive=-2/3/32 new=1
Isend comm=3 send=1/3/16 new=2
Waitall #1 got=1/3/16 #2
Allreduce comm=1 send=8 receive=8 in-place
Barrier comm=1
Finalize"
    read -r _ module offset < <(steps 0 sites | grep MPI_Isend)
    expect_equal "site of the send" "$(addr2line -se "$module" "$offset")" \
        "bindings.F90:$(grep -n '! the send' "$sources/bindings.F90" | cut -d: -f1)"
}

for mpi in "${mpis[@]}"; do
    check_program "$mpi" messages 2
    expect_info '.complete and .calls.MPI_Startall == {count: 4, bytes: 64} and .calls.MPI_Send_init.bytes == 0'
    expect_info '.warnings | any(test("MPI_Send that returned an error"))'
    check_program "$mpi" collectives 3
    expect_info '.calls.MPI_Bcast.bytes == 12 and .calls.MPI_Scatter.bytes == 24 and .calls.MPI_Alltoallw.bytes == 21'
    check_program "$mpi" windows_and_files 2
    if command -v gfortran >/dev/null; then
        for binding in 1 2 3; do check_fortran "$mpi" "$binding"; done
    fi
done

record -n 2 -- "./messages.${mpis[0]}"
expect_equal "names without --regions" "$(steps 0 | grep -c "^Pcontrol .* ''$")" 3
