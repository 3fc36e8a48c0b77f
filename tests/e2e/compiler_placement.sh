#!/usr/bin/env bash
# Every copy of an inner loop lies where the plain build has it, modulo 64 bytes, whatever is linked before it.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc objdump clang-19
[[ $(uname -m) == x86_64 ]] || needs an-x86-64-processor
sources=("$programs/shortening/verdicts_library.c" "$programs/shortening/product.c")

# places PROGRAM: for each innermost loop that multiplies and adds, its first address modulo 64.
places() {
    local address mnemonic target multiplied=0 added=0 last=0
    while read -r address mnemonic target _; do
        address=$((16#${address%:}))
        [[ $mnemonic != mul[sp]d ]] || multiplied=$address
        [[ $mnemonic != add[sp]d ]] || added=$address
        if [[ $mnemonic == j* && $mnemonic != jmp && $target =~ ^[0-9a-f]+$ ]] && ((last < 16#$target && 16#$target < address)); then
            ((multiplied < 16#$target || added < 16#$target)) || echo $((16#$target % 64))
            last=$address
        fi
    done < <(objdump -d --no-show-raw-insn "$1" | grep -E '^ +[0-9a-f]+:')
}

debug_sections() {
    objdump -h "$1" | awk '$2 ~ /^.debug_(info|line|abbrev)$/ { print $2 }' | sort
}

for build in 'gcc -O1' 'gcc -O2' 'gcc -O2 -g' 'clang-19 -O2' 'clang-19 -O2 -gdwarf-4'; do
    read -r compiler options <<<"$build"
    read -ra flags <<<"$options"
    "$compiler" "${flags[@]}" -o plain "${sources[@]}"
    DPERF_CC=$compiler dperf-cc "${flags[@]}" -c "${sources[@]}"
    "$compiler" -o instrumented verdicts_library.o product.o
    (($(places instrumented | wc -l) >= 2)) || fail "the copies were not found with $build"
    expect_equal "places with $build" "$(places instrumented | sort -u)" "$(places plain | sort -u)"
    expect_equal "output with $build" "$(./instrumented 50)" "$(./plain 50)"
    "$compiler" "${flags[@]}" -c -o plain.o "${sources[1]}"
    expect_equal "debugging sections with $build" "$(debug_sections product.o)" "$(debug_sections plain.o)"
done

# Clang's assembly for this one has NUL bytes in it.
DPERF_CC=clang-19 dperf-cc -O2 -gdwarf-4 -c "$DPERF_PREFIX/share/dperf/samples/lu.c"
expect_equal "debugging sections" "$(debug_sections lu.o | wc -l)" 3

for compiler in gcc clang-19; do
    "$compiler" -O2 -o plain "$programs/shortening/own_assembly.c"
    DPERF_CC=$compiler dperf-cc -O2 -o instrumented "$programs/shortening/own_assembly.c"
    expect_same_output "output with own assembly" ./instrumented word == ./plain word
    objdump -s -j .debug_gdb_scripts instrumented >section.txt
    expect_text section.txt printers
done

# Flags that only the compiler underneath knows of.
printf '#!/bin/sh\nexec gcc -g "$@"\n' >with-debug
printf '#!/bin/sh\nexec gcc --coverage "$@"\n' >with-coverage
chmod +x with-debug with-coverage
DPERF_CC=./with-debug dperf-cc -O2 -c "${sources[1]}"
objdump --dwarf=info product.o >debug.txt
expect_text debug.txt 'DW_AT_name.*width'
DPERF_CC=./with-coverage dperf-cc -O2 -c "${sources[1]}"
./with-coverage -o counted product.o
./counted 5 >/dev/null
[[ -s product.gcda ]] || fail "the counts went elsewhere"
