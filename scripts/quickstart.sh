#!/usr/bin/env bash
# Installs whatever is missing, builds dperf, and predicts a sample.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh
missing=()
[[ -x build/bin/dperf-cc ]] || missing+=("dperf-cc needs Clang 19 to 22 with its development files, and a C++ compiler.")
[[ -x build/lib/dperf/dperf-replay ]] || missing+=("Predicting needs SimGrid 3.32 to 4, libxml2 and libyaml.")
build/bin/dperf help predict &>/dev/null || missing+=("All commands but record need Jansson and libxml2.")
if ((${#missing[@]})); then
    printf '%s\n' "dperf was built and can record, but the sample needs more:" "${missing[@]}" "See docs/installing.md." >&2
    exit 1
fi
set -x
build/bin/dperf-cc -O2 -o build/jacobi samples/jacobi.c -lm
build/bin/dperf predict -n 4 --platform ethernet-10g -- build/jacobi 4000 2000
