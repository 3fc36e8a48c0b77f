#include "common/base/memory.h"
#include "common/base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("dperf: out of memory\n", stderr);
        _exit(1);
    }
    return memory;
}

void *dperf_alloc(size_t count, size_t item_size)
{
    return checked(calloc(count ? count : 1, item_size ? item_size : 1));
}

char *dperf_copy_string(const char *text)
{
    return checked(strdup(text));
}

static char *format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(dperf_vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *dperf_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *dperf_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity) {
        return items;
    }
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return checked(reallocarray(items, *capacity, item_size));
}

static void adopt(dperf_strings *list, char *text)
{
    DPERF_RESERVE(*list, list->count + 2);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void dperf_strings_add(dperf_strings *list, const char *text)
{
    adopt(list, dperf_copy_string(text));
}

void dperf_strings_addf(dperf_strings *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    adopt(list, format_list(format, arguments));
    va_end(arguments);
}

void dperf_strings_free(dperf_strings *list)
{
    DPERF_EACH (text, *list) {
        free(*text);
    }
    free(list->items);
    *list = (dperf_strings){0};
}
