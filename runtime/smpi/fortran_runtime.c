#include "runtime/smpi/fortran_runtime.h"

#include "runtime/recorder/inside.h"
#include "runtime/smpi/images.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_KEYS = 4
};

/* Some of SMPI's bindings write a status into the variable that says not to. Its own is a single integer. */
DPERF_INTERPOSER MPI_Status mpi_status_ignore_;

/* A process has only 1,024 keys of thread-specific data, so all copies get the same ones. */
static pthread_key_t keys[MOST_KEYS];
static uint32_t key_count;
static DPERF_RANK_LOCAL uint32_t keys_taken;
static DPERF_RANK_LOCAL void *parked_values[MOST_KEYS];

static bool is_in_runtime_copy(void *address)
{
    Dl_info owner;
    void *const copy = dperf_image_count() > 0 && dperf_is_in_copy(address) && dladdr(address, &owner)
                           ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                           : NULL;
    Dl_info definer;
    return copy && dladdr(dlsym(copy, "_gfortran_set_args"), &definer) && definer.dli_fbase == owner.dli_fbase;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's own names are reserved.
DPERF_INTERPOSER int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    static _Atomic(dperf_function) cache;
    __typeof__(&pthread_key_create) const next = (__typeof__(next))dperf_next(&cache, "pthread_key_create", NULL);
    if (keys_taken == MOST_KEYS || !is_in_runtime_copy(key)) {
        return next(key, destructor);
    }
    const int failure = keys_taken == key_count ? next(&keys[key_count++], destructor) : 0;
    *key = keys[keys_taken++];
    return failure;
}

void dperf_fortran_park(void)
{
    for (uint32_t i = 0; i < key_count; i++) {
        parked_values[i] = pthread_getspecific(keys[i]);
    }
}

void dperf_fortran_resume(void)
{
    for (uint32_t i = 0; i < key_count; i++) {
        pthread_setspecific(keys[i], parked_values[i]);
    }
}

/* What a rank prints must be out when another one ends the run. */
void dperf_fortran_prepare(void)
{
    setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", 1);
}

void dperf_fortran_begin_rank(int argc, char **argv)
{
    void (*const set_arguments)(int, char **) = (void (*)(int, char **))dperf_fortran_function("_gfortran_set_args");
    if (set_arguments) {
        set_arguments(argc, argv);
    }
}

void dperf_fortran_end_rank(void)
{
    void (*const flush)(const int32_t *) = (void (*)(const int32_t *))dperf_fortran_function("_gfortran_flush_i4");
    if (flush) {
        flush(NULL);
    }
}
