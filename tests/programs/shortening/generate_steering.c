/* generate_steering SEED [c++]: prints an MPI program in which what one loop computes steers messages by a random chain
 * of routes, while what another computes is only printed. The first must run in full, and the second need not. */
#include "generating.h"

/* In all templates @ stands for a number that keeps names apart. */

/* Each adds to all N elements of `a`, on the line after its first. */
static const char *const kernels[] = {
    "int i;\nfor (i = 0; i < N; i++) a[i] += 1;", "\nfor (int i = N - 1; i >= 0; i--) a[i] += 1;",
    "\nfor (size_t i = N; i-- > 0;) a[i] += 1;", "\nfor (int i = 0; i + 1 < N; i += 2) { a[i] += 1; a[i + 1] += 1; }",
    "\nfor (double *p = a; p != a + N; ++p) *p += 1;",
    "\nfor (int i = 0; i < 100; i++) for (int j = 0; j < N / 100; j++) a[i * (N / 100) + j] += 1;",
    "\nfor (int t = 0; t < N; t += 250) for (int i = t; i < (t + 250 < N ? t + 250 : N); i++) a[i] += 1;",
    "\nfor (int i = 0, j = N - 1; i < N; i++, j--) a[j] = bump(a[j]);",
    "int n = atoi(\"20000\");\nfor (int i = n - 1; i >= 0; i--) a[i] += 1;",
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
    "int n = atoi(\"10\"), m = N / 1000;\nfor (int c = 0; c < m; c++) for (int k = 0; k < n; k++) for (int j = 0; j <= "
    "n - 1; j++) for (int i = 0; i < n; i++) a[((c * n + k) * n + j) * n + i] += 1;",
    "int at;\nfor (int i = 0; i < N; i++) { mirror(i, &at); a[at] += 1; }",
    "int at = N - 1;\nfor (int i = 0; i < N; i++) { a[at] += 1; mirror(i + 1, &at); }",
    "struct { double *data; int size; } s = {a, N}, *p = &s;\nfor (int i = 0; i < p->size; i++) p->data[i] += 1;"};

/* Each is what goes before a function `long route@(long v)`, a $, and its body, which returns something that follows v.
 * The first HARMLESS ones steer nothing themselves. */
