#!/usr/bin/env bash
# What the OSU and Intel benchmarks and STREAM print fills in a sheet. The outputs here follow a closed form.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs "$DPERF_PREFIX/lib/dperf/dperf-replay"
mkdir vendor

# table TITLE MICROSECONDS FORMAT: messages at 10 GB/s. The format gets the size, the time and the MB/s.
table() {
    printf '\n%s\n# Size   Figures\n' "$1"
    awk -v latency="$2" -v format="$3\n" \
        'BEGIN { for (size = 1; size < 5e6; size *= 2) { time = latency + size / 1e4; printf format, size, time, size / time } }'
}
stream() {
    printf '%s\n' 'STREAM version 5.10' ${1:+"Number of Threads counted = $1"} 'Function    Best Rate MB/s  Avg time' \
        'Copy:   900.0  0.1' "Triad:  $2  0.1" 'Solution Validates'
}
figures() {
    printf '%s\n' 'cpu: epyc-9654' 'sockets: 2' "$@" >vendor/quote.yaml
    dperf platforms vendor/quote.yaml
}

table '# OSU MPI Latency Test v7.3' 2 '%d %.2f' >vendor/latency.txt
table '# OSU MPI Allreduce Latency Test v7.3' 1 '%d %.2f' >>vendor/latency.txt
{ stream 192 700000.0 && stream 192 690000.0 && stream '' 40000.0; } | sed 's/^/> /; s/$/\r/' >vendor/stream.txt
figures 'benchmarks: [latency.txt, stream.txt]' >filled.yaml
expect_equal "OSU and STREAM" "$(sed -n 's/ *#.*//p' filled.yaml | xargs)" \
    "memory-bandwidth: 700GB/s core-memory-bandwidth: 40GB/s bandwidth: 10GB/s latency: 2us"
expect_text filled.yaml '^latency: 2us +# vendor/latency.txt:4$'

printf '0 init\n1 init\n0 send 1 0 1000000000 2\n1 recv 0 0 1000000000 2\n0 finalize\n1 finalize\n' >one.ti
for sheet in vendor/quote.yaml filled.yaml; do
    dperf predict one.ti --platform $sheet --set ranks-per-node=1 --json >answer.json
    expect_near "a gigabyte on $sheet" "$(jq .predicted_seconds answer.json)" 0.1 0.02
done

table '# Benchmarking PingPong ' 3 '%d 1000 %.2f %.2f' >vendor/imb.txt
table '# Benchmarking Sendrecv ' 1 '%d 1000 %.2f %.2f' >>vendor/imb.txt
expect_text <(figures 'benchmarks: imb.txt') '^latency: 3us'
expect_text <(figures 'benchmarks: imb.txt' 'latency: 5us') '^latency: 5us$'
printf '# OSU MPI Bandwidth Test v5.8\n1 3.50\n1048576 12000.00\n' >vendor/bw.txt
expect_text <(figures 'benchmarks: bw.txt') '^bandwidth: 12GB/s'

# refused MESSAGE: the output on stdin is refused so.
refused() {
    cat >vendor/bad.txt
    expect_failure 1 "$1" figures 'benchmarks: bad.txt'
}
table '# Benchmarking PingPong' 0.3 '%d 1000 %.2f %.2f' | refused 'bad.txt:4: .*two ranks on one node'
stream 96 350000.0 | refused "bad.txt:5: .*96 of the node's 192 cores"
stream 192 2000000.0 | refused 'bad.txt:5: .*cache'
stream 192 700,000.0 | refused "bad.txt:5: '700,000.0' is not a number"
stream 192 700000.0 | sed '5s/0.0  0.1//; 6d' | refused 'bad.txt:5: this row is cut short'
printf '# OSU MPI Latency Test\n1 2.00\n4194304 42' | refused 'bad.txt:3: this row is cut short'
echo 'Triad: 700000.0' | refused 'bad.txt has no result'
expect_failure 1 'vendor/absent.txt' figures 'benchmarks: absent.txt'
