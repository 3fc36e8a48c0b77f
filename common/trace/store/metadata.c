#include "common/base/hash.h"
#include "common/trace/store/metadata_codec.h"
#include "common/trace/store/metadata_fields.h"

#include <math.h>
#include <string.h>

#define FIELD(number, kind, structure, member)                                                                         \
    {.tag = number, .name = #member, .type = DPERF_FIELD_##kind, .offset = offsetof(structure, member)}
#define LIST(number, structure, member, item, fields)                                                                  \
    {number, #member, DPERF_FIELD_RECORDS, offsetof(structure, member), fields, sizeof(item)}

static const dperf_field site_fields[] = {
    FIELD(1, NAME, dperf_site, module),
    FIELD(2, NUMBER64, dperf_site, offset),
    FIELD(3, NUMBER64, dperf_site, build),
    FIELD(4, NUMBER32, dperf_site, caller),
    {0},
};

static const dperf_field block_fields[] = {
    FIELD(1, NUMBER64, dperf_block, loop_id),
    FIELD(2, NAME, dperf_block, file),
    FIELD(3, NUMBER32, dperf_block, line),
    FIELD(4, NUMBER32, dperf_block, shortened),
    FIELD(5, NUMBER64, dperf_block, calls),
    FIELD(6, NUMBER64, dperf_block, iterations),
    FIELD(7, NUMBER64, dperf_block, iterations_run),
    FIELD(8, NUMBER64, dperf_block, run_ns),
    FIELD(9, REAL, dperf_block, relative_error),
    FIELD(10, REAL, dperf_block, bytes),
    FIELD(12, NUMBER32, dperf_block, weighed),
    FIELD(11, TEXT, dperf_block, reason),
    {0},
};

static const dperf_field estimate_fields[] = {
    FIELD(1, NUMBER32, dperf_estimate, block),
    FIELD(2, REAL, dperf_estimate, ns_per_unit),
    {0},
};

static const dperf_field charge_fields[] = {
    FIELD(1, NAME, dperf_operation_charge, operation),
    FIELD(2, REAL, dperf_operation_charge, ns),
    FIELD(3, REAL, dperf_operation_charge, cost_ns),
    {0},
};

static const dperf_field traffic_fields[] = {
    FIELD(1, NUMBER64, dperf_traffic_point, cache_bytes), FIELD(2, NUMBER32, dperf_traffic_point, bytes_per_ms),
    FIELD(3, REAL, dperf_traffic_point, weight),          FIELD(4, REAL, dperf_traffic_point, windows),
    FIELD(5, REAL, dperf_traffic_point, squares),         {0},
};

#define WORK_FIELD(number, label, kind)                                                                                \
    {.tag = number, .name = label, .type = DPERF_FIELD_NUMBER32, .offset = offsetof(dperf_signature, work[kind])}

static const dperf_field signature_fields[] = {
    FIELD(1, NUMBER32, dperf_signature, from_site),
    FIELD(2, NUMBER32, dperf_signature, to_site),
    WORK_FIELD(3, "general", DPERF_WORK_GENERAL),
    WORK_FIELD(4, "scalar", DPERF_WORK_SCALAR),
    WORK_FIELD(5, "chain", DPERF_WORK_CHAIN),
    WORK_FIELD(6, "vector", DPERF_WORK_VECTOR),
    WORK_FIELD(7, "divide", DPERF_WORK_DIVIDE),
    WORK_FIELD(8, "vector_divide", DPERF_WORK_VECTOR_DIVIDE),
    WORK_FIELD(9, "chase", DPERF_WORK_CHASE),
    FIELD(10, NUMBER32, dperf_signature, vector_bits),
    FIELD(11, NUMBER32, dperf_signature, written),
    FIELD(12, NUMBER32, dperf_signature, unevenness),
    FIELD(21, NUMBER32, dperf_signature, faults_per_second),
    FIELD(20, NUMBER32, dperf_signature, overwritten),
    FIELD(14, NUMBER32, dperf_signature, parallel),
    FIELD(15, NUMBER32, dperf_signature, busy),
    FIELD(16, NUMBER32, dperf_signature, meetings_per_second),
    FIELD(17, NUMBER64, dperf_signature, file_bytes_per_second),
    FIELD(18, REAL, dperf_signature, ns),
    FIELD(19, REAL, dperf_signature, sampled_ns),
    LIST(13, dperf_signature, traffic, dperf_traffic_point, traffic_fields),
    {0},
};

const dperf_field dperf_rank_fields[] = {
    FIELD(1, TEXT, dperf_rank_info, host),
    FIELD(2, TEXT, dperf_rank_info, cpu_model),
    FIELD(3, NUMBER32, dperf_rank_info, host_cores),
    FIELD(4, NUMBER32, dperf_rank_info, host_ranks),
    FIELD(5, NUMBER32, dperf_rank_info, threads),
    FIELD(6, FLAG, dperf_rank_info, complete),
    FIELD(40, NUMBER32, dperf_rank_info, node),
    LIST(7, dperf_rank_info, sites, dperf_site, site_fields),
    FIELD(8, TEXTS, dperf_rank_info, regions),
    FIELD(9, TEXTS, dperf_rank_info, counters),
    FIELD(10, TEXTS, dperf_rank_info, warnings),
    LIST(11, dperf_rank_info, block_table.blocks, dperf_block, block_fields),
    LIST(12, dperf_rank_info, block_table.estimates, dperf_estimate, estimate_fields),
    LIST(60, dperf_rank_info, block_table.charges, dperf_operation_charge, charge_fields),
    FIELD(30, NUMBER64, dperf_rank_info, wall_ns),
    FIELD(13, NUMBER64, dperf_rank_info, user_ns),
    FIELD(14, NUMBER64, dperf_rank_info, system_ns),
    FIELD(15, NUMBER64, dperf_rank_info, peak_memory_bytes),
    FIELD(16, REAL, dperf_rank_info, core_flops),
    FIELD(25, REAL, dperf_rank_info, memory_bandwidth),
    FIELD(26, NUMBER32, dperf_rank_info, probe_alone),
    FIELD(27, NUMBER32, dperf_rank_info, probe_mean),
    LIST(70, dperf_rank_info, signatures, dperf_signature, signature_fields),
    FIELD(71, TEXT, dperf_rank_info, recorded_on.design),
    FIELD(72, NUMBER32, dperf_rank_info, recorded_on.clock_mhz),
    FIELD(73, NUMBER32, dperf_rank_info, recorded_on.nominal_mhz),
    FIELD(74, NUMBER32, dperf_rank_info, recorded_on.vector_bits),
    FIELD(75, NUMBER64, dperf_rank_info, recorded_on.l2_bytes),
    FIELD(76, NUMBER64, dperf_rank_info, recorded_on.l3_bytes),
    FIELD(77, NUMBER32, dperf_rank_info, recorded_on.cores_per_l3),
    FIELD(78, NUMBER32, dperf_rank_info, recorded_on.memory_latency_ns),
    FIELD(79, NUMBER32, dperf_rank_info, recorded_on.usable_cores),
    FIELD(80, NUMBER32, dperf_rank_info, team),
    FIELD(81, NUMBER64, dperf_rank_info, data_bytes),
    FIELD(82, NUMBER32, dperf_rank_info, turn_ns),
    FIELD(83, REAL, dperf_rank_info, resized_by),
    FIELD(100, FLAG, dperf_rank_info, polls_while_working),
    FIELD(84, NUMBER32, dperf_rank_info, recorded_on.fault_ns),
    {0},
};

const dperf_field dperf_run_fields[] = {
    FIELD(1, NUMBER32, dperf_run_info, ranks),
    FIELD(2, NUMBER32, dperf_run_info, mode),
    FIELD(3, REAL, dperf_run_info, epsilon),
    FIELD(4, TEXTS, dperf_run_info, command),
    FIELD(5, TEXTS, dperf_run_info, parameters),
    FIELD(6, TEXT, dperf_run_info, mpi_library),
    FIELD(7, FLAG, dperf_run_info, uses_mpi),
    FIELD(30, FLAG, dperf_run_info, counts_flops),
    FIELD(8, NUMBER64, dperf_run_info, start_date),
    FIELD(9, NUMBER64, dperf_run_info, stop_date),
    FIELD(10, FLAG, dperf_run_info, complete),
    FIELD(11, TEXT, dperf_run_info, failure),
    FIELD(12, TEXTS, dperf_run_info, notes),
    FIELD(13, TEXTS, dperf_run_info, warnings),
    FIELD(14, TEXTS, dperf_run_info, hints),
    FIELD(50, FLAG, dperf_run_info, extrapolated),
    FIELD(51, REAL, dperf_run_info, extrapolated_compute_error),
    FIELD(52, REAL, dperf_run_info, extrapolated_message_error),
    {0},
};

bool dperf_field_is_list(const dperf_field *member)
{
    return member->type == DPERF_FIELD_TEXTS || member->type == DPERF_FIELD_RECORDS;
}

size_t dperf_field_item_size(const dperf_field *member)
{
    return member->type == DPERF_FIELD_TEXTS ? sizeof(char *) : member->item_size;
}

dperf_field_values dperf_values_of(const dperf_field *member, const void *record)
{
    dperf_field_values values = {.items = (char *)record + member->offset, .count = 1};
    if (dperf_field_is_list(member)) {
        memcpy(&values, (const char *)record + member->offset, sizeof values);
    }
    return values;
}

uint64_t dperf_field_number(const dperf_field *member, const void *value)
{
    return member->type == DPERF_FIELD_FLAG       ? *(const bool *)value
           : member->type == DPERF_FIELD_NUMBER32 ? *(const uint32_t *)value
                                                  : *(const uint64_t *)value;
}

static void free_record(const dperf_field *fields, void *record)
{
    for (const dperf_field *member = fields; member->tag; member++) {
        const dperf_field_values values = dperf_values_of(member, record);
        for (size_t i = 0; i < values.count; i++) {
            void *const value = values.items + i * dperf_field_item_size(member);
            if (member->type == DPERF_FIELD_RECORDS) {
                free_record(member->item_fields, value);
            } else if (member->type == DPERF_FIELD_TEXT || member->type == DPERF_FIELD_NAME ||
                       member->type == DPERF_FIELD_TEXTS) {
                free(*(char **)value);
            }
        }
        if (dperf_field_is_list(member)) {
            free(values.items);
        }
    }
}

static void encode_record(const dperf_field *fields, const void *record, dperf_bytes *encoded);

/* Writes nothing for a value that is not known. */
static void encode_value(const dperf_field *member, const void *value, dperf_bytes *encoded)
{
    if (member->type == DPERF_FIELD_RECORDS) {
        encode_record(member->item_fields, value, encoded);
    } else if (member->type == DPERF_FIELD_TEXT || member->type == DPERF_FIELD_NAME ||
               member->type == DPERF_FIELD_TEXTS) {
        if (*(char *const *)value) {
            dperf_put_string(encoded, *(char *const *)value);
        }
    } else if (member->type == DPERF_FIELD_REAL) {
        if (*(const double *)value != 0) {
            dperf_put_double(encoded, *(const double *)value);
        }
    } else {
        const uint64_t number = dperf_field_number(member, value);
        if (number) {
            dperf_put_unsigned(encoded, number);
        }
    }
}

static void encode_record(const dperf_field *fields, const void *record, dperf_bytes *encoded)
{
    dperf_bytes content = {0};
    for (const dperf_field *member = fields; member->tag; member++) {
        const dperf_field_values values = dperf_values_of(member, record);
        for (size_t i = 0; i < values.count; i++) {
            content.count = 0;
            encode_value(member, values.items + i * dperf_field_item_size(member), &content);
            if (content.count || member->type == DPERF_FIELD_RECORDS) {
                dperf_put_unsigned(encoded, member->tag);
                dperf_put_section(encoded, &content);
            }
        }
    }
    free(content.items);
}

static bool decode_record(const dperf_field *fields, void *record, dperf_input input, dperf_arena *arena);

static bool decode_value(const dperf_field *member, void *value, dperf_input content, dperf_arena *arena)
{
    switch (member->type) {
    case DPERF_FIELD_RECORDS:
        return decode_record(member->item_fields, value, content, arena);
    case DPERF_FIELD_FLAG:
        *(bool *)value = dperf_get_index(&content, 2);
        break;
    case DPERF_FIELD_NUMBER32:
        *(uint32_t *)value = dperf_get_index(&content, UINT64_MAX);
        break;
    case DPERF_FIELD_NUMBER64:
        *(uint64_t *)value = dperf_get_unsigned(&content);
        break;
    case DPERF_FIELD_REAL:
        *(double *)value = dperf_get_double(&content);
        dperf_require(&content, isfinite(*(double *)value) && *(double *)value >= 0);
        break;
    case DPERF_FIELD_TEXT:
    case DPERF_FIELD_NAME:
    case DPERF_FIELD_TEXTS:
        *(const char **)value = dperf_get_string(&content);
        break;
    }
    return dperf_input_consumed(&content);
}

/* Finds the next field with that tag. */
static bool next_field(dperf_input *input, uint32_t tag, dperf_input *content)
{
    while (input->at < input->end) {
        const uint64_t found = dperf_get_unsigned(input);
        *content = dperf_get_section(input);
        if (found == tag) {
            return true;
        }
    }
    return false;
}

static bool decode_field(const dperf_field *member, void *record, dperf_input input, dperf_arena *arena)
{
    dperf_input content;
    dperf_field_values values = {.items = (char *)record + member->offset};
    for (dperf_input ahead = input; next_field(&ahead, member->tag, &content);) {
        values.count++;
    }
    if (dperf_field_is_list(member) && values.count) {
        /* One more, as lists of texts end with NULL. */
        values.items = dperf_arena_take(arena, &input, values.count + 1, dperf_field_item_size(member));
        memcpy((char *)record + member->offset, &values, sizeof values);
    } else if (member->type == DPERF_FIELD_NAME) {
        *(const char **)values.items = "";
    }
    for (char *value = values.items; next_field(&input, member->tag, &content);
         value += dperf_field_item_size(member)) {
        dperf_require(&input, decode_value(member, value, content, arena));
    }
    return !input.failed;
}

static bool decode_record(const dperf_field *fields, void *record, dperf_input input, dperf_arena *arena)
{
    for (const dperf_field *member = fields; member->tag; member++) {
        if (!decode_field(member, record, input, arena)) {
            return false;
        }
    }
    return true;
}

const char *dperf_mode_name(dperf_mode mode)
{
    static const char *const names[DPERF_MODE_COUNT] = {"exact", "threshold", "model"};
    return names[mode];
}

static uint64_t site_key(const dperf_rank_info *rank, uint32_t number)
{
    enum {
        MOST_FRAMES = 64
    };
    uint64_t key = 0;
    for (int frame = 0; frame < MOST_FRAMES && number > 0 && number <= rank->sites.count; frame++) {
        const dperf_site *const site = &rank->sites.items[number - 1];
        key = dperf_hash_mix(key ^ dperf_hash_string(site->module ? site->module : ""), site->offset);
        number = site->caller;
    }
    return key;
}

uint64_t dperf_stretch_key(const dperf_rank_info *rank, const dperf_signature *signature)
{
    return dperf_hash_mix(site_key(rank, signature->from_site), site_key(rank, signature->to_site));
}

void dperf_run_info_free(dperf_run_info *run)
{
    free_record(dperf_run_fields, run);
    *run = (dperf_run_info){0};
}

void dperf_rank_info_free(dperf_rank_info *rank)
{
    free_record(dperf_rank_fields, rank);
    *rank = (dperf_rank_info){0};
}

void dperf_run_info_encode(const dperf_run_info *run, dperf_bytes *encoded)
{
    encode_record(dperf_run_fields, run, encoded);
}

void dperf_rank_info_encode(const dperf_rank_info *rank, dperf_bytes *encoded)
{
    encode_record(dperf_rank_fields, rank, encoded);
}

bool dperf_run_info_decode(dperf_run_info *run, dperf_input input, dperf_arena *arena)
{
    return decode_record(dperf_run_fields, run, input, arena) && run->mode < DPERF_MODE_COUNT;
}

bool dperf_rank_info_decode(dperf_rank_info *rank, dperf_input input, dperf_arena *arena)
{
    if (!decode_record(dperf_rank_fields, rank, input, arena)) {
        return false;
    }
    DPERF_EACH (estimate, rank->block_table.estimates) {
        if (estimate->block >= rank->block_table.blocks.count) {
            return false;
        }
    }
    return true;
}
