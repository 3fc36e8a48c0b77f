# Sourced by the tests of `dperf record`, in place of common.bash.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

sources=$programs/recording
mpis=()
for mpi in openmpi mpich; do
    if command -v "mpicc.$mpi" >/dev/null; then mpis+=("$mpi"); fi
done
((${#mpis[@]})) || needs mpicc.openmpi

# build MPI NAME [FLAG]...: makes ./NAME.MPI.
build() {
    "mpicc.$1" -g -w -pthread "$sources/$2.c" -o "$2.$1" "${@:3}"
}

# record ARGUMENT...: writes run.dperf, and shows the messages only on failure.
record() {
    dperf record --force -o run.dperf "$@" 2>record.err || fail "dperf record $*: $(cat record.err)"
}

# marked_output: what the last run printed, if it was shortened.
marked_output() {
    sed -n 's/^\[shortened, no result\] //p' record.err
}

# expect_info JQ_CONDITION: of run.dperf.
expect_info() {
    dperf info --json run.dperf >info.json
    expect_json info.json "$1"
}

# steps RANK [times|sites]: of run.dperf.
steps() {
    "$work/steps" run.dperf "$@"
}

cc -D_GNU_SOURCE -I"$tests/.." "$sources/steps.c" -o steps \
    "${DPERF_BUILD:?name the build tree}/common/trace/libdperf_trace.a" "$DPERF_BUILD/common/libdperf_base.a" -lzstd -lz -lm
