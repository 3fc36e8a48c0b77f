#!/usr/bin/env bash
# Generated programs in which computed data steers messages make the same calls when shortened, but not when forced.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc

"$tests/bench/steering.sh" 1 16 >results || fail "$(cat results)"
expect_equal "programs" "$(grep -c " same " results)" 16
(($(grep -c shortened results) >= 8)) || fail "too few were shortened: $(cat results)"
FORCE=1 "$tests/bench/steering.sh" 1 3 >forced && fail "forcing went unnoticed"
expect_text forced different

"$tests/bench/steering.sh" 1 2 c++ >results || fail "$(cat results)"
command -v dperf-fc >/dev/null || exit 0
"$tests/bench/steering.sh" 1 4 fortran >results || fail "$(cat results)"
expect_text results shortened
FORCE=1 "$tests/bench/steering.sh" 1 1 fortran >forced && fail "forcing went unnoticed in Fortran"
expect_text forced different
