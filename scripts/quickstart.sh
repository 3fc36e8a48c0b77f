#!/usr/bin/env bash
# Installs whatever is missing, builds dperf, and predicts a sample.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh
set -x
build/bin/dperf-cc -O2 -o build/jacobi samples/jacobi.c -lm
build/bin/dperf predict -n 4 --platform ethernet-10g -- build/jacobi 4000 2000
