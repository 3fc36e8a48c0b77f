#include "runtime/sampler/forcing.h"

#include "common/protocol/plan.h"

#include <inttypes.h>

enum {
    MOST_CHANGING_USES = 10000
};

static const volatile int always = 1;

static void set_limit(struct dperf_condition *record)
{
    dperf_loop_uses *const uses = record->state;
    record->limit = uses->forcing->iterations.items[uses->count];
    uses->count += uses->count + 1 < uses->forcing->iterations.count;
}

static void end_use(dperf_loop_uses *uses)
{
    if (uses->last && uses->iterations.count < MOST_CHANGING_USES) {
        DPERF_PUSH(uses->iterations, uses->last->count);
    } else if (uses->last && uses->last->count != uses->iterations.items[MOST_CHANGING_USES - 1]) {
        uses->is_too_long = true;
    }
}

static void count_use(struct dperf_condition *record)
{
    dperf_loop_uses *const uses = record->state;
    end_use(uses);
    uses->last = record;
}

void dperf_force(struct dperf_condition *record, const dperf_forcing *forcing, dperf_loop_uses *uses,
                 const volatile int *checks_are_armed)
{
    uses->forcing = forcing;
    record->state = uses;
    if (*forcing->counted_place) {
        record->start = count_use;
        return;
    }
    record->value = forcing->value;
    record->limit = forcing->iterations.count ? forcing->iterations.items[0] : ~0UL;
    record->start = forcing->iterations.count > 1 ? set_limit : NULL;
    record->armed = forcing->by_hint || !checks_are_armed ? &always : checks_are_armed;
}

void dperf_tell_iterations(dperf_loop_uses *uses, size_t count, dperf_strings *warnings)
{
    for (; count > 0; count--, uses++) {
        end_use(uses);
        const uint64_t *const made = uses->iterations.items;
        size_t length = uses->is_too_long ? 0 : uses->iterations.count;
        while (length > 1 && made[length - 1] == made[length - 2]) {
            length--;
        }
        dperf_bytes text = {0};
        for (size_t i = 0; i < length; i++) {
            dperf_bytes_printf(&text, "%c%" PRIu64, i ? '/' : ' ', made[i]);
        }
        if (length > 0) {
            dperf_strings_addf(warnings, DPERF_MEASURED_HINT "iterations %s%s", uses->forcing->counted_place,
                               text.items);
        }
        free(text.items);
    }
}
