#!/usr/bin/env bash
# tests/bench/analysis_growth.sh [LINES]...: the time of `dperf loops` on generated programs of about that many lines. Each
# file has its own state, allocation, kernels, messages and check, and calls into another file.
set -euo pipefail
sizes=("$@")
((${#sizes[@]})) || sizes=(11000 33000 110000)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

kernels=40 lines_per_file=550

# write_file NUMBER
write_file() {
    echo "#include <mpi.h>
#include <stdlib.h>
struct field { int size; int *index; double *now, *next; double sum; };
void *allocate(size_t bytes);
double norm(const struct field *f), part$(($1 / 2))(struct field *shared, int steps);"
    for ((k = 0; k < kernels; k++)); do
        echo "static void kernel$k(struct field *f, const struct field *shared) {
    for (int i = 1; i < f->size - 1; i++) {
        const double mean = (f->now[i - 1] + f->now[f->index[i]] + shared->now[i]) / 3;
        f->next[i] = mean > $k ? mean : $k;
        f->sum += mean;
    }
    double *const old = f->now;
    f->now = f->next;
    f->next = old;
    MPI_Sendrecv(f->now, 1, MPI_DOUBLE, 0, $k, f->next, 1, MPI_DOUBLE, 0, $k, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    if (norm(f) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
}"
    done
    echo "double part$1(struct field *shared, int steps) {
    struct field f = {shared->size, allocate(shared->size * 4), allocate(shared->size * 8), allocate(shared->size * 8), 0};
    for (int step = 0; step < steps; step++) {"
    for ((k = 0; k < kernels; k++)); do echo "kernel$k(&f, shared);"; done
    echo "} return f.sum + (steps > $1 ? part$(($1 / 2))(shared, steps / 2) : 0); }"
}

for lines in "${sizes[@]}"; do
    objects=()
    for ((file = 0; file < lines / lines_per_file; file++)); do
        [[ -f $file.o ]] || { write_file "$file" >"$file.c" && dperf-cc -c "$file.c"; }
        objects+=("$file.o")
    done
    {
        write_file 0 | sed -n 1,3p
        echo "void *allocate(size_t bytes) { return calloc(bytes, 1); }
double norm(const struct field *f) { double s = 0; for (int i = 0; i < f->size; i++) s += f->now[i]; return s; }
int main(int n, char **words) { struct field shared = {n, 0, allocate(n * 8), 0, 0}; MPI_Init(&n, &words);"
        for ((file = 0; file < ${#objects[@]}; file++)); do echo "{ double part$file(struct field *, int); part$file(&shared, n); }"; done
        echo "return MPI_Finalize(); }"
    } >main.c
    dperf-cc -o program main.c "${objects[@]}"
    TIMEFORMAT="$(cat "${objects[@]/%o/c}" | wc -l) lines: %U s + %S s of CPU time"
    time dperf loops program | grep "can be shortened"
done
