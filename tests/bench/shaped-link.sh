#!/usr/bin/env bash
# A launcher that runs ranks over real, rate-limited TCP links, in private network namespaces.
#
# Usage: [MPI=mpich] shaped-link.sh shared|duplex RATE -n RANKS PROGRAM [ARGS]      RATE is as tc has it, such as 100mbit
#
# shared: all messages pass one token bucket, on the loopback.
# duplex: each rank has a namespace, and a bucket for each direction of its link. More than two meet on a bridge.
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
ip link set lo mtu 1500 up

# launcher INTERFACE: sets `mpirun`.
launcher() {
    mpirun=(mpirun.openmpi --oversubscribe --mca pml ob1 --mca btl 'tcp,self' --mca oob_tcp_if_include lo
        --mca btl_tcp_if_include "$1")
    if [[ ${MPI-} == mpich ]]; then
        mpirun=(env MPIR_CVAR_NOLOCAL=1 'UCX_TLS=tcp,self' "UCX_NET_DEVICES=$1" FI_PROVIDER=tcp "FI_TCP_IFACE=$1"
            mpiexec.mpich)
    fi
}

if [[ $kind == shared ]]; then
    tc qdisc add dev lo "${bucket[@]}"
    launcher lo
    exec "${mpirun[@]}" -n "$ranks" "$@"
fi

# Sleeping processes hold the ranks' namespaces. mpirun talks to the ranks through links that are not shaped.
holders=()
trap 'kill "${holders[@]}"' EXIT
for bridge in data control; do ip link add "$bridge" up type bridge; done
ip address add 10.77.2.254/24 dev control
commands=()
for ((rank = 1; rank <= ranks; rank++)); do
    unshare --net sleep infinity &
    holders+=($!)
    until [[ $(readlink "/proc/$!/ns/net") != "$(readlink /proc/$$/ns/net)" ]]; do sleep 0.01; done
    inside=(nsenter "--net=/proc/$!/ns/net")
    for link in data:1 control:2; do
        name=${link%:*}
        ip link add "$name$rank" up master "$name" type veth peer name "$name" netns $!
        "${inside[@]}" ip address add "10.77.${link#*:}.$rank/24" dev "$name"
        "${inside[@]}" ip link set "$name" up
    done
    "${inside[@]}" ip link set lo up
    "${inside[@]}" tc qdisc add dev data "${bucket[@]}"
    ((ranks == 2)) || tc qdisc add dev "data$rank" "${bucket[@]}"
    # UCX finds its interfaces in /sys, which shows those of the namespace that mounted it.
    # shellcheck disable=SC2016
    [[ ${MPI-} != mpich ]] || inside+=(unshare --mount sh -c 'mount -t sysfs sysfs /sys && exec "$@"' sh)
    commands+=(: -n 1 "${inside[@]}" "$@")
done
export PMIX_MCA_ptl_base_remote_connections=1 PMIX_MCA_ptl_base_if_include=control
launcher data
"${mpirun[@]}" "${commands[@]:1}"
