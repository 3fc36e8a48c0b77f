#!/usr/bin/env bash
# `dperf info` on the stored trace, whose steps tests/unit/trace_file.c defines, and on files that it must refuse.
source "$(dirname "$0")/common.bash"
stored=$tests/data/trace/version-1.dperf

dperf info --json "$stored" >info.json
expect_json info.json '.schema_version == 1 and .ranks == 2 and .complete and .hosts == 2 and .mode == "threshold"'
expect_json info.json '.calls.MPI_Send == {count: 410, bytes: (50 * 8 * 36 + 10 * 8)}'
expect_json info.json '.calls.MPI_Alltoallv == {count: 410, bytes: (410 * 5 * 4294967296)}'
expect_json info.json '.counters == [{name: "page-faults", total: (3 * 1640)}]'
expect_json info.json '.warnings == ["a warning of both ranks"] and (.exact_times | not) and .time_error < 0.01'
# 400 steps skip 100 units of 3 ns.
expect_near "skipped work" "$(jq '.estimated_fraction * .compute_seconds' info.json)" 120e-6 1e-9
expect_json info.json '.blocks | length == 1 and .[0].file == "app.c" and .[0].shortened and .[0].seconds == 120e-6'

dperf info <(cat "$stored") >info.txt
expect_text info.txt '^Command +\./app \\x1b\[31m$'
expect_text info.txt '^MPI_Send +410 +14480$'
expect_text info.txt 'compression ratio of [0-9]'
expect_text info.txt 'yes +app\.c:7$'

head -c 500 "$stored" >cut.dperf
expect_failure 1 'cut\.dperf is damaged.*record it again' dperf info cut.dperf
{ head -c 6 "$stored" && tail -c +8 "$stored"; } >as-text.dperf
expect_failure 1 'as a binary file' dperf info as-text.dperf
{ head -c 8 "$stored" && printf '\x07' && tail -c +10 "$stored"; } >newer.dperf
expect_failure 1 'format version 7.*newer dperf' dperf info newer.dperf
: >empty.dperf
expect_failure 1 'empty\.dperf is empty' dperf info empty.dperf
expect_failure 1 'is not a trace' dperf info /dev/zero
expect_failure 1 'cannot read absent\.dperf' dperf info absent.dperf
expect_failure 1 'Is a directory' dperf info .
expect_failure 2 'name one trace' dperf info

# A stored recording of `production 40 200` on 2 ranks, in format version 2.
dperf info --json "$tests/data/trace/version-2.dperf" >info.json
expect_json info.json '.ranks == 2 and .calls.MPI_Sendrecv == {count: 80, bytes: (80 * 128)} and .calls.MPI_Allreduce.count == 8'
expect_near "compute" "$(jq .compute_seconds info.json)" "2 * (0.02 + 40 * 100 * 1e-7)" 0.2
