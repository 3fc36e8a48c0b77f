/* Joins ranks into a trace, in which equal grammars, dictionaries and series are stored once. */
#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/trace/store/clustering/choice.h"
#include "common/trace/store/container.h"
#include "common/trace/store/decoded.h"
#include "common/trace/store/metadata_codec.h"
#include "common/trace/store/pooling.h"

#include <dirent.h>
#include <string.h>

/* A trace that takes more memory than this to open is not rehearsed. */
#define REHEARSAL_BYTES (UINT64_C(128) << 20)

/* The distinct sections of one column. */
typedef struct {
    DPERF_ARRAY(dperf_bytes) sections;
    dperf_map by_hash;
} section_pool;

typedef struct {
    bool present;
    bool complete;
    uint32_t sections[DPERF_COLUMN_COUNT];
    uint32_t series[DPERF_FORM_COUNT];
} merged_rank;

struct dperf_merger {
    uint32_t rank_count;
    merged_rank *ranks;
    double noise; /* summed over the ranks */
    section_pool pools[DPERF_COLUMN_COUNT];
};

dperf_merger *dperf_merger_new(void)
{
    return dperf_alloc(1, sizeof(dperf_merger));
}

void dperf_merger_free(dperf_merger *merger)
{
    if (!merger) {
        return;
    }
    for (section_pool *pool = merger->pools; pool < merger->pools + DPERF_COLUMN_COUNT; pool++) {
        DPERF_EACH (section, pool->sections) {
            free(section->items);
        }
        free(pool->sections.items);
        dperf_map_free(&pool->by_hash);
    }
    free(merger->ranks);
    free(merger);
}

static uint32_t pool_section(section_pool *pool, dperf_input section)
{
    const size_t size = (size_t)(section.end - section.at);
    const uint32_t fresh = (uint32_t)pool->sections.count;
    const uint32_t index = dperf_map_intern(&pool->by_hash, dperf_hash_bytes(0, section.at, size), fresh);
    const dperf_bytes *const known = index < fresh ? &pool->sections.items[index] : NULL;
    if (known && known->count == size && memcmp(known->items, section.at, size) == 0) {
        return index;
    }
    DPERF_PUSH(pool->sections, {0});
    dperf_bytes_add(&pool->sections.items[fresh], section.at, size);
    return fresh;
}

static bool add_part(dperf_merger *merger, const dperf_bytes *part, dperf_error *error)
{
    dperf_input input = dperf_input_over(part->items, part->count);
    const uint32_t rank = dperf_get_index(&input, UINT64_MAX);
    const uint32_t rank_count = dperf_get_index(&input, UINT64_MAX);
    const bool complete = dperf_get_index(&input, 2);
    dperf_input sections[DPERF_COLUMN_COUNT];
    for (size_t column = 0; column < DPERF_COLUMN_COUNT; column++) {
        sections[column] = dperf_get_section(&input);
    }
    const double noise = dperf_get_double(&input);
    dperf_input forms[DPERF_FORM_COUNT];
    for (dperf_form form = 0; form < DPERF_FORM_COUNT; form++) {
        forms[form] = dperf_get_section(&input);
    }
    if (!dperf_input_consumed(&input) || rank >= rank_count || rank_count > DPERF_MAX_RANKS) {
        return dperf_fail(error, "a trace of at most %d ranks cannot have rank %u of %u", DPERF_MAX_RANKS, rank,
                          rank_count);
    }
    if (!merger->ranks) {
        merger->rank_count = rank_count;
        merger->ranks = dperf_alloc(rank_count, sizeof *merger->ranks);
    }
    if (rank_count != merger->rank_count || merger->ranks[rank].present) {
        return dperf_fail(error, "rank %u of %u belongs to another run than the ranks before it", rank, rank_count);
    }
    merger->ranks[rank] = (merged_rank){.present = true, .complete = complete};
    for (size_t column = 0; column < DPERF_COLUMN_COUNT; column++) {
        merger->ranks[rank].sections[column] = pool_section(&merger->pools[column], sections[column]);
    }
    for (dperf_form form = 0; form < DPERF_FORM_COUNT; form++) {
        merger->ranks[rank].series[form] = forms[form].at < forms[form].end
                                               ? pool_section(&merger->pools[DPERF_COLUMN_SERIES], forms[form])
                                               : merger->ranks[rank].sections[DPERF_COLUMN_SERIES];
    }
    merger->noise += noise;
    return true;
}

