#!/usr/bin/env bash
# Fuzzes the readers of text formats with libFuzzer, under ASan and UBSan. Needs clang-19 and libclang-rt-19-dev.
#
#     scripts/fuzz-formats.sh [SECONDS [paraver|ti|index|text|paje|platform|dimemas|hostfile|hints]...]
#
# Each reader gets that long. Its seeds are in tests/data/formats/, and its corpus stays in build-fuzz/.
set -euo pipefail
shopt -s nullglob
root=$(cd "$(dirname "$0")/.." && pwd)
seconds=${1:-600}
formats=("${@:2}")
((${#formats[@]})) || formats=(paraver ti index text paje platform dimemas hostfile hints)
work=$root/build-fuzz
mkdir -p "$work/objects"

flags=(-std=c11 -O1 -g -D_GNU_SOURCE -DDPERF_HAVE_ZLIB -I"$root" "-fsanitize=fuzzer,address,undefined"
    -fno-sanitize-recover=all)
read -ra xml_flags <<<"$(pkg-config --cflags libxml-2.0)"
newest_header=$(find "$root"/{common,instrumenter/safety,predictor/platform} -name '*.h' -printf '%T@ %p\n' | sort -n | tail -1)
objects=()
for source in "$root"/tests/fuzz/formats.c "$root"/common/trace/*/{,*/}*.c "$root"/instrumenter/safety/summary/hints.c \
    "$root"/predictor/platform/{config,dimemas,figures,hostfile,hosts,placement,platform,units,xml}.c \
    "$root"/common/base/{bytes,error,files,hash,heap,lines,memory,paths,sorter,spill,text_file}.c; do
    name=${source#"$root"/}
    object=$work/objects/${name//\//-}.o
    objects+=("$object")
    [[ $object -nt $source && $object -nt ${newest_header#* } ]] ||
        clang-19 "${flags[@]}" "${xml_flags[@]}" -c "$source" -o "$object"
done
clang-19 "${flags[@]}" "${objects[@]}" -lxml2 -lzstd -lz -lm -o "$work/formats"

for format in "${formats[@]}"; do
    mkdir -p "$work/$format/corpus"
    cd "$work/$format"
    DPERF_FUZZ_FORMAT=$format "$work/formats" -max_total_time="$seconds" -max_len=6000 -timeout=10 -rss_limit_mb=1024 \
        corpus "$root/tests/data/formats/$format"
done
