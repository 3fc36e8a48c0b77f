#!/usr/bin/env bash
# The package that CPack makes works wherever it is unpacked, and needs nothing of the build tree.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc cpack

cpack --config "${DPERF_BUILD:?name the build tree}/CPackConfig.cmake" -B "$PWD/packed" >/dev/null
mkdir "moved here"
tar -xf packed/dperf-*.tar.gz -C "moved here" --strip-components=1
if grep -rlF "$DPERF_BUILD" "moved here"/{bin,lib}; then fail "those files name the build tree"; fi

"moved here/bin/dperf-cc" -O2 -o jacobi "moved here/share/dperf/samples/jacobi.c" -lm
"moved here/bin/dperf" predict -n 2 --json -- ./jacobi 600 600 >answer.json 2>messages || fail "$(cat messages)"
expect_json answer.json '.mode == "threshold" and .estimated_fraction > 0 and .predicted_seconds > 0'
for command in $(dperf --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    "moved here/bin/dperf" "$command" --help >help.txt
    expect_text help.txt "^Usage: dperf $command"
done
