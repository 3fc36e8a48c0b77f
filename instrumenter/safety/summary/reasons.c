#include "instrumenter/safety/summary/reasons.h"

static const struct {
    const char *code;
    const char *phrase;
} reasons[] = {
#define ROW(name, code, phrase) {code, phrase},
    DPERF_REASONS(ROW)
#undef ROW
};

const char *dperf_reason_code(dperf_reason reason)
{
    return reasons[reason].code;
}

const char *dperf_reason_phrase(dperf_reason reason)
{
    return reasons[reason].phrase;
}