bool dperf_merger_add(dperf_merger *merger, dperf_writer *writer, const dperf_rank_info *info, dperf_error *error)
{
    dperf_bytes part = {0};
    dperf_writer_encode(writer, info, &part);
    const bool added = add_part(merger, &part, error);
    free(part.items);
    return added;
}

static bool add_part_file(dperf_merger *merger, const char *path)
{
    dperf_error error;
    dperf_bytes file = {0};
    dperf_bytes part = {0};
    const bool added = dperf_read_file(path, DPERF_MAX_TRACE_BYTES, &file, &error) &&
                       dperf_container_unpack(DPERF_PART_SIGNATURE, dperf_input_over(file.items, file.count),
                                              DPERF_MAX_TRACE_BYTES, &part, &error) &&
                       add_part(merger, &part, &error);
    free(part.items);
    free(file.items);
    return added;
}

static int is_part(const struct dirent *entry)
{
    const char *const suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, DPERF_PART_SUFFIX) == 0;
}

uint32_t dperf_merger_add_folder(dperf_merger *merger, const char *folder)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_part, versionsort);
    uint32_t added = 0;
    for (int i = 0; i < count; i++) {
        char *const path = dperf_format("%s/%s", folder, entries[i]->d_name);
        added += add_part_file(merger, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return added;
}

static void pool_signatures(dperf_merger *merger)
{
    dperf_pool *const pool = dperf_pool_new();
    DPERF_EACH (info, merger->pools[DPERF_COLUMN_INFO].sections) {
        dperf_pool_add(pool, info);
    }
    DPERF_EACH (info, merger->pools[DPERF_COLUMN_INFO].sections) {
        dperf_pool_apply(pool, info);
    }
    dperf_pool_free(pool);
}

/* Marks the run as incomplete if a rank is, and stands in a rank without steps for each that is missing. */
static void account_for_ranks(dperf_merger *merger, dperf_run_info *run)
{
    uint32_t unfinished = 0;
    uint32_t first = 0;
    for (uint32_t rank = 0; rank < merger->rank_count; rank++) {
        merged_rank *const merged = &merger->ranks[rank];
        if (!merged->complete && unfinished++ == 0) {
            first = rank;
        }
        for (size_t column = 0; !merged->present && column < DPERF_COLUMN_COUNT; column++) {
            merged->sections[column] = pool_section(&merger->pools[column], dperf_input_over(NULL, 0));
        }
    }
    run->ranks = merger->rank_count;
    run->complete &= !unfinished;
    if (unfinished && !run->failure) {
        run->failure = dperf_format("rank %u %s, and %u of %u ranks in all are unfinished", first,
                                    merger->ranks[first].present ? "did not reach MPI_Finalize" : "left no record",
                                    unfinished, run->ranks);
    }
}

/* Each rank has 0 and a section, or how many ranks before it the same section was last used. */
static void encode_column(const dperf_merger *merger, dperf_column column, dperf_bytes *encoded)
{
    const section_pool *const pool = &merger->pools[column];
    uint32_t *const ranks_until_use = dperf_alloc(pool->sections.count, sizeof *ranks_until_use);
    for (uint32_t rank = 0; rank < merger->rank_count; rank++) {
        const uint32_t section = merger->ranks[rank].sections[column];
        dperf_put_unsigned(encoded, ranks_until_use[section] ? rank + 1 - ranks_until_use[section] : 0);
        if (!ranks_until_use[section]) {
            dperf_put_section(encoded, &pool->sections.items[section]);
        }
        ranks_until_use[section] = rank + 1;
    }
    free(ranks_until_use);
}

static bool write_file(const char *path, bool replace, const dperf_bytes *file, dperf_error *error)
{
    dperf_output output;
    if (!dperf_output_open(&output, path, replace, error)) {
        return false;
    }
    fwrite(file->items, 1, file->count, output.stream);
    return dperf_output_commit(&output, error);
}

static void encode_pieces(dperf_merger *merger, const dperf_run_info *run, dperf_form_choice choice,
                          dperf_bytes *pieces)
{
    for (merged_rank *rank = merger->ranks; rank < merger->ranks + merger->rank_count; rank++) {
        if (rank->present) {
            rank->sections[DPERF_COLUMN_SERIES] = rank->series[choice.form];
        }
    }
    dperf_bytes run_info = {0};
    dperf_run_info_encode(run, &run_info);
    dperf_put_section(&pieces[0], &run_info);
    free(run_info.items);
    for (dperf_column column = 0; column < DPERF_COLUMN_COUNT; column++) {
        encode_column(merger, column, &pieces[column]);
    }
    dperf_put_unsigned(&pieces[DPERF_COLUMN_COUNT - 1], choice.gain);
}

static void encode_content(dperf_merger *merger, const dperf_run_info *run, dperf_form_choice choice,
                           dperf_bytes *content)
{
    dperf_bytes pieces[DPERF_COLUMN_COUNT] = {0};
    encode_pieces(merger, run, choice, pieces);
    for (size_t column = 0; column < DPERF_COLUMN_COUNT; column++) {
        dperf_bytes_add(content, pieces[column].items, pieces[column].count);
        free(pieces[column].items);
    }
}

typedef struct {
    dperf_merger *merger;
    const dperf_run_info *run;
} merged_run;

static dperf_trace *open_choice(void *context, dperf_form_choice choice)
{
    const merged_run *const merged = context;
    dperf_bytes content = {0};
    encode_content(merged->merger, merged->run, choice, &content);
    dperf_error unused;
    return dperf_trace_decode(content, REHEARSAL_BYTES, &unused);
}

static bool forms_differ(const dperf_merger *merger, dperf_form one, dperf_form other)
{
    for (const merged_rank *rank = merger->ranks; rank < merger->ranks + merger->rank_count; rank++) {
        if (rank->series[one] != rank->series[other]) {
            return true;
        }
    }
    return false;
}

static dperf_form_choice choose_form(dperf_merger *merger, const dperf_run_info *run)
{
    dperf_form_offers offers = {.ranks = merger->rank_count,
                                .noise = merger->noise / merger->rank_count,
                                .open = run->complete ? open_choice : NULL,
                                .context = &(merged_run){merger, run}};
    for (dperf_form form = 0; form < DPERF_FORM_COUNT; form++) {
        offers.is_offered[form] = form == DPERF_FORM_USUAL || forms_differ(merger, form, DPERF_FORM_USUAL);
    }
    return dperf_choose_form(&offers);
}

void dperf_merger_content(dperf_merger *merger, dperf_run_info *run, dperf_bytes *content)
{
    account_for_ranks(merger, run);
    encode_content(merger, run, choose_form(merger, run), content);
}

bool dperf_merger_write(dperf_merger *merger, dperf_run_info *run, const char *path, bool replace, dperf_error *error)
{
    if (!merger->ranks) {
        if (run->ranks > DPERF_MAX_RANKS) {
            return dperf_fail(error, "a trace has at most %d ranks", DPERF_MAX_RANKS);
        }
        merger->rank_count = run->ranks ? run->ranks : 1;
        merger->ranks = dperf_alloc(merger->rank_count, sizeof *merger->ranks);
    }
    dperf_bytes pieces[DPERF_COLUMN_COUNT] = {0};
    pool_signatures(merger);
    account_for_ranks(merger, run);
    encode_pieces(merger, run, choose_form(merger, run), pieces);
    dperf_bytes file = {0};
    const bool written = dperf_container_pack(DPERF_TRACE_SIGNATURE, pieces, DPERF_COLUMN_COUNT, true, &file, error) &&
                         write_file(path, replace, &file, error);
    free(file.items);
    for (size_t column = 0; column < DPERF_COLUMN_COUNT; column++) {
        free(pieces[column].items);
    }
    return written;
}
