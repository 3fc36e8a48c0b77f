#!/usr/bin/env bash
# OTF2 out and in, an IPM log in, and files of kinds that dperf only names.
# shellcheck source=formats.bash
source "$(dirname "$0")/formats.bash"
needs otf2-print

seconds() {
    dperf predict "$1" --platform slow.xml --set ranks-per-node=1 --json | jq .predicted_seconds
}

# as_from_score_p ANCHOR: without dperf's name as its creator, an archive is read from OTF2's own records alone.
as_from_score_p() {
    sed -i 's/dperf /other /' "$1"
}

mpicc.openmpi -O1 -o calls "$programs/recording/otf2_calls.c"
dperf record -n 4 --exact-times -o run.dperf -- ./calls 2>log || fail "$(cat log)"
expected=$(seconds run.dperf)

dperf export run.dperf --format otf2 -o run.otf2 2>log
otf2-print --warnings-as-errors run.otf2 >printed
expect_equal "allreduces of 2000 bytes, as Score-P counts them" "$(grep -c 'ALLREDUCE.*Sent: 8000, Received: 8000' printed)" 4
expect_equal "messages" "$(grep -cE '^MPI_I?SEND ' printed)" "$(grep -cE '^MPI_I?RECV ' printed)"
expect_near "out and back" "$(seconds run.otf2)" "$expected" 0.001
as_from_score_p run.otf2
# Those do not name the recording core, nor the MPI library, which chooses the algorithms of collectives.
dperf export run.dperf --format text -o /dev/stdout | sed -E '/^run mpi_library/d; / info complete/!{/^p[0-9]+ info/d}; s/ site=[0-9]+//' >unnamed.txt
expect_near "out and back, by OTF2's records" "$(seconds run.otf2)" "$(seconds unnamed.txt)" 0.01

expect_failure 1 'exists.*--force' dperf export run.dperf --format otf2 -o run.otf2
mkdir precious && touch precious/results
expect_failure 1 'is in the way' dperf export run.dperf --format otf2 --force -o precious.otf2
dperf export run.dperf --format otf2 --platform slow.xml --set ranks-per-node=1 -o predicted 2>log
length=$(otf2-print -G predicted/traces.otf2 | sed -n 's/.*Length: \([0-9]*\).*/\1/p')
expect_near "the length of a predicted run" "$length / 1e9" "$expected" 0.001
dperf info predicted >/dev/null

truncate -s 100 run/2.evt
expect_failure 1 'rank 2 of run.otf2' dperf info run.otf2
expect_failure 1 'a part of an OTF2 archive' dperf info run/0.evt
expect_failure 1 'is a program' dperf predict calls
tar cf profile.cubex calls
expect_failure 1 'is a Cube profile' dperf report profile.cubex

calls() {
    dperf report "$1" --format full | sed -n '/^Regions/,/^Message sizes/p'
}

cat >job.xml <<'XML'
<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<task ipm_version="2.0.6" mpi_rank="0" mpi_size="1" >
<host>alpha</host><perf wtime="10" utime="9" stime="1" mtime="4" gbyte="1" ></perf><cmdline>./app -s 10</cmdline>
<regions n="2" >
<region label="ipm_noregion" nexits="1" wtime="4" ><func name="MPI_Send" count="7" bytes="1.0e+03" > 1.0 </func></region>
<region label="solve" nexits="5" wtime="6" ><func name="MPI_Allreduce" count="3000" bytes="24000" > 3.0 </func></region>
</regions></task></ipm_job_profile>
XML
dperf report job.xml --format ipm-xml >again.xml 2>log
expect_text again.xml '<perf wtime="1.0+e\+01".* mtime="4.0+e\+00"'
expect_text again.xml '<func name="MPI_Send" count="7" bytes="1000" > 1.0+e\+00'
expect_text again.xml '<region label="solve" nexits="5" wtime="6.0+e\+00"'
expect_equal "a log that dperf wrote" "$(calls again.xml)" "$(calls job.xml)"
dperf report job.xml -o page.html 2>log
expect_failure 1 'IPM log has the totals' dperf predict job.xml
sed 's/count="7"/count="7,5"/' job.xml >bad.xml
expect_failure 1 'bad.xml:6: <func> has count' dperf report bad.xml
