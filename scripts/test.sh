#!/usr/bin/env bash
# Builds, then runs the unit tests and the end-to-end tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh test
scripts/build.sh "$@"
cd build
ctest --no-tests=error --output-on-failure --parallel "$(nproc)"
