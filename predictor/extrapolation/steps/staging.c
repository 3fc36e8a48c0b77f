#include "predictor/extrapolation/steps/staging.h"

#include "common/base/progress.h"
#include "common/trace/store/grammar.h"
#include "predictor/compute/resizing.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PERIOD = 20,
    LEAST_REPEATED_CALLS = 3 /* of a block that belongs to the steps and not to the set-up */
};

/* Times that are kept as noise, over all ranks. */
static const double MOST_NOISE_VALUES = 2e6;
static const double NOISY_SHARE = 0.005; /* of a round's compute, below which a step's noise is left out */
static const double MOST_NS = 0x1p61;

void *dperf_prop(dperf_props *props, size_t count, size_t item_size)
{
    DPERF_PUSH(*props, dperf_alloc(count, item_size));
    return props->items[props->count - 1];
}

static void clear_props(dperf_props *props)
{
    DPERF_EACH (prop, *props) {
        free(*prop);
    }
    props->count = 0;
}

uint64_t dperf_whole_size(double bytes, uint64_t recorded)
{
    const double item = bytes == rint(bytes) ? 1 : recorded % 8 == 0 ? 8 : recorded % 4 == 0 ? 4 : 1;
    return (uint64_t)fmin(item * fmax(rint(bytes / item), bytes > 0 && recorded > 0), 0x1p62);
}

static uint64_t size_of(const dperf_course *course, uint32_t link, uint64_t recorded)
{
    if (link == DPERF_NO_LINK) {
        return recorded;
    }
    const dperf_course_message *const message = &course->messages.items[link];
    const uint64_t bytes = dperf_whole_size(message->bytes, message->recorded_bytes);
    /* A receive may have been posted for more than came. */
    return recorded > message->recorded_bytes && recorded > bytes ? recorded : bytes;
}

static const uint64_t *scaled_list(const uint64_t *sizes, uint32_t count, double scale, dperf_props *props)
{
    uint64_t *const scaled = count ? dperf_prop(props, count, sizeof *scaled) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        scaled[i] = dperf_whole_size((double)sizes[i] * scale, sizes[i]);
    }
    return scaled;
}

static dperf_event resized_event(const dperf_course *course, uint32_t step, dperf_props *props)
{
    dperf_event event = dperf_event_at(course, step)->event;
    const uint32_t *const links = dperf_links_at(course, step);
    if (dperf_is_meeting(&event)) {
        const double scale = course->meetings.items[*links].scale;
        event.send.bytes = dperf_whole_size((double)event.send.bytes * scale, event.send.bytes);
        event.receive.bytes = dperf_whole_size((double)event.receive.bytes * scale, event.receive.bytes);
        event.send_sizes = scaled_list(event.send_sizes, event.send_size_count, scale, props);
        event.receive_sizes = scaled_list(event.receive_sizes, event.receive_size_count, scale, props);
    } else if (event.request_count > 0 && dperf_message_links(&event)) {
        dperf_request_ref *const requests = dperf_prop(props, event.request_count, sizeof *requests);
        for (uint32_t i = 0; i < event.request_count; i++) {
            requests[i] = event.requests[i];
            requests[i].matched.bytes =
                requests[i].matched.rank >= 0 ? size_of(course, links[i], requests[i].matched.bytes) : 0;
            const dperf_course_message *const message =
                links[i] == DPERF_NO_LINK ? NULL : &course->messages.items[links[i]];
            if (message && message->sent == step) {
                event.send.bytes += size_of(course, links[i], 0) - message->recorded_bytes;
            }
        }
        event.requests = requests;
    } else if (dperf_message_links(&event)) {
        event.send.bytes = size_of(course, links[0], event.send.bytes);
        event.receive.bytes = size_of(course, links[1], event.receive.bytes);
    }
    return event;
}

/* The times of one recorded rank in one passage. They are the same for every rank that it plays. */
typedef struct {
    dperf_timing *means;
    float **noise;
    uint32_t period;
} passage_times;

typedef struct {
    const dperf_script *script;
    const dperf_cast *cast;
    uint32_t most_period;
    passage_times *times; /* by player, then passage; made when first needed */
    dperf_props lasting;
    dperf_props props;
    dperf_load *total;
} stage;

/* A sample whose calls differ from the model's lends only its sum, which is spread as the model's is. */
static dperf_course_step sampled_step(const dperf_course *course, const dperf_passage *passage,
                                      dperf_course_piece sample, uint32_t rank, uint32_t slot, double ratio)
{
    const dperf_course_piece model = passage->model;
    if (sample.end[rank] - sample.begin[rank] == model.end[rank] - model.begin[rank]) {
        return course->steps.items[sample.begin[rank] + slot];
    }
    dperf_course_step step = course->steps.items[model.begin[rank] + slot];
    step.compute_ns *= (float)ratio;
    step.off_core_ns *= (float)ratio;
    return step;
}

