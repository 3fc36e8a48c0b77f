#include "common/trace/store/writer.h"

#include "common/base/files.h"
#include "common/trace/store/container.h"
#include "common/trace/store/event_codec.h"
#include "common/trace/store/layout.h"
#include "common/trace/store/metadata_codec.h"
#include "common/trace/store/timings.h"

struct dperf_writer {
    dperf_writer_options options;
    dperf_sequence events;
    dperf_sequence places; /* records are a place, a number of skips, and an estimate and its units for each */
    dperf_record record;
    dperf_timings timings;
};

static void encode_places(const void *context, const dperf_dictionary *dictionary, dperf_bytes *encoded)
{
    (void)context;
    for (size_t terminal = 0; terminal < dictionary->ends.count; terminal++) {
        const uint64_t *const record = dperf_dictionary_record(dictionary, terminal);
        for (uint64_t i = 0; i < 2 + 2 * record[1]; i++) {
            dperf_put_unsigned(encoded, record[i]);
        }
    }
}

dperf_writer *dperf_writer_new(const dperf_writer_options *options)
{
    dperf_writer *const writer = dperf_alloc(1, sizeof *writer);
    writer->options = *options;
    writer->timings = (dperf_timings){.counter_count = options->counter_count, .keep_exact = options->exact_times};
    writer->events = (dperf_sequence){.encode = dperf_events_encode, .context = &writer->options.rank};
    writer->places = (dperf_sequence){.encode = encode_places};
    return writer;
}

void dperf_writer_free(dperf_writer *writer)
{
    if (!writer) {
        return;
    }
    dperf_sequence_free(&writer->events);
    dperf_sequence_free(&writer->places);
    free(writer->record.items);
    dperf_timings_free(&writer->timings);
    free(writer);
}

static void describe_place(dperf_record *record, uint32_t place, const dperf_timing *timing)
{
    DPERF_RESERVE(*record, 2 + 2 * (size_t)timing->skip_count);
    record->count = 0;
    record->items[record->count++] = place;
    record->items[record->count++] = timing->skip_count;
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        record->items[record->count++] = timing->skips[i].estimate;
        record->items[record->count++] = timing->skips[i].units;
    }
}

void dperf_writer_append(dperf_writer *writer, const dperf_step *step)
{
    dperf_event_to_record(&step->event, &writer->record);
    dperf_sequence_append(&writer->events, &writer->record);
    describe_place(&writer->record, dperf_timings_add(&writer->timings, step), &step->timing);
    dperf_sequence_append(&writer->places, &writer->record);
}

void dperf_writer_repeat(dperf_writer *writer, const dperf_rounds *rounds)
{
    const uint32_t count = rounds->step_count;
    const uint64_t times = rounds->levels[rounds->level_count - 1].end;
    dperf_record *const records = dperf_alloc(count, sizeof *records);
    for (uint32_t i = 0; i < count; i++) {
        dperf_event_to_record(&rounds->steps[i].event, &records[i]);
    }
    dperf_sequence_repeat(&writer->events, records, count, times);
    for (uint32_t i = 0; i < count; i++) {
        const dperf_timing *const mean = &rounds->steps[i].timing;
        const uint32_t place =
            dperf_timings_add_repeated(&writer->timings, mean, rounds->noise[i], rounds->noise[i] ? rounds->period : 0,
                                       rounds->levels, rounds->level_count);
        describe_place(&records[i], place, mean);
    }
    dperf_sequence_repeat(&writer->places, records, count, times);
    for (uint32_t i = 0; i < count; i++) {
        free(records[i].items);
    }
    free(records);
}

/* Roughly, from the share of each block that was run. */
static double skipped_ns(const dperf_block_table *table)
{
    double ns = 0;
    DPERF_EACH (block, table->blocks) {
        if (block->iterations_run && block->iterations > block->iterations_run) {
            ns += (double)block->run_ns * ((double)block->iterations / (double)block->iterations_run - 1);
        }
    }
    return ns;
}

static void encode_series(const dperf_writer *writer, double skipped, dperf_bytes *part)
{
    const uint32_t ranks = writer->options.ranks;
    const dperf_timings *const timings = &writer->timings;
    dperf_bytes section = {0};
    const double noise = dperf_timings_encode(timings, skipped, dperf_form_detail(DPERF_FORM_USUAL, ranks), &section);
    dperf_put_section(part, &section);
    dperf_put_double(part, noise);
    for (dperf_form form = 0; form < DPERF_FORM_COUNT; form++) {
        section.count = 0;
        if (form != DPERF_FORM_USUAL && dperf_form_is_offered(form, ranks, timings->steps, noise)) {
            dperf_timings_encode(timings, skipped, dperf_form_detail(form, ranks), &section);
        }
        dperf_put_section(part, &section);
    }
    free(section.items);
}

void dperf_writer_encode(const dperf_writer *writer, const dperf_rank_info *info, dperf_bytes *part)
{
    dperf_put_unsigned(part, writer->options.rank);
    dperf_put_unsigned(part, writer->options.ranks);
    dperf_put_unsigned(part, info->complete);
    dperf_bytes section = {0};
    dperf_rank_info_encode(info, &section);
    dperf_put_section(part, &section);
    dperf_sequence_encode(&writer->events, part);
    dperf_sequence_encode(&writer->places, part);
    encode_series(writer, skipped_ns(&info->block_table), part);
    free(section.items);
}

bool dperf_writer_save(dperf_writer *writer, const dperf_rank_info *info, const char *folder, dperf_error *error)
{
    dperf_bytes part = {0};
    dperf_bytes file = {0};
    dperf_writer_encode(writer, info, &part);
    char *const path = dperf_format("%s/%u" DPERF_PART_SUFFIX, folder, writer->options.rank);
    const bool saved = dperf_container_pack(DPERF_PART_SIGNATURE, &part, 1, false, &file, error) &&
                       dperf_write_file(path, file.items, file.count, error);
    free(path);
    free(file.items);
    free(part.items);
    return saved;
}
