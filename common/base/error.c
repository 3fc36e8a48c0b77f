#include "common/base/error.h"
#include "common/base/numbers.h"

#include <stdarg.h>
#include <stdio.h>

bool dperf_fail(dperf_error *error, const char *format, ...)
{
    dperf_error fresh;
    va_list arguments;
    va_start(arguments, format);
    dperf_vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}
