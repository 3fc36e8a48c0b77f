/* Files: the stored trace of each format version, parts and their merge, and all that the reader must refuse. */
#include "common/trace/import/import.h"
#include "common/trace/store/container.h"
#include "common/trace/store/decoded.h"
#include "common/trace/store/metadata_codec.h"
#include "tests/unit/trace_fixture.h"

#include <string.h>
#include <unistd.h>

#define STORED_TRACE DPERF_TEST_DATA "/trace/version-1.dperf"

/* In the stored trace, rank 0 is long enough to be clustered, and rank 1 is exact. */
static uint64_t stored_steps(uint32_t rank)
{
    return rank ? 40 : 1600;
}

static dperf_step stored_step(uint32_t rank, uint64_t i)
{
    static const int32_t members[] = {1, 0};
    static const uint64_t sizes[] = {0, UINT64_C(5) << 32};
    static const dperf_skip skip = {.estimate = 2, .units = 100};
    static const uint64_t counter = 3;
    static const dperf_request_ref request = {.id = 1, .matched = {1, 9, 64}};
    static const dperf_call round[] = {DPERF_MPI_Irecv, DPERF_MPI_Send, DPERF_MPI_Wait, DPERF_MPI_Alltoallv};
    dperf_step step = {.event = plain_event(i ? round[i % 4] : DPERF_MPI_Comm_split, (uint32_t)(1 + i % 4))};
    dperf_event *const event = &step.event;
    event->comm = i ? 3 : DPERF_COMM_WORLD;
    if (event->call == DPERF_MPI_Comm_split) {
        event->created = 3;
        event->members = members;
        event->member_count = 2;
    } else if (event->call == DPERF_MPI_Irecv) {
        event->created = 1;
        event->receive = (dperf_side){DPERF_ANY_RANK, DPERF_ANY_TAG, 24 * (1 + i / 200)};
    } else if (event->call == DPERF_MPI_Send) {
        event->send = (dperf_side){(int32_t)rank, 9, 8 * (1 + i / 200)};
    } else if (event->call == DPERF_MPI_Wait) {
        event->requests = &request;
        event->request_count = 1;
    } else {
        event->send_sizes = event->receive_sizes = sizes;
        event->send_size_count = event->receive_size_count = 2;
    }
    const uint64_t work = i == 501 ? 9000000 : (i < 1000 ? 100000 : 300000) + dperf_hash_mix(rank, i) % 20000;
    step.timing = (dperf_timing){i % 4 == 1 ? work : 50, 700, i % 4 == 3 && i > 20, &skip, 1, &counter};
    return step;
}

static uint64_t event_digest(const dperf_event *event)
{
    const uint64_t numbers[] = {event->call, event->site, event->comm, event->created, (uint32_t)event->root};
    uint64_t digest = dperf_hash_bytes(0, numbers, sizeof numbers);
    digest = dperf_hash_bytes(digest, &event->send, sizeof event->send);
    digest = dperf_hash_bytes(digest, &event->receive, sizeof event->receive);
    digest = dperf_hash_bytes(digest, event->requests, event->request_count * sizeof *event->requests);
    digest = dperf_hash_bytes(digest, event->send_sizes, event->send_size_count * sizeof *event->send_sizes);
    digest = dperf_hash_bytes(digest, event->receive_sizes, event->receive_size_count * sizeof *event->receive_sizes);
    return dperf_hash_bytes(digest, event->members, event->member_count * sizeof *event->members);
}

static void check_stored_rank(const dperf_trace *trace, uint32_t rank, uint64_t steps)
{
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    uint64_t balance = 0;
    bool same = dperf_trace_step_count(trace, rank) == steps;
    for (uint64_t i = 0; same && i < steps; i++) {
        const dperf_step expected = stored_step(rank, i);
        const dperf_step *const step = dperf_cursor_next(cursor);
        const int64_t error = (int64_t)(step->timing.compute_ns - expected.timing.compute_ns);
        balance += (uint64_t)error;
        same = event_digest(&step->event) == event_digest(&expected.event) && step->timing.call_ns == 700 &&
               step->timing.counters[0] == 3 && llabs(error) <= (rank ? 0 : (int64_t)expected.timing.compute_ns / 40) &&
               dperf_skipped_ns(dperf_trace_rank(trace, rank), &step->timing) == 300 * expected.timing.skip_count;
    }
    CU_ASSERT(same);
    CU_ASSERT_EQUAL(balance, 0);
    dperf_cursor_close(cursor);
}

