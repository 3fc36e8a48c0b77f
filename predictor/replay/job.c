#include "predictor/replay/job.h"

#include <math.h>
#include <string.h>

void dperf_job_encode(const dperf_replay_job *job, dperf_bytes *bytes)
{
    dperf_put_string(bytes, job->trace);
    dperf_put_string(bytes, job->timeline);
    dperf_put_unsigned(bytes, job->ranks);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_put_double(bytes, job->cores[rank].slowdown);
        dperf_put_unsigned(bytes, job->cores[rank].contended);
        dperf_put_unsigned(bytes, job->cores[rank].stretch_count);
        for (uint32_t i = 0; i < job->cores[rank].stretch_count; i++) {
            dperf_put_double(bytes, job->cores[rank].stretches[i].work);
            dperf_put_double(bytes, job->cores[rank].stretches[i].off_core);
        }
    }
    dperf_put_unsigned(bytes, job->may_jump);
    dperf_put_unsigned(bytes, job->tuned_network);
    dperf_put_unsigned(bytes, job->picked_collectives);
    dperf_link_effects_encode(&job->link_effects, bytes);
    dperf_bytes_add(bytes, &job->messaging, sizeof job->messaging); /* the replayer is of the same build */
    dperf_put_double(bytes, job->least_eager_bytes);
    for (size_t i = 0; i < DPERF_SIZE_OPTION_COUNT; i++) {
        dperf_put_string(bytes, job->size_options[i]);
    }
    dperf_put_unsigned(bytes, job->varies);
    dperf_put_unsigned(bytes, job->is_one_cluster);
    dperf_put_unsigned(bytes, job->hosts);
    for (uint32_t host = 0; host < job->hosts; host++) {
        dperf_put_string(bytes, job->host_names[host]);
    }
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_put_unsigned(bytes, job->host_of[rank]);
    }
}

static void decode_machine(dperf_replay_job *job, dperf_input *input)
{
    const void *const messaging = dperf_get_bytes(input, sizeof job->messaging);
    if (messaging) {
        memcpy(&job->messaging, messaging, sizeof job->messaging);
    }
    job->least_eager_bytes = dperf_get_double(input);
    for (size_t i = 0; i < DPERF_SIZE_OPTION_COUNT; i++) {
        job->size_options[i] = dperf_get_string(input);
    }
    job->varies = dperf_get_unsigned(input);
    job->is_one_cluster = dperf_get_unsigned(input);
    job->hosts = dperf_get_count(input);
    job->host_names = dperf_alloc(job->hosts, sizeof *job->host_names);
    job->host_of = dperf_alloc(job->ranks, sizeof *job->host_of);
    for (uint32_t host = 0; host < job->hosts; host++) {
        job->host_names[host] = dperf_get_string(input);
    }
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        job->host_of[rank] = dperf_get_index(input, job->hosts);
    }
}

bool dperf_job_decode(dperf_replay_job *job, const dperf_bytes *bytes)
{
    dperf_input input = dperf_input_over(bytes->items, bytes->count);
    job->trace = dperf_get_string(&input);
    job->timeline = dperf_get_string(&input);
    job->ranks = dperf_get_count(&input);
    dperf_core *const cores = dperf_alloc(job->ranks, sizeof *cores);
    job->cores = cores;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        cores[rank].slowdown = dperf_get_double(&input);
        cores[rank].contended = dperf_get_unsigned(&input);
        cores[rank].stretch_count = dperf_get_index(&input, DPERF_COUNT(cores->stretches) + 1);
        for (uint32_t i = 0; i < cores[rank].stretch_count; i++) {
            cores[rank].stretches[i].work = dperf_get_double(&input);
            cores[rank].stretches[i].off_core = dperf_get_double(&input);
        }
    }
    job->may_jump = dperf_get_unsigned(&input);
    job->tuned_network = dperf_get_unsigned(&input);
    job->picked_collectives = (uint32_t)dperf_get_unsigned(&input);
    job->link_effects = dperf_link_effects_decode(&input);
    decode_machine(job, &input);
    return !input.failed;
}

void dperf_outcome_encode(const dperf_outcome *outcome, dperf_bytes *bytes)
{
    dperf_put_string(bytes, outcome->failure ? outcome->failure : "");
    dperf_put_unsigned(bytes, outcome->warnings.count);
    DPERF_EACH (warning, outcome->warnings) {
        dperf_put_string(bytes, *warning);
    }
    dperf_put_unsigned(bytes, outcome->ranks.count);
    DPERF_EACH (times, outcome->ranks) {
        dperf_put_double(bytes, times->total);
        dperf_put_double(bytes, times->compute);
        dperf_put_double(bytes, times->transfer);
        dperf_put_double(bytes, times->waiting);
        dperf_put_double(bytes, times->measured);
    }
    dperf_put_unsigned(bytes, outcome->unreceived_messages);
    dperf_put_unsigned(bytes, outcome->simulated_steps);
    dperf_put_unsigned(bytes, outcome->jumped_steps);
    dperf_put_double(bytes, outcome->jump_error);
    dperf_put_double(bytes, outcome->queued_seconds);
    dperf_put_unsigned(bytes, outcome->jumps_are_precise);
}

bool dperf_outcome_decode(dperf_outcome *outcome, const dperf_bytes *bytes)
{
    dperf_input input = dperf_input_over(bytes->items, bytes->count);
    const char *const failure = dperf_get_string(&input);
    *outcome = (dperf_outcome){.failure = *failure ? dperf_copy_string(failure) : NULL};
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_strings_add(&outcome->warnings, dperf_get_string(&input));
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_times times;
        times.total = dperf_get_double(&input);
        times.compute = dperf_get_double(&input);
        times.transfer = dperf_get_double(&input);
        times.waiting = dperf_get_double(&input);
        times.measured = dperf_get_double(&input);
        DPERF_PUSH(outcome->ranks, times);
    }
    outcome->unreceived_messages = dperf_get_unsigned(&input);
    outcome->simulated_steps = dperf_get_unsigned(&input);
    outcome->jumped_steps = dperf_get_unsigned(&input);
    outcome->jump_error = dperf_get_double(&input);
    outcome->queued_seconds = dperf_get_double(&input);
    outcome->jumps_are_precise = dperf_get_unsigned(&input) != 0;
    return !input.failed;
}

void dperf_outcome_free(dperf_outcome *outcome)
{
    free(outcome->failure);
    dperf_strings_free(&outcome->warnings);
    free(outcome->ranks.items);
    *outcome = (dperf_outcome){0};
}

double dperf_outcome_seconds(const dperf_outcome *outcome)
{
    double seconds = 0;
    DPERF_EACH (times, outcome->ranks) {
        seconds = fmax(seconds, times->total);
    }
    return seconds;
}