enum {
    HARMLESS = 17
};
static const char *const routes[] = {
    "long global@;$global@ = v; return global@;",
    "struct pair@ { int other; long held; };$struct pair@ *p = (struct pair@ *)allocate(4 * sizeof *p); p[rank + "
    "1].held = v; "
    "struct pair@ copy = p[rank + 1]; return copy.held;",
    "$long *p = (long *)allocate(16 * sizeof *p); p[rank] = v; p = (long *)realloc(p, 4000 * sizeof *p); return "
    "p[rank];",
    "static void put@(long *to, long v) { *to = v; }$void (*volatile f)(long *, long) = put@; long r; f(&r, v); return "
    "r;",
    "$long r; MPI_Sendrecv(&v, 1, MPI_LONG, 1 - rank, @, &r, 1, MPI_LONG, 1 - rank, @, WORLD, MPI_STATUS_IGNORE); "
    "return r;",
    "$double d = v, r; MPI_Request q; MPI_Irecv(&r, sizeof r, MPI_BYTE, 1 - rank, 100 + @, WORLD, &q); "
    "MPI_Send(&d, sizeof d, MPI_BYTE, 1 - rank, 100 + @, WORLD); MPI_Wait(&q, MPI_STATUS_IGNORE); return (long)r;",
    "$long r[200 + @] = {rank ? 0 : v}; MPI_Bcast(r, 200 + @, MPI_LONG, 0, WORLD); return r[0];",
    "$long r[200 + @] = {v}; MPI_Allreduce(MPI_IN_PLACE, r, 200 + @, MPI_LONG, MPI_MAX, WORLD); return r[0];",
    "$char text[64]; snprintf(text, sizeof text, \"%ld\", v); return atol(text);",
    "$char text[64]; double d; sprintf(text, \"x=%g\", (double)v); sscanf(text, \"x=%lf\", &d); return (long)d;",
    "$FILE *f = tmpfile(); long r = 0; fwrite(&v, sizeof v, 1, f); rewind(f); if (!fread(&r, sizeof r, 1, f)) abort(); "
    "fclose(f); return r;",
    "$union { double d; uint64_t bits; } u; u.d = (double)v; return (long)(u.bits >> 40) % 9973;",
    "$double d = (double)v; uint64_t *bits = (uint64_t *)allocate(16); bits[0] = bits[1] = 0; memcpy(bits + rank, &d, "
    "8); return "
    "(long)(bits[rank] >> 40) % 9973;",
    "$long r = 1; if (v % 2 == 0) r += 1; if (v / 2 % 2) r += 2; if (v / 4 % 2) r += 4; if (v / 8 % 2) r += 8; if (v / "
    "16 % 2) r += 16; if (v / 32 % 2) r += 32; return r;",
    "static long second@(int n, ...) { va_list l; va_start(l, n); long r = va_arg(l, long); va_end(l); return r + n; "
    "}$return second@(0, v);",
    "static long down@(long v, int n) { return n ? down@(v, n - 1) : v; }$return down@(v, 3);",
    "$long r; char *to = (char *)&r; const char *from = (const char *)&v; for (int i = 0; i < 8; i++) to[i] = from[i]; "
    "return r;",

    "$MPI_Status s; int n; static char out[512], in[512]; MPI_Sendrecv(out, v % 500, MPI_CHAR, 1 - rank, 0, in, 512, "
    "MPI_CHAR, "
    "1 - rank, 0, WORLD, &s); MPI_Get_count(&s, MPI_CHAR, &n); return n;",
    "$MPI_Status s; MPI_Sendrecv(0, 0, MPI_INT, 1 - rank, v % 500, 0, 0, MPI_INT, 1 - rank, MPI_ANY_TAG, WORLD, &s); "
    "return s.MPI_TAG;",
    "$char name[32]; long r = 0; sprintf(name, \"passed@.%d\", rank); FILE *f = fopen(name, \"w\"); fprintf(f, "
    "\"%ld\\n\", v); fclose(f); "
    "MPI_Barrier(WORLD); sprintf(name, \"passed@.%d\", 1 - rank); f = fopen(name, \"r\"); if (fscanf(f, \"%ld\", &r) "
    "!= 1) r = 0; fclose(f); return r;",
    "$long r = 0; int d = open(rank ? \"one@\" : \"zero@\", O_RDWR | O_CREAT, 0600); if (pwrite(d, &v, 8, 0) < 0 || "
    "pread(d, &r, 8, 0) < 0) r = 0; close(d); return r;",
    "$FILE *f = tmpfile(); char *line = 0; size_t room = 0; fprintf(f, \"%ld\\n\", v); rewind(f); "
    "return getline(&line, &room, f) > 0 ? atol(line) : 0;",
    "$char *text; return asprintf(&text, \"%ld\", v) > 0 ? atol(text) : 0;",
    "$const char *name = rank ? \"long@\" : \"short@\"; struct stat s; FILE *f = fopen(name, \"w\"); "
    "fprintf(f, \"%*d\", (int)(v % 499), 1); fclose(f); return stat(name, &s) ? 0 : s.st_size;",
    "$long r = 0; FILE *f; if (rank == 0) { f = fopen(\"new@\", \"w\"); fprintf(f, \"%ld\", v); fclose(f); "
    "rename(\"new@\", \"kept@\"); } MPI_Barrier(WORLD); f = fopen(\"kept@\", \"r\"); if (fscanf(f, \"%ld\", &r) != 1) "
    "r = 0; "
    "fclose(f); return r;",
    "$long *p = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); p[rank] = v; return "
    "p[rank];",
    "$FILE *f = tmpfile(); fwrite(&v, sizeof v, 1, f); fflush(f); return *(long *)mmap(0, 8, PROT_READ, MAP_PRIVATE, "
    "fileno(f), 0);",
    "$long r = 0; MPI_Win w; MPI_Win_create(&r, 8, 8, MPI_INFO_NULL, WORLD, &w); MPI_Win_fence(0, w); "
    "MPI_Put(&v, 1, MPI_LONG, 1 - rank, 0, 1, MPI_LONG, w); MPI_Win_fence(0, w); MPI_Win_free(&w); return r;",
    "$double *p, r; MPI_Win w; MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &p, &w); *p = v; MPI_Win_fence(0, w); "
    "MPI_Get(&r, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, w); MPI_Win_fence(0, w); MPI_Win_free(&w); return (long)r;",
    "$long held = v, one = 1, r; MPI_Win w; MPI_Win_create(&held, 8, 8, MPI_INFO_NULL, WORLD, &w); MPI_Win_fence(0, "
    "w); "
    "MPI_Fetch_and_op(&one, &r, MPI_LONG, 1 - rank, 0, MPI_SUM, w); MPI_Win_fence(0, w); MPI_Win_free(&w); return r;",
    "$long r = 0; MPI_File f; MPI_File_open(WORLD, \"shared@\", MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &f); "
    "MPI_File_write_at(f, 8 * rank, &v, 1, MPI_LONG, MPI_STATUS_IGNORE); "
    "MPI_File_read_at(f, 8 * rank, &r, 1, MPI_LONG, MPI_STATUS_IGNORE); MPI_File_close(&f); return r;",
    "$long held = v, *base; int found; MPI_Win w; MPI_Win_create(&held, 8, 8, MPI_INFO_NULL, WORLD, &w); "
    "MPI_Win_get_attr(w, MPI_WIN_BASE, &base, &found); MPI_Win_free(&w); return *base;",
    "$srand((unsigned)v); return rand() % 9973;",
    "$srand48(1); if (v % 2) drand48(); if (v / 2 % 2) { drand48(); drand48(); } return lrand48() % 9973 + v / 4;",
    "$int i; for (i = 0; i < 100000; i++) if (i >= v) break; return i;",
    "static long key@; static int order@(const void *a, const void *b) { return (int)((*(const long *)a * key@) % 101 "
    "- (*(const long *)b * key@) % 101); }"
    "$long s[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9}; key@ = v; qsort(s, 9, sizeof *s, order@); return s[0] + 10 * s[4] + 100 "
    "* s[8];",
    "static jmp_buf back@;$int r = setjmp(back@); if (!r) longjmp(back@, (int)v + 1); return r;",
    "static void *thread@(void *p) { ((long *)p)[1] = ((long *)p)[0]; return 0; }"
    "$long box[2] = {v, 0}; pthread_t t; pthread_create(&t, 0, thread@, box); pthread_join(t, 0); return box[1];",
    "$char text[32]; sprintf(text, \"%ld\", v); setenv(\"PASSED@\", text, 1); return atol(getenv(\"PASSED@\"));",
    "$static long table[997]; for (int i = 0; i < 997; i++) table[i] = i; return table[v % 997];",
    "struct packed@ { int count; double value; };$struct packed@ out = {(int)v, 1.5}, in; MPI_Sendrecv(&out, sizeof "
    "out, MPI_BYTE, 1 - rank, 0, "
    "&in, sizeof in, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE); return in.count;",
    "$double d = v, all[2]; MPI_Allgather(&d, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, WORLD); return (long)all[1 - rank];",
    "$long *p = allocate(8); *p = v; uintptr_t hidden = (uintptr_t)p ^ 64; return *(long *)(hidden ^ 64);",
    "$static long first, second; long r; MPI_Aint at[2]; MPI_Datatype t; int one = 1; MPI_Get_address(&first, at); "
    "MPI_Get_address(&second, at + 1); "
    "at[1] -= at[0]; MPI_Type_create_hindexed(1, &one, at + 1, MPI_LONG, &t); MPI_Type_commit(&t); second = v; "
    "MPI_Sendrecv(&first, 1, t, 1 - rank, 200 + @, &r, 1, MPI_LONG, 1 - rank, 200 + @, WORLD, MPI_STATUS_IGNORE); "
    "return r;",
    /* The clock: a full call of the kernel takes over 1 us on any machine, and a skipped one does not. */
    "$double start = MPI_Wtime(); (void)v; steering_kernel(spare); return MPI_Wtime() - start > 1e-6;"};

