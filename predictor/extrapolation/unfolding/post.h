/* All messages of a run, as runs of equal ones between each pair of ranks. Every send is posted before any is taken,
 * so that the ranks can be unfolded one after another. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_POST_H
#define DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_POST_H

#include "common/base/memory.h"
#include "common/trace/events/event.h"

enum {
    DPERF_MOST_BUNDLES = 1 << 25
};

typedef struct dperf_post dperf_post;

/* Unless some receive takes any tag, messages are sorted by tag, which makes longer runs. */
dperf_post *dperf_post_new(bool has_any_tags);
void dperf_post_free(dperf_post *post);

/* A rank in a communicator, which has the same `comm` on all its members. */
typedef struct {
    uint64_t comm;
    int32_t rank;
} dperf_postal_address;

/* False once there are DPERF_MOST_BUNDLES runs. */
bool dperf_post_send(dperf_post *post, dperf_postal_address from, dperf_side message, uint32_t site);

/* Replaces `side` by the message that it matches, and is false without one. From any source it takes the senders in
 * turn, so that their messages run out together. */
bool dperf_post_take(dperf_post *post, dperf_postal_address to, dperf_side *side, bool only_looks);

/* Whether a message was not taken; if so, gives the site that sent it. */
bool dperf_post_find_left(const dperf_post *post, uint32_t *site);

#endif
