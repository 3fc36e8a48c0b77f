#!/usr/bin/env bash
# Exports that read back, and Paje in both directions.
source "$(dirname "$0")/formats.bash"
needs pj_dump smpirun

predicted() {
    dperf predict "$@" --json | jq .predicted_seconds
}

samples=$DPERF_PREFIX/share/dperf/samples
for run in 'jacobi 300 30' 'cg 30'; do
    read -ra command <<<"./$run"
    mpicc.openmpi -O1 "$samples/${command[0]}.c" -o "${command[0]}" -lm
    dperf record -n 3 --force -o run.dperf -- "${command[@]}" >output.txt
    dperf export run.dperf --format paraver --force -o run.prv
    dperf export run.dperf --format text --force -o run.txt
    dperf export run.dperf --format paraver --platform slow.xml --force -o predicted.prv
    for platform in ethernet-1g slow.xml; do
        expected=$(predicted run.dperf -p "$platform")
        # Paraver does not tell sleep from work, so the two agree only where compute stays as recorded.
        unscaled=(-p "$platform")
        [[ $platform != slow.xml ]] || unscaled+=(--cfg smpi/host-speed:2Gf)
        expect_near "$run through Paraver" "$(predicted run.prv "${unscaled[@]}")" "$(predicted run.dperf "${unscaled[@]}")" 0.01
        expect_near "$run through text" "$(predicted run.txt -p "$platform")" "$expected" 1e-9
    done
    expect_near "the predicted run's end" "$(head -1 predicted.prv | grep -oP '\d+(?=_ns)') / 1e9" "$expected" 1e-4
    expect_near "the predicted run, read back" "$(predicted predicted.prv -p slow.xml)" "$expected" 0.01
    for file in run.prv predicted.prv; do
        grep '^[123]:' "$file" | cut -d: -f6 | sort -nc || fail "$file is not sorted"
        awk -F: '$1 == 3 && $13 < $6 { exit 1 }' "$file" || fail "$file has an arrow that goes back in time"
    done
done
expect_text run.pcf '^10 +MPI_Allreduce$'
expect_text run.prv '^2:.*:50000002:10:50100001:8:50100002:8:50100004:1$'
expect_failure 1 'run.prv .*--force' dperf export run.dperf --format paraver -o run.prv
expect_failure 2 'predicted run' dperf export run.dperf --format text --platform slow.xml -o other.txt

# Text loses nothing, not even skipped work, counters or awkward names, and its first version stays readable.
dperf export "$tests/data/trace/version-1.dperf" --format text -o first.txt
dperf export first.txt --format dperf -o again.dperf
dperf export again.dperf --format text -o second.txt
cmp first.txt second.txt
summary='del(.file_bytes, .compression_ratio, .exact_times, .time_error, .trace, .file)'
expect_equal "info" "$(dperf info first.txt --json | jq "$summary")" \
    "$(dperf info "$tests/data/trace/version-1.dperf" --json | jq "$summary")"
expect_time 11 "$data/text/version-1.txt"
head -n -1 "$data/text/version-1.txt" >short.txt
expect_failure 1 'may be cut short' dperf info short.txt

# Links join world ranks, also on another communicator and for a wildcard.
cat >turned.txt <<'TEXT'
dperf-text 1
run ranks 3 complete 1
p0 info complete 1
p0 init
p0 comm_split comm=1 new=3 members=p2,p0
p0 send p0 8 comm=3
p0 finalize
p1 info complete 1
p1 init
p1 comm_split comm=1
p1 send p2 16 tag=4
p1 finalize
p2 info complete 1
p2 init
p2 comm_split comm=1 new=3 members=p2,p0
p2 irecv any 8 comm=3 new=1
p2 recv p1 16 from_tag=4
p2 wait requests=1:p1:0:8
p2 finalize
end
TEXT
for platform in '' slow.xml; do
    dperf export turned.txt --format paje --force ${platform:+-p "$platform"} -o turned.paje
    dperf export turned.txt --format csv --force ${platform:+-p "$platform"} -o turned.csv
    pj_dump -l 9 turned.paje | grep -v ^Container | sed 's/, 0\.000000000, \([a-zM]\)/, 0, \1/' | sort >dumped.csv
    expect_equal "links" "$(grep ^Link dumped.csv | cut -d, -f8,9 | sort | xargs)" "rank-0, rank-2 rank-1, rank-2"
    expect_equal "CSV against pj_dump" "$(sort turned.csv)" "$(cat dumped.csv)"
done

# SMPI's own Paje keeps its messages and its length in Paraver, directly or through pj_dump.
smpicc -O1 "$samples/jacobi.c" -o simulated -lm
printf 'n%d\n' 0 1 2 >hosts.txt
sed '1a<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">' slow.xml >simgrid.xml
smpirun -np 3 -platform simgrid.xml -hostfile hosts.txt -trace -trace-file smpi.paje --cfg=tracing/precision:9 \
    --cfg=tracing/smpi/display-sizes:yes ./simulated 50 5 >output.txt 2>&1
pj_dump -z -l 9 smpi.paje >smpi.csv
for file in smpi.paje smpi.csv; do
    dperf export "$file" --format paraver --force -o smpi.prv
    expect_equal "arrows of $file" "$(awk -F: '$1 == 3 { print $4 - 1, $10 - 1 }' smpi.prv | sort)" \
        "$(grep '^Link.*MPI_LINK' smpi.csv | grep -oP 'rank-\K\d+' | paste -d' ' - - | sort)"
    expect_equal "calls of $file" "$(grep -c ':5000000[1-5]:[1-9]' smpi.prv)" "$(grep -c '^State.*MPI_[A-Z][a-z]' smpi.csv)"
done
expect_text smpi.prv '^3:'
dperf predict smpi.paje --json >answer.json
expect_warning 'lacks communicators'

# A spreadsheet quotes each column together with the blank before it.
sed 's/[^,]*/"&"/g' "$data/paje/dump.csv" >quoted.csv
expect_near "compute" "$(dperf info quoted.csv --json | jq .compute_seconds)" 2.430564064 1e-6

# Of nested states the innermost shows.
dperf export "$data/paje/nested.paje" --format paraver -o nested
expect_equal "states" "$(grep '^1:' nested.prv | cut -d: -f4,6- | sed 's/00000000//g' | xargs)" \
    "2:10:20:100 1:15:35:101 2:20:30:101 2:30:40:100"
expect_text nested.pcf '^100 +outer phase$'
expect_text nested.row '^worker 10$'
