#include "common/base/hash.h"

#include "common/base/memory.h"

#include <endian.h>
#include <string.h>

uint64_t dperf_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, size - at < 8 ? size - at : 8);
        hash = dperf_hash_mix(hash, le64toh(word));
    }
    return dperf_hash_mix(hash, size);
}

uint64_t dperf_hash_string(const char *text)
{
    return dperf_hash_bytes(0, text, strlen(text));
}

static size_t home_of(const dperf_map *map, uint64_t key)
{
    return (size_t)dperf_hash_mix(0, key) & (map->capacity - 1);
}

/* The slot that holds `key`, or the free one where it belongs. */
static dperf_map_slot *slot_of(const dperf_map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].used && map->slots[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

static dperf_map_slot *claim(dperf_map *map, uint64_t key, uint32_t fresh)
{
    if (2 * map->count >= map->capacity) {
        const dperf_map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->slots = dperf_alloc(map->capacity, sizeof *map->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].used) {
                *slot_of(map, old.slots[i].key) = old.slots[i];
            }
        }
        free(old.slots);
    }
    dperf_map_slot *const slot = slot_of(map, key);
    if (!slot->used) {
        *slot = (dperf_map_slot){.key = key, .value = fresh, .used = true};
        map->count++;
    }
    return slot;
}

uint32_t *dperf_map_find(const dperf_map *map, uint64_t key)
{
    dperf_map_slot *const slot = map->capacity ? slot_of(map, key) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

uint32_t dperf_map_intern(dperf_map *map, uint64_t key, uint32_t fresh)
{
    return claim(map, key, fresh)->value;
}

void dperf_map_put(dperf_map *map, uint64_t key, uint32_t value)
{
    claim(map, key, value)->value = value;
}

void dperf_map_remove(dperf_map *map, uint64_t key)
{
    if (!dperf_map_find(map, key)) {
        return;
    }
    /* Later entries of the same run move up, so that no search stops at the hole. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_of(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = false;
    map->count--;
}

void dperf_map_free(dperf_map *map)
{
    free(map->slots);
    *map = (dperf_map){0};
}
