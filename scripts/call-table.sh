#!/usr/bin/env bash
# Prints docs/mpi-calls.md, from the table of calls in the code.
set -euo pipefail

cat <<'END'
# MPI calls

<!-- Made from common/trace/events/calls.def: scripts/call-table.sh >docs/mpi-calls.md -->

These are the calls that `dperf record` traces, from C, C++ and Fortran. A large-count form (`MPI_Send_c`) and Open
MPI's `MPIX_` form count as the call itself. Any other MPI function is local to its process, and its time is compute.

| Column | Meaning |
|---|---|
| Replayed as | The operation that a prediction simulates. "measured time" takes as long as it did in the recording. So does "not modelled", and every prediction warns of it. |
| Mode | `blocking`, `nonblocking` (it makes a request), or `persistent` (its request is started later). |
| Detail | `poll`: only the turn that succeeds is traced, as a wait. `vector`: a size for each rank. `members only`: collective over the new communicator. `local`: it waits only for the origin's buffers. `translated`: see below. Otherwise the send mode. |

The calls of MPI 4 are traced even if dperf was built with an older MPI. Traces, reports and exports show some of them
as the older calls that do the same:

| The program calls | The trace holds |
|---|---|
| A persistent collective | Its nonblocking form, each time that it is started |
| `MPI_Isendrecv` | `MPI_Irecv` and `MPI_Isend` |
| Partitioned sends and receives | One `MPI_Isend` when the last partition is ready, and one `MPI_Irecv` at the start. The first `MPI_Parrived` that succeeds waits for the whole message |
| A nonblocking flush of a buffer | An `MPI_Isend` to no rank |
| `MPI_Session_init`, without `MPI_Init` | `MPI_Init`. The predicted time then ends when the process does |

Calls that a library makes while `MPI_Finalize` deletes its attributes are traced too. Starting or completing a request
that no traced call made fails the recording, since that call's messages would be missing.
END

awk -F '[(), ]+' '
    function words(name) { gsub(/_/, " ", name); return tolower(name) }
    /^\/\* .* \*\/$/ { printf "\n## %s\n\n| Call | Replayed as | Mode | Detail |\n|---|---|---|---|\n", substr($0, 4, length($0) - 6) }
    /^CALL\(/ {
        kind = $5 == "TRANSLATED" ? "older calls" : $3 == "IO" ? "measured time" : $3 == "UNMODELLED" ? "not modelled" : words($3)
        printf "| `MPI_%s` | %s | %s | %s |\n", $2, kind, words($4), $5 == "NONE" ? "" : words($5)
    }' "$(dirname "$0")/../common/trace/events/calls.def"
