#!/usr/bin/env bash
# dperf-fc against the plain compiler, the verdicts written beside each loop, and full runs.
source "$(dirname "$0")/common.bash"
needs dperf-fc
sources=$programs/shortening
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

expect_shortened() {
    dperf check -n 1 --json "$@" >check.json 2>messages || fail "$(cat messages check.json)"
    expect_json check.json '.same_messages and .estimated_fraction > 0'
}

mpifort -O2 -o plain "$sources/verdicts.f90"
dperf-fc -O2 -c "$sources/verdicts.f90"
dperf-fc -o verdicts verdicts.o
expect_same_output "output" "${mpirun[@]}" -n 1 ./verdicts 30 == "${mpirun[@]}" -n 1 ./plain 30
dperf loops --json verdicts >loops.json
expect_json loops.json '.not_rewritten == [] and .not_placed == [] and (.self_checks | length) == 1'
jq -r '.loops | group_by(.line)[] | "\(.[0].line) \(map(.reason_code) | sort | join(" "))"' loops.json >got
grep -n '[^ ] ! [a-z_ ]*$' "$sources/verdicts.f90" | sed -E 's/:.* ! / /' >expected
diff expected got || fail "verdicts"
expect_shortened -- ./verdicts 300

# 0.99^n first falls below 0.01 at n = 459.
echo 'void halve_(double *values, int *count) { for (int i = 0; i < *count; i++) values[i] /= 2; }' >halve.c
dperf-cc -O2 -c halve.c
mpifort -O2 -fopenmp -DSHRINK=0.99D0 -o plain "$sources/converging.F" halve.o -lblas
dperf-fc -O2 -fopenmp -DSHRINK=0.99D0 -o converging "$sources/converging.F" halve.o -lblas
expect_same_output "output" "${mpirun[@]}" -n 1 ./converging == "${mpirun[@]}" -n 1 ./plain
dperf loops --json converging >loops.json
expect_json loops.json '.offered_hints == ["iterations converging.F:11 N"]'
expect_shortened --hint 'iterations converging.F:11 459' -- ./converging
dperf record -n 1 --hint 'iterations converging.F:11 459' -o run.dperf -- ./converging >/dev/null 2>&1
dperf info --json run.dperf >info.json
expect_json info.json '.calls.MPI_Allreduce.count == 459 and ([.blocks[] | select(.iterations_run < .iterations)] | length) == 3'

printf '%s\n' 'use mpi' 'real(8) :: a(99999); call MPI_Init(ierr); do k = 1, 3; a = 2d0**(10 * k)' 'do while (a(9) > 1)' \
    'a = a / 2; call MPI_Barrier(MPI_COMM_WORLD, ierr); end do; end do; call MPI_Finalize(ierr); end' >uses.f90
dperf-fc -O2 -o uses uses.f90
dperf check -n 1 --json --hint 'iterations uses.f90:3 10/20/30' -- ./uses >check.json 2>messages || fail "$(cat messages check.json)"
expect_json check.json '.measured_hints == ["iterations uses.f90:3 10/20/30"]'

# A store to a private copy leaves the original stale.
printf '%s\n' 'real(8) :: a(999); a = 1; last = 1; number = 1' 'do i = 1, 999; last = i; end do' 'do i = 1, 999; call put(number); end do' \
    "!\$omp parallel private(last, number)" 'last = 1; call put(number)' "!\$omp end parallel" 'print *, a(last), a(number)' \
    'contains; subroutine put(n); n = 2; end; end' >private.f90
dperf-fc -O2 -fopenmp -o private private.f90
dperf loops --json private >loops.json
expect_json loops.json '[.loops[] | select(.line > 1) | .reason_code] == ["address", "address"]'

dperf-fc -O2 -flto -c "$sources/verdicts.f90" 2>messages
expect_text messages "verdicts.f90 is compiled as it is, .* -flto"

# `assume` leaves a limit alone that a loop has computed, since that loop runs in full.
printf '%s\n' 'use mpi' 'real(8) :: a(1000)' 'call MPI_Init(ierr); a = 1; limit = 0' \
    'do i = 1, 40 + command_argument_count(); limit = limit + 1; end do' 'call MPI_Bcast(a, limit, MPI_BYTE, 0, MPI_COMM_SELF, ierr)' \
    'do k = 1, 100; a = a / 2; call MPI_Barrier(MPI_COMM_WORLD, ierr)' 'if (a(9) < 1d-99 .or. k >= limit) exit' \
    'end do; call MPI_Finalize(ierr); end' >limit.f90
dperf-fc -O2 -o limit limit.f90
dperf record -n 1 --force --hint 'assume limit.f90:7 false' -o run.dperf -- ./limit >/dev/null 2>&1
dperf info --json run.dperf >info.json
expect_json info.json '.calls.MPI_Barrier.count == 40'

# Calls with another dummy argument are priced apart, so the argument's changing does not keep a loop from being skipped.
dperf-fc -O2 -o tiles "$sources/tiles.f90"
dperf loops --json tiles >loops.json
while IFS=: read -r line text; do
    expect_json loops.json "[.loops[] | select(.line == $line) | .shortened and .varies == (\"${text##* }\" == \"varies\")] == [true]"
done < <(grep -nE '! (varies|steady)$' "$sources/tiles.f90")

# The search for a wrong result has a hook, so a hint can free what it tests.
printf '%s\n' 'real(8) :: a(1000), sums(9); a = 1' 'do k = 1, 9; a = a / 2; sums(k) = sum(a); call MPI_Barrier(0, ierr); end do' \
    'do k = 1, 9' 'if (sums(k) > 999) exit' 'end do' 'do i = 1, k; call MPI_Barrier(0, ierr); end do; end' >search.f90
dperf-fc -O2 -o search search.f90
dperf loops --json search >loops.json
expect_json loops.json '.offered_hints == ["iterations search.f90:3 N"]'
