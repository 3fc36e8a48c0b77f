/* Memory, output, clocks and the ends of a program; and the search through all models. */
#include "common/cost/library.h"

#include "common/trace/events/calls.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    COPIED_AT_ONCE = 32, /* bytes */
    LONGEST_NAME = 256
};

dperf_value dperf_unknown_result(dperf_walker *walker, const dperf_walker_call *call)
{
    const uint32_t origin = dperf_origin_at(walker, call->instruction);
    dperf_value result =
        call->instruction->type == DPERF_AS_POINTER ? dperf_unseen_pointer(walker, origin) : (dperf_value){0};
    result.origin = origin;
    result.varies = result.irregular = result.object ? 0 : (uint8_t)((1U << walker->depth) - 1);
    return result;
}

static void forget_arguments(dperf_walker *walker, const dperf_walker_call *call)
{
    const dperf_model_code *const code = walker->study->code;
    for (const dperf_value *shown = call->arguments; shown < call->arguments + call->count; shown++) {
        if (shown->object > code->globals.count ||
            (shown->object && !code->globals.items[shown->object - 1].is_constant)) {
            dperf_forget(walker, shown, -1, DPERF_ALL_TYPES, dperf_origin_at(walker, call->instruction));
        }
    }
}

dperf_value dperf_call_without_source(dperf_walker *walker, const dperf_walker_call *call)
{
    const dperf_answer *const seconds = dperf_answer_for(&walker->study->answers->functions, call->name, 0);
    if (seconds) {
        dperf_charge(walker, DPERF_COST_ISSUE, seconds->value * 1e9 / walker->study->costs.of[DPERF_COST_ISSUE]);
    } else {
        dperf_note_doubt(walker, DPERF_DOUBT_FUNCTION, walker->place, 0, call->name);
    }
    forget_arguments(walker, call);
    return dperf_unknown_result(walker, call);
}

DPERF_MODEL(unknown)
{
    return dperf_unknown_result(walker, call);
}

DPERF_MODEL(constant)
{
    return dperf_known(row->detail);
}

DPERF_MODEL(first_argument)
{
    return call->arguments[0];
}

/* It writes only to the argument that the row names. */
DPERF_MODEL(fills_argument)
{
    dperf_forget(walker, &call->arguments[row->detail], -1, DPERF_ALL_TYPES,
                 dperf_origin_at(walker, call->instruction));
    return dperf_unknown_result(walker, call);
}

/* A handle, such as that of a file, which is taken to open. */
DPERF_MODEL(opens)
{
    dperf_value handle = dperf_unknown_result(walker, call);
    handle.is_known = handle.object != 0;
    return handle;
}

DPERF_MODEL(ends)
{
    walker->state = DPERF_EXITED;
    walker->status = row->kind == DPERF_LIBRARY_FAILURE ? EXIT_FAILURE
                     : call->arguments[0].is_known      ? call->arguments[0].integer
                                                        : 0;
    return (dperf_value){0};
}

DPERF_MODEL(sleeps)
{
    if (!call->arguments[0].is_known) {
        return dperf_call_without_source(walker, call);
    }
    dperf_charge(walker, DPERF_COST_ISSUE,
                 (double)call->arguments[0].integer * row->detail / walker->study->costs.of[DPERF_COST_ISSUE]);
    return dperf_known(0);
}

static dperf_value allocate(dperf_walker *walker, const dperf_walker_call *call, const dperf_value *size, int64_t times)
{
    const int64_t bytes = size->is_known && times >= 0 ? (int64_t)((uint64_t)size->integer * (uint64_t)times) : -1;
    const dperf_value pointer =
        dperf_allocate(walker, DPERF_OBJECT_HEAP, bytes, dperf_origin_at(walker, call->instruction));
    /* The blocks of the iterations that a sampled one stands for are never seen again, so they pay now. */
    if (walker->sampled && bytes > 0 &&
        dperf_touch(walker, (double)pointer.integer, (double)(pointer.integer + bytes)) > 0) {
        dperf_charge(walker, DPERF_COST_PAGE_FAULT, (double)bytes / DPERF_PAGE_BYTES);
    }
    return pointer;
}

DPERF_MODEL(allocates)
{
    return allocate(walker, call, &call->arguments[row->detail], 1);
}

DPERF_MODEL(allocates_zeros)
{
    const dperf_value pointer =
        allocate(walker, call, &call->arguments[0], call->arguments[1].is_known ? call->arguments[1].integer : -1);
    walker->memory.objects.items[pointer.object].known = DPERF_ALL_TYPES;
    return pointer;
}

/* As posix_memalign(result, alignment, size) and MPI_Alloc_mem(size, info, result). */
DPERF_MODEL(allocates_into)
{
    const dperf_value pointer = allocate(walker, call, &call->arguments[2 - row->detail], 1);
    dperf_store(walker, &call->arguments[row->detail], DPERF_AS_POINTER, sizeof(int64_t), &pointer);
    return dperf_known(0);
}

