#!/usr/bin/env bash
# A command line means what it says, or is refused by name.
source "$(dirname "$0")/common.bash"

minus=$'\xe2\x88\x92' en_dash=$'\xe2\x80\x93' em_dash=$'\xe2\x80\x94'
printf '0 init\n0 compute 1e9\n0 finalize\n' >"$en_dash.ti"

expect_failure 2 "ranks is given twice, as '2' and as '4'" dperf record -n 2 --ranks=4 -o t.dperf -- true
expect_failure 2 "param is given twice, as 'N=1' and as 'N=2'" dperf record --param N=1 --param NX=3 --param N=2 -- true
expect_failure 2 "unknown option '--rank'" dperf record --rank 2 -- true
expect_failure 2 "unknown option '-q'" dperf record -q -- true
expect_failure 2 "force takes no value" dperf record --force=no -- true
expect_failure 2 "-o needs a value" dperf record -o -- true
for word in "${minus}n" "${en_dash}json" "$em_dash" "-${en_dash}force" "--exact${en_dash}times" "--param=N=${minus}1"; do
    expect_failure 2 "only looks like a minus sign" dperf record -o t.dperf "$word" -- true
done
expect_failure 2 "only looks like a minus sign" dperf record --param "E=1e${minus}3" -o t.dperf -- true
dperf info --json "$en_dash.ti" --json >info.json
expect_json info.json '.ranks == 1'
dperf help record >help.txt
expect_text help.txt '--hint HINT .*; may be repeated$'

[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || exit 0
expect_failure 2 "platform is given twice" dperf predict -p ethernet-1g -p ethernet-10g "$en_dash.ti"
expect_failure 2 "set is given twice" dperf predict --set latency=1us --set latency=2us "$en_dash.ti"
dperf sweep -p ethernet-1g -p ethernet-10g --csv "$en_dash.ti" >sweep.csv
expect_equal "rows for two platforms" "$(grep -c ethernet sweep.csv)" 2
