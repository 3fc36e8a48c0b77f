#include <stddef.h>

void *allocate(size_t bytes);
void scale(double *values, int count, double factor);
