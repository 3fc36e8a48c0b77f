# Sourced by the tests of the cost model.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
needs dperf-cc mpicc
export XDG_CACHE_HOME=$work/cache
sources=$programs/estimating
samples=$tests/../samples
export sources samples

# priced_platform [NAME=NANOSECONDS]...: a platform whose other operations are all but free, with caches of 32 KB, 1 MB
# and 8 MB.
priced_platform() {
    local name records=
    while read -r name; do
        records+="operation $name 0 1e-14 0; "
    done < <(sed -n 's/^OPERATION(.*, "\(.*\)")$/\1/p' "$tests/../common/probes/operations.def")
    for name in l1-bytes=32e3 l2-bytes=1e6 l3-bytes=8e6 l3-cores=1 vector-bytes=32 core-flops=1e10 "${@/%/e-9}"; do
        records+="operation ${name%=*} 0 ${name#*=} 0; "
    done
    cat <<XML
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="priced" routing="Full">
    <prop id="dperf/measurements" value="$records"/>
    <cluster id="nodes" prefix="node-" suffix="" radical="0-7" speed="10Gf" bw="1000GBps" lat="1ns"/>
  </zone>
</platform>
XML
}

# line_of FILE WORD: the line that the comment with that word stands on.
line_of() {
    grep -nE "(/\*|//) $2( \*/)?$" "$1" | cut -d: -f1
}
