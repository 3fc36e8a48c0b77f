#include "runtime/recorder/interpose.h"

#include "runtime/recorder/hosting.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A module that an interpreter has loaded for itself brings libraries that are in no one else's search order. */
static void *find_beside_caller(const char *name, const void *return_address)
{
    Dl_info caller;
    void *const module = dladdr(return_address, &caller) ? dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return module ? dlsym(module, name) : NULL;
}

dperf_function dperf_find_next(const char *name, const void *return_address)
{
    if (dperf_bind_mpi && strcasestr(name, "mpi")) {
        dperf_bind_mpi();
    }
    void *address = dlsym(RTLD_NEXT, name);
    if (!address) {
        address = find_beside_caller(name, return_address);
    }
    if (!address) {
        fprintf(stderr, "dperf: the program calls %s, which none of its libraries defines\n", name);
        abort();
    }
    dperf_function function;
    memcpy(&function, &address, sizeof function);
    return dperf_mended(name, function);
}
