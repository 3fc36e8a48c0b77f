#!/usr/bin/env bash
# tests/bench/steering.sh [FIRST [LAST]]: checks generated programs, one for each seed (1 to 1000), in which computed data
# steers messages. Prints a line for each, and fails if any threshold run made other calls than its full run.
# With FORCE=1 a hint shortens the steering loop anyway, which shows that the comparison can fail.
set -euo pipefail
generator=$(cd "$(dirname "$0")/.." && pwd)/programs/shortening/generate_steering.c
hint=()
[[ -z ${FORCE:-} ]] || hint=(--hint "shorten program.c:1001")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cc -O1 -o generate "$generator"

status=0
for ((seed = ${1:-1}; seed <= ${2:-1000}; seed++)); do
    ./generate "$seed" >program.c
    dperf-cc -w -pthread -o program program.c
    dperf check -n 2 --json "${hint[@]}" -- ./program >result.json 2>messages || status=1
    [[ -s result.json ]] || { cat messages >&2 && exit 1; }
    jq -r --arg seed "$seed" '"\($seed) \(if .same_messages then "same" else "different" end) " +
        if .estimated_fraction > 0 then "shortened" else "whole" end' result.json
done
exit "$status"
