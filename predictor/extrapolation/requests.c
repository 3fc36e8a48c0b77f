#include "predictor/extrapolation/requests.h"

void dperf_request_list_free(dperf_request_list *list)
{
    free(list->living.items);
    free(list->open.items);
}

bool dperf_takes_any_request(dperf_call call)
{
    return call == DPERF_MPI_Waitany || call == DPERF_MPI_Waitsome || call == DPERF_MPI_Testany ||
           call == DPERF_MPI_Testsome;
}

dperf_living_request *dperf_requests_add(dperf_request_list *list, const dperf_event *event, uint32_t id,
                                         uint32_t origin)
{
    const dperf_call_info *const call = &dperf_calls[event->call];
    const bool is_persistent = call->mode == DPERF_CALL_PERSISTENT;
    DPERF_PUSH(list->living, {.id = id,
                              .origin = origin,
                              .comm = event->comm,
                              .kind = call->kind,
                              .is_persistent = is_persistent,
                              .is_active = !is_persistent,
                              .posted = call->kind == DPERF_KIND_SEND ? event->send : event->receive,
                              .matched.rank = DPERF_NO_RANK});
    return &list->living.items[list->living.count - 1];
}

void dperf_requests_open(dperf_request_list *list, dperf_call call)
{
    const dperf_call_kind kind = dperf_calls[call].kind;
    DPERF_RESERVE(list->open, list->living.count);
    list->open.count = 0;
    size_t kept = 0;
    DPERF_EACH (request, list->living) {
        if (request->is_over) {
            continue;
        }
        dperf_living_request *const moved = &list->living.items[kept++];
        *moved = *request;
        if (kind == DPERF_KIND_REQUEST_FREE || moved->is_active != (kind == DPERF_KIND_START)) {
            list->open.items[list->open.count++] = moved;
        }
    }
    list->living.count = kept;
}

void dperf_request_apply(dperf_living_request *request, dperf_call call)
{
    const dperf_call_kind kind = dperf_calls[call].kind;
    request->is_active = kind == DPERF_KIND_START || kind == DPERF_KIND_CANCEL;
    request->is_over = kind == DPERF_KIND_REQUEST_FREE || (kind == DPERF_KIND_WAIT && !request->is_persistent);
}
