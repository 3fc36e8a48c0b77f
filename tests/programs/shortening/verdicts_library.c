#include "verdicts.h"

#include <stdlib.h>

void *allocate(size_t bytes)
{
    void *const memory = calloc(bytes, 1);
    if (!memory) {
        abort();
    }
    return memory;
}

void scale(double *values, int count, double factor)
{
    for (int i = 0; i < count; i++) { /* shortened */
        values[i] *= factor;
    }
}
