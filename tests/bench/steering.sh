#!/usr/bin/env bash
# tests/bench/steering.sh [FIRST [LAST [c|c++|fortran]]]: checks generated programs, one for each seed (1 to 1000), in which computed data
# steers messages. Prints a line for each, and fails if any threshold run made other calls than its full run.
# With FORCE=1 a hint shortens the steering loop anyway, which shows that the comparison can fail.
set -euo pipefail
generator=$(cd "$(dirname "$0")/.." && pwd)/programs/shortening/generate_steering
case ${3:-c} in
c) source=program.c words=() compile=(dperf-cc -pthread) ;;
c++) source=program.cc words=(c++) compile=(dperf-c++ -pthread) ;;
*) source=program.F90 words=() compile=(dperf-fc -ffree-line-length-none) generator+=_fortran ;;
esac
hint=()
[[ -z ${FORCE:-} ]] || hint=(--hint "shorten $source:1001")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cc -O1 -o generate "$generator.c"

status=0
for ((seed = ${1:-1}; seed <= ${2:-1000}; seed++)); do
    ./generate "$seed" "${words[@]}" >"$source"
    "${compile[@]}" -w -o program "$source"
    dperf check -n 2 --json "${hint[@]}" -- ./program >result.json 2>messages || status=1
    [[ -s result.json ]] || { cat messages >&2 && exit 1; }
    jq -r --arg seed "$seed" '"\($seed) \(if .same_messages then "same" else "different" end) " +
        if .estimated_fraction > 0 then "shortened" else "whole" end' result.json
done
exit "$status"