/* std::string's _M_create(this, capacity by reference, old capacity). */
DPERF_MODEL(allocates_string)
{
    dperf_value size = dperf_load(walker, &call->arguments[1], DPERF_AS_INTEGER, sizeof(int64_t));
    size.integer++;
    return allocate(walker, call, &size, 1);
}

DPERF_MODEL(frees)
{
    const dperf_value *const pointer = &call->arguments[0];
    if (pointer->is_known && walker->memory.objects.items[pointer->object].kind == DPERF_OBJECT_HEAP) {
        dperf_release(walker, pointer->object);
    }
    return dperf_known(0);
}

static void move_bytes(dperf_walker *walker, const dperf_value *pointer, const dperf_value *size, bool writes)
{
    if (!size->is_known) {
        dperf_note_doubt(walker, DPERF_DOUBT_SIZE, walker->place, size->origin, "a copy");
    } else if (size->integer > 0) {
        dperf_level_of(walker)->counts[writes ? DPERF_COUNT_STORE : DPERF_COUNT_LOAD] +=
            walker->weight * ceil((double)size->integer / COPIED_AT_ONCE);
        dperf_note_range(walker, pointer, (double)size->integer, writes);
        EACH_LEVEL (level, size->varies) {
            walker->study->levels[level + 1].paths_vary |= size->varies >> level & 1;
        }
    }
}

static void copy(dperf_walker *walker, const dperf_value *to, const dperf_value *from, const dperf_value *size)
{
    dperf_cells cells = {0};
    if (size->is_known) {
        dperf_pack(walker, from, size->integer, 0, &cells);
    }
    dperf_unpack(walker, to, size->is_known ? size->integer : -1, 0, &cells);
    walker->study->steps += cells.count;
    free(cells.items);
    move_bytes(walker, from, size, false);
    move_bytes(walker, to, size, true);
}

DPERF_MODEL(copies)
{
    copy(walker, &call->arguments[0], &call->arguments[1], &call->arguments[2]);
    return call->arguments[0];
}

DPERF_MODEL(fills)
{
    const dperf_value *const size = &call->arguments[2];
    dperf_fill(walker, &call->arguments[0], size->is_known ? size->integer : -1, &call->arguments[1]);
    move_bytes(walker, &call->arguments[0], size, true);
    return call->arguments[0];
}

DPERF_MODEL(reallocates)
{
    const dperf_value *const old = &call->arguments[0];
    const dperf_value pointer = allocate(walker, call, &call->arguments[1], 1);
    const dperf_object *const objects = walker->memory.objects.items;
    if (objects[old->object].kind == DPERF_OBJECT_HEAP && call->arguments[1].is_known) {
        const dperf_value size =
            dperf_known(objects[old->object].size < objects[pointer.object].size ? objects[old->object].size
                                                                                 : objects[pointer.object].size);
        copy(walker, &pointer, old, &size);
        dperf_release(walker, old->object);
    }
    return pointer;
}

/* Half of its comparisons go astray. */
DPERF_MODEL(sorts)
{
    const dperf_value *const count = &call->arguments[1];
    const dperf_value size =
        dperf_compute(NULL, &(dperf_instruction){DPERF_DO_MULTIPLY, DPERF_AS_INTEGER, 64, .operand_count = 2},
                      (const dperf_value *[]){count, count + 1});
    const double comparisons =
        count->is_known && count->integer > 1 ? (double)count->integer * log2((double)count->integer) : 0;
    dperf_charge(walker, DPERF_COST_CALL, 2 * comparisons);
    dperf_charge(walker, DPERF_COST_MISPREDICTION, comparisons / 2);
    dperf_forget(walker, call->arguments, size.is_known ? size.integer : -1, DPERF_ALL_TYPES, 0);
    move_bytes(walker, call->arguments, &size, true);
    return dperf_known(0);
}

DPERF_MODEL(calls_mpi)
{
    return walker->study->call_mpi ? walker->study->call_mpi(walker, call)
                                   : dperf_walker_fail(walker, "it calls %s", call->name);
}

#define COST(name, count) .operation = DPERF_COST_##name, .times = count

