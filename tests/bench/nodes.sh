#!/usr/bin/env bash
# Predicts published runs on other machines from short recordings here, and compares. docs/results.md has the method.
#
#     tests/bench/nodes.sh MEASUREMENTS BINARIES WORK [PATTERN]
#
# MEASUREMENTS holds machines.tsv, nodes.tsv and scaling.tsv. BINARIES holds the programs that `recording` below names,
# with miniBUDE's deck as bm1/ and Neutral's as neutral_run/; a row whose program is missing is left out. WORK keeps the
# recordings for the next time, and gets rows.tsv and nodes.svg. PATTERN picks rows. dperf and copied_rank are on PATH.
set -euo pipefail
(($# >= 3)) || { sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2; }
bench=$(cd "$(dirname "$0")" && pwd)
measurements=$(realpath "$1")
binaries=$(realpath "$2")
pattern=${4:-.}
mkdir -p "$3"
cd "$3"
export OMP_NUM_THREADS=1

# A sheet for each machine, from its line alone. Only the names of its design and its network are added.
awk -F'\t' 'NR > 1 {
    split("Platinum 83|Gold 63;icelake-server;E5-26.. v2;ivybridge;E5-26.. v3;haswell;E5-26.. v4;broadwell;E5-2680,;sandybridge;" \
          "Gold 6[12];skylake-avx512;EPYC 7..2;znver2;EPYC (7..3|Milan);znver3;EPYC 9..5;znver5;ThunderX2;thunderx2t99;" \
          "Graviton2;neoverse-n1;A64FX;a64fx;Grace;neoverse-v2;Vera;olympus", designs, ";")
    sheet = $1 ".yaml"
    for (i = 1; i in designs; i += 2) if ($2 ~ designs[i]) print "design: " designs[i + 1] >sheet
    print "sockets: " ($2 ~ /^2 x/ ? 2 : 1) "\ncores: " $3 >sheet
    print ($4 != "" ? "clock: " $4 + 0 "GHz" : $2 ~ /Grace/ ? "cpu: grace" : "cpu: epyc-7763") >sheet
    if ($8 > 0) print "l2: " $7 "KiB\nl3: " $8 "MiB\ncores-per-l3: " $9 >sheet
    if ($10) print "numa-domains: " $10 >sheet
    if ($11) print "core-memory-bandwidth: " $11 "GB/s" >sheet
    if ($12) print "memory-bandwidth: " $12 "GB/s" >sheet
    if ($14 ~ /Aries|HDR100/) print "network: " ($14 ~ /Aries/ ? "aries" : "infiniband-hdr100") >sheet
    close(sheet)
}' "$measurements/machines.tsv"

deck() { # FILE NAME LINE...
    printf '%s\n' "*$2" "${@:3}" xmin=0.0 ymin=0.0 xmax=10.0 ymax=10.0 "*end$2" >"$1"
}

clover_side=600 clover_steps=80 tea_side=1000 tea_iterations=500 bude_poses=16384 neutral_particles=20000
deck clover.in clover 'state 1 density=0.2 energy=1.0' \
    'state 2 density=1.0 energy=2.5 geometry=rectangle xmin=0.0 xmax=5.0 ymin=0.0 ymax=2.0' x_cells=$clover_side \
    y_cells=$clover_side initial_timestep=0.04 timestep_rise=1.5 max_timestep=0.04 end_time=99 end_step=$clover_steps
for kind in '' tl_; do
    deck "tea$kind.in" tea 'state 1 density=100.0 energy=0.0001' \
        'state 2 density=0.1 energy=25.0 geometry=rectangle xmin=0.0 xmax=1.0 ymin=1.0 ymax=2.0' x_cells=$tea_side \
        y_cells=$tea_side initial_timestep=0.004 end_step=1 "${kind}max_iters=$tea_iterations" "${kind}use_cg" "${kind}eps 1.0e-30"
done
mkdir -p uob && mv tea.in uob/tea.in && mv teatl_.in tea.in

# The NAS solvers read their steps, their time step and their grid, which is that of class B.
printf '%s\n' 4 0.0003d0 '102 102 102' >inputbt.data
printf '%s\n' 12 0.001d0 '102 102 102' >inputsp.data
printf 'c\nc\n%s\n' '1 8' 8 2.0 1.2 '1e-8 1e-8 1e-8 1e-8 1e-8' '102 102 102' >inputlu.data

# recording NAME PROGRAM ARGUMENT...: makes NAME.dperf once, and fails if the program is missing.
recording() {
    trace=$1.dperf
    [[ -f $trace ]] || { [[ -x $binaries/$2 ]] &&
        (cd "${folder:-.}" && dperf record -n 1 -o "$OLDPWD/$trace" -- "$binaries/$2" "${@:3}") >"$1.log" 2>&1 </dev/null; }
}

# plan PROGRAM INPUT RANKS: sets the trace, its timed part, and a rank's memory, work and steps over the recorded ones.
plan() {
    local size cells all_steps
    timed=steps memory=1 work=1 steps=1 own_seconds=
    case "$1 $2" in
    LULESH*)
        size=$(awk '{ print $2 }' <<<"$2")
        if ((size == 30)); then
            recording lulesh30 lulesh -s 30 -i 100 -b 0 -c 0 && steps=300/100
        else
            recording lulesh60 lulesh -s 60 -i 30 -b 0 -c 0 && steps=300/30 memory="pow($size/60;3)" work=$memory
        fi
        ;;
    [Cc]lover[Ll]eaf*)
        case $2 in
        *bm16.in) cells="3840*3840" all_steps=2955 ;;
        *bm16_300.in) cells="3840*3840" all_steps=300 ;;
        *bm32_short.in) cells="7680*3840" all_steps=87 ;;
        *) cells="15360*15360" all_steps=2955 ;;
        esac
        memory="$cells/$3/$clover_side/$clover_side" work=$memory steps=$all_steps/$clover_steps
        case $1 in
        CloverLeaf_ref*) recording clover clover_leaf ;;
        CloverLeaf_OpenMP) timed=parallel && recording clover_openmp clover_openmp ;;
        *) timed=parallel && recording clover_target clover_target ;;
        esac
        ;;
    TeaLeaf_ref*) # its own output for this deck has 36,890 iterations
        memory="4000*4000/$3/$tea_side/$tea_side" work=$memory steps=36890/$tea_iterations
        recording tea tea_leaf
        ;;
    "TeaLeaf (UoB"*) # the outputs for 1,000 and 4,000 cells have 9,054 and 36,890 iterations
        timed=parallel memory="2000*2000/$tea_side/$tea_side" work=$memory steps="(9054*36890|sqrt)/$tea_iterations"
        folder=uob recording tea_uob tea_uob
        ;;
    NPB*) # class D over the recorded class; the programs time themselves, without their set-up
        timed=parallel
        case $1 in
        *BT) memory=64 steps=250/4 && recording bt bt.B.x ;;
        *SP) memory=64 steps=500/12 && recording sp sp.B.x ;;
        *LU) memory=64 steps=300/8 && recording lu lu.B.x ;;
        *MG) memory=64 steps=50/20 && recording mg mg.B.x ;;
        *FT) memory=256 steps="25/6*31/23" && recording ft ft.A.x ;;
        *CG) memory="1500000*467/14000/137" steps=100/15 && recording cg cg.A.x ;;
        *EP) steps=2048 && recording ep ep.W.x ;;
        esac && work=$memory own_seconds=$(awk '/Time in seconds/ { print $NF }' "${trace%.dperf}.log")
        ;;
    miniBUDE*)
        size=$(grep -oE -- '-p [0-9]+|\([0-9]+' <<<"$2" | grep -oE '[0-9]+')
        timed=parallel work=65536/$bude_poses steps=1/3 # it makes two more iterations than it is asked for
        [[ $2 != *"-i 100"* ]] || steps=100/3
        recording "bude$size" bude --deck "$binaries/bm1" -n $bude_poses -i 1 -p "$size" -w 1
        ;;
    Neutral*)
        timed=parallel work=1000000/$neutral_particles
        [[ -d $binaries/neutral_run ]] && sed -E "s/^nparticles.*/nparticles $neutral_particles/" \
            "$binaries/neutral_run/problems/stream.params" >stream.params &&
            folder=$binaries/neutral_run recording neutral neutral "$PWD/stream.params"
        ;;
    7-point*N=100*) timed=all steps=1/600 && recording star100 star7 100 600 ;;
    7-point*N=300*) timed=all steps=1/30 && recording star300 star7 300 30 ;;
    *) false ;;
    esac
}

