# Sourced by the tests of isolation, in place of common.bash.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

# An ordinary user must be able to reach the installation and the programs.
chmod 755 "$work"
cp -r "$DPERF_PREFIX" prefix
PATH=$work/prefix/bin:$PATH
cc -o without_namespaces "$programs/isolation/without_namespaces.c"
mkdir -m 1777 temporary cache
export TMPDIR=$work/temporary OMPI_MCA_odls_base_sigkill_timeout=0
ways=(own copy)
((EUID)) || ways+=(user)

# choose WAY: sets `as` to the words that go before dperf, and `owner` to the user that it then runs as.
choose() {
    as=() owner=$EUID
    if [[ $1 != own ]] && ((EUID == 0)); then
        owner=65534
        as=(setpriv --reuid "$owner" --regid "$owner" --clear-groups env HOME="$work/tree" XDG_CACHE_HOME="$work/cache")
    fi
    [[ $1 != copy ]] || as+=("$work/without_namespaces")
}

# snapshot FOLDER: every name, mode, time and byte.
snapshot() {
    (cd "$1" && find . -printf '%p %y %m %U %n %T@ %l\n' -type f -exec cksum {} + | sort)
}

# expect_gone PATH: soon no process has that in its command line.
expect_gone() {
    local tries=400
    while pgrep -f -- "$1" >/dev/null; do
        ((tries--)) || fail "a process outlived dperf: $(pgrep -af -- "$1")"
        sleep 0.01
    done
}
