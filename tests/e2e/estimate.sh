#!/usr/bin/env bash
# dperf estimate: counts against closed forms, messages against a real run, and times on machines of given costs.
# shellcheck source=estimating.bash
source "$(dirname "$0")/estimating.bash"

# expect_loop FILE WORD KEY VALUE, in out.json
expect_loop() {
    expect_equal "$3 of $2" "$(jq -r ".loops[] | select(.line == $(line_of "$1" "$2")) | .$3" out.json)" "$4"
}

counts=$sources/counts.c
n=1003
dperf estimate "$counts" -O3 --param SWEEPS=75 --json -- -vn $n -s11 >out.json
expect_json out.json '.schema_version and .complete and .warnings == [] and .ranks == 1 and .platform == "infiniband-hdr"'
expect_json out.json '.interval_seconds[0] < .predicted_seconds / 1.5 and .interval_seconds[1] > 1.5 * .predicted_seconds'
expect_json out.json ".parameters | .order == $n and .step == 11 and .SWEEPS == 75"
expect_loop "$counts" triangle iterations $((n * (n + 1) / 2))
expect_loop "$counts" triangle iterations_formula '0.5*order^2 + 0.5*order'
expect_loop "$counts" pyramid iterations $(((n * n * n - n) / 6))
expect_loop "$counts" pyramid flops $(((n * n * n - n) / 3))
expect_loop "$counts" pyramid exact true
expect_loop "$counts" strided iterations $((73 * ((n + 10) / 11)))
expect_loop "$counts" strided iterations_formula 'SWEEPS*ceil(order/step) - 2*ceil(order/step)'
expect_loop "$counts" tenth iterations $((7 * n))
expect_loop "$counts" tenth exact false
expect_loop "$counts" halving iterations $((1003 + 501 + 250 + 125 + 62 + 31 + 15 + 7 + 3))
expect_near "a loop that data ends" "$(jq ".loops[] | select(.line == $(line_of "$counts" escapes)) | .iterations" out.json)" "31.5 * 1000 * $n" 0.05
expect_loop "$counts" tiles iterations $((n * n))
expect_loop "$counts" tiles stores $((n * n))
dperf estimate "$counts" -O3 --param SWEEPS=75 --param order=$n --param step=11 --json >again.json
expect_near "parameters for arguments" "$(jq .predicted_seconds again.json)" "$(jq .predicted_seconds out.json)" 1e-3
expect_failure 1 incomplete dperf estimate "$counts" --param order=200000 --json
mv failure.out out.json
expect_near "a run of days" "$(jq ".loops[] | select(.line == $(line_of "$counts" pyramid)) | .iterations" out.json)" '8e15 / 6' 1e-6
dperf estimate "$counts" >out.txt
expect_text out.txt 'iterations = 0.5\*order\^2 \+ 0.5\*order'

expect_failure 1 'does not use a parameter size; it has .*order' dperf estimate "$counts" --param size=5
expect_failure 1 'defines TILE whatever -D says' dperf estimate "$counts" --param TILE=5
expect_failure 1 'counts.c:[0-9]+: .* ends here with status 2' dperf estimate "$counts" -- -x
expect_failure 1 'cannot be 2.5' dperf estimate "$counts" --param order=2.5
expect_failure 1 'reaches no loop at counts.c:1 ' dperf estimate "$counts" --hint 'iterations counts.c:1 5'
expect_failure 1 'no condition at counts.c:1$' dperf estimate "$counts" --taken counts.c:1=0.5
expect_failure 1 'missing.c' dperf estimate missing.c
expect_failure 2 'NAME=NUMBER' dperf estimate "$counts" --param order=many
expect_failure 2 'sources' dperf estimate
echo 'int f(void) { return 1; }' >part.c
expect_failure 1 'function main' dperf estimate part.c
echo 'int main(void) { return x; }' >wrong.c
expect_failure 1 'wrong.c:1:.*undeclared' dperf estimate wrong.c

# Each thing that is left open is named, and its option settles it.
open=$sources/open.c
expect_failure 1 incomplete dperf estimate "$open" --json
mv failure.out out.json
expect_json out.json '(.complete | not) and .parameters.cells == null and (.warnings | length) == (.unresolved | length)'
for expected in "read --param cells=VALUE"  "chooses --taken" "bounded --hint" "calls --cost"; do
    expect_json out.json ".unresolved | any(.line == $(line_of "$open" "${expected%% *}") and (.option | startswith(\"${expected#* }\")))"
done
expect_loop "$open" read iterations_formula cells
expect_loop "$open" chosen iterations_formula '50*cells'
expect_failure 1 incomplete dperf estimate "$open" --param cells=9
mv failure.out out.txt
expect_text out.txt "^INCOMPLETE"
expect_text out.txt "open.c:$(line_of "$open" converges): how often .* --hint 'iterations open.c:$(line_of "$open" converges) N'"
dperf estimate "$open" --param cells=50001 --hint "iterations open.c:$(line_of "$open" converges) 40" --cost library_solver=3s \
    --hint "iterations open.c:$(line_of "$open" bounded) 77" --taken "open.c:$(line_of "$open" chooses)=0.2" --json >out.json
