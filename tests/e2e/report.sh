#!/usr/bin/env bash
# dperf report on a program whose imbalance and late sender are known.
# shellcheck disable=SC2016 # $time is jq's
source "$(dirname "$0")/common.bash"
needs mpicc.openmpi jq "$DPERF_PREFIX/lib/dperf/dperf-replay"

# line FILE COMMENT: the place of the line that ends in that comment.
line() {
    echo "$1:$(grep -nE "(/\*|!) $2( \*/)?\$" "$programs/$1" | cut -d: -f1)"
}
send=$(line late_sender.c 'sends late')
receive=$(line late_sender.c waits)
agree=$(line late_sender.c agrees)
uneven=$(line late_sender.c 'ends the uneven work')

# report ARGUMENTS: leaves the tables of the one run in run.json.
report() {
    dperf report --json "$@" | jq '.runs[0]' >run.json
}

mpicc.openmpi -g -O2 "$programs/late_sender.c" -o late
dperf record -n 4 --regions --stack-depth 2 -o late.dperf -- ./late 5 $'\e[2J=1+1"<&\xff' >record.out 2>record.err
expect_equal "stdout of record" "$(cat record.out)" ""
expect_text record.err 'Ranks +4'
expect_text record.err 'Gflop/s +not measured'
expect_text record.err 'late 5 \\x1b\[2J=1\+1"<&\\xff'
dperf report late.dperf >summary.txt
expect_equal "summary after record" "$(grep -Fxvcf record.err summary.txt)" 0

# In each round the ranks work for 30, 30, 30 and 40 ms, in a chain of 40 + 20 + 10 ms.
report late.dperf --format full --platform infiniband-hdr
dperf predict late.dperf --json >predicted.json
expect_near "predicted time" "$(jq .summary.predicted_seconds run.json)" "$(jq .predicted_seconds predicted.json)" 1e-9
expect_near "load balance" "$(jq .efficiency.load_balance run.json)" '32.5 / 40' 0.01
expect_near "serialisation" "$(jq .efficiency.serialisation run.json)" '40 / 70' 0.01
expect_near "transfer" "$(jq .efficiency.transfer run.json)" 1 0.01
expect_json run.json '.efficiency.limit == "serialisation"'
expect_json run.json ".waits[] | select(.waiter | contains(\"MPI_Recv at $receive\")) |
    (.late | contains(\"MPI_Send at $send\")) and .late_rank == 0 and (.seconds / 0.1 - 1 | fabs) < 0.03"
expect_json run.json ".critical_path[0] | (.where | endswith(\"$agree < main $uneven\")) and .rank == 3"
expect_json run.json '.resources[] | select(.name == "User time") | .total == null'
expect_json run.json '[.resources[] | select(.name | startswith("Bytes")) | .total] == [40320, 40320]'

report late.dperf --format callsites --set latency=2x
expect_json run.json '.summary.predicted_seconds as $time |
    all(.ranks[]; (.compute_seconds + .transfer_seconds + .waiting_seconds) / $time - 1 | fabs < 1e-9)'
expect_json run.json ".sites[] | select(.call == \"MPI_Send\") |
    .place == \"$send\" and .function == \"hand_over\" and .callers == \"main $(line late_sender.c 'hands over')\""
expect_json run.json '[.sites_by_bytes[] | [.count, .bytes]] == [[5, 40000], [20, 160], [20, 160]]'
report late.dperf --format callsites --depth 1
expect_json run.json "[.site_ranks[] | select(.place == \"$agree\") | .count] == [10, 10, 10, 10, 40]"

region='uneven <b>work</b>'
report late.dperf --format full --region "$region" --platform infiniband-hdr
expect_near "region's load balance" "$(jq .efficiency.load_balance run.json)" '25 / 40' 0.01
expect_json run.json ".efficiency | .limit == \"load imbalance\" and (.advice | test(\"$uneven.*rank 3\"))"
expect_near "region's time" "$(dperf predict late.dperf --region "$region" --json | jq .predicted_seconds)" 0.2 0.02

dperf report late.dperf --csv summary >summary.csv 2>/dev/null
expect_text summary.csv '^"./late 5 \\x1b\[2J=1\+1""<&\\xff","'
dperf report late.dperf --format ipm-xml -o late.xml 2>/dev/null
expect_text late.xml '^<hent key="[0-9A-F]+" call="MPI_Send" bytes="8000" orank="1" region="1" callsite="0" count="5" '
expect_text late.xml '^<region label="uneven__b_work__b_.2" name="uneven &lt;b&gt;work&lt;/b&gt;" nexits="5" '
xmllint --noout late.xml
# ipm_parse divides by these times, and an eager send takes none in a prediction.
dperf report late.dperf --format ipm-xml --platform ethernet-1g -o predicted.xml
expect_equal "times of 0" "$(xmllint --xpath \
    'count(//hent[starts-with(., "0.")] | //func[starts-with(., " 0.")] | //*[starts-with(@mtime, "0.")])' predicted.xml)" 0
expect_equal "predicted user times" "$(xmllint --xpath 'count(//@utime)' predicted.xml)" 0

expect_failure 1 'force' dperf report late.dperf -o late.xml
expect_failure 1 "no region 'other'; it has 'round'" dperf report late.dperf --region other
expect_failure 1 "no table 'calls'; it has summary" dperf report late.dperf --csv calls
expect_failure 2 'format takes' dperf report late.dperf --format pdf
expect_failure 2 'only one' dperf report late.dperf --format ipm-xml -p ethernet-1g -p ethernet-10g

# Lines from another build would be wrong.
mpicc.openmpi -g -O0 "$programs/late_sender.c" -o late
report late.dperf --format callsites
expect_json run.json 'all(.sites[]; .place | test("^late\\+0x")) and any(.notes[]; test("late was rebuilt"))'

if command -v mpif90.openmpi >/dev/null; then
    mpif90.openmpi -g "$programs/regions.f90" -o regions
    dperf record -n 2 --regions -o regions.dperf -- ./regions 2>/dev/null
    report regions.dperf --format callsites --region solve
    expect_json run.json ".sites[0] | .place == \"$(line regions.f90 meets)\" and .function == \"meet\""
    expect_json run.json '.sites_by_time[] | select(.call == "MPI_Barrier") | .count == 2'
fi
