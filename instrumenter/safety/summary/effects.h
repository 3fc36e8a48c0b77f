/* What library functions do to data: libc, libm, libstdc++, OpenMP, BLAS, FFTW and MPI. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SUMMARY_EFFECTS_H
#define DPERF_INSTRUMENTER_SAFETY_SUMMARY_EFFECTS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    DPERF_MODEL_PURE,   /* only what its arguments say */
    DPERF_MODEL_CLOCK,  /* what it gives changes once any loop is shortened */
    DPERF_MODEL_RANDOM, /* shares hidden state with others of this kind */
    DPERF_MODEL_EFFECT, /* must be called exactly as in a full run */
    DPERF_MODEL_ALLOCATE,
    DPERF_MODEL_REALLOCATE,
    DPERF_MODEL_MAP, /* allocates, and may stand for any file; it is unseen code unless its flags are known */
    DPERF_MODEL_FREE,
    DPERF_MODEL_COPY,    /* destination, source, bytes */
    DPERF_MODEL_FILL,    /* destination, byte, bytes */
    DPERF_MODEL_CHOOSE,  /* returns a reference to one of its arguments */
    DPERF_MODEL_SEARCH,  /* returns the place of an element, which the elements pick */
    DPERF_MODEL_LINK,    /* rewires the nodes of a list or tree */
    DPERF_MODEL_SORT,    /* array, count, size, comparison */
    DPERF_MODEL_AT_EXIT, /* function, its argument */
    DPERF_MODEL_VA_START,
    DPERF_MODEL_OPEN,     /* name, mode */
    DPERF_MODEL_REDIRECT, /* opens any file, if its mode says that it only writes; otherwise it is unseen code */
    DPERF_MODEL_WRITE,
    DPERF_MODEL_READ,
    DPERF_MODEL_OPEN_OUTPUT, /* a C++ stream, name */
    DPERF_MODEL_OPEN_INPUT,
    DPERF_MODEL_RENAME,
    DPERF_MODEL_STATUS, /* of any file */
    DPERF_MODEL_SHELL,  /* may read and write any file */
    DPERF_MODEL_EXIT,   /* status */
    DPERF_MODEL_ABORT,
    DPERF_MODEL_THROW,
    DPERF_MODEL_CATCH,
    DPERF_MODEL_KERNEL,     /* only what its arguments say, and worth skipping */
    DPERF_MODEL_PLAN,       /* of a kernel */
    DPERF_MODEL_MPI,        /* involves other ranks */
    DPERF_MODEL_MPI_UNKNOWN /* the same, and may do anything with its arguments */
} dperf_model_kind;

/* A call mixes its inputs, and its outputs depend on that mix. `arguments` has a letter for each argument, and its
 * last letter serves for all further ones:
 *
 *   -  ignored                       v  an input                     s  must not be stale
 *   r  points to input               w  points to output             m  points to both
 *   R  points to what must not be stale                              .  the same, as integers or handles
 *   p  v or r, by its type           o  v or m, by its type
 *   4 8 6  points to 4, 8 or 16 bytes of output
 *   n  points to where the new memory's address goes                 e  the same, for an address in the first argument
 *   b  points to the address of a buffer for output, which may be replaced
 *   l  points to a va_list of inputs                                 z  points to a struct stat
 *   W  points to input that may go to any file                       U  points to output that may come from any
 *   f  a FILE, a descriptor or a C++ stream                          F  a stream whose state is the input
 *   S n t, D N T  a message's buffer, count and type, sent and received;  B  a buffer that is both
 *   g G  its tag, sent and received  O  its reduction
 *   A  points to where the address of a new buffer goes, that is both sent and received
 *   K  points to where the address of a window's attribute goes, whose key comes before
 *   d  a kernel's size, or its address: the work is about the product of these
 *   k  the same for an integer or letter that bears on the work in another way
 *   P  a plan, whose arrays are input and output    Q  a plan alone        i  an array that a plan is made for
 *
 * `result` is v (the mix), c (never stale), 2 (the third argument), 0 (the first), i (points into it, where the mix
 * says), j (the same, never stale), x (the library's own memory) or n (new memory). */
typedef struct {
    const char *names; /* patterns for fnmatch, separated by spaces */
    dperf_model_kind kind;
    const char *arguments;
    char result;
    uint16_t weight;    /* on the scale of dperf_value.weight */
    const char *family; /* MPI calls exchange data only within a family */
} dperf_model;

/* The name of the row that serves for any other function of a mathematical library. */
#define DPERF_ANY_MATHEMATICS "any.mathematics"

const dperf_model *dperf_model_for(const char *name);

/* Whether the model stands for a function even where its code is at hand. */
bool dperf_model_replaces_code(const dperf_model *model, const char *name);

/* Such as exp and pow, but not sqrt. */
bool dperf_is_slow_mathematics(const dperf_model *model);

bool dperf_family_is_collective(const char *family);

char dperf_model_letter(const dperf_model *model, uint32_t argument);

#endif
