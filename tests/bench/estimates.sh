#!/usr/bin/env bash
# Compares the three ways to a time with a program's native time: by error, and by the seconds that each takes.
set -euo pipefail

usage() {
    cat >&2 <<TEXT
Usage: $0 [-n RANKS] [-r ROUNDS] [-t SECONDS] [-H HINT]... NAME SOURCES_AND_FLAGS... [-- ARGS...]
       $0 --summary <ROWS
Builds the C program with mpicc and dperf-cc, and prints a row of a table: the native time, then the error and the cost
of \`dperf estimate\`, of model mode and of threshold mode. Each is the median of the rounds (3), which take turns. RANKS is
2 unless given; 0 is for a program without MPI. -t gives a native time that is known. A hint goes to the estimate alone.
--summary gives the medians of such rows. dperf, dperf-cc, mpicc and mpirun must be on PATH.
TEXT
    exit 2
}

# shellcheck disable=SC2016 # jq's variables
helpers='def median(f): map(f) | sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
         def rounded(n): . * n | round / n;
         def signed: . * 100 | round | if . > 0 then "+\(.)%" else "\(.)%" end;'

if [[ ${1-} == --summary ]]; then
    exec jq -Rrs "$helpers"'
        [split("\n")[] | split("|")[2:-1] | select(length == 7) | map(gsub("[+% ]"; "") | tonumber)] as $rows
        | ["static", 1], ["model", 3], ["threshold", 5] | . as [$name, $at] | $rows
        | map({error: (.[$at] / 100), cost: .[$at + 1]} | .factor = ([1 + .error, 1 / (1 + .error)] | max))
        | "\($name): \(length) programs, median error \(median(.error | fabs) * 100 | rounded(10))%, median factor" +
          " \(median(.factor) | rounded(100)), worst \(map(.factor) | max | rounded(100)), within a factor of 2:" +
          " \(map(select(.factor <= 2)) | length), median cost \(median(.cost) | rounded(100)) s"'
fi

ranks=2 rounds=3 native='' hints=()
while getopts n:r:t:H: option; do
    case $option in
    n) ranks=$OPTARG ;;
    r) rounds=$OPTARG ;;
    t) native=$OPTARG ;;
    H) hints+=(--hint "$OPTARG") ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 2)) || usage
name=$1 build=()
shift
while (($#)) && [[ $1 != -- ]]; do
    build+=("$1")
    shift
done
(($# == 0)) || shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mpicc "${build[@]}" -o "$work/plain" -Wl,--as-needed -lm
dperf-cc "${build[@]}" -o "$work/instrumented" -Wl,--as-needed -lm

# timed COMMAND...: prints its wall time, and leaves its stdout in the file "out".
timed() {
    local start=$EPOCHREALTIME
    "$@" >"$work/out" 2>"$work/err" </dev/null || grep -q "estimate is incomplete" "$work/err" ||
        { cat "$work/err" >&2 && return 1; }
    jq -n "${EPOCHREALTIME/,/.} - ${start/,/.}"
}

# The predicted time leaves out starting and ending MPI, which an empty program measures.
launcher=() options=(--json) start_up=0
if ((ranks > 0)); then
    launcher=(env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n "$ranks")
    options+=(-n "$ranks")
    mpicc -x c -o "$work/empty" - <<<'#include <mpi.h>
int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }'
    start_up=$(timed "${launcher[@]}" "$work/empty")
fi

# way COMMAND...: prints the time that it predicts, and the time that it takes.
way() {
    local spent
    spent=$(timed dperf "$@")
    jq -c "{predicted: .predicted_seconds, spent: $spent}" "$work/out"
}

for ((round = 0; round < rounds; round++)); do
    real=${native:-$(timed "${launcher[@]}" "$work/plain" "$@") - $start_up}
    static=$(way estimate "${options[@]}" "${hints[@]}" "${build[@]}" -- "$@")
    model=$(way predict "${options[@]}" --mode model -- "$work/instrumented" "$@")
    threshold=$(way predict "${options[@]}" --mode threshold -- "$work/instrumented" "$@")
    jq -n "{real: ($real), ways: [$static, $model, $threshold]}"
done | jq -rs --arg name "$name" "$helpers"'
    median(.real) as $real
    | [$name, ($real | rounded(100))]
      + [range(3) as $way | (median(.ways[$way].predicted) / $real - 1 | signed), (median(.ways[$way].spent) | rounded(100))]
    | "| \(map(tostring) | join(" | ")) |"'
