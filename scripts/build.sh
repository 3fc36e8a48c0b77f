#!/usr/bin/env bash
# Installs missing packages and builds into build/. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build
generator=()
[[ -f build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
cmake -S . -B build "${generator[@]}" "$@"
cmake --build build --parallel "$(nproc)"