# Program, input, machine, compiler, nodes, ranks, threads and seconds. Threads beyond the cores are not modelled.
rows() {
    awk -F'\t' -v OFS='\t' '
        FILENAME ~ /machines/ { cores[$1] = $3; next }
        FNR == 1 { next }
        FILENAME ~ /nodes.tsv/ { print $1, $2, $4, $5, 1, $7 == "MPI" ? $6 : 1, $7 == "MPI" ? 1 : $6, $8; next }
        { most = int(cores[$4] * $6 / $7); print $1, $2, $4, $5, $6, $7, ($8 + 0 < most ? $8 : most), $9 }
    ' "$measurements"/{machines,nodes,scaling}.tsv | grep -E -- "$pattern"
}

: >rows.tsv
: >left_out.tsv
while IFS=$'\t' read -r program input machine compiler nodes ranks threads seconds; do
    if [[ ! -f $machine.yaml ]] || ! plan "$program" "$input" "$ranks"; then
        printf '%s\t%s\t%s\n' "$program" "$machine" "$([[ -f $machine.yaml ]] && echo "no program or input" || echo "no data sheet")" >>left_out.tsv
        continue
    fi
    read -r allreduces stretches recorded < <(copied_rank "$trace" row.dperf "$ranks" "$(jq -n "$memory")" "$timed")
    work="($work) * ${own_seconds:-$recorded} / $recorded"
    dperf predict row.dperf --platform "$machine.yaml" --threads "$threads" --json |
        jq -r --arg row "$program"$'\t'"$input"$'\t'"$machine"$'\t'"$compiler"$'\t'"$nodes"$'\t'"$ranks"$'\t'"$threads" "
            ((([.by_rank[].compute_seconds] | max) * $work + .mean.transfer_seconds / $stretches * $allreduces) * $steps) as \$time
            | (\$time / .predicted_seconds) as \$scale
            | \"\\(\$row)\\t$seconds\\t\\(\$time)\\t\\(.interval_seconds[0] * \$scale)\\t\\(.interval_seconds[1] * \$scale)\\t\\(.limited_by.memory)\"" >>rows.tsv
done < <(rows)

jq -Rrs -f "$bench/nodes-summary.jq" rows.tsv
jq -Rrs -f "$bench/nodes-plot.jq" rows.tsv >nodes.svg
echo "Left out:"
cut -f1,3 left_out.tsv | sort | uniq -c
