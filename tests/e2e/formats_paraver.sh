#!/usr/bin/env bash
# Paraver traces with known answers, and the script by which wxparaver calls dperf.
source "$(dirname "$0")/formats.bash"
cp "$data"/paraver/*.prv .

# The first wait completes the second receive: 1 s of compute, 1 MB, 5 s, a broadcast of 3 MB between two ranks, 1 s.
expect_time 11 exchange.prv
expect_json answer.json '[.by_rank[].host] == ["n0", "n0", "n1"]'
expect_time 11 exchange.prv --set mapping=interleave
expect_json answer.json '[.by_rank[].host] == ["n0", "n1", "n2"]'
platform=ethernet-1g expect_time 7 exchange.prv --set ranks-per-node=3
dperf info exchange.prv --json >info.json
expect_json info.json '.compute_seconds == 10.1 and .calls.MPI_Bcast == {"count": 2, "bytes": 3000000}'

gzip -k exchange.prv
sed 's/$/\r/' exchange.prv | head -c -2 >windows.prv
iconv -t UTF-16 exchange.prv >wide.prv
for file in exchange.prv.gz windows.prv wide.prv; do expect_time 11 "$file"; done
expect_time 11 <(cat exchange.prv.gz)

# A .pcf may number the calls in its own way, and a .row names the nodes.
sed 's/50000002:7:/50000002:900:/' exchange.prv >labelled.prv
printf 'EVENT_TYPE\n9 50000002 MPI\nVALUES\n900 MPI_Bcast\n' >labelled.pcf
printf 'LEVEL NODE SIZE 2\nleft\nright\n' >labelled.row
expect_time 11 labelled.prv
dperf export labelled.prv --format text -o labelled.txt
expect_text labelled.txt '^p2 info host "right"'

# A rank starts with a collective whose partner was cut away: 2 s of compute, 1 MB, 3 s, an allreduce, 1 s.
expect_time 7 cut.prv
expect_warning 'not all members have.*: 2$'
expect_warning 'without a message record.*: 1$'

# One thread waits for the reply to what another sends later: 2 s, 1 MB, 1 s, 1 MB, 1 s, 2 MB gathered.
expect_time 8 threads.prv

# Without calls, a message still has both of its ends.
printf '#Paraver (x):3_ms:0:1:2(1:0,1:0)\n1:0:1:1:1:0:1:1\n3:0:1:1:1:1:1:0:1:2:1:0:3:2000000:0\n' >bare.prv
expect_time 2.001 bare.prv --set ranks-per-node=1

head -c -20 exchange.prv.gz >short.prv.gz
expect_failure 1 'short.prv.gz: its gzip data is damaged' dperf info short.prv.gz
sed '7s/^2:1:1:1/2:1:1:9/' exchange.prv >stranger.prv
expect_failure 1 'stranger.prv:7: the header has no thread 1.9.1' dperf info stranger.prv
echo '#Paraver (x):3:0:1:2000000(1:1)' >crowd.prv
expect_failure 1 'crowd.prv:1: .* limit of 1048576' dperf info crowd.prv
(head -1 exchange.prv && head -c 34000000 /dev/zero | tr '\0' 1) >long.prv
expect_failure 1 'long.prv:2: .* limit of 32 MiB' dperf info long.prv

# wxparaver's own libraries must not be loaded. A relative output goes beside the input.
mkdir 'my traces' libraries
echo broken >libraries/libxml2.so.2
printf '0 compute 2e9\n0 send 1 0 1048576\n1 recv 0 0 1048576\n' >ping.txt
dperf export ping.txt --format paraver -o 'my traces/ping.prv'

# expect_simulated SECONDS MACHINE [OPTIONS]
expect_simulated() {
    LD_LIBRARY_PATH=$PWD/libraries dimemas-wrapper.sh 'my traces/ping.prv' "$2" out.prv 1 -t "${@:3}" >said.txt
    expect_text said.txt 'my traces/out.prv$'
    expect_near "${*:2}" "$(head -1 'my traces/out.prv' | grep -oP '\d+(?=_ns)') / 1e9" "$1" 1e-4
}
expect_simulated '1 + 0.25 + 1' "$data/dimemas/machine.cfg"
expect_simulated '1 + 0.25 + 1' "$data/dimemas/old.cfg"
expect_simulated '1 + 0.5 + 0.25' "$data/dimemas/machine.cfg" -n --bw 4 --lat 0,5
expect_simulated '1 + 0.25' "$data/dimemas/machine.cfg" --bw 0
expect_simulated 1 "$data/dimemas/machine.cfg" --fill
expect_simulated '1 + 1.048576' slow.xml --ppn 1 -S 64K
expect_simulated '2 + 1048576 / 125e6 + 50e-6' ethernet-1g --interlvd
expect_failure 2 'would replace the input' dimemas-wrapper.sh exchange.prv slow.xml exchange.prv 0
sed 's/"", 4, 1.0/"", 0, 1.0/' "$data/dimemas/machine.cfg" >empty.cfg
expect_failure 1 'empty.cfg:4: .*number of nodes' dimemas-wrapper.sh exchange.prv empty.cfg out.prv 0
