#!/usr/bin/env bash
# Runs that fail, under each MPI: the cause is named, the status is passed on, nothing stays behind or is lost.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"

export OMPI_MCA_odls_base_sigkill_timeout=0 # Open MPI otherwise sleeps for seconds after each failure
ulimit -c 0

expect_nothing_left() {
    if pgrep -f "$work/endings" >/dev/null; then fail "$1 left a process behind"; fi
    expect_equal "files that $1 left" "$(find . -name '.dperf-*' -o -name '*.part')" ""
}

# expect_incomplete WHAT BARRIERS: the trace is readable, says what happened, and has at least that many barriers.
expect_incomplete() {
    expect_nothing_left "$1"
    expect_info ".complete == false and .ranks == 2 and (.calls.MPI_Barrier.count // 0) >= $2"
    if [[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]]; then
        expect_failure 1 incomplete dperf predict run.dperf
    fi
}

# check_ending WAY STATUS MESSAGE BARRIERS
check_ending() {
    rm -f run.dperf
    expect_failure "$2" "$3" dperf record -n 2 -o run.dperf -- "$program" "$1"
    expect_incomplete "$1 under $mpi" "$4"
}

# check_interruption SIGNAL STATUS TARGET_PREFIX: "-" signals the whole group, as a terminal does.
check_interruption() {
    local status=0
    rm -f run.dperf hanging
    set -m
    OMPI_MCA_odls_base_sigkill_timeout=1 dperf record -n 2 -o run.dperf -- "$program" hang \
        >/dev/null 2>interrupted.err &
    set +m
    for _ in {1..600}; do [[ -e hanging ]] || sleep 0.05; done
    kill "-$1" -- "$3$!"
    wait $! || status=$?
    expect_equal "status after SIG$1 under $mpi" "$status" "$2"
    expect_text interrupted.err 'was interrupted by signal'
    expect_incomplete "SIG$1 under $mpi" 3
}

for mpi in "${mpis[@]}"; do
    build "$mpi" endings
    program=$work/endings.$mpi
    check_ending abort 7 'rank 1 called MPI_Abort with code 7' 3
    check_ending exit 5 'rank 1 exited with status 5 without calling MPI_Finalize' 3
    check_ending exit-0 1 'rank 1 exited with status 0 without calling MPI_Finalize' 3
    check_ending crash 139 'rank 1 crashed with signal 11' 3
    check_ending bad-call 6 'dperf: .*fatal error (of|in) MPI' 0
    check_ending no-room 1 'rank 1 could not write beside the output' 3
    check_interruption INT 130 -
    check_interruption TERM 143 ''

    rm run.dperf
    dperf record -n 2 -o run.dperf -- "$program" killed >/dev/null 2>killed.err && fail "a killed rank went unnoticed"
    expect_text killed.err 'killed without notice'
    expect_incomplete "SIGKILL under $mpi" 4

    expect_failure 42 'failed with status 42' dperf record -n 2 --force -o run.dperf -- "$program" status
    expect_info '.complete'
    record -n 2 -- "$program" survive >output
    expect_text output 'handled signal 15'
    expect_info '.complete'

    TMPDIR=$work expect_failure 1 'No space left on device' dperf record -n 2 -o /dev/full -- "$program"
    mv dperf-rescued-*.dperf run.dperf
    expect_info '.complete and .calls.MPI_Barrier.count == 6'

    cp run.dperf earlier.dperf
    expect_failure 1 'exists.*--force' dperf record -n 2 -o run.dperf -- "$program" unused
    expect_equal "output of a refused run" "$(cat failure.out)" ""
    expect_failure 3 'status 3 before any rank' dperf record -n 2 --mpi "$mpi" --force -o run.dperf -- sh -c 'exit 3'
    cmp run.dperf earlier.dperf || fail "an earlier trace was lost"
done
