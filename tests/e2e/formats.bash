# Sourced by the tests of other tools' formats: a platform on which times have a closed form.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
needs "$DPERF_PREFIX/lib/dperf/dperf-replay"
export data=$tests/data/formats

# 1 MB takes 1 s between nodes and no time within one. 2e9 flops take 1 s.
cat >slow.xml <<'XML'
<?xml version="1.0"?>
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-3" speed="2Gf" core="2" bw="1MBps" lat="1ns"
           sharing_policy="SPLITDUPLEX" loopback_bw="1000TBps" loopback_lat="1ns">
    <prop id="dperf/progress" value="yes"/>
  </cluster>
</platform>
XML

# expect_time SECONDS TRACE [OPTIONS]: also leaves the prediction in answer.json.
expect_time() {
    dperf predict "$2" --platform "${platform:-slow.xml}" --json "${@:3}" >answer.json
    expect_near "${*:2}" "$(jq .predicted_seconds answer.json)" "$1" 1e-4
}

expect_warning() {
    jq -r '.warnings[]' answer.json >warnings.txt
    expect_text warnings.txt "$1"
}