expect_json out.json '.complete and .unresolved == [] and (.hints | length) == 4 and .predicted_seconds > 3 and .predicted_seconds < 3.5'
expect_loop "$open" relaxes iterations $((40 * 50000))
expect_loop "$open" chosen iterations 1000020
expect_loop "$open" bounded iterations 77

# shape_seconds PLATFORM FLAGS SHAPE ELEMENTS PASSES
shape_seconds() {
    # shellcheck disable=SC2086 # FLAGS are several words
    dperf estimate "$sources/shapes.c" $2 --platform "$1" --json -- "${@:3}" | jq .predicted_seconds
}
priced_platform add=1 add-latency=4 divide=10 divide-latency=30 >core.xml
expect_near "a sum waits for each addition" "$(shape_seconds core.xml -O3 sum 100000 10000)" 4 0.01
expect_near "unless it may be reordered" "$(shape_seconds core.xml '-O3 -ffast-math' sum 100000 10000)" 2 0.01
expect_near "divisions, one by one" "$(shape_seconds core.xml -O2 divide 100000 10000)" 10 0.01
expect_near "in vectors" "$(shape_seconds core.xml -O3 divide 100000 10000)" 5 0.01
expect_near "in a chain through memory" "$(shape_seconds core.xml -O3 recurrence 100000 10000)" 30 0.02
expect_near "on faster cores" "$(shape_seconds core.xml '-O2 --set speed=4x' divide 100000 10000)" 2.5 0.01
# One line that is read and one that is written count as 2.2.
priced_platform l2-line=10 l3-line=100 memory-line=1000 >caches.xml
expect_near "in the second cache" "$(shape_seconds caches.xml -O3 divide 16000 100000)" '2.2 * 2000 * 100000 * 10e-9' 0.01
expect_near "in the third" "$(shape_seconds caches.xml -O3 divide 160000 10000)" '2.2 * 20000 * 10000 * 100e-9' 0.01
expect_near "in memory" "$(shape_seconds caches.xml -O3 divide 16000000 10)" '2.2 * 2000000 * 10 * 1000e-9' 0.01
priced_platform l2-strided=10 >columns.xml
expect_near "a line for each element of a column" "$(shape_seconds columns.xml -O3 columns 2000000 100)" '1.4 * 2000000 * 7 / 8 * 100 * 10e-9' 0.05
priced_platform page-fault=1000000 >pages.xml
expect_near "each page is touched first once" "$(shape_seconds pages.xml -O3 divide 512000 50)" '2000 * 1e-3' 0.01

# The calls and bytes of each rank are those of a real run, so a slow network gives the same time, but for the order in
# which messages meet on a link.
grid=$sources/grid.cpp
slow=(--platform ethernet-1g --set latency=5ms --set bandwidth=10kBps)
mpicxx -O2 -DOMPI_SKIP_MPICXX "$grid" -o grid
dperf predict -n 6 "${slow[@]}" --json -- ./grid 120 7 >real.json 2>/dev/null
dperf estimate "$grid" -n 6 "${slow[@]}" --json -- 120 7 >out.json
expect_json out.json '.complete and .ranks == 6'
expect_near "time on a slow network" "$(jq .predicted_seconds out.json)" "$(jq .predicted_seconds real.json)" 0.1
# In a column of 3, the scan gives 10, 23 and 39, and the largest start is 33.
expect_equal "sizes that cross messages" "$(jq -c '[.messages[] | select(.bytes > 20 and .count == 1) | .bytes]' out.json)" \
    "[$((8 * 10)),$((8 * (10 + 23 + 39))),$((8 * 33)),$((8 * (33 + 34 + 35)))]"
expect_loop "$grid" stencil iterations_formula 'steps*floor(size/dims0)*floor(size/dims1)'
expect_json out.json '.messages[] | select(.call == "MPI_Sendrecv") | .count == 7 and .bytes == 7 * 60 * 8 and .bytes_formula == "8*steps*floor(size/dims1)"'
if command -v mpicc.mpich >/dev/null; then
    DPERF_CC=mpicc.mpich dperf estimate "$grid" -n 6 "${slow[@]}" --json -- 120 7 >again.json
    expect_equal "with MPICH's header" "$(jq -c .messages again.json)" "$(jq -c .messages out.json)"
fi

# A machine without costs of its own has this one's, scaled, and says so.
dperf estimate "$samples/jacobi.c" -n 64 --platform graphene --json -- 6400 100 >out.json
expect_json out.json '.complete and .compute_scale != 1 and any(.warnings[]; test("no costs of operations"))'
expect_json out.json '[.messages[] | select(.call == "MPI_Isend") | .bytes] | add == 100 * 6402 * 8'

# A column whose elements lie whole pages apart is not priced silently.
cat >column.c <<'TEXT'
double cells[ORDER][ORDER];
int main(void)
{
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j < ORDER; j++)
            cells[j][i] += i;
    return 0;
}
TEXT
dperf estimate column.c -DORDER=1024 --json >out.json
expect_json out.json 'any(.warnings[]; test("column.c:5: .*whole pages")) and .interval_seconds[1] > 4 * .predicted_seconds'
dperf estimate column.c -DORDER=1000 --json >out.json
expect_json out.json '.unresolved == []'
