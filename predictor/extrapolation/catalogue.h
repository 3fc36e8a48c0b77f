/* The call sites and the loops of all recordings of a program, under common numbers. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_CATALOGUE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_CATALOGUE_H

#include "predictor/report/profile/sites.h"

/* When two sites count as one. Compilers copy calls, and only source lines reveal that; without them, the structure may
 * still show through the names of the calls alone. */
typedef enum {
    DPERF_BY_LINE,
    DPERF_BY_ADDRESS,
    DPERF_BY_CALL,
    DPERF_LIKENESS_COUNT
} dperf_likeness;

typedef struct {
    dperf_call call;
    uint32_t frame;  /* as an event's `site`, in the catalogue's `common` */
    uint32_t region; /* likewise, of a mark */
    uint32_t place;  /* in `lines` */
    uint32_t first_like[DPERF_LIKENESS_COUNT];
} dperf_known_site;

typedef struct {
    DPERF_ARRAY(dperf_known_site) sites;
    dperf_rank_info common; /* its sites, regions and blocks */
    dperf_sites lines;
    dperf_map frames;
    dperf_map regions;
    dperf_map blocks;
    dperf_map likes[DPERF_LIKENESS_COUNT];
} dperf_catalogue;

dperf_catalogue dperf_catalogue_new(void);
void dperf_catalogue_free(dperf_catalogue *catalogue);

/* These give the common number of something in a rank's trace, and add it if it is new. */
uint32_t dperf_catalogue_site(dperf_catalogue *catalogue, const dperf_rank_info *rank, const dperf_event *event);
uint32_t dperf_catalogue_block(dperf_catalogue *catalogue, const dperf_block *block);

/* Such as "MPI_Send at halo.c:42" and "the loop at halo.c:50". The caller frees them. */
char *dperf_known_site_name(const dperf_catalogue *catalogue, uint32_t site);
char *dperf_known_block_name(const dperf_catalogue *catalogue, uint32_t block);

#endif