/* In C++ these take the place of all but the harmless ones. */
static const char *const cxx_routes[] = {
    "struct holder@ { long held; long &at(int) { return held; } };$holder@ h; long &(holder@::*volatile m)(int) = "
    "&holder@::at; (h.*m)(0) = v; return h.held;",
    "struct base@ { virtual long get(long) { return 0; } }; struct derived@ : base@ { long get(long v) override { "
    "return v; } };"
    "$derived@ d; base@ *b = &d; long (base@::*volatile m)(long) = &base@::get; return (b->*m)(v);",
    "struct left@ { long a = 0; }; struct right@ { long b = 0; void set(long v) { b = v; } }; struct both@ : left@, "
    "right@ {};"
    "$both@ o; void (both@::*volatile m)(long) = &right@::set; (o.*m)(v); return o.b;",
    "$std::unordered_map<long, long> m; m[rank] = v; m[rank + 2] = 1; return m.at(rank);",
    "$std::unordered_map<long, long> m; m[v] = 1; return m.begin()->first;",
    "static void note@(std::vector<long> &list, long v) { list.push_back(v); }$std::vector<long> list; if (v % 2) "
    "note@(list, 5); "
    "else { note@(list, 1); note@(list, 2); } if (v / 2 % 2) note@(list, 3); if (v / 4 % 2) note@(list, 4); return "
    "list.size() + 7 * list.back();",
    "static long count@; static void add@(int n) { for (int i = 0; i < n; i++) count@ += i; }"
    "$if (v % 2) add@(40); if (v / 2 % 2) add@(50); if (v / 4 % 2) add@(60); if (v / 8 % 2) add@(70); return count@;",
    "template <typename T> MPI_Datatype type@(); template <> MPI_Datatype type@<double>() { return MPI_DOUBLE; }"
    "$double d = v, r; MPI_Allreduce(&d, &r, 1, type@<double>(), MPI_MAX, WORLD); return (long)r;",
    "$std::vector<double> d(1, v), all(2); MPI_Allgather(d.data(), 8, MPI_BYTE, all.data(), 8, MPI_BYTE, WORLD); "
    "return (long)all[1 - rank];",
    "$MPI_Barrier(WORLD); std::string name = \"late@.\" + std::to_string(rank); { std::ofstream f(name); f << v; } "
    "long r = 0; "
    "MPI_Barrier(WORLD); std::ifstream f(name); f >> r; return r;",
    "$static long held; long r = 0; MPI_Request q; MPI_Send_init(&held, 1, MPI_LONG, 1 - rank, 300 + @, WORLD, &q); "
    "held = v; "
    "MPI_Start(&q); MPI_Recv(&r, 1, MPI_LONG, 1 - rank, 300 + @, WORLD, MPI_STATUS_IGNORE); MPI_Wait(&q, "
    "MPI_STATUS_IGNORE); return r;"};

