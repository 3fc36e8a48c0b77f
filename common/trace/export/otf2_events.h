/* The records of one MPI call in OTF2. */
#ifndef DPERF_COMMON_TRACE_EXPORT_OTF2_EVENTS_H
#define DPERF_COMMON_TRACE_EXPORT_OTF2_EVENTS_H

#include "common/base/hash.h"
#include "common/trace/export/canvas.h"
#include "common/trace/export/otf2_format.h"

typedef struct {
    dperf_drawn_call made; /* whose step is gone */
    dperf_event event;
    uint64_t number; /* of its transfer, or 0 while it has none */
} dperf_otf2_request;

typedef struct {
    OTF2_EvtWriter *writer;
    dperf_map request_of_id;
    DPERF_ARRAY(dperf_otf2_request) requests;
    uint64_t transfers;
} dperf_otf2_rank;

/* What lies between the call's Enter and its Leave. A communicator's reference is its index in the canvas. */
bool dperf_otf2_put_records(dperf_otf2_rank *rank, const dperf_canvas *canvas, const dperf_drawn_call *call);

#endif
