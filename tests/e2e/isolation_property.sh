#!/usr/bin/env bash
# Random file operations leave the user's tree as it was, whenever and however dperf is ended. In a run that ends by
# itself, the program sees just what it sees without dperf. FIRST_SEED and ROUNDS choose the runs.
# shellcheck source=isolating.bash
source "$(dirname "$0")/isolating.bash"
needs pgrep

compilers=()
for compiler in mpicc.openmpi mpicc.mpich smpicc; do
    if command -v "$compiler" >/dev/null; then
        "$compiler" -O1 -w -o "shuffle.$compiler" "$programs/isolation/shuffle_files.c"
        compilers+=("$compiler")
    fi
done
mpirun_natively=("${mpirun[@]}" -x 'OMPI_MCA_mtl=^psm,psm2,ofi' -n 1 "$work/shuffle.mpicc.openmpi")

plant() {
    rm -rf "$1"
    for folder in run far; do
        mkdir -p "$1/$folder/out/deep"
        for file in a b out/a out/deep/a; do echo "good $file" >"$1/$folder/$file"; done
        ln -s out/a "$1/$folder/link"
    done
    echo good >"$1/beside"
    chown -hR "$owner" "$1"
    ((owner == EUID)) || chgrp -hR "$owner" "$1"
}

# A run of a million operations must not outlive a test that fails or is stopped.
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$work"' EXIT

signals=(none KILL KILL group TERM INT HUP)
began=0 rounds=${ROUNDS:-18}
set -m # so that each run has a process group, and does not ignore SIGINT
for ((seed = ${FIRST_SEED:-0}; seed < ${FIRST_SEED:-0} + rounds; seed++)); do
    RANDOM=$seed
    way=${ways[seed % ${#ways[@]}]}
    program=$work/shuffle.${compilers[seed / ${#ways[@]} % ${#compilers[@]}]}
    signal=${signals[seed % ${#signals[@]}]}
    round="seed $seed, $way, ${program##*.}, $signal"
    choose "$way"
    plant tree
    snapshot tree >before
    run=(env -C tree/run "${as[@]}" dperf predict -n 2 -- "$program" "$seed")
    if [[ $signal == none ]]; then
        "${run[@]}" 60 </dev/null &>log || fail "$round: $(cat log)"
        plant native
        env -C native/run "${as[@]}" "${mpirun_natively[@]}" "$seed" 60 </dev/null >expected
        grep '^seen' log | diff expected - || fail "$round: the program saw other files than without dperf"
    else
        "${run[@]}" 1000000 "x$work/tree/far/" </dev/null &>log &
        # Three in four are ended among their operations, and the others anywhere before.
        if ((RANDOM % 4)); then
            until grep -q '^seen [-+]' log; do
                kill -0 $! || fail "$round: $(cat log)"
                sleep 0.005
            done
        fi
        sleep "$(printf 0.%03d $((RANDOM % 60)))"
        if [[ $signal == group ]]; then kill -KILL -- -$!; else kill "-$signal" $!; fi
        wait $! 2>/dev/null || true
    fi
    expect_gone "$program"
    snapshot tree | diff before - || fail "$round changed the tree"
    ! grep -q '^seen .*+' log || began=$((began + 1))
done
expect_equal "scratch folders left" "$(find temporary -maxdepth 1 -name '.dperf-*')" ""
((2 * began > rounds)) || fail "only $began of $rounds runs changed any file"
echo "the tree was the same after $rounds of $rounds runs, of which $began had changed files"
