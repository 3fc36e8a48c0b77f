#!/usr/bin/env bash
# Recording under SMPI, against real MPI processes and against smpirun.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"
needs smpicc smpirun dperf-cc mpicc.openmpi "$DPERF_PREFIX/lib/dperf/dperf-smpi"
sources=$programs/smpi
export DPERF_CC=smpicc DPERF_CXX=smpicxx

# Ranks have the state of processes. This one is compiled and linked apart, with a library that $ORIGIN finds.
mkdir lib
cc -shared -fPIC -o lib/libcount.so "$sources/library.c"
# shellcheck disable=SC2016
link=(-Llib -lcount '-Wl,-rpath,$ORIGIN/lib')
mpicc.openmpi -o native "$sources/own_state.c" "${link[@]}"
dperf-cc -O2 -c "$sources/own_state.c"
dperf-cc -o own_state own_state.o "${link[@]}"
smpicc -o plain "$sources/own_state.c" "${link[@]}"
record -n 7 -- ./native -x 1 | sort >expected
steps 3 >expected.steps
for program in own_state plain; do
    record -n 7 --mode exact -- "./$program" -x 1 | sort | diff expected - || fail "the output of $program"
    steps 3 | diff expected.steps - || fail "the steps of $program"
done
read -r _ module _ < <(steps 6 sites | grep MPI_Sendrecv)
expect_equal "the module of a site" "$module" "$(realpath plain)"

dperf-c++ -O2 -std=c++17 -o vectors "$sources/own_state.cpp"
record -n 3 -- ./vectors
expect_equal "C++'s globals" "$(marked_output | grep '^[0-9] has' | sort | xargs)" "0 has 0 7 1 has 4 7 2 has 8 7"
expect_equal "places of a vector" "$(marked_output | grep ^field | sort -u | wc -l)" 1

# smpicc's macros and handles cost no loop its verdict.
verdicts() {
    DPERF_CC=$1 dperf-cc -w -o verdicts "$programs"/shortening/verdicts{,_library}.c -lm &&
        dperf loops --json verdicts | jq -c '[.loops[] | [.line, .reason_code]], .self_checks[].line'
}
expect_same_output "verdicts" verdicts smpicc == verdicts mpicc.openmpi

# Only what steers nothing is shared, and only in a threshold run.
places() {
    sort -u output | awk '{ count[$1]++ } END { for (name in count) print name "=" count[name] }' | sort | xargs
}
dperf-cc -O2 -o arrays "$sources/arrays.c"
record -n 12 --mode exact -- ./arrays >output
expect_equal "places in exact mode" "$(places)" "copied=12 lengths=12 results=12 sent=12 sizes=12 values=12"
record -n 12 -- ./arrays
marked_output >output
expect_equal "places" "$(places)" "copied=12 lengths=12 results=1 sent=12 sizes=12 values=1"
dperf check -n 12 --json -- ./arrays >check.json 2>/dev/null
expect_json check.json '.same_messages'

# Rank 5 has eight times the work of the others in a loop with the same bounds.
read -r least most < <(dperf info run.dperf | sed -n 's/^Compute.*; \(.*\) to \(.*\) s a rank/\1 \2/p')
jq -en "$most > 3 * $least" >/dev/null || fail "all ranks got one price: $least to $most s"

# On a slow network the prediction is what smpirun makes of the same binary, whose results stay right.
dperf-cc -O2 -o jacobi "$tests/../samples/jacobi.c" -lm
cat >slow.xml <<'XML'
<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><config><prop id="smpi/host-speed" value="1Gf"/><prop id="smpi/allreduce" value="rdb"/>
<prop id="network/crosstraffic" value="0"/><prop id="network/TCP-gamma" value="0"/>
<prop id="smpi/lat-factor" value="0:1"/><prop id="smpi/bw-factor" value="0:1"/>
<prop id="smpi/async-small-thresh" value="65536"/></config>
<cluster id="c" prefix="n" suffix="" radical="0-99" speed="1Gf" bw="100kBps" lat="1ms"/></platform>
XML
seq -f 'n%g' 0 99 >hosts
smpirun -np 100 -platform slow.xml -hostfile hosts --log=root.thresh:error ./jacobi 1000 20 >output 2>simulated
expect_text output 'error [0-9.]+e-1[1-9]'
dperf predict -n 100 --platform slow.xml --json -- ./jacobi 1000 20 >prediction.json 2>/dev/null
expect_near "jacobi" "$(jq .predicted_seconds prediction.json)" "$(awk '/^time/ { print $2 }' simulated)" 0.02

# 20 GB of arrays fit in 8 GB of addresses, beside the stacks, and a rank needs no descriptor.
(ulimit -v 8000000 -n 64 -s 1024 && record -n 1000 -- ./jacobi 35000 2 >/dev/null)
expect_info '.complete and .ranks == 1000 and .calls.MPI_Isend.bytes == 2 * 2 * 999 * 35002 * 8'

# SMPI itself ends with status 0 after several of these.
smpicc -o endings "$sources/endings.c"
check_ending() {
    expect_failure "$2" "$3" dperf record -n 4 --force -o run.dperf -- ./endings "$1"
    expect_info '(.complete | not) and .calls.MPI_Barrier.count >= 1'
    expect_failure 1 incomplete dperf predict run.dperf
}
check_ending abort 7 'rank 2 called MPI_Abort with code 7'
check_ending exit 1 'rank 2 exited with status 0 without calling MPI_Finalize'
check_ending crash 139 'rank 2 crashed with signal 11'
check_ending stop 143 'stopped'
check_ending deadlock 1 'rank 2 is in a deadlock, in which 1 of the 4 ranks wait for ever, in MPI_Recv'
check_ending unsupported 134 'rank 2 was ended by SMPI.*in MPI_Comm_idup'
expect_failure 3 'ran to its end, but failed with status 3' dperf record -n 4 --force -o run.dperf -- ./endings late
expect_failure 2 'before any rank had passed MPI_Init' dperf record -n 4 -o none.dperf -- ./endings usage
expect_failure 1 'at most 200000 ranks' dperf record -n 300000 --record-up-to 300000 -o none.dperf -- ./endings
expect_failure 1 'leave --launcher out' dperf record -n 4 --launcher mpirun -o none.dperf -- ./endings
expect_failure 1 'no script around it' dperf record -n 4 --mpi smpi -o none.dperf -- env ./endings
expect_failure 2 'dperf runs SMPI itself' dperf record -o none.dperf -- smpirun -np 4 ./endings
head -c 9000 endings >partial && chmod +x partial
expect_failure 1 'partial is cut short' dperf record -n 4 -o none.dperf -- ./partial
[[ ! -e none.dperf ]] || fail "a run that never began left a trace"
