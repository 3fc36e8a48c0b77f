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
