#!/usr/bin/env bash
# tests/bench/prediction.sh on each sample, or on those named, at sizes that run for 10 s or more.
# ROUNDS and PREDICTIONS are passed on.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

declare -A ranks_and_sizes=([matmul]="2 3400" [jacobi]="2 4000 1200" [nbody]="2 16000 24" [cg]="2 1700 1e-8" [lu]="0 4200")
samples=("$@")
((${#samples[@]})) || samples=(matmul jacobi nbody cg lu)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for sample in "${samples[@]}"; do
    read -ra words <<<"${ranks_and_sizes[$sample]}"
    mpicc -O2 -o "$work/$sample" "$here/../../samples/$sample.c" -lm
    dperf-cc -O2 -o "$work/instrumented" "$here/../../samples/$sample.c" -lm
    "$here/prediction.sh" -r "${ROUNDS:-3}" -p "${PREDICTIONS:-3}" -n "${words[0]}" "$work/$sample" "$work/instrumented" "${words[@]:1}"
done
