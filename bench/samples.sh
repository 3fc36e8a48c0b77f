#!/usr/bin/env bash
# bench/prediction.sh on each sample, or on those named, at sizes that run for 10 s or more. ROUNDS is 3 unless set.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

declare -A ranks_and_sizes=([matmul]="2 4400" [jacobi]="2 6000 800" [nbody]="2 20000 30" [cg]="2 1800 1e-8" [lu]="0 4400")
samples=("$@")
((${#samples[@]})) || samples=(matmul jacobi nbody cg lu)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for sample in "${samples[@]}"; do
    read -ra words <<<"${ranks_and_sizes[$sample]}"
    mpicc -O2 -o "$work/$sample" "$here/../samples/$sample.c" -lm
    dperf-cc -O2 -o "$work/instrumented" "$here/../samples/$sample.c" -lm
    "$here/prediction.sh" -r "${ROUNDS:-3}" -n "${words[0]}" "$work/$sample" "$work/instrumented" "${words[@]:1}"
done
