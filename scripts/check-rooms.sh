#!/usr/bin/env bash
# Fails on an include that points up the rooms (docs/development.md), and on a type that two headers define.
#
#     scripts/check-rooms.sh [TREE]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

# In each line, a room may use those to its left. Rooms joined by | may not use each other.
# The room "predictor" is the files at its top.
rooms='
common/base common/probes common/protocol common/simgrid common/trace/events common/trace/store common/trace/export common/trace/import common/cost
instrumenter/safety instrumenter/compiler instrumenter/c instrumenter/fortran instrumenter/lower instrumenter/placement instrumenter/driver
runtime/isolation runtime/sampler runtime/recorder runtime/mpi runtime/native|runtime/smpi runtime/session
predictor/platform predictor/calibration predictor/compute predictor/replay predictor predictor/estimate predictor/report predictor/extrapolation predictor/studies predictor/library
cli'

# shellcheck disable=SC2016 # the program is awk's
find cli common instrumenter predictor runtime -regex '.*\.\(c\|h\|cpp\|hpp\)' -print0 | sort -z |
    xargs -0 awk -v rooms="$rooms" '
    function room_of(path) {
        while (sub(/\/[^\/]*$/, "", path)) {
            if (path in rank) return path
            if (path ~ /^predictor\/[^\/]*$/) break
        }
        return ""
    }
    function part_of(room) { sub(/\/.*/, "", room); return room }
    function may_use(user, used) {
        if (user == used || user == "cli") return 1
        if (part_of(user) == part_of(used)) return rank[used] < rank[user]
        return part_of(used) == "common" || (user == "runtime/session" && used == "instrumenter/safety")
    }
    function complain(text) { print FILENAME ":" FNR ": " text; failed = 1 }
    BEGIN {
        for (i = split(rooms, levels); i > 0; i--) {
            for (j = split(levels[i], peers, "|"); j > 0; j--) rank[peers[j]] = i
        }
    }
    FNR == 1 && room_of(FILENAME) == "" { complain("this file is in no room") }
    /^#include ".*\/.*"/ {
        split($0, quoted, "\"")
        if (!may_use(room_of(FILENAME), room_of(quoted[2]))) complain(room_of(FILENAME) " may not use " quoted[2])
    }
    function define(name) {
        if (name in home && home[name] != FILENAME) complain(name " is defined in " home[name] " too")
        home[name] = FILENAME
    }
    FILENAME !~ /\.h(pp)?$/ || /^typedef struct dperf_[a-z0-9_]+ dperf_/ { next }
    /^struct dperf_[a-z0-9_]+ \{/ { define($2) }
    /^(}|typedef) / && match($0, /dperf_[a-z0-9_]+(;|\)?\()/) {
        name = substr($0, RSTART, RLENGTH)
        sub(/[;()]+$/, "", name)
        define(name)
    }
    END { exit failed }'
