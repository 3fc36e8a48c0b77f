#!/usr/bin/env bash
# A launcher that runs two ranks of Open MPI over a real, rate-limited TCP link, in private network namespaces.
#
# Usage: shaped-link.sh shared|duplex RATE -n 2 PROGRAM [ARGS]      RATE is as tc has it, such as 100mbit
#
# shared: both directions pass one token bucket, on the loopback.
# duplex: each rank has its own end of a veth pair, with a bucket of its own.
# The namespaces have no names, and vanish with the run. It needs root, or user namespaces.
set -euo pipefail
PATH=$PATH:/usr/sbin

if [[ ${1-} != inside ]]; then
    [[ $# -ge 5 && $1 =~ ^(shared|duplex)$ && $3 == -n ]] || { sed -n 's/^# Usage/Usage/p' "$0" >&2 && exit 2; }
    privilege=()
    ((EUID == 0)) || privilege=(--map-root-user)
    exec unshare "${privilege[@]}" --net bash "$0" inside "$@"
fi
kind=$2 rate=$3 ranks=$5
shift 5
bucket=(root tbf rate "$rate" burst 4kb limit 16mb)
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 HWLOC_COMPONENTS=-gl
mpirun=(mpirun.openmpi --mca pml ob1 --mca btl 'tcp,self' --mca oob_tcp_if_include lo)
ip link set lo mtu 1500 up

if [[ $kind == shared ]]; then
    tc qdisc add dev lo "${bucket[@]}"
    exec "${mpirun[@]}" --mca btl_tcp_if_include lo -n "$ranks" "$@"
fi

# A sleeping process holds the second namespace.
unshare --net sleep infinity &
holder=$!
trap 'kill "$holder"' EXIT
until [[ $(readlink "/proc/$holder/ns/net") != "$(readlink /proc/$$/ns/net)" ]]; do sleep 0.01; done
other=(nsenter "--net=/proc/$holder/ns/net")
# Each end has the same name. mpirun talks to the second rank through a pair of its own, which is not shaped.
for pair in data:1 control:2; do
    name=${pair%:*} subnet=10.77.${pair#*:}
    ip link add "$name" type veth peer name "$name" netns "$holder"
    ip address add "$subnet.1/24" dev "$name"
    ip link set "$name" up
    "${other[@]}" ip address add "$subnet.2/24" dev "$name"
    "${other[@]}" ip link set "$name" up
done
"${other[@]}" ip link set lo up
tc qdisc add dev data "${bucket[@]}"
"${other[@]}" tc qdisc add dev data "${bucket[@]}"
export PMIX_MCA_ptl_base_remote_connections=1 PMIX_MCA_ptl_base_if_include=control
"${mpirun[@]}" --mca btl_tcp_if_include data -n 1 "$@" : -n "$((ranks - 1))" "${other[@]}" "$@"
