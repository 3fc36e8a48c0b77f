#!/usr/bin/env bash
# Stands in for the script by which wxparaver runs Dimemas: predicts a Paraver trace with dperf, and writes that run.
set -euo pipefail

# wxparaver sets these for its own copies of libraries, which dperf and SimGrid must not load.
unset LD_LIBRARY_PATH LD_PRELOAD

usage() {
    cat <<'TEXT'
Usage: dimemas-wrapper.sh IN.prv MACHINE OUT.prv 0|1 [OPTIONS]

MACHINE is a Dimemas .cfg, a SimGrid XML file, or one of `dperf platforms`. A relative OUT.prv goes beside IN.prv.

  --bw MB/S     bandwidth of the network, in 2^20 bytes a second; 0 is unlimited
  --lat SECONDS latency between two nodes, half of it on each link
  --ppn N       ranks on each node
  --fill        fill each node's cores in turn
  --interlvd    deal the ranks out over the nodes
  -S SIZE       messages from this size on wait for their receiver, such as 32K
  -t, -n, 0|1   accepted, and make no difference
  --set, --cfg, --hostfile   as for dperf predict
TEXT
}

refuse() {
    echo "dimemas-wrapper.sh: $1" >&2
    usage >&2
    exit 2
}

# number OPTION VALUE: the value with a decimal point, whatever the locale of the dialog.
number() {
    local value=${2/,/.}
    [[ $value =~ ^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$ ]] || refuse "$1 takes a number, not '$2'"
    echo "$value"
}

eager_limit() {
    [[ $1 =~ ^([0-9]{1,9})([KkMm]?)$ ]] || refuse "-S takes a size such as 32K, not '$1'"
    local -A shifts=([x]=0 [xk]=10 [xm]=20)
    echo $((10#${BASH_REMATCH[1]} << ${shifts[x${BASH_REMATCH[2],}]}))
}

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    usage
    exit 0
fi
(($# >= 4)) || refuse "too few arguments"
[[ $4 == [01] ]] || refuse "the fourth argument is 0 or 1, not '$4'"
input=$1 machine=$2 output=${3%.prv}.prv
shift 4

settings=()
while (($#)); do
    case $1 in
    -t | -n | '') ;;
    --fill) settings+=(--set mapping=fill) ;;
    --interlvd) settings+=(--set mapping=interleave) ;;
    --bw | --lat | --ppn | -S | --set | --cfg | --hostfile)
        (($# >= 2)) || refuse "$1 needs a value"
        case $1 in
        --bw)
            value=$(number "$1" "$2")
            [[ ${value%[eE]*} == *[1-9]* ]] || value=1e12
            settings+=(--set "bandwidth=${value}MiBps")
            ;;
        --lat)
            value=$(number "$1" "$2")
            settings+=(--set "latency=$(LC_ALL=C awk -v both="$value" 'BEGIN { printf "%.17g", both / 2 }')s")
            ;;
        --ppn) settings+=(--set "ranks-per-node=$2") ;;
        -S)
            value=$(eager_limit "$2")
            settings+=(--cfg "smpi/send-is-detached-thresh:$value")
            ;;
        *) settings+=("$1" "$2") ;;
        esac
        shift
        ;;
    *) refuse "dperf has nothing like the option '$1' of Dimemas" ;;
    esac
    shift
done

folder=$(CDPATH='' cd -- "$(dirname -- "$input")" && pwd)
input=$folder/${input##*/}
[[ $output == /* ]] || output=$folder/$output
[[ -e $machine || ! -e $folder/$machine ]] || machine=$folder/$machine
if [[ $output -ef $input || $output.gz -ef $input ]]; then
    refuse "the output would replace the input, or its labels"
fi

dperf=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/dperf
[[ -x $dperf ]] || dperf=dperf
"$dperf" export "$input" --format paraver --platform "$machine" "${settings[@]}" --force -o "$output"
# wxparaver makes a link of this word.
echo "Predicted trace: $output"
