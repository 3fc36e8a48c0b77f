#!/usr/bin/env bash
# tests/bench/instructions.sh PLAIN INSTRUMENTED [ARGS...]: how many more instructions the build by dperf-cc runs outside
# dperf, as callgrind counts them from main on. Calls into MPI are left out, since their number varies with polling.
set -euo pipefail
(($# >= 2)) || { sed -n '2,3s/^# //p' "$0" >&2 && exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

count() {
    valgrind --tool=callgrind --toggle-collect=main --toggle-collect='PMPI_*' --callgrind-out-file="$work/counts" "$@" \
        >/dev/null 2>"$work/messages" || { cat "$work/messages" >&2 && exit 1; }
    sed -n 's/^totals: //p' "$work/counts"
}

plain=$(count "$1" "${@:3}")
instrumented=$(count "$2" "${@:3}")
jq -rn --arg name "$(basename "$1") ${*:3}" \
    "\"\(\$name): $plain plain, $instrumented instrumented, \(($instrumented / $plain - 1) * 10000 | round / 100)% more\""