static void version_1_is_still_read(void)
{
    dperf_error error;
    dperf_trace *const trace = dperf_trace_open_as(STORED_TRACE, &(dperf_read_options){0}, &error);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    const dperf_run_info *const run = dperf_trace_run(trace);
    CU_ASSERT(run->ranks == 2 && run->complete && run->uses_mpi && run->mode == DPERF_MODE_THRESHOLD);
    CU_ASSERT(run->epsilon == 0.02 && run->command.count == 2 && run->start_date == 1700000000);
    CU_ASSERT_STRING_EQUAL(run->command.items[1], "\033[31m");
    const dperf_rank_info *const info = dperf_trace_rank(trace, 1);
    CU_ASSERT(info->sites.count == FIXTURE_SITES && info->sites.items[2].offset == 4176);
    CU_ASSERT_STRING_EQUAL(info->host, "node-1");
    CU_ASSERT_STRING_EQUAL(info->block_table.blocks.items[0].file, "app.c");
    CU_ASSERT(dperf_trace_storage(trace).clustered);
    check_stored_rank(trace, 0, stored_steps(0));
    check_stored_rank(trace, 1, stored_steps(1));
    dperf_trace_close(trace);
}

/* Saves a checkpoint every few steps, and stops without finishing unless `complete`. */
static void save_part(const char *folder, uint32_t rank, uint64_t steps, bool complete)
{
    dperf_error error;
    dperf_rank_info info = fixture_rank_info();
    dperf_writer *const writer =
        dperf_writer_new(&(dperf_writer_options){.rank = rank, .ranks = 4, .counter_count = 1});
    for (uint64_t i = 0; i < steps; i++) {
        const dperf_step step = stored_step(rank, i);
        dperf_writer_append(writer, &step);
        info.complete = complete && i + 1 == steps;
        CU_ASSERT((i % 97 && i + 1 < steps) || dperf_writer_save(writer, &info, folder, &error));
    }
    dperf_writer_free(writer);
    dperf_rank_info_free(&info);
}

static void missing_and_cut_parts_make_an_incomplete_trace(void)
{
    dperf_error error;
    char *const folder = dperf_make_scratch(NULL, &error);
    char *const cut = dperf_format("%s/2.rank", folder);
    char *const path = dperf_format("%s/run.dperf", folder);
    save_part(folder, 0, stored_steps(0), true);
    save_part(folder, 1, 31, false);
    save_part(folder, 2, 40, true);
    CU_ASSERT_EQUAL(truncate(cut, 100), 0);

    dperf_merger *const merger = dperf_merger_new();
    dperf_run_info run = {.complete = true};
    CU_ASSERT_EQUAL(dperf_merger_add_folder(merger, folder), 2);
    CU_ASSERT(dperf_merger_write(merger, &run, path, false, &error));
    CU_ASSERT(!dperf_merger_write(merger, &run, path, false, &error) && strstr(error.message, "--force"));
    dperf_trace *const trace = dperf_trace_open_as(path, &(dperf_read_options){0}, &error);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    CU_ASSERT(dperf_trace_run(trace)->ranks == 4 && !dperf_trace_run(trace)->complete);
    CU_ASSERT(strstr(dperf_trace_run(trace)->failure, "rank 1 did not reach MPI_Finalize, and 3 of 4") != NULL);
    const uint64_t steps[] = {stored_steps(0), 31, 0, 0};
    for (uint32_t rank = 0; rank < 4; rank++) {
        check_stored_rank(trace, rank, steps[rank]);
    }
    dperf_trace_close(trace);
    dperf_run_info_free(&run);
    dperf_merger_free(merger);
    free(path);
    free(cut);
    dperf_remove_scratch(folder);
}

static bool unpacks(const dperf_bytes *file, size_t size, dperf_error *error)
{
    dperf_bytes content = {0};
    const bool unpacked =
        dperf_container_unpack(DPERF_TRACE_SIGNATURE, dperf_input_over(file->items, size), 1 << 20, &content, error);
    free(content.items);
    return unpacked;
}

static void every_cut_and_flipped_bit_is_refused(void)
{
    dperf_error error;
    dperf_bytes file = {0};
    CU_ASSERT_FATAL(dperf_read_file(STORED_TRACE, 1 << 20, &file, &error) && unpacks(&file, file.count, &error));
    size_t refused = 0;
    for (size_t at = 0; at < file.count; at++) {
        refused += !unpacks(&file, at, &error) && strstr(error.message, "damaged");
        for (int bit = 0; bit < 8; bit++) {
            ((uint8_t *)file.items)[at] ^= 1 << bit;
            refused += !unpacks(&file, file.count, &error) && strstr(error.message, "damaged");
            ((uint8_t *)file.items)[at] ^= 1 << bit;
        }
    }
    CU_ASSERT_EQUAL(refused, 9 * file.count);
    file.items[DPERF_SIGNATURE_SIZE] = 3;
    CU_ASSERT(!unpacks(&file, file.count, &error) && strstr(error.message, "format version 3"));
    free(file.items);
}