static int is_cxx;

static const char *const sinks[] = {
    "MPI_Sendrecv(spare, v % 997, MPI_CHAR, rank, 0, other, 1000, MPI_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE);",
    "MPI_Sendrecv(0, 0, MPI_INT, rank, v % 997, 0, 0, MPI_INT, rank, v % 997, WORLD, MPI_STATUS_IGNORE);",
    "for (long i = 0; i < v % 199; i++) MPI_Barrier(MPI_COMM_SELF);",
    "for (int bit = 0; bit < 12; bit++) { if (v >> bit & 1) MPI_Barrier(MPI_COMM_SELF); else MPI_Bcast(0, 0, MPI_INT, "
    "0, MPI_COMM_SELF); }",
    "int counts[1] = {(int)(v % 997)}, starts[1] = {0}; MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_CHAR, other, counts, "
    "starts, "
    "MPI_CHAR, MPI_COMM_SELF);"};

static void print_route(const char *route, int number)
{
    for (; *route; route++) {
        if (*route == '$') {
            printf("\nstatic long route%d(long v) { ", number);
        } else {
            printf(*route == '@' ? "%d" : "%c", *route == '@' ? number : *route);
        }
    }
    printf(" }\n");
}

static void print_chain(const char *name, int first, size_t choices)
{
    const int length = 1 + (int)below(3);
    for (int i = 0; i < length; i++) {
        print_route(is_cxx && choices > HARMLESS ? cxx_routes[below(COUNT(cxx_routes))] : routes[below(choices)],
                    first + i);
    }
    printf("static long %s(long v) {", name);
    for (int i = 0; i < length; i++) {
        printf(" v = route%d(v);", first + i);
    }
    printf(" return v; }\n");
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    static const char *const headers[] = {"fcntl", "mpi",    "pthread", "setjmp",   "stdarg",   "stdint",
                                          "stdio", "stdlib", "string",  "sys/mman", "sys/stat", "unistd"};
    is_cxx = argc > 2;
    printf(is_cxx ? "#include <fstream>\n#include <unordered_map>\n#include <vector>\n" : "#define _GNU_SOURCE\n");
    for (size_t i = 0; i < COUNT(headers); i++) {
        printf("#include <%s.h>\n", headers[i]);
    }
    printf("#define N 20000\n#define WORLD MPI_COMM_WORLD\nstatic int rank;\nstatic double spare[N], other[N];\n"
           "static void *allocate(size_t size) { void *p = calloc(size, 1); if (!p) abort(); return p; }\n"
           "static double bump(double x) { return x + 1; }\n"
           "static void mirror(int i, int *at) { *at = N - 1 - i; }\n");
    printf("#line 1000\nstatic void steering_kernel(double *a) { %s }\n", kernels[below(COUNT(kernels))]);
    printf("#line 2000\nstatic void printed_kernel(double *a) { %s }\n", kernels[below(COUNT(kernels))]);
    print_chain("steering", 1, COUNT(routes));
    print_chain("printed", 11, HARMLESS);
    printf(
        "int main(int argc, char **argv) {\nMPI_Init(&argc, &argv); MPI_Comm_rank(WORLD, &rank);\n"
        "double *a = (double *)allocate(N * sizeof *a), *b = (double *)allocate(N * sizeof *b);\n"
        "for (int step = 0; step < %zu; step++) { steering_kernel(a); printed_kernel(b); if (step < 0) "
        "MPI_Barrier(WORLD); }\n"
        "long v = steering((long)a[%zu]);\n%s\nprintf(\"%%ld\\n\", printed((long)b[7]));\nreturn MPI_Finalize();\n}\n",
        400 + below(100), below(20000), sinks[below(COUNT(sinks))]);
    return 0;
}
