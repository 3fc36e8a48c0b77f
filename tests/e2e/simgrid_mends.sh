#!/usr/bin/env bash
# The mend of SimGrid's list of eager sends changes no digit of a prediction.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs "${DPERF_BUILD:?name the build tree}/tests/unmended-replay"

mkdir -p unmended/{bin,lib/dperf}
cp "$DPERF_PREFIX/bin/dperf" unmended/bin
cp "$DPERF_BUILD/tests/unmended-replay" unmended/lib/dperf/dperf-replay
ln -s "$DPERF_PREFIX/share" unmended/share

# Each rank has small messages of many sizes in flight at once, so they end in another order than they began.
awk 'BEGIN { for (rank = 0; rank < 12; rank++) {
    print rank, "init"
    for (i = 1; i < 12; i++) print rank, "send", (rank + i) % 12, 0, 100 + 379 * ((7 * i + rank) % 13), 2
    for (i = 1; i < 12; i++) print rank, "recv", (rank + i) % 12, 0, 5000, 2
    print rank, "finalize" } }' >burst.ti
question=(predict burst.ti --platform ethernet-1g --cfg network/model:CM02 --json)
expect_same_output "digits" dperf "${question[@]}" == unmended/bin/dperf "${question[@]}"
