#include "predictor/platform/xml.h"

#include "common/base/paths.h"
#include "common/base/text_file.h"

#include <libxml/parser.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_INCLUDES = 256
};

xmlNode *dperf_xml_next(const xmlNode *element)
{
    xmlNode *next = xmlFirstElementChild((xmlNode *)element);
    for (; !next && element && element->type == XML_ELEMENT_NODE; element = element->parent) {
        next = xmlNextElementSibling((xmlNode *)element);
    }
    return next;
}

bool dperf_xml_is(const xmlNode *element, const char *name)
{
    return element && element->name && strcmp((const char *)element->name, name) == 0;
}

static const char *attribute_value(const xmlAttr *attribute)
{
    return attribute->children && attribute->children->content ? (const char *)attribute->children->content : "";
}

const char *dperf_xml_get(const xmlNode *element, const char *name)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (strcmp((const char *)attribute->name, name) == 0) {
            return attribute_value(attribute);
        }
    }
    return NULL;
}

void dperf_xml_set(xmlNode *element, const char *name, const char *value)
{
    xmlSetProp(element, (const xmlChar *)name, (const xmlChar *)value);
}

void dperf_xml_remove(xmlNode *element)
{
    xmlUnlinkNode(element);
    xmlFreeNode(element);
}

/* Makes each attribute one piece of text, with the file's own entities written out. */
static bool flatten_entities(xmlDoc *document, const char *path, dperf_error *error)
{
    for (xmlNode *element = xmlDocGetRootElement(document); element; element = dperf_xml_next(element)) {
        for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
            xmlChar *const value = xmlNodeListGetString(document, attribute->children, 1);
            xmlSetNsProp(element, attribute->ns, attribute->name, value);
            xmlFree(value);
        }
        for (const xmlNode *child = element->children; child; child = child->next) {
            if (child->type == XML_ENTITY_REF_NODE) {
                return dperf_fail(error, "%s:%ld: the entity &%s; is not expanded; put its text in the file", path,
                                  xmlGetLineNo(element), child->name);
            }
        }
    }
    return true;
}

typedef struct {
    const char *path;
    dperf_error *error;
    bool failed;
} parse_state;

/* The first error names the cause; the later ones follow from it. */
static void keep_first_error(void *context, xmlError *cause)
{
    parse_state *const state = ((xmlParserCtxt *)context)->_private;
    if (!state->failed && cause->level == XML_ERR_FATAL) {
        state->failed = true;
        dperf_fail(state->error, "%s:%d: not well-formed XML: %.*s", state->path, cause->line,
                   (int)strcspn(cause->message, "\n"), cause->message);
    }
}

