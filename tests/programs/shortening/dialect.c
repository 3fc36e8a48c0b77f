/* Standard and GNU C that Clang reads only with help, once gcc's headers have been through it. */
#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifndef __clang__
void *own_allocator(size_t bytes) __attribute__((malloc(free, 1)));
#endif

static atomic_int rounds;
static _Atomic(long) total;
static double values[1000];

int main(int argc, char **argv)
{
    atomic_fetch_add(&rounds, 1);
    long expected = 0;
    atomic_compare_exchange_strong(&total, &expected, 2);
    const double complex turn = (double)argc + I;
    for (int i = 0; i < 1000; i += 2) {
        values[i] = sqrt(2.0 * i) + fabs(turn) + pow(i, 2) + cimag(turn);
#ifdef __SSE2__
        _mm_prefetch((const char *)(values + i), _MM_HINT_T0);
        const __m128d pair = _mm_loadu_pd(values + i);
        _mm_storeu_pd(values + i, _mm_shuffle_pd(pair, pair, 1));
#endif
    }
    printf("%g %d\n", values[10] + values[11], atomic_load(&rounds));
    return !argv;
}
