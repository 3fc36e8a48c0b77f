#!/usr/bin/env bash
# Predicts a long run from short ones, makes it, and prints the prediction, its interval, the truth, the error and the speed-up.
# Usage: long_runs.sh RANKS NAME=VALUE TEMPLATE PROGRAM [ARGS]. TEMPLATE is an input file with {NAME} in it, or ''.
set -euo pipefail
ranks=$1 name=${2%%=*} value=${2#*=} template=$3
shift 3

start=$EPOCHREALTIME
answer=$(dperf predict -n "$ranks" --to "$name=$value" ${template:+--template "$template"} --json -- "$@" 2>/dev/null </dev/null)
answered=$EPOCHREALTIME

# The real run gets a copy of the folder, beside it, with the template filled in.
copy=$(mktemp -d -p ..)
trap 'rm -rf "$copy"' EXIT
cp -r . "$copy"
[[ -z $template ]] || sed -i "s/{$name}/$value/g" "$copy/$template"
begun=$EPOCHREALTIME
env -C "$copy" mpirun.openmpi --allow-run-as-root -n "$ranks" "${@//"{$name}"/$value}" &>/dev/null </dev/null
jq -c "($EPOCHREALTIME - $begun) as \$real | ($answered - $start) as \$cost | {predicted_seconds, interval_seconds, real: \$real,
    error: (.predicted_seconds / \$real - 1), cost: \$cost, speedup: (\$real / \$cost)}" <<<"$answer"
