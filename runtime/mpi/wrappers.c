/* The C wrappers of the calls in the table. */
#include "runtime/mpi/forms.h"
#include "runtime/mpi/operations.h"

bool dperf_frame_succeeded(dperf_frame *frame, int result)
{
    dperf_frame_resume(frame);
    frame->work_after_ns += dperf_take_operation_time();
    if (result != MPI_SUCCESS) {
        frame->outcome = DPERF_FRAME_NOTHING;
        const dperf_call call = frame->step.event.call;
        if (dperf_calls[call].kind != DPERF_KIND_IO) {
            char *const warning =
                dperf_format("calls of %s that returned an error are left out", dperf_call_name(call));
            dperf_part_warn(warning);
            free(warning);
        }
    }
    return result == MPI_SUCCESS;
}

#define WRAP(name, symbol, mode, form, arguments, COUNT, OFFSET)                                                       \
    FORM_##form((name, symbol, mode, arguments), COUNT, OFFSET)                                                        \
        FORM_##form((name, P##symbol, mode, arguments), COUNT, OFFSET)
#include "c_wrappers.def"

#define TYPE_FREE_WRAPPER(symbol)                                                                                      \
    DPERF_INTERPOSER int symbol(MPI_Datatype *type)                                                                    \
    {                                                                                                                  \
        DECLARE_NEXT(symbol, symbol);                                                                                  \
        if (type) {                                                                                                    \
            dperf_type_forget(*type);                                                                                  \
        }                                                                                                              \
        return next(type);                                                                                             \
    }

TYPE_FREE_WRAPPER(MPI_Type_free)
TYPE_FREE_WRAPPER(PMPI_Type_free)