#define TOKEN(kind, value) (((value) * DPERF_TOKEN_KINDS + DPERF_TOKEN_##kind) * UINT64_C(2))

static bool grammar_is_read(const uint64_t *numbers, size_t count, uint64_t *length)
{
    dperf_bytes tokens = {0};
    for (size_t i = 0; i < count; i++) {
        dperf_put_unsigned(&tokens, numbers[i]);
    }
    dperf_input input = dperf_input_over(tokens.items, tokens.count);
    dperf_arena arena = {.allowance = 1 << 20};
    dperf_grammar grammar = {0};
    const bool read = dperf_grammar_decode(&grammar, &input, &arena);
    *length = grammar.length;
    dperf_arena_free(&arena);
    free(tokens.items);
    return read;
}

static void cyclic_and_endless_grammars_are_refused(void)
{
    uint64_t length;
    const uint64_t cyclic[] = {TOKEN(NEW_TERMINAL, 0), TOKEN(RULE, 0), TOKEN(NEW_RULE, 0)};
    CU_ASSERT(!grammar_is_read(cyclic, DPERF_COUNT(cyclic), &length));
    const uint64_t bodiless[] = {TOKEN(NEW_TERMINAL, 0), TOKEN(NEW_RULE, 0)};
    CU_ASSERT(!grammar_is_read(bodiless, DPERF_COUNT(bodiless), &length));

    /* Each rule is twice the one before. */
    uint64_t doubling[2 * 70 + 1] = {TOKEN(NEW_TERMINAL, 0), TOKEN(TERMINAL, 0), TOKEN(NEW_RULE, 0)};
    for (size_t i = 3; i < DPERF_COUNT(doubling); i++) {
        doubling[i] = i % 2 ? TOKEN(RECENT_RULE, 0) : TOKEN(NEW_RULE, 0);
    }
    CU_ASSERT(grammar_is_read(doubling, 2 * 44 + 1, &length) && length == DPERF_MAX_STEPS);
    CU_ASSERT(!grammar_is_read(doubling, 2 * 45 + 1, &length));
    CU_ASSERT(!grammar_is_read(doubling, DPERF_COUNT(doubling), &length));
}

static dperf_bytes stored_content(void)
{
    dperf_error error;
    dperf_bytes file = {0};
    dperf_bytes content = {0};
    CU_ASSERT(dperf_read_file(STORED_TRACE, 1 << 20, &file, &error) &&
              dperf_container_unpack(DPERF_TRACE_SIGNATURE, dperf_input_over(file.items, file.count), 1 << 20, &content,
                                     &error));
    free(file.items);
    return content;
}

static void limits_and_unknown_calls_are_named(void)
{
    dperf_error error;
    CU_ASSERT(!dperf_trace_decode(stored_content(), 2000, &error) && strstr(error.message, "limit of 2000 bytes"));

    dperf_bytes content = stored_content();
    char *const name = memmem(content.items, content.count, "MPI_Wait", strlen("MPI_Wait"));
    name[strlen("MPI_")] = 'B';
    CU_ASSERT(!dperf_trace_decode(content, 1 << 20, &error) && strstr(error.message, "MPI_Bait"));

    dperf_bytes run = {0};
    dperf_run_info_encode(&(dperf_run_info){.ranks = DPERF_MAX_RANKS + 1}, &run);
    content = (dperf_bytes){0};
    dperf_put_section(&content, &run);
    CU_ASSERT(!dperf_trace_decode(content, 1 << 20, &error) && strstr(error.message, "limit is 1048576"));
    free(run.items);
}

static void fields_of_later_releases_are_passed_over(void)
{
    dperf_bytes encoded = {0};
    dperf_bytes unknown = {0};
    dperf_put_string(&unknown, "from a later release");
    dperf_put_unsigned(&encoded, 900);
    dperf_put_section(&encoded, &unknown);
    dperf_rank_info_encode(&(dperf_rank_info){.threads = 7}, &encoded);
    dperf_rank_info info = {0};
    dperf_arena arena = {.allowance = 1000};
    CU_ASSERT(dperf_rank_info_decode(&info, dperf_input_over(encoded.items, encoded.count), &arena));
    CU_ASSERT(info.threads == 7 && !info.host);
    dperf_arena_free(&arena);
    free(unknown.items);
    free(encoded.items);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(version_1_is_still_read),
                            UNIT_TEST(missing_and_cut_parts_make_an_incomplete_trace),
                            UNIT_TEST(every_cut_and_flipped_bit_is_refused),
                            UNIT_TEST(cyclic_and_endless_grammars_are_refused),
                            UNIT_TEST(limits_and_unknown_calls_are_named),
                            UNIT_TEST(fields_of_later_releases_are_passed_over),
                            CU_TEST_INFO_NULL};
