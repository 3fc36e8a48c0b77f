/* Gives a survey's loops, conditions and pragmas their ids and their places in the user's files. */
#ifndef DPERF_INSTRUMENTER_C_IDENTITIES_H
#define DPERF_INSTRUMENTER_C_IDENTITIES_H

#include "instrumenter/c/survey.h"

/* Adds them to the summary in the survey's order. A loop in a header has the same id in every file that includes it. */
void dperf_identify(const dperf_flat_text *flat, const dperf_survey *survey, dperf_file_summary *summary);

#endif
