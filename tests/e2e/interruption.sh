#!/usr/bin/env bash
# A command that is interrupted stops all that it started, and leaves no file behind.
source "$(dirname "$0")/common.bash"
needs dperf-cc
set -m # or jobs in the background would ignore SIGINT
mkdir temporary output
export TMPDIR=$PWD/temporary

# interrupt PATTERN COMMAND...: signals the command alone, once it has made a file of that pattern.
interrupt() {
    local status=0 tries
    "${@:2}" &
    for ((tries = 0; tries < 1000; tries++)); do
        ! compgen -G "$1" >/dev/null || break
        sleep 0.02
    done
    kill -INT $!
    wait $! || status=$?
    expect_equal "status of $2" "$status" 130
    expect_equal "processes left by $2" "$(pgrep -g $! -r D,R,S)" ""
    expect_equal "files left by $2" "$(find temporary output -mindepth 1)" ""
}

# This compiler never ends by itself.
printf '#!/bin/sh\n: >started\nsleep 1000\n' >endless
chmod +x endless
echo 'int main(void) { return 0; }' >main.c
DPERF_CC=./endless interrupt started dperf-cc -c main.c -o output/main.o

[[ -x $DPERF_PREFIX/lib/dperf/dperf-replay ]] || exit 0
awk 'BEGIN { for (i = 0; i < 64 * 2000; i++) printf "%d barrier\n%d compute %d\n", i % 64, i % 64, i }' >long.ti
interrupt 'temporary/.dperf-*' dperf report long.ti --no-jump -p ethernet-1g -o output/page.html
