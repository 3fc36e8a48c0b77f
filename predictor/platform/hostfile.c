#include "predictor/platform/hostfile.h"

#include "common/base/hash.h"
#include "common/base/text_file.h"

#include <string.h>

#define BLANKS " \t"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_SLOTS = 1 << 20
};

static bool parse_slots(const char *text, uint32_t *slots, dperf_error *error)
{
    const unsigned long long number = text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
    *slots = (uint32_t)number;
    return (number >= 1 && number <= MAX_SLOTS) ||
           dperf_fail(error, "'%s' is no count of slots from 1 to %d", text, MAX_SLOTS);
}

/* Reads what follows the name, such as "slots=4 max_slots=8". */
static bool parse_options(char *rest, uint32_t *slots, dperf_error *error)
{
    uint32_t most = 0;
    for (const char *key; (key = strtok_r(NULL, BLANKS "=", &rest));) {
        const bool is_count = strcmp(key, "slots") == 0 || strcmp(key, "cpu") == 0 || strcmp(key, "count") == 0;
        const bool is_limit = strcmp(key, "max_slots") == 0 || strcmp(key, "max-slots") == 0;
        const char *const value = strtok_r(NULL, BLANKS "=", &rest);
        if (!value || !(is_count || is_limit)) {
            return dperf_fail(error, "cannot read '%s'; a line is HOST, HOST:N or HOST slots=N", key);
        }
        if (!parse_slots(value, is_count ? slots : &most, error)) {
            return false;
        }
    }
    *slots = *slots ? *slots : most;
    return true;
}

static bool parse_line(char *text, const dperf_hosts *hosts, const dperf_map *by_name, dperf_hostfile *lines,
                       dperf_error *error)
{
    text[strcspn(text, "#")] = '\0';
    char *rest = NULL;
    char *const name = strtok_r(text, BLANKS, &rest);
    if (!name) {
        return true;
    }
    uint32_t slots = 0;
    char *const colon = strrchr(name, ':');
    if (colon && !dperf_map_find(by_name, dperf_hash_string(name))) {
        *colon = '\0';
        if (!parse_slots(colon + 1, &slots, error)) {
            return false;
        }
    }
    const uint32_t *const host = dperf_map_find(by_name, dperf_hash_string(name));
    if (!host) {
        return dperf_fail(error, "the platform has no host '%s'; its hosts run from '%s' to '%s'", name,
                          hosts->items[0].name, hosts->items[hosts->count - 1].name);
    }
    if (!parse_options(rest, &slots, error)) {
        return false;
    }
    DPERF_PUSH(*lines, (dperf_hostfile_line){*host, slots});
    return true;
}

static bool parse_lines(const char *path, char *text, const dperf_hosts *hosts, dperf_hostfile *lines,
                        dperf_error *error)
{
    dperf_map by_name = {0};
    for (uint32_t i = 0; i < hosts->count; i++) {
        dperf_map_put(&by_name, dperf_hash_string(hosts->items[i].name), i);
    }
    bool valid = true;
    for (size_t number = 1; valid && text; number++) {
        valid = parse_line(strsep(&text, "\n"), hosts, &by_name, lines, error) ||
                dperf_fail(error, "%s:%zu: %s", path, number, error->message);
    }
    dperf_map_free(&by_name);
    return valid && (lines->count > 0 || dperf_fail(error, "the hostfile %s names no host", path));
}

bool dperf_read_hostfile(const char *path, const dperf_hosts *hosts, dperf_hostfile *lines, dperf_error *error)
{
    dperf_bytes content = {0};
    const bool valid =
        dperf_read_text(path, MAX_FILE_BYTES, &content, error) && parse_lines(path, content.items, hosts, lines, error);
    free(content.items);
    return valid;
}