/* The first match counts. */
static const dperf_library_function system_library[] = {
    {"malloc valloc _Zn[wa]m* _mm_malloc __cxa_allocate_exception", allocates, COST(ALLOCATE, 0.5)},
    {"aligned_alloc memalign", allocates, COST(ALLOCATE, 1), .detail = 1},
    {"calloc", allocates_zeros, COST(ALLOCATE, 1)},
    {"realloc", reallocates, COST(ALLOCATE, 1)},
    {"posix_memalign", allocates_into, COST(ALLOCATE, 1)},
    {"MPI_Alloc_mem", allocates_into, COST(ALLOCATE, 1), .detail = 2},
    {"_ZNSt7__cxx1112basic_stringIc*9_M_createERmm", allocates_string, COST(ALLOCATE, 0.5)},
    {"free _Zd[la]Pv* MPI_Free_mem", frees, COST(ALLOCATE, 0.5)},
    {"memcpy memmove llvm.memcpy.* llvm.memmove.* __memcpy_chk __memmove_chk", copies, COST(CALL, 1)},
    {"memset llvm.memset.* __memset_chk", fills, COST(CALL, 1)},
    {"qsort", sorts, COST(CALL, 4)},
    {"exit _exit _Exit quick_exit", ends, .kind = DPERF_LIBRARY_EXIT},
    {"abort MPI_Abort __assert_fail llvm.trap __cxa_throw __cxa_rethrow _ZSt*__throw_* _ZSt9terminatev err errx", ends,
     .kind = DPERF_LIBRARY_FAILURE},
    {"printf fprintf vprintf vfprintf __*printf_chk puts fputs perror fwrite fflush write", unknown, COST(PRINT, 1)},
    {"putchar putc fputc getchar getc fgetc feof ferror", unknown, COST(CALL, 3)},
    {"_ZNSols* _ZNSo* _ZSt*__ostream_insert* _ZSt4endl* _ZSt5flush* _ZStls*", first_argument, COST(PRINT, 0.5)},
    {"fopen fopen64 fdopen open __errno_location localtime gmtime ctime asctime strerror", opens, COST(CALL, 1)},
    {"fclose close setbuf setvbuf srand srandom srand48 atexit __cxa_atexit __cxa_guard_release signal madvise "
     "omp_set_* omp_get_thread_num omp_in_parallel _ZNSt8ios_base* _ZNKSt5ctypeIcE*  _ZNSt6locale* "
     "_ZNSaIcE* rewind fseek",
     constant, COST(CALL, 1)},
    {"__cxa_guard_acquire omp_get_max_threads omp_get_num_threads", constant, COST(CALL, 1), .detail = 1},
    {"rand random", unknown, COST(RANDOM, 1)},
    {"[delmnj]rand48 rand_r", unknown, COST(CALL, 3)}, /* these take no lock */
    {"MPI_Wtime MPI_Wtick omp_get_wtime clock time _ZNSt6chrono*3nowEv getpid sysconf ftell difftime", unknown,
     COST(RANDOM, 2)},
    {"gettimeofday timespec_get gethostname times fgets fread sprintf snprintf vsprintf vsnprintf strftime",
     fills_argument, COST(PRINT, 0.5)},
    {"clock_gettime getrusage read stat _ZNSirsER*", fills_argument, COST(PRINT, 0.5), .detail = 1},
    {"_ZNSt9basic_ios* _ZNKSt9basic_ios* _ZNSt14basic_[io]fstream* _ZNSt13basic_fstream*", unknown, COST(CALL, 10)},
    {"sleep", sleeps, .detail = 1000000000},
    {"usleep", sleeps, .detail = 1000},
    {"llvm.threadlocal.address.* llvm.launder.* llvm.strip.* llvm.ptr.annotation.*", first_argument,
     .kind = DPERF_LIBRARY_PURE},
    {"llvm.*", unknown, .kind = DPERF_LIBRARY_PURE},
    {"MPI_*", calls_mpi, COST(CALL, 1)},
    {0}};

static const dperf_library_function communication = {"", calls_mpi, .kind = DPERF_LIBRARY_COMMUNICATION};

static bool matches(const char *patterns, const char *name)
{
    for (const char *at = patterns; *at; at += strspn(at, " ")) {
        const int length = (int)strcspn(at, " ");
        char pattern[LONGEST_NAME];
        snprintf(pattern, sizeof pattern, "%.*s", length, at);
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

const dperf_library_function *dperf_library_function_named(const char *name)
{
    const dperf_library_function *const tables[] = {dperf_math_library, dperf_text_library, system_library};
    dperf_call call;
    if (strncmp(name, "MPI_", strlen("MPI_")) == 0 && dperf_call_find(name, &call) && call != DPERF_MPI_Abort) {
        return &communication;
    }
    for (size_t i = 0; i < DPERF_COUNT(tables); i++) {
        for (const dperf_library_function *row = tables[i]; row->names; row++) {
            if (matches(row->names, name)) {
                return row;
            }
        }
    }
    return NULL;
}

bool dperf_model_replaces_body(const char *name)
{
    return matches("_ZS* _ZNS* _ZNKS*", name) && dperf_library_function_named(name);
}

bool dperf_is_pure_function(const char *name)
{
    const dperf_library_function *const model = dperf_library_function_named(name);
    return model && model->kind == DPERF_LIBRARY_PURE;
}
