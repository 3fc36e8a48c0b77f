/* What the probe prints, and a calibrated platform keeps: records of the form SCOPE NAME SIZE VALUE SPREAD.
 * VALUE is a median, in seconds, bytes or units a second. SPREAD is the relative scatter of the trials.
 *
 *   far, near      between nodes, and inside one
 *     one-way SIZE   a message, on a link that has had time to rest
 *     send, isend, receive SIZE   the call itself, with the partner ready or the message already there
 *     large-send, large-receive SIZE   the same calls from the eager limit on
 *     exchange SIZE  a message each way at once
 *     exchange-train SIZE   one of several such, without a pause between them
 *     slips SIZE     the chance that of two such, which start in step, the second takes turns
 *     eager          the size from which a send waits for its receiver
 *     progress       1 when a message of that size arrives while both ranks are outside MPI
 *     burst          the bytes that a rested link lets through ahead of its rate
 *     drained SIZE   the round trip of messages with empty replies, that leave such a link no rest
 *     lost           the share of the time that went to trials far slower than their median
 *   node
 *     cores, hidden-cores, packages, memory-nodes, speed
 *     memory CORES   the bandwidth with so many cores busy
 *     one-machine    1 when both ends of `far` were on the same machine
 *     cpu            has the model's name in place of the numbers
 *   operation
 *     the cost of each in common/probes/operations.def, and the sizes of caches and vectors
 * A reader skips the names that it does not know. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PROTOCOL_H
#define DPERF_PREDICTOR_CALIBRATION_PROTOCOL_H

/* Comes before each record in the launcher's output. */
#define DPERF_PROBE_MARK "dperf-probe: "

#endif
