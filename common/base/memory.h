/* Allocation that ends the process with a message when memory runs out, and growable arrays. */
#ifndef DPERF_COMMON_BASE_MEMORY_H
#define DPERF_COMMON_BASE_MEMORY_H

#include "common/base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define DPERF_COUNT(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* `count` zeroed items; never NULL. */
void *dperf_alloc(size_t count, size_t item_size) __attribute__((returns_nonnull));
char *dperf_copy_string(const char *text) __attribute__((returns_nonnull));
char *dperf_format(const char *format, ...) DPERF_PRINTF(1) __attribute__((returns_nonnull));

/* Returns `items` with room for at least `needed` of them. */
void *dperf_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* A growable array. All zero is empty; free(array.items) releases it. Macros evaluate `array` more than once. */
#define DPERF_ARRAY(type)                                                                                              \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

#define DPERF_RESERVE(array, needed)                                                                                   \
    ((needed) > (array).capacity ? (void)((array).items = (__typeof__((array).items))dperf_grow(                       \
                                              (array).items, &(array).capacity, (needed), sizeof *(array).items))      \
                                 : (void)0)

#define DPERF_PUSH(array, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                                              \
        DPERF_RESERVE(array, (array).count + 1);                                                                       \
        (array).items[(array).count++] = pushed_;                                                                      \
    } while (0)

/* Points `item` at each element in turn. The array must not grow meanwhile. */
#define DPERF_EACH(item, array)                                                                                        \
    for (__typeof__(&*(array).items) item = (array).items; item && item != (array).items + (array).count; item++)

/* A list that owns its strings. items[count] is NULL once anything was added, so it serves as an argv. */
typedef DPERF_ARRAY(char *) dperf_strings;

void dperf_strings_add(dperf_strings *list, const char *text);
void dperf_strings_addf(dperf_strings *list, const char *format, ...) DPERF_PRINTF(2);
void dperf_strings_free(dperf_strings *list);

#endif
