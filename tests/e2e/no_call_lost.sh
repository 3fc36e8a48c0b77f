#!/usr/bin/env bash
# Calls that a tracer easily misses, or that a replay easily takes for a deadlock, cost what their bytes need.
# shellcheck source=recording.bash
source "$(dirname "$0")/recording.bash"
needs "$DPERF_PREFIX/lib/dperf/dperf-replay"

# At 1 MB/s, whatever the ranks compute is lost in the 5 MiB that each case moves.
cat >slow.xml <<'END'
<platform version="4.1"><zone id="z" routing="Full"><prop id="dperf/cores" value="recording"/>
<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" core="2" bw="1MBps" lat="50us"
         sharing_policy="SPLITDUPLEX"/></zone></platform>
END
five_mebibytes=5.24288

# expect_all_bytes PROGRAM CASE [RANKS_PER_NODE]
expect_all_bytes() {
    dperf predict -n "$((2 * ${3:-1}))" --platform slow.xml --set "ranks-per-node=${3:-1}" --json -- "$1" "$2" \
        >prediction.json 2>output || fail "$1 $2: $(cat output)"
    expect_json prediction.json '[.warnings[] | select(test("not modelled|unmatched|Comm_split_type"))] == []'
    expect_near "$1 $2" "$(jq .predicted_seconds prediction.json)" "$five_mebibytes" 0.05
}

for mpi in "${mpis[@]}"; do
    build "$mpi" no_call_lost
    cases=(in_finalize communicators_in_any_order cancelled_too_late persistent)
    [[ $mpi == openmpi ]] || cases+=(isendrecv partitioned session only_session only_session_at_first)
    for case in "${cases[@]}"; do
        expect_all_bytes "./no_call_lost.$mpi" "$case"
    done
done
if [[ -e no_call_lost.mpich ]]; then
    expect_failure 1 'gave MPI_Wait a request from a call that dperf does not trace' \
        dperf record -n 1 -o unseen.dperf -- ./no_call_lost.mpich unseen_request
fi

program=./no_call_lost.${mpis[0]}
dperf predict -n 4 --platform slow.xml --json -- "$program" exclusive_lock >prediction.json 2>output || fail "$(cat output)"
expect_near "four turns at a lock" "$(jq .predicted_seconds prediction.json)" 0.4 0.25
expect_all_bytes "$program" node_leaders 2
expect_text output 'a node has 2 ranks'
record -n 4 -- "$program" node_leaders
expect_failure 1 'depends on which ranks share a node.*ranks-per-node=4' dperf predict run.dperf --platform slow.xml
dperf predict run.dperf --platform slow.xml --set ranks-per-node=4 >/dev/null
if command -v smpicc >/dev/null; then
    smpicc -w "$sources/no_call_lost.c" -o simulated
    expect_all_bytes ./simulated in_finalize
    expect_all_bytes ./simulated node_leaders 2
    expect_text output 'a node has 2 ranks'
fi

cat >deadlock.txt <<'END'
dperf-text 1
run ranks 2
run complete 1
p0 info complete 1
p0 init
p0 recv p1 8
p0 finalize
p1 info complete 1
p1 init
p1 recv p0 8
p1 finalize
end
END
expect_failure 1 'deadlock in the replay' dperf predict deadlock.txt --set allreduce=rab_rdb
