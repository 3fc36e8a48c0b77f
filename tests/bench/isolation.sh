#!/usr/bin/env bash
# What isolation adds to a recording of an empty program: medians of runs made in turns, beside a large input and 200 small
# files. DPERF_PREFIX names the installation.
# shellcheck source=../e2e/isolating.bash
source "$(dirname "$0")/../e2e/isolating.bash"

echo 'int MPI_Init(void *, void *), MPI_Finalize(void); int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }' >empty.c
mpicc.openmpi -o empty empty.c
mkdir tree
truncate -s 100G tree/large
for i in $(seq 200); do echo "$i" >"tree/small$i"; done

milliseconds() {
    local start=${EPOCHREALTIME/[.,]/}
    env -C tree "${as[@]}" dperf record -n 2 --force -o run.dperf "$@" -- ../empty </dev/null &>log || fail "$(cat log)"
    echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
}

for way in "${ways[@]}"; do
    choose "$way"
    chown -R "$owner:$owner" tree
    for _ in $(seq 15); do
        milliseconds >>"plain.$way"
        milliseconds --keep-outputs kept >>"isolated.$way"
    done
    echo "$way: $(sort -n "plain.$way" | sed -n 8p) ms plain, $(sort -n "isolated.$way" | sed -n 8p) ms isolated"
done
