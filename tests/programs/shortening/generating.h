/* What the generators of steered programs share. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static uint64_t state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((state ^ state >> 29) * 0xbf58476d1ce4e5b9U >> 33) % limit;
}
