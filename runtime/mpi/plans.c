#include "runtime/mpi/plans.h"

#include <stdio.h>
#include <string.h>

enum {
    TAGS = 64 /* that come round, so that a loop which makes plans still repeats */
};

void dperf_plan_begin(dperf_frame *frame)
{
    const char *const name = dperf_call_name(frame->step.event.call) + strlen("MPI_");
    char nonblocking[64];
    snprintf(nonblocking, sizeof nonblocking, "MPI_I%.*s", (int)(strlen(name) - strlen("_init")), name);
    dperf_call_find(nonblocking, &frame->step.event.call);
}

static void *copy_list(char **room, const void *list, size_t size)
{
    void *const copy = size ? memcpy(*room, list, size) : NULL;
    *room += size;
    return copy;
}

dperf_event *dperf_plan_keep(dperf_frame *frame)
{
    const dperf_event *const event = &frame->step.event;
    const size_t send_size = event->send_size_count * sizeof *event->send_sizes;
    const size_t receive_size = event->receive_size_count * sizeof *event->receive_sizes;
    const size_t members_size = event->member_count * sizeof *event->members;
    dperf_event *const plan = dperf_alloc(1, sizeof *plan + send_size + receive_size + members_size);
    char *room = (char *)(plan + 1);
    *plan = *event;
    plan->send_sizes = copy_list(&room, event->send_sizes, send_size);
    plan->receive_sizes = copy_list(&room, event->receive_sizes, receive_size);
    plan->members = copy_list(&room, event->members, members_size);
    const uint32_t earlier = event->comm == DPERF_NO_ID ? 0 : dperf_comm_add_plan(event->comm);
    if (dperf_kind_is_collective(dperf_event_kind(event))) {
        plan->send.tag = (int32_t)(1 + earlier % TAGS);
    }
    frame->outcome = DPERF_FRAME_NOTHING;
    return plan;
}
