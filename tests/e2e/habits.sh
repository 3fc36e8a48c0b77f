#!/usr/bin/env bash
# What an installation offers beside its commands: manual pages, completion, the C library, and tracing for peers.
# shellcheck source=formats.bash
source "$(dirname "$0")/formats.bash"
needs man zsh pkg-config cmake javac
share=$DPERF_PREFIX/share

# Each option of each command is in its page, and completes.
# shellcheck source=/dev/null
source "$share/bash-completion/completions/dperf"
completions() {
    COMP_WORDS=(dperf "$@") COMP_CWORD=$# COMPREPLY=()
    _dperf dperf
    printf '%s\n' "${COMPREPLY[@]}" | sort -u
}
for command in $(dperf --help | sed -n '/^Commands/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
    dperf "$command" --help | sed -n '/^Options:/,$s/^  .\{3\} \(--[a-z-]*\).*/\1/p' | sort -u >options
    LC_ALL=C MANWIDTH=200 man --warnings -M "$share/man" "dperf-$command" 2>warnings >page
    expect_equal "warnings of the page for $command" "$(cat warnings)" ""
    sed -n '/^OPTIONS/,$s/^ \{7\}\(-., \)\?\(--[a-z-]*\).*/\2/p' page | sort -u | diff options - || fail "the page for $command"
    completions "$command" -- | diff options - || fail "the completion for $command"
done
expect_equal "a command" "$(completions pred)" predict
expect_equal "a platform" "$(completions predict --platform home)" home-peers

# zsh completes only at a terminal.
cat >setup.zsh <<'END'
fpath=($share/zsh/site-functions $fpath)
autoload compinit
compinit -u -D
dperf() { print "got $*."; exit }
END
share=$share zsh -f -c 'zmodload zsh/zpty; zpty shell zsh -f -i; zpty -w shell "source ./setup.zsh"
    zpty -w shell $'"'"'dperf pred\t--hostf\t'"'"'; zpty -r shell out "*got *.*"; print -r -- $out' >completed
expect_text completed 'got predict --hostfile'

# Each of 3 rounds passes 32 kB on at 1 MB/s.
cc -O2 -I"$DPERF_PREFIX/include" -o gossip "$share/dperf/samples/peers/gossip.c"
DPERF_PEERS=ring ./gossip 4 3 >/dev/null
dperf predict ring --compute-unit ns --platform slow.xml --set ranks-per-node=1 --json >answer.json
expect_near "peers in C" "$(jq .predicted_seconds answer.json)" "3 * 0.032768" 0.05
javac -d . "$share/dperf/samples/peers/Farm.java" "$share/dperf/java/DperfPeer.java"
expect_equal "the farm's result" "$(DPERF_PEERS=farm java Farm 2 2)" "7837 primes below 80000"
for trace in ring farm; do
    dperf predict $trace --compute-unit ns --platform home-peers --json >answer.json
    expect_json answer.json '.predicted_seconds > 0.01'
done

printf '0 init\n1 init\n0 send 1 0 1000 2\n1 recv 0 0 1000 2\n0 finalize\n1 finalize\n' >one.ti
expected=$(dperf predict one.ti --platform ethernet-1g --set latency=10x --json | jq .predicted_seconds)
read -ra flags < <(PKG_CONFIG_PATH=$DPERF_PREFIX/lib/pkgconfig pkg-config --cflags --libs dperf)
cc -o latencies "$share/dperf/samples/library/latencies.c" "${flags[@]}"
printf 'cmake_minimum_required(VERSION 3.18)\nproject(user C)\nfind_package(dperf 0.1 REQUIRED)
add_executable(latencies "%s")\ntarget_link_libraries(latencies dperf::dperf)\n' "$share/dperf/samples/library/latencies.c" >CMakeLists.txt
cmake -B user -DCMAKE_PREFIX_PATH="$DPERF_PREFIX" >/dev/null && cmake --build user >/dev/null
for program in ./latencies user/latencies; do
    expect_near "$program" "$($program one.ti ethernet-1g | sed -n 's/^latency=10x //p')" "$expected" 1e-6
done
expect_failure 1 'cannot read absent' ./latencies absent ethernet-1g
