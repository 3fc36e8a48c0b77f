/* The little of libxml2 that platforms need. */
#ifndef DPERF_PREDICTOR_PLATFORM_XML_H
#define DPERF_PREDICTOR_PLATFORM_XML_H

#include "common/base/bytes.h"

#include <libxml/tree.h>

/* Reads a file, with its <include>s in place. Nothing else is opened: no DTD, entity or URL. */
xmlDoc *dperf_xml_read(const char *path, dperf_error *error);

/* Appends the document as SimGrid's own parser wants it. Each element stays on the line that it came from, so that
 * SimGrid's messages point into the user's file. */
void dperf_xml_write(const xmlDoc *document, dperf_bytes *text);
void dperf_xml_write_prolog(dperf_bytes *text);
void dperf_xml_write_escaped(dperf_bytes *text, const char *value);

/* The element after `element` in document order, or NULL. */
xmlNode *dperf_xml_next(const xmlNode *element);
bool dperf_xml_is(const xmlNode *element, const char *name);

/* An attribute's value, or NULL. It holds until the attribute is changed. */
const char *dperf_xml_get(const xmlNode *element, const char *name);
void dperf_xml_set(xmlNode *element, const char *name, const char *value);
void dperf_xml_remove(xmlNode *element);

#endif
