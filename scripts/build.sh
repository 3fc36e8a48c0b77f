#!/usr/bin/env bash
# Installs missing packages and builds into build/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build
missing=()
for tool in cmake pkg-config cc; do command -v "$tool" >/dev/null || missing+=("$tool"); done
for library in papi libzstd; do pkg-config --exists "$library" 2>/dev/null || missing+=("$library"); done
if ((${#missing[@]})); then
    echo "dperf cannot be built without: ${missing[*]}. docs/installing.md tells how to get them without root." >&2
    exit 1
fi
generator=()
[[ -f build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
cmake -S . -B build "${generator[@]}" "$@"
cmake --build build --parallel "$(nproc)"
