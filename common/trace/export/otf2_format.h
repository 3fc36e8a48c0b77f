/* What writing and reading OTF2 share. All of it needs OTF2's library. */
#ifndef DPERF_COMMON_TRACE_EXPORT_OTF2_FORMAT_H
#define DPERF_COMMON_TRACE_EXPORT_OTF2_FORMAT_H

#include "common/base/error.h"

#include <otf2/otf2.h>

/* OTF2's records leave out some of what a prediction needs, such as the size of each block in an MPI_Alltoallv. So
 * dperf adds its own text of each call as an attribute, and that of the metadata as properties of the locations. */
#define DPERF_OTF2_CREATOR "dperf "
#define DPERF_OTF2_CALL "dperf call"
#define DPERF_OTF2_OFF_CORE "dperf time off the core"
#define DPERF_OTF2_INFO "dperf info"

/* The library then prints nothing. Each of its functions fills in `error` with the first cause of a failure. */
void dperf_otf2_catch_errors(dperf_error *error);

#endif
