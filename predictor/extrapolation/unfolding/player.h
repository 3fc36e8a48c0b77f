/* The state of the rank that is being unfolded, and the making of its next call. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_PLAYER_H
#define DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_PLAYER_H

#include "predictor/extrapolation/requests.h"
#include "predictor/extrapolation/unfolding/agreement.h"
#include "predictor/extrapolation/unfolding/post.h"
#include "predictor/extrapolation/unfolding/unfolding.h"

/* A call's list, kept for as long as what it depends on stays the same: it may be as long as there are ranks. */
typedef struct {
    uint64_t key;
    uint64_t hash;
    DPERF_ARRAY(uint64_t) sizes;
    DPERF_ARRAY(int32_t) members;
} dperf_kept_list;

typedef struct {
    const dperf_outline *outline;
    dperf_shape shape;
    dperf_shape recorded_shapes[DPERF_MOST_RECORDINGS];
    dperf_post *outgoing;       /* where sends go, or NULL */
    dperf_post *incoming;       /* where receives come from, or NULL */
    dperf_agreement *agreement; /* NULL in the passes that only gather sends, in which a receive may find none */
    dperf_kept_list *lists;     /* three for each site */
    dperf_error *error;

    /* Of the rank. */
    dperf_situation situation;
    uint32_t depth;
    uint32_t site;
    DPERF_ARRAY(dperf_membership) comms; /* by id */
    dperf_map comms_made;                /* how many, by their members */
    dperf_request_list requests;
    DPERF_ARRAY(bool) request_ids; /* taken or not */
    uint32_t lowest_free_id;
    DPERF_ARRAY(dperf_request_ref) named;
    dperf_map turns; /* of each history */
} dperf_player;

dperf_player dperf_player_new(const dperf_outline *outline, const dperf_setting *setting, dperf_error *error);
void dperf_player_free(dperf_player *player);
void dperf_player_start(dperf_player *player, uint32_t rank);

/* Says which call of which rank does what the text says. */
bool dperf_player_fail(dperf_player *player, const char *format, ...) DPERF_PRINTF(2);

int64_t dperf_player_amount(dperf_player *player, const dperf_amount *amount);
/* A rank below `limit`, or a special one. */
bool dperf_player_partner(dperf_player *player, const dperf_partner_rule *rule, uint32_t limit, int32_t *rank);

typedef enum {
    DPERF_SEND_LIST,
    DPERF_RECEIVE_LIST,
    DPERF_MEMBER_LIST,
    DPERF_LISTS_OF_SITE
} dperf_list_role;

/* These give NULL on failure. */
const dperf_kept_list *dperf_player_sizes(dperf_player *player, const dperf_sizes_rule *rule, dperf_list_role role,
                                          const dperf_event *event);
const dperf_kept_list *dperf_player_members(dperf_player *player, const dperf_call_rule *rule, uint32_t limit);

/* The call's lists hold until the next one. */
bool dperf_play_call(dperf_player *player, const dperf_statement *statement, dperf_unfolded_call *call);

#endif
