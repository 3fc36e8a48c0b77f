#!/usr/bin/env bash
# Every copy of an inner loop lies where the plain build has it, modulo 64 bytes, whatever is linked before it.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc objdump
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

for level in -O1 -O2 '-O2 -g'; do
    read -ra flags <<<"$level"
    gcc "${flags[@]}" -o plain "${sources[@]}"
    DPERF_CC=gcc dperf-cc "${flags[@]}" -c "${sources[@]}"
    gcc -o instrumented verdicts_library.o product.o
    (($(places instrumented | wc -l) >= 3)) || fail "the copies were not found at $level"
    expect_equal "places at $level" "$(places instrumented | sort -u)" "$(places plain | sort -u)"
    expect_equal "line tables at $level" "$(objdump -h instrumented | grep -c debug_line)" "$(objdump -h plain | grep -c debug_line)"
    expect_equal "output at $level" "$(./instrumented 50)" "$(./plain 50)"
done
