#!/usr/bin/env bash
# Fortran under SMPI, against real MPI processes.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"
needs smpif90 smpirun dperf-fc mpif90.openmpi "$DPERF_PREFIX/lib/dperf/dperf-smpi"
cp "$programs/smpi/own_state.f90" .
printf '11\n22\n' >input
mpif90.openmpi -O2 -o native own_state.f90
smpif90 -O2 -w -fallow-argument-mismatch -o plain own_state.f90
DPERF_FC=smpif90 dperf-fc -O2 -w -fallow-argument-mismatch -o rewritten own_state.f90

record -n 4 -- ./native native. 100 | sort >expected
steps 1 >expected.steps
for program in plain rewritten; do
    record -n 4 --mode exact -- "./$program" "$program." 100 | sort | diff expected - || fail "the output of $program"
    steps 1 | diff expected.steps - || fail "the steps of $program"
    for rank in 0 1 2 3; do
        expect_equal "the file of rank $rank of $program" "$(xargs <"$program.$rank")" "11 22 $rank"
    done
done
read -r _ module offset < <(steps 3 sites | grep MPI_Sendrecv)
expect_equal "site of the exchange" "$(addr2line -se "$module" "$offset")" \
    "own_state.f90:$(grep -n '! the exchange' own_state.f90 | cut -d: -f1)"

# An error of input leaves its unit locked.
echo word >input
expect_failure 2 'Bad integer' timeout 60 dperf record -n 4 --force -o bad.dperf -- ./plain bad. 100
printf '11\n22\n' >input

printf '%s\n' 'integer, pointer, volatile :: nothing => null()' 'call MPI_Init(ierr); call MPI_Barrier(0, ierr); nothing = 1; end' >crash.f90
DPERF_FC=smpif90 dperf-fc -o crash crash.f90
expect_failure 139 'rank . crashed with signal 11' dperf record -n 2 --force -o bad.dperf -- ./crash

dperf check -n 4 --json -- ./rewritten checked. 1000000 >check.json 2>/dev/null
expect_json check.json '.same_messages and .estimated_fraction > 0.5'

# More ranks than a process has keys of thread-specific data. 17 GB of arrays fit in 8 GB of addresses.
(ulimit -v 8000000 -s 1024 && record -n 1100 -- ./rewritten many. 1000000)
expect_info '.complete and .calls.MPI_Sendrecv.count == 1100 * 20'
cat >last.f90 <<'END'
real(8) :: drawn
call random_seed(size=n)
call random_seed(put=[(1100, i=1, n)])
call random_number(drawn)
print '(a, f12.8)', 'drawn 1099', drawn
end
END
gfortran -o last last.f90
expect_equal "the last rank's random number" "$(marked_output | grep 'drawn 1099')" "$(./last)"