static xmlDoc *parse(const char *text, size_t size, parse_state *state)
{
    xmlParserCtxt *const parser = xmlNewParserCtxt();
    parser->_private = state;
    parser->sax->serror = (xmlStructuredErrorFunc)keep_first_error;
    xmlDoc *const document = xmlCtxtReadMemory(parser, text, (int)size, NULL, "UTF-8",
                                               XML_PARSE_IGNORE_ENC | XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlFreeParserCtxt(parser);
    return document;
}

/* SimGrid allows blank lines before the declaration, and XML does not: they move behind it, which keeps the lines. */
static void move_declaration_first(dperf_bytes *content)
{
    const size_t blanks = strspn(content->items, " \t\r\n");
    const char *const end = strstr(content->items + blanks, "?>");
    if (blanks && end && strncmp(content->items + blanks, "<?xml", 5) == 0) {
        const size_t length = (size_t)(end + 2 - content->items) - blanks;
        char *const leading = dperf_format("%.*s", (int)blanks, content->items);
        memmove(content->items, content->items + blanks, length);
        memcpy(content->items + length, leading, blanks); // NOLINT(bugprone-not-null-terminated-result)
        free(leading);
    }
}

static xmlDoc *read_one_file(const char *path, dperf_error *error)
{
    dperf_bytes content = {0};
    xmlDoc *document = NULL;
    if (dperf_read_text(path, MAX_FILE_BYTES, &content, error)) {
        move_declaration_first(&content);
        parse_state state = {.path = path, .error = error};
        dperf_fail(error, "%s is empty", path);
        document = parse(content.items, content.count, &state);
    }
    free(content.items);
    if (document && !flatten_entities(document, path, error)) {
        xmlFreeDoc(document);
        return NULL;
    }
    return document;
}

/* Puts the included file's elements after `include`, as if they all stood on its line. */
static bool insert_included(xmlNode *include, const char *path, dperf_error *error)
{
    const char *const name = dperf_xml_get(include, "file");
    if (!name || strstr(name, "://")) {
        return dperf_fail(error, "%s:%ld: <include> must name a local file", path, xmlGetLineNo(include));
    }
    char *const included_path =
        dperf_format("%.*s%s", *name == '/' ? 0 : (int)(dperf_base_name(path) - path), path, name);
    xmlDoc *const included = read_one_file(included_path, error);
    free(included_path);
    if (!included) {
        return dperf_fail(error, "%s:%ld: in <include>: %s", path, xmlGetLineNo(include), error->message);
    }
    xmlNode *const root = xmlDocGetRootElement(included);
    for (xmlNode *element = root; element; element = dperf_xml_next(element)) {
        element->line = include->line;
    }
    xmlNode *last = include;
    for (xmlNode *part = dperf_xml_is(root, "platform") ? xmlFirstElementChild(root) : root; part;
         part = xmlNextElementSibling(part)) {
        last = xmlAddNextSibling(last, xmlDocCopyNode(part, include->doc, 1));
    }
    xmlFreeDoc(included);
    return true;
}

static bool expand_includes(xmlDoc *document, const char *path, dperf_error *error)
{
    unsigned count = 0;
    for (xmlNode *element = xmlDocGetRootElement(document); element; element = dperf_xml_next(element)) {
        for (xmlNode *next; dperf_xml_is(next = dperf_xml_next(element), "include"); dperf_xml_remove(next)) {
            if (++count > MAX_INCLUDES) {
                return dperf_fail(error, "%s:%ld: more than %d includes; does a file include itself?", path,
                                  xmlGetLineNo(next), MAX_INCLUDES);
            }
            if (!insert_included(next, path, error)) {
                return false;
            }
        }
    }
    return true;
}

xmlDoc *dperf_xml_read(const char *path, dperf_error *error)
{
    xmlDoc *const document = read_one_file(path, error);
    if (document && !expand_includes(document, path, error)) {
        xmlFreeDoc(document);
        return NULL;
    }
    return document;
}

void dperf_xml_write_escaped(dperf_bytes *text, const char *value)
{
    for (; *value; value++) {
        if (strchr("<>&\"", *value)) {
            dperf_bytes_printf(text, "&#%d;", *value);
        } else {
            dperf_bytes_add(text, value, 1);
        }
    }
}

static void write_element(const xmlNode *element, dperf_bytes *text, long *line)
{
    for (; element->line && *line < xmlGetLineNo(element); ++*line) {
        dperf_bytes_add(text, "\n", 1);
    }
    dperf_bytes_printf(text, "<%s", element->name);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        dperf_bytes_printf(text, " %s=\"", attribute->name);
        dperf_xml_write_escaped(text, attribute_value(attribute));
        dperf_bytes_add(text, "\"", 1);
    }
    dperf_bytes_add(text, ">", 1);
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE) {
            write_element(child, text, line);
        } else if (dperf_xml_is(element, "trace") && child->type != XML_COMMENT_NODE && child->content) {
            dperf_xml_write_escaped(text, (const char *)child->content);
            for (const xmlChar *at = child->content; *at; at++) {
                *line += *at == '\n';
            }
        }
    }
    dperf_bytes_printf(text, "</%s>", element->name);
}

void dperf_xml_write_prolog(dperf_bytes *text)
{
    dperf_bytes_printf(text, "<?xml version='1.0'?><!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">");
}

void dperf_xml_write(const xmlDoc *document, dperf_bytes *text)
{
    long line = 1;
    dperf_xml_write_prolog(text);
    write_element(xmlDocGetRootElement(document), text, &line);
    dperf_bytes_add(text, "\n", 1);
}
