#include "common/base/numbers.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* The C library hands out its own static object for this one, so there is nothing to free. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double dperf_strtod(const char *text, char **end)
{
    return strtod_l(text, end, c_locale());
}

int dperf_vsnprintf(char *text, size_t size, const char *format, va_list values)
{
    const locale_t users = uselocale(c_locale());
    const int length = vsnprintf(text, size, format, values);
    uselocale(users);
    return length;
}

int dperf_vasprintf(char **text, const char *format, va_list values)
{
    const locale_t users = uselocale(c_locale());
    const int length = vasprintf(text, format, values);
    uselocale(users);
    return length;
}
