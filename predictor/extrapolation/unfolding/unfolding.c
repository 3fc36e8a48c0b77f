#include "predictor/extrapolation/unfolding/player.h"

#include <inttypes.h>

typedef struct {
    dperf_player player;
    const dperf_call_sink *sink;
    bool is_last_pass;
    uint64_t *step_counts; /* of each rank */
    uint64_t steps;        /* of the ranks before this one */
    dperf_unfolded_call call;
} performance;

static bool play(performance *self, const dperf_statements *statements, double repeats);

static bool refuse_length(const performance *self)
{
    return dperf_fail(
        self->player.error,
        "its calls follow formulas and no repeating steps, and over %.0f million of those would take too long to "
        "write. Record a few numbers of steps on one rank count too, and give the steps with --to",
        DPERF_MOST_UNFOLDED_STEPS / 1e6);
}

static bool play_loop(performance *self, const dperf_statement *loop, double repeats)
{
    dperf_player *const player = &self->player;
    const int64_t rounds = dperf_player_amount(player, &loop->rounds);
    if (rounds < 0) {
        player->site = loop->site;
        return dperf_player_fail(player, "would be repeated %" PRId64 " times", rounds);
    }
    if (repeats * (double)rounds > DPERF_MOST_UNFOLDED_STEPS) {
        return refuse_length(self);
    }
    const uint32_t level = player->depth++;
    player->situation.of[DPERF_VAR_ROUNDS + level] = rounds;
    bool played = true;
    for (int64_t round = 0; played && round < rounds; round++) {
        player->situation.of[DPERF_VAR_INDEX + level] = round;
        played = play(self, &loop->body, loop->condition ? (double)rounds : repeats * (double)rounds);
    }
    player->depth--;
    return played;
}

/* `repeats` is about how often the statements will be played. */
static bool play(performance *self, const dperf_statements *statements, double repeats)
{
    DPERF_EACH (statement, *statements) {
        if (statement->condition && !dperf_expression_value(statement->condition, &self->player.situation)) {
            continue;
        }
        if (!statement->call) {
            const bool is_steady =
                !statement->condition && statement->rounds.formula &&
                !(statement->rounds.formula->uses & DPERF_VARIABLES(DPERF_VAR_INDEX, DPERF_MOST_LEVELS));
            if (!play_loop(self, statement, is_steady ? repeats : 1)) {
                return false;
            }
            continue;
        }
        if (!dperf_play_call(&self->player, statement, &self->call)) {
            return false;
        }
        if (self->is_last_pass) {
            self->sink->take(self->sink->context, &self->call);
        }
        if ((double)(self->steps + ++self->call.position) > DPERF_MOST_UNFOLDED_STEPS) {
            return refuse_length(self);
        }
    }
    return true;
}

static bool play_ranks(performance *self)
{
    const dperf_call_sink *const sink = self->sink;
    const uint32_t ranks = (uint32_t)self->player.situation.of[DPERF_VAR_RANKS];
    self->steps = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (sink->progress) {
            dperf_progress_update(sink->progress, "%s rank %u of %u", self->is_last_pass ? "writing" : "matching", rank,
                                  ranks);
        }
        dperf_player_start(&self->player, rank);
        self->call = (dperf_unfolded_call){.count = self->step_counts[rank]};
        if (self->is_last_pass) {
            sink->begin_rank(sink->context, rank);
        }
        if (!play(self, &self->player.outline->body, 1) ||
            (self->is_last_pass && !sink->end_rank(sink->context, self->player.error))) {
            return false;
        }
        self->steps += self->step_counts[rank] = self->call.position;
        /* The first rank may be a master, but the second is like most. */
        if (rank == 1 && (double)self->call.position * (ranks - 1) > 2 * DPERF_MOST_UNFOLDED_STEPS) {
            return refuse_length(self);
        }
    }
    return true;
}

typedef struct {
    bool has_any_tags;
    bool has_answers;
} habits;

static bool may_be_negative(const dperf_expression *tag)
{
    return tag->operation == DPERF_OP_IF ? may_be_negative(tag->b) || may_be_negative(tag->c)
                                         : tag->operation == DPERF_OP_NUMBER && tag->number < 0;
}

static void note_habits(void *context, const dperf_statement *statement, uint32_t depth)
{
    (void)depth;
    habits *const found = context;
    const dperf_call_rule *const call = statement->call;
    if (call) {
        found->has_any_tags |=
            call->receive.partner.special && (!call->receive.tag || may_be_negative(call->receive.tag));
        found->has_answers |=
            call->send.partner.rank && call->send.partner.rank->uses & DPERF_VARIABLE(DPERF_VAR_SENDER);
    }
}

bool dperf_unfold(const dperf_outline *outline, const dperf_setting *setting, const dperf_call_sink *sink,
                  dperf_unfolded *result, dperf_error *error)
{
    dperf_outline_aim(outline, setting);
    habits found = {0};
    dperf_outline_visit(outline, note_habits, &found);
    performance self = {.player = dperf_player_new(outline, setting, error),
                        .sink = sink,
                        .step_counts = dperf_alloc(dperf_setting_ranks(setting), sizeof(uint64_t))};
    dperf_player *const player = &self.player;
    dperf_agreement agreement = {0};
    bool played = true;
    /* Each pass receives what the one before it sent. Where answers go is known only in the second. */
    for (int passes = found.has_answers ? 3 : 2; played && passes > 0; passes--) {
        self.is_last_pass = passes == 1;
        dperf_post_free(player->incoming);
        player->incoming = player->outgoing;
        player->outgoing = self.is_last_pass ? NULL : dperf_post_new(found.has_any_tags);
        player->agreement = self.is_last_pass ? &agreement : NULL;
        played = play_ranks(&self);
    }
    *result = (dperf_unfolded){.steps = self.steps};
    result->leaves_messages = played && dperf_post_find_left(player->incoming, &result->site);
    uint32_t site = 0;
    if (played && !dperf_agreement_holds(&agreement, &site)) {
        char *const name = dperf_known_site_name(&outline->study->catalogue, site);
        played =
            dperf_fail(error, "the ranks would not agree on the members, roots or sizes of calls such as %s", name);
        free(name);
    }
    dperf_post_free(player->incoming);
    dperf_post_free(player->outgoing);
    dperf_player_free(player);
    free(agreement.balances.items);
    free(self.step_counts);
    return played;
}
