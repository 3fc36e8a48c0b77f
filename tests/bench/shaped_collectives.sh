#!/usr/bin/env bash
# Collectives and an overlapped halo exchange on real, shaped TCP links, against their prediction.
#
# Usage: shaped_collectives.sh FOLDER openmpi|mpich calibrate     calibrates a duplex link of 100 Mbit/s, on two ranks
#        shaped_collectives.sh FOLDER openmpi|mpich run RANKS     really runs every case
#        shaped_collectives.sh FOLDER openmpi|mpich table RANKS   records each over shared memory, and compares
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
[[ $# -ge 3 ]] || { sed -n '4,6s/^# //p' "$0" >&2 && exit 2; }
mkdir -p "$1"
cd "$1"
export MPI=$2
ranks=${4-2}
turns=3
link=("$bench/shaped-link.sh" duplex 100mbit)
"mpicc.$MPI" -O2 -w -rdynamic -o "timed.$MPI" "$bench/programs/timed_collectives.c"

case $3 in
calibrate) dperf calibrate --mpi "$MPI" --launcher "${link[*]@Q}" --force -o "$MPI.xml" ;;
run) "${link[@]}" -n "$ranks" "./timed.$MPI" "$turns" {allreduce,bcast,alltoall,halo}:{65536,524288,4194304} >"$MPI-$ranks.real" ;;
table)
    while read -r case real; do
        trace=$MPI-$ranks-$case.dperf
        [[ -e $trace ]] || dperf record -n "$ranks" -o "$trace" -- "./timed.$MPI" "$turns" "$case" &>record.log </dev/null
        dperf predict "$trace" --platform "$MPI.xml" --json | jq -r "(.predicted_seconds / $turns) as \$each |
            \"$MPI $ranks $case: real $real s, predicted \(\$each * 1e6 | round / 1e6) s, \(100 * \$each / $real - 100 | round)%\""
    done <"$MPI-$ranks.real"
    ;;
*) echo "unknown step '$3'" >&2 && exit 2 ;;
esac
