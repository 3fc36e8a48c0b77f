#include "trace/writer.h"

#include "support/files.h"
#include "trace/container.h"
#include "trace/event_codec.h"
#include "trace/layout.h"
#include "trace/metadata_codec.h"
#include "trace/series.h"

/* Past this many places, new ones are told apart by their call alone. */
enum {
    MOST_PLACES = 2048
};

struct dperf_writer {
    dperf_writer_options options;
    uint32_t channels;
    dperf_sequence events;
    dperf_sequence places; /* records are a place, a number of skips, and an estimate and its units for each */
    dperf_record record;
    uint64_t previous_call;
    dperf_map place_numbers;
    DPERF_ARRAY(dperf_series_builder) series; /* `channels` for each place */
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
    writer->channels = DPERF_FIRST_COUNTER + options->counter_count;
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
    dperf_map_free(&writer->place_numbers);
    DPERF_EACH (series, writer->series) {
        free(series->values.items);
    }
    free(writer->series.items);
    free(writer);
}

/* The code between two call sites is much the same each time, unless some of it was skipped. Where a trace has no
 * sites, partners stand in for them. */
static uint32_t place_of(dperf_writer *writer, const dperf_step *step)
{
    const dperf_event *const event = &step->event;
    const uint32_t site = event->site ? event->site : (uint32_t)event->send.rank << 16 ^ (uint32_t)event->receive.rank;
    const uint64_t call = (uint64_t)site << 32 | event->call << 16;
    const uint64_t key = (writer->previous_call * UINT64_C(0x9e3779b97f4a7c15) + call) ^ step->timing.skip_count;
    writer->previous_call = call;
    const uint32_t *const known = dperf_map_find(&writer->place_numbers, key);
    if (known) {
        return *known;
    }
    const uint32_t fresh = (uint32_t)writer->place_numbers.count;
    const uint64_t coarse_key = 2 * (uint64_t)event->call + (step->timing.skip_count > 0);
    const uint32_t place = dperf_map_intern(&writer->place_numbers, fresh < MOST_PLACES ? key : coarse_key, fresh);
    for (uint32_t channel = 0; place == fresh && channel < writer->channels; channel++) {
        DPERF_PUSH(writer->series, {0});
    }
    return place;
}

static void append_place(dperf_writer *writer, uint32_t place, const dperf_timing *timing)
{
    dperf_record *const record = &writer->record;
    DPERF_RESERVE(*record, 2 + 2 * (size_t)timing->skip_count);
    record->count = 0;
    record->items[record->count++] = place;
    record->items[record->count++] = timing->skip_count;
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        record->items[record->count++] = timing->skips[i].estimate;
        record->items[record->count++] = timing->skips[i].units;
    }
    dperf_sequence_append(&writer->places, record);
}

void dperf_writer_append(dperf_writer *writer, const dperf_step *step)
{
    dperf_event_to_record(&step->event, &writer->record);
    dperf_sequence_append(&writer->events, &writer->record);

    const dperf_timing *const timing = &step->timing;
    const uint32_t place = place_of(writer, step);
    append_place(writer, place, timing);
    dperf_series_builder *const series = &writer->series.items[(size_t)place * writer->channels];
    dperf_put_unsigned(&series[DPERF_CHANNEL_COMPUTE].values, timing->compute_ns);
    dperf_put_unsigned(&series[DPERF_CHANNEL_CALL].values, timing->call_ns);
    for (uint32_t i = 0; i < writer->options.counter_count; i++) {
        dperf_put_unsigned(&series[DPERF_FIRST_COUNTER + i].values,
                           i < timing->counter_count ? timing->counters[i] : 0);
    }
}

static void encode_series(const dperf_writer *writer, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, writer->options.counter_count);
    DPERF_EACH (series, writer->series) {
        dperf_bytes_add(encoded, series->values.items, series->values.count);
    }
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
    section.count = 0;
    encode_series(writer, &section);
    dperf_put_section(part, &section);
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