static passage_times gather_times(stage *self, const dperf_passage *passage, uint32_t rank)
{
    const dperf_course *const course = self->script->course;
    const uint32_t slots = passage->model.end[rank] - passage->model.begin[rank];
    const size_t samples = passage->samples.count;
    passage_times times = {dperf_prop(&self->lasting, slots, sizeof(dperf_timing)),
                           dperf_prop(&self->lasting, slots, sizeof(float *)),
                           samples < self->most_period ? (uint32_t)samples : self->most_period};
    double *const ratios = dperf_alloc(samples, sizeof *ratios);
    const double model_ns = fmax(1, dperf_compute_of(course, passage->model, rank));
    for (size_t i = 0; i < samples; i++) {
        ratios[i] = dperf_compute_of(course, passage->samples.items[i], rank) / model_ns;
    }
    const double round_ns = dperf_sampled_ns(course, passage, rank);
    for (uint32_t slot = 0; slot < slots; slot++) {
        double ns = 0;
        double off_core_ns = 0;
        double measured_ns = 0;
        for (size_t i = 0; i < samples; i++) {
            const dperf_course_step step =
                sampled_step(course, passage, passage->samples.items[i], rank, slot, ratios[i]);
            ns += step.compute_ns / (double)samples;
            off_core_ns += step.off_core_ns / (double)samples;
            measured_ns += step.measured_ns / (double)samples;
        }
        times.means[slot] = (dperf_timing){.compute_ns = (uint64_t)llround(fmin(ns, MOST_NS)),
                                           .call_ns = (uint64_t)llround(measured_ns),
                                           .off_core_ns = (uint64_t)llround(fmin(off_core_ns, fmin(ns, MOST_NS)))};
        times.noise[slot] =
            samples > 1 && ns > NOISY_SHARE * round_ns ? dperf_prop(&self->lasting, times.period, sizeof(float)) : NULL;
        for (size_t i = 0, first = samples - times.period; times.noise[slot] && i < times.period; i++) {
            times.noise[slot][i] =
                sampled_step(course, passage, passage->samples.items[first + i], rank, slot, ratios[first + i])
                    .compute_ns;
        }
    }
    free(ratios);
    return times;
}

static void write_rounds(dperf_writer *writer, const dperf_passage *passage, const passage_times *times,
                         dperf_step *steps, uint32_t slots, const double *factors)
{
    if (dperf_passage_rounds(passage) == 1) {
        for (uint32_t slot = 0; slot < slots; slot++) {
            steps[slot].timing.compute_ns = (uint64_t)llround((double)steps[slot].timing.compute_ns * factors[0]);
            steps[slot].timing.off_core_ns = (uint64_t)llround((double)steps[slot].timing.off_core_ns * factors[0]);
            dperf_writer_append(writer, &steps[slot]);
        }
        return;
    }
    dperf_series_level levels[DPERF_PASSAGE_LEVELS];
    for (uint32_t level = 0; level < passage->level_count; level++) {
        levels[level] = (dperf_series_level){passage->level_ends[level], factors[level]};
    }
    dperf_writer_repeat(writer, &(dperf_rounds){steps, slots, (const float *const *)times->noise, times->period, levels,
                                                passage->level_count});
}

static bool play_passage(stage *self, size_t number, uint32_t rank, dperf_writer *writer, dperf_error *error)
{
    const dperf_course *const course = self->script->course;
    const dperf_passage *const passage = &self->script->passages.items[number];
    const uint32_t player = self->cast ? self->cast->players[rank] : rank;
    const uint32_t first = passage->model.begin[player];
    const uint32_t slots = passage->model.end[player] - first;
    passage_times *const times = &self->times[player * self->script->passages.count + number];
    if (!times->means) {
        *times = gather_times(self, passage, player);
    }
    const double rounds = (double)dperf_passage_rounds(passage);
    dperf_step *const steps = dperf_prop(&self->props, slots, sizeof *steps);
    bool is_played = true;
    for (uint32_t slot = 0; is_played && slot < slots; slot++) {
        steps[slot] = (dperf_step){resized_event(course, first + slot, &self->props), times->means[slot]};
        is_played = !self->cast ||
                    self->cast->adapt(self->cast->context, rank, first + slot, &steps[slot].event, &self->props, error);
        self->total->bytes += rounds * (double)dperf_event_bytes_sent(&steps[slot].event);
    }
    self->total->calls += rounds * slots;
    if (is_played && writer && slots > 0) {
        write_rounds(writer, passage, times, steps, slots, passage->factors + (size_t)player * DPERF_PASSAGE_LEVELS);
    }
    clear_props(&self->props);
    return is_played;
}

