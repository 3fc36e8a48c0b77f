#!/usr/bin/env bash
# Fuzzes the trace reader with libFuzzer, under ASan and UBSan. Needs clang-19, libclang-rt-19-dev and zstd.
#
#     scripts/fuzz-trace.sh [SECONDS [SEED.dperf...]]
#
# The corpus stays in build-fuzz/, so a later run goes on from it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
seconds=${1:-600}
work=$root/build-fuzz
mkdir -p "$work/corpus"

# A trace's content lies between 9 bytes of header and 8 of checksum.
for seed in "$root"/tests/data/trace/*.dperf "${@:2}"; do
    tail -c +10 "$seed" | head -c -8 | zstd -dq >"$work/corpus/$(basename "$seed")"
done

clang-19 -std=c11 -O1 -g -D_GNU_SOURCE -I"$root" -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "$root"/tests/fuzz/trace.c "$root"/common/trace/*/*.c "$root"/common/trace/store/clustering/*.c \
    "$root"/common/base/{bytes,error,files,hash,heap,lines,memory,paths,sorter,spill,text_file}.c \
    -lzstd -lm -o "$work/trace"
"$work/trace" -max_total_time="$seconds" -max_len=8192 -timeout=10 -rss_limit_mb=1024 -artifact_prefix="$work/" \
    "$work/corpus"
