#!/usr/bin/env bash
# dperf predict and dperf platforms, as a user meets them, on the installed samples.
source "$(dirname "$0")/common.bash"
needs "$DPERF_PREFIX/lib/dperf/dperf-replay"

samples=$DPERF_PREFIX/share/dperf/samples
for sample in matmul jacobi cg nbody; do mpicc.openmpi -O1 "$samples/$sample.c" -o "$sample" -lm; done
cc -O1 "$samples/lu.c" -o lu -lm

# Each sample passes its own check on a rank count that does not divide its size, and leaves no file behind.
mkdir scratch
for run in 'jacobi 50 20' 'cg 20' 'nbody 100 5'; do
    read -ra command <<<"./$run"
    TMPDIR=$PWD/scratch dperf predict -n 3 --json -- "${command[@]}" >answer.json 2>output.txt
    expect_text output.txt "on 3 ranks, error"
    expect_json answer.json '.schema_version == 1 and .ranks == 3 and .platform == "infiniband-hdr" and .warnings == []'
    expect_json answer.json '.interval_seconds[0] < .predicted_seconds and .predicted_seconds < .interval_seconds[1]'
    expect_json answer.json '([.by_rank[].total_seconds] | max) == .predicted_seconds'
done
expect_equal "files left" "$(find scratch -name '*dperf*')" ""

# Without MPI, the prediction is the compute.
dperf predict -o lu.dperf --json -- ./lu 300 >answer.json 2>output.txt
expect_near "lu" "$(jq .predicted_seconds answer.json)" "$(dperf info lu.dperf --json | jq .compute_seconds)" 1e-6

# On 2 ranks, each sends its half of B, 200 x 400 doubles, at the same time as the other.
dperf predict -n 2 -o matmul.dperf -- ./matmul 400 >answer.txt 2>output.txt
for line in '^Predicted time: [0-9.]+ m?s$' '^90% interval: .* to ' 'infiniband-hdr \(the default\)' '^  waiting ' \
    'All of the compute was really run'; do
    expect_text answer.txt "$line"
done
dperf platforms >list.txt
# On InfiniBand the large message first makes a handshake, there and back.
for preset in ethernet-1g:125e6:50e-6:2 ethernet-10g:1.25e9:20e-6:2 infiniband-hdr:25e9:1.2e-6:4; do
    IFS=: read -r name bandwidth latency crossings <<<"$preset"
    expect_text list.txt "^$name "
    dperf predict matmul.dperf --platform "$name" --set speed=1e9x --set memory-bandwidth=1e9x --json >answer.json
    # What is left of the compute is time off the core, which no setting removes.
    expect_json answer.json "(640000 / $bandwidth + $crossings * $latency) as \$wire | .mean.compute_seconds < 0.002 and
        .predicted_seconds > 0.995 * \$wire and .predicted_seconds < 1.005 * \$wire + 2 * .mean.compute_seconds"
done
expect_same_output "digits" dperf predict matmul.dperf --json == dperf predict matmul.dperf --json

# A preset's file is a platform like any other.
cp "$(dperf platforms --json | jq -r '.platforms[] | select(.default).file')" 'my cluster.xml'
expect_equal "a copy of the preset" "$(dperf predict matmul.dperf -p 'my cluster.xml' --json | jq .predicted_seconds)" \
    "$(dperf predict matmul.dperf --json | jq .predicted_seconds)"

expect_failure 2 "either one trace" dperf predict
expect_failure 2 "for recording a program" dperf predict matmul.dperf -n 4
expect_failure 2 "the keys are bandwidth" dperf predict matmul.dperf --set colour=red
expect_failure 1 "ethernet-1g ethernet-10g" dperf predict matmul.dperf --platform ethernet
expect_failure 1 "absent.dperf" dperf predict absent.dperf
head -c 100 matmul.dperf >cut.dperf
expect_failure 1 "cut.dperf" dperf predict cut.dperf
expect_failure 1 "--force" dperf predict -o lu.dperf -- ./lu 10

# A bad platform is refused before the program runs.
echo node-0 >hosts
expect_failure 1 "too few hosts" dperf predict -n 2 --hostfile hosts -- touch ran
expect_failure 1 "no option 'smpi/none'" dperf predict --cfg smpi/none:1 -- touch ran
[[ ! -e ran ]] || fail "the program ran"

cat >abort.c <<'C'
#include <mpi.h>
int main(void) { MPI_Init(0, 0); return MPI_Abort(MPI_COMM_WORLD, 3); }
C
mpicc.openmpi abort.c -o abort
expect_failure 3 "MPI_Abort" dperf predict -o abort.dperf -- ./abort
expect_failure 1 "abort.dperf is incomplete" dperf predict abort.dperf
