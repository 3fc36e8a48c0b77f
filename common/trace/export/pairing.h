/* Pairs the sends and receives of a run, and draws each message once both of its ends are over. */
#ifndef DPERF_COMMON_TRACE_EXPORT_PAIRING_H
#define DPERF_COMMON_TRACE_EXPORT_PAIRING_H

#include "common/base/hash.h"
#include "common/trace/export/canvas.h"

/* Times that are not known yet are 0. */
typedef DPERF_ARRAY(dperf_message) dperf_messages;

/* All zero but the canvas is empty. */
typedef struct {
    dperf_canvas *canvas;
    dperf_messages messages;
    DPERF_ARRAY(uint32_t) unused;
    dperf_map counts;  /* of the ends on each side of a channel */
    dperf_map waiting; /* messages with one end, by channel and number */
} dperf_pairing;

/* The index of the next message between two ranks that lacks this end. `context` stands for a communicator. */
uint32_t dperf_pair_end(dperf_pairing *pairing, uint64_t context, dperf_message address, bool is_send);
/* To be called when `left` or `received` was set. The index may then be used again. */
void dperf_pairing_update(dperf_pairing *pairing, uint32_t index);
/* Draws the messages that no wait completed, releases all, and gives the number of ends without a partner. */
uint64_t dperf_pairing_finish(dperf_pairing *pairing);

#endif