/* The trace holds what was skipped as compute, so its blocks say that they ran in full. */
static dperf_rank_info info_of_player(stage *self, uint32_t player, double ns)
{
    const dperf_course *const course = self->script->course;
    const double memory_factor = self->script->memory_factor;
    dperf_rank_info info = memory_factor > 0 ? dperf_resize_rank(course->trace, player, memory_factor).info
                                             : *dperf_trace_rank(course->trace, player);
    const double growth = ns / fmax(1, dperf_compute_of(course, dperf_whole_course(course), player));
    info.wall_ns = info.user_ns = info.system_ns = 0;
    info.counters.count = info.block_table.estimates.count = 0;
    dperf_block *const blocks = dperf_prop(&self->props, info.block_table.blocks.count, sizeof *blocks);
    for (size_t i = 0; i < info.block_table.blocks.count; i++) {
        dperf_block *const block = memcpy(&blocks[i], &info.block_table.blocks.items[i], sizeof *block);
        const double factor = block->calls >= LEAST_REPEATED_CALLS ? growth : 1;
        const double run_ns =
            (double)block->run_ns * (double)block->iterations / fmax(1, (double)block->iterations_run);
        block->calls = (uint64_t)fmin((double)block->calls * factor, MOST_NS);
        block->iterations = block->iterations_run = (uint64_t)fmin((double)block->iterations * factor, MOST_NS);
        block->run_ns = (uint64_t)fmin(run_ns * factor, MOST_NS);
        block->bytes *= factor;
    }
    info.block_table.blocks.items = blocks;
    dperf_operation_charge *const charges = dperf_prop(&self->props, info.block_table.charges.count, sizeof *charges);
    for (size_t i = 0; i < info.block_table.charges.count; i++) {
        charges[i] = info.block_table.charges.items[i];
        charges[i].ns *= growth;
    }
    info.block_table.charges.items = charges;
    return info;
}

static bool play_rank(stage *self, uint32_t rank, uint32_t ranks, double ns, dperf_merger *merger, dperf_error *error)
{
    dperf_writer *const writer =
        merger ? dperf_writer_new(&(dperf_writer_options){rank, ranks, .exact_times = true}) : NULL;
    bool is_played = true;
    for (size_t passage = 0; is_played && passage < self->script->passages.count; passage++) {
        is_played = play_passage(self, passage, rank, writer, error);
    }
    if (is_played && merger) {
        const dperf_rank_info info = info_of_player(self, self->cast ? self->cast->players[rank] : rank, ns);
        is_played = dperf_merger_add(merger, writer, &info, error);
    }
    dperf_writer_free(writer);
    self->total->ns += ns;
    return is_played;
}

/* Gives each recorded rank's compute, or fails where a trace could not hold it. */
static bool add_up(const dperf_script *script, double *ns, double *repeated_slots, dperf_error *error)
{
    for (uint32_t rank = 0; rank < script->course->ranks; rank++) {
        double steps = 0;
        DPERF_EACH (passage, script->passages) {
            const double slots = passage->model.end[rank] - passage->model.begin[rank];
            ns[rank] += dperf_passage_ns(script->course, passage, rank);
            steps += slots * (double)dperf_passage_rounds(passage);
            *repeated_slots += passage->samples.count > 1 ? slots : 0;
        }
        if (!(ns[rank] < MOST_NS && steps < (double)DPERF_MAX_STEPS)) {
            return dperf_fail(
                error, "a rank would compute for over 70 years or make over 10^13 calls, which a trace cannot hold");
        }
    }
    return true;
}

bool dperf_stage(const dperf_script *script, const dperf_cast *cast, dperf_merger *merger, dperf_load *total,
                 dperf_error *error)
{
    const uint32_t players = script->course->ranks;
    const uint32_t ranks = cast ? cast->ranks : players;
    double *const ns = dperf_alloc(players, sizeof *ns);
    double repeated_slots = 1;
    bool is_staged = add_up(script, ns, &repeated_slots, error);
    *total = (dperf_load){0};
    stage self = {script, cast, (uint32_t)fmax(LEAST_PERIOD, MOST_NOISE_VALUES / repeated_slots * players / ranks),
                  dperf_alloc(players * script->passages.count, sizeof(passage_times)), .total = total};
    dperf_progress progress = dperf_progress_start();
    for (uint32_t rank = 0; is_staged && rank < ranks; rank++) {
        dperf_progress_update(&progress, "writing rank %u of %u", rank, ranks);
        is_staged = play_rank(&self, rank, ranks, ns[cast ? cast->players[rank] : rank], merger, error);
    }
    dperf_progress_clear(&progress);
    clear_props(&self.props);
    clear_props(&self.lasting);
    free(self.props.items);
    free(self.lasting.items);
    free(self.times);
    free(ns);
    return is_staged;
}
