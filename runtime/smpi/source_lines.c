#include "runtime/smpi/source_lines.h"

#include "common/base/hash.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

static Dwarf *debug_information(const char *path)
{
    static DPERF_ARRAY(Dwarf *) opened;
    static dperf_map by_path;
    const uint32_t index = dperf_map_intern(&by_path, dperf_hash_string(path), (uint32_t)opened.count);
    if (index == opened.count) {
        DPERF_PUSH(opened, dwarf_begin(open(path, O_RDONLY | O_CLOEXEC), DWARF_C_READ));
    }
    return opened.items[index];
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

/* Returns whether a scope under `parent` holds the address. */
static bool add_inlined_calls(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Files *files, dperf_source_lines *lines)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        const bool holds = dwarf_haspc(&child, address) == 1;
        if (holds && dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            const char *const file = dwarf_filesrc(files, number_of(&child, DW_AT_call_file), NULL, NULL);
            DPERF_PUSH(*lines, (dperf_source_line){file ? file : "", (uint32_t)number_of(&child, DW_AT_call_line)});
        }
        if (((holds || dwarf_tag(&child) == DW_TAG_namespace) && add_inlined_calls(&child, address, files, lines)) ||
            holds) {
            return true;
        }
    }
    return false;
}

static bool add_lines_of_unit(Dwarf_Die *unit, Dwarf_Addr address, dperf_source_lines *lines)
{
    Dwarf_Files *files = NULL;
    Dwarf_Line *const row = dwarf_getsrc_die(unit, address);
    const char *const file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0) {
        return false;
    }
    add_inlined_calls(unit, address, files, lines);
    DPERF_PUSH(*lines, (dperf_source_line){file, (uint32_t)line});
    return true;
}

bool dperf_add_source_lines(const char *path, uintptr_t offset, dperf_source_lines *lines)
{
    Dwarf *const information = debug_information(path);
    Dwarf_Die unit;
    for (Dwarf_CU *each = NULL;
         information && dwarf_get_units(information, each, &each, NULL, NULL, &unit, NULL) == 0;) {
        if (dwarf_haspc(&unit, offset) == 1) {
            return add_lines_of_unit(&unit, offset, lines);
        }
    }
    return false;
}
