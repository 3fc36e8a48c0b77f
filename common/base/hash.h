/* Hashes that are the same on every machine and in every release, and a map keyed by 64-bit numbers. */
#ifndef DPERF_COMMON_BASE_HASH_H
#define DPERF_COMMON_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Folds `value` into `hash`. With a counter as `value` it also serves as a seeded random sequence. */
static inline uint64_t dperf_hash_mix(uint64_t hash, uint64_t value)
{
    uint64_t mixed = (hash + UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xd6e8feb86659fd93) ^ value;
    mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 29)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 32);
}

/* The same sequence, spread evenly from 0 up to 1. */
static inline double dperf_hash_fraction(uint64_t hash, uint64_t value)
{
    return (double)(dperf_hash_mix(hash, value) >> 11) * 0x1p-53;
}

uint64_t dperf_hash_bytes(uint64_t hash, const void *data, size_t size);
uint64_t dperf_hash_string(const char *text);

typedef struct {
    uint64_t key;
    uint32_t value;
    bool used;
} dperf_map_slot;

/* All zero is empty. */
typedef struct {
    dperf_map_slot *slots;
    size_t count;
    size_t capacity;
} dperf_map;

/* The value under `key`, or NULL. The pointer holds until the map next changes. */
uint32_t *dperf_map_find(const dperf_map *map, uint64_t key);
/* The value under `key`, after storing `fresh` there if it had none. */
uint32_t dperf_map_intern(dperf_map *map, uint64_t key, uint32_t fresh);
void dperf_map_put(dperf_map *map, uint64_t key, uint32_t value);
void dperf_map_remove(dperf_map *map, uint64_t key);
void dperf_map_free(dperf_map *map);

#endif
