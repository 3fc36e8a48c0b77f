#!/usr/bin/env bash
# What an isolated run sees and leaves: its files, its standard input, its output and its kept outputs.
# shellcheck source=isolating.bash
source "$(dirname "$0")/isolating.bash"
needs dperf-cc

# No way of writing a result keeps its loop from being shortened, unless the program reads the result back.
for way in 3 2 1 0; do
    dperf-cc -w -DWAY=$way -DREAD_BACK -o restart "$programs/isolation/restart.c"
    dperf loops --json restart >loops.json
    expect_json loops.json 'all(.loops[]; .shortened | not)'
    dperf-cc -O1 -w -D_FILE_OFFSET_BITS=64 -DWAY=$way -o restart "$programs/isolation/restart.c"
    dperf loops --json restart >loops.json
    expect_json loops.json 'any(.loops[]; .shortened)'
done

needs gfortran
gfortran -o large_input "$programs/isolation/large_input.f90"

mkdir -m 777 tree
echo 7 >steps
for way in "${ways[@]}"; do
    choose "$way"
    in_tree=(env -C tree "${as[@]}")
    rm -rf tree/*

    # Each run of a series starts afresh, with the same input from a file or from a pipe that stays open.
    "${in_tree[@]}" dperf scale -n 1..2 -- ../restart read <steps &>log || fail "$(cat log)"
    expect_equal "$way: fresh runs from a file" "$(grep -c 'fresh 7 steps' log)" 2
    exec 3< <(echo 7 && exec sleep 60)
    "${in_tree[@]}" dperf check -n 1 -- ../restart read <&3 &>log || fail "$(cat log)"
    kill $!
    expect_equal "$way: fresh runs from a pipe" "$(grep -c 'fresh 7 steps' log)" 2
    expect_equal "$way: files left" "$(ls -A tree)" ""

    # A shortened run's verdict on itself is marked, and stays out of stdout.
    echo good >tree/restart.txt
    chown "$owner:$owner" tree/restart.txt 2>/dev/null || true
    "${in_tree[@]}" dperf record -n 1 --keep-outputs kept -o run.dperf -- ../restart >out 2>log || fail "$(cat log)"
    expect_equal "$way: stdout" "$(cat out)" ""
    expect_text log '^\[shortened, no result\] resumed 1 steps: VALID'
    expect_text tree/kept/run-1-shortened/restart.txt '^ *[0-9]+$'
    "${in_tree[@]}" dperf predict -n 1 -- ../restart 2>&1 | head -1 >/dev/null || true
    expect_gone ../restart
    expect_equal "$way: the user's file" "$(cat tree/restart.txt)" good

    # A large input is read where it lies.
    truncate -s 1T tree/large
    # shellcheck disable=SC2016 # for the inner shell
    "${in_tree[@]}" dperf predict --keep-outputs kept -- sh -c 'head -c 3 large | wc -c >"$0"' "$work/tree/count" &>log ||
        fail "$(cat log)"
    expect_equal "$way: outputs" "$(cd tree/kept/run-1 && grep -r '' .)" "./count:3"
    [[ ! -e tree/count ]] || fail "$way: an absolute path led out of the isolation"
    { printf head && head -c 1M /dev/zero; } >tree/medium
    chown "$owner:$owner" tree/large tree/medium
    before=$(cksum <tree/medium)
    "${in_tree[@]}" timeout 20 dperf predict --keep-outputs kept -- ../large_input &>log || fail "$(cat log)"
    expect_equal "$way: what Fortran changed" "$(cd tree/kept/run-2 && grep -r '' .)" "./medium:headmend"
    expect_equal "$way: Fortran's input" "$(cksum <tree/medium)" "$before"

    "${in_tree[@]}" dperf record -n 1 --mode exact --force -o run.dperf -- ../restart &>log || fail "$(cat log)"
    expect_equal "$way: the user's own run" "$(xargs <tree/restart.txt)" 5000000
done

# A private copy cannot follow a path that only the program knows, and says so.
choose copy
printf 'echo wrong >%s\n' "$work/tree/restart.txt" >hidden.sh
expect_failure 2 'not allowed to change .*/tree/restart.txt' env -C tree "${as[@]}" dperf predict -- sh ../hidden.sh
expect_equal "the user's file" "$(xargs <tree/restart.txt)" 5000000
