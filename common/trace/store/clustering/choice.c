#include "common/trace/store/clustering/choice.h"

#include "common/trace/store/clustering/rehearsal.h"
#include "common/trace/store/layout.h"

#include <math.h>

/* How far clustering may move a rehearsal, as a share of its time, and how near tuning aims. */
#define TOLERANCE 0.004
#define AIM 0.002
/* The noise of many ranks is far costlier to keep, and mostly that of the few cores that they shared. So the tolerance
 * grows with the ranks beyond these, and no trace takes the fullest form while another comes near. */
#define FEW_RANKS 16.0
#define WIDEST_TOLERANCE 0.012
#define NEAR 0.04
#define TRUSTED_ERROR 0.003
/* A form that needs more tuning than this lacks something else than the size of its noise. */
#define LEAST_GAIN 0.8
#define MOST_GAIN 1.25
#define FIRST_GAIN_STEP 0.03
/* Over all ranks; one rehearsal of so many takes a few seconds. */
#define MOST_TUNED_STEPS 3e7

enum {
    MOST_TUNINGS = 3
};

typedef struct {
    double ns; /* 0 when it cannot be rehearsed */
    double error_ns;
} rehearsal;

static dperf_form_choice choice_of(dperf_form form, double gain)
{
    return (dperf_form_choice){form, (uint32_t)lround(gain * DPERF_UNIT_GAIN)};
}

static rehearsal rehearse(const dperf_form_offers *offers, dperf_form_choice choice)
{
    dperf_trace *const trace = offers->open(offers->context, choice);
    rehearsal result = {0};
    double steps = 0;
    for (uint32_t rank = 0; trace && rank < dperf_trace_run(trace)->ranks; rank++) {
        result.error_ns = fmax(result.error_ns, dperf_trace_clustering_error_ns(trace, rank));
        steps += (double)dperf_trace_step_count(trace, rank);
    }
    result.ns = trace && steps <= MOST_TUNED_STEPS ? dperf_rehearse(trace) : 0;
    dperf_trace_close(trace);
    return result;
}

static double tolerance_of(const dperf_form_offers *offers)
{
    return fmin(TOLERANCE * fmax(1, offers->ranks / FEW_RANKS), WIDEST_TOLERANCE);
}

/* By secants, as the time rises with the gain. Returns by how much it misses. */
static double tune(const dperf_form_offers *offers, dperf_form form, double wanted_ns, dperf_form_choice *choice)
{
    double gain = 1;
    double miss = rehearse(offers, choice_of(form, gain)).ns / wanted_ns - 1;
    double next = gain - copysign(FIRST_GAIN_STEP, miss);
    const double aim = copysign(AIM, miss); /* short of 0, to change the noise no more than it must */
    for (int i = 0; i < MOST_TUNINGS && fabs(miss) > tolerance_of(offers) && next != gain; i++) {
        const double next_miss = rehearse(offers, choice_of(form, next)).ns / wanted_ns - 1;
        const double slope = (next_miss - miss) / (next - gain);
        if (!(slope > 0)) {
            break;
        }
        gain = next;
        miss = next_miss;
        next = fmin(fmax(gain - (miss - aim) / slope, LEAST_GAIN), MOST_GAIN);
    }
    *choice = choice_of(form, gain);
    return fabs(miss);
}

static dperf_form_choice smallest_like(const dperf_form_offers *offers, dperf_form fullest, double wanted_ns)
{
    dperf_form_choice nearest = choice_of(fullest, 1);
    double least = offers->ranks > FEW_RANKS ? NEAR : 0;
    for (dperf_form form = 0; form < fullest; form++) {
        dperf_form_choice choice;
        const double miss = offers->is_offered[form] ? tune(offers, form, wanted_ns, &choice) : INFINITY;
        if (miss <= tolerance_of(offers)) {
            return choice;
        }
        /* A larger form must do clearly better. */
        if (miss < least) {
            nearest = choice;
            least = miss / 2;
        }
    }
    return nearest;
}

dperf_form_choice dperf_choose_form(const dperf_form_offers *offers)
{
    /* The whole form is no yardstick when the run was too long for the summaries to hold its values. */
    if (offers->open && offers->is_offered[DPERF_FORM_WHOLE]) {
        const rehearsal whole = rehearse(offers, choice_of(DPERF_FORM_WHOLE, 1));
        if (whole.error_ns < TRUSTED_ERROR * whole.ns) {
            return smallest_like(offers, DPERF_FORM_WHOLE, whole.ns);
        }
    }
    const dperf_form needed = dperf_form_for_noise(offers->noise);
    const bool may_shrink = offers->open && needed != DPERF_FORM_USUAL && offers->is_offered[needed];
    const double needed_ns = may_shrink ? rehearse(offers, choice_of(needed, 1)).ns : 0;
    return needed_ns > 0 ? smallest_like(offers, needed, needed_ns) : choice_of(needed, 1);
}
