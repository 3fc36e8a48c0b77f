/* Makes the link lay out an object's sections of code as it does the plain build's, modulo a line of code. */
#ifndef DPERF_INSTRUMENTER_PLACEMENT_LAYOUT_H
#define DPERF_INSTRUMENTER_PLACEMENT_LAYOUT_H

#include "instrumenter/placement/assembly.h"

/* Where one of our sections goes. */
typedef struct {
    uint32_t section; /* of the plain build, or DPERF_NONE for anywhere */
    bool follows;     /* it comes right after that section, rather than in its place */
} dperf_section_anchor;

/* How far after the start of its anchor a section starts. The plain build must have been measured. */
uint32_t dperf_anchor_offset(const dperf_assembly *plain, const dperf_code_section *section,
                             dperf_section_anchor anchor);

/* `anchors` is beside our sections. */
void dperf_copy_layout(const dperf_assembly *plain, dperf_assembly *ours, const dperf_section_anchor *anchors);

#endif
