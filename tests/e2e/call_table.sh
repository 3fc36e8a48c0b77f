#!/usr/bin/env bash
# The table of calls against its page in the manual, and against what the installed MPIs declare.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"

top=$tests/..
"$top/scripts/call-table.sh" | diff "$top/docs/mpi-calls.md" - || fail "run scripts/call-table.sh >docs/mpi-calls.md"
sed -nE 's/^CALL\((\w+),.* ([0-9]+)\)$/\1 \2/p' "$top/common/trace/events/calls.def" | sort >table

# What sends nothing, or only as part of a call that is in the table.
local_calls='^(Type|Group|Info|T|Status|Op|Errhandler|Error|Add_error|Delete_error|Attr|Keyval|Aint)(_|$)
^(Get|Query|Pack|Unpack)(_|$)
_(errhandler|keyval|attr|info|name|c2f|f2c|map|get|count)$
^(Comm|Win|File|Session)_(get_|rank|size|group|remote_|compare|test_inter|failure_|attach|detach|shared_query|sync)
^(Cart_(coords|rank|shift)|(Dist_g|G)raph_neighbors|Dims_create|Topo_test|Test_cancelled|Reduce_local|Register_datarep)$
^(Address|Alloc_mem|Free_mem|Buffer_attach|Finalized|Initialized|Is_thread_main|Wtick|Wtime|Open_port|Close_port)$
^(Grequest_complete|GPU_)'

for mpi in openmpi mpich; do
    command -v "mpicc.$mpi" >/dev/null || continue
    # Each function with the number of its parameters.
    "mpicc.$mpi" -E "$top/runtime/mpi/declarations.h" | tr -d '\n' |
        grep -oE '\bMPIX?_[A-Z][a-z_0-9]* *\([^()]*\) *[;_]' | grep -v MPIX_Grequest_ |
        awk -F, '{ name = $1; sub(/^MPIX?_/, "", name); sub(/(_c)? *\(.*/, "", name)
                   print name, NF - /\(void\)|\.\.\./ }' | sort -u >declared
    (($(wc -l <declared) > 300)) || fail "the declarations of $mpi were not understood"
    expect_equal "calls of $mpi that would go unseen" \
        "$(join -v2 table declared | cut -d' ' -f1 | grep -vE "$local_calls")" ""
    expect_equal "rows with the wrong number of arguments for $mpi" "$(join table declared | awk '$2 != $3')" ""
done
