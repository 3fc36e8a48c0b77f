# Sourced by every end-to-end test: the installed commands on PATH, an empty working folder, and assertions.
set -euo pipefail

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export tests
export programs=$tests/programs
export PATH=${DPERF_PREFIX:?name the installation to test}/bin:$PATH
# For tests that call mpirun themselves; dperf needs none of these.
mpirun=(env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun.openmpi --oversubscribe)
export mpirun

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# needs COMMAND...: skips the test when an optional part is not installed.
needs() {
    local command
    for command; do
        command -v "$command" >/dev/null || { echo "skipped: no $command" && exit 77; }
    done
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
    [[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"
}

# expect_success COMMAND...
expect_success() {
    "$@" >success.out 2>success.err || fail "$* ended with status $?: $(head -c 1000 success.err)"
}

# expect_same_output WHAT COMMAND... == COMMAND...: both succeed, and print the same, which is not nothing.
expect_same_output() {
    local what=$1 first=()
    while shift && [[ $1 != == ]]; do first+=("$1"); done
    shift
    expect_success "${first[@]}"
    mv success.out first.out
    expect_success "$@"
    [[ -s first.out ]] || fail "$what: ${first[*]} printed nothing"
    diff first.out success.out >difference || fail "$what: $(head -c 1000 difference)"
}

# expect_near WHAT ACTUAL EXPECTED RELATIVE_TOLERANCE
expect_near() {
    jq -en "(($2) - ($3) | fabs) <= ($4) * (($3) | fabs)" >/dev/null || fail "$1: got $2, expected $3 within $4"
}

# expect_json FILE JQ_CONDITION
expect_json() {
    jq -e "$2" "$1" >/dev/null || fail "$1 does not satisfy $2: $(head -c 2000 "$1")"
}

# expect_text FILE EXTENDED_REGEX
expect_text() {
    grep -Eq -- "$2" "$1" || fail "$1 does not match '$2': $(head -c 2000 "$1")"
}

# expect_failure STATUS EXTENDED_REGEX COMMAND...: the command ends with that status and says so on stderr.
expect_failure() {
    local expected=$1 message=$2 status=0
    shift 2
    "$@" >failure.out 2>failure.err || status=$?
    expect_equal "status of $* ($(head -c 500 failure.err))" "$status" "$expected"
    expect_text failure.err "$message"
}
