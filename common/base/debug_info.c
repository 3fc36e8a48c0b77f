#include "common/base/debug_info.h"

#ifdef DPERF_HAS_LIBDW

#include "common/base/hash.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

enum {
    DEEPEST_SCOPE = 200
};

struct dperf_debug_info {
    Dwfl *session;
    Dwfl_Module *module;
};

static bool is_same_build(Dwfl_Module *module, uint64_t build)
{
    const unsigned char *id = NULL;
    GElf_Addr address = 0;
    const int length = dwfl_module_build_id(module, &id, &address);
    return build == 0 || (length > 0 && dperf_hash_bytes(0, id, (size_t)length) == build);
}

dperf_debug_info *dperf_debug_info_open(const char *path, uint64_t build, dperf_error *error)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    dperf_debug_info *const info = dperf_alloc(1, sizeof *info);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (info->session = dwfl_begin(&callbacks))) {
        info->module = dwfl_report_elf(info->session, path, path, -1, 0, true);
        dwfl_report_end(info->session, NULL, NULL);
    }
    if (info->module && is_same_build(info->module, build)) {
        return info;
    }
    dperf_fail(error, "%s %s", path, info->module ? "was rebuilt after the recording" : "cannot be read here");
    dperf_debug_info_close(info);
    return NULL;
}

void dperf_debug_info_close(dperf_debug_info *module)
{
    if (module) {
        dwfl_end(module->session);
        free(module);
    }
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* Names the last frame after `function`. If that was inlined, the frame that it was called from follows. */
static void leave_function(Dwarf_Die *function, Dwarf_Files *files, dperf_source_frames *frames)
{
    Dwarf_Attribute name;
    frames->items[frames->count - 1].function = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_name, &name));
    if (dwarf_tag(function) == DW_TAG_inlined_subroutine) {
        DPERF_PUSH(*frames, {.file = dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL),
                             .line = (uint32_t)number_of(function, DW_AT_call_line)});
    }
}

/* True once the outermost function that holds `address` is named. libdw's own search misses functions in namespaces
 * and Fortran modules, and those nested in others. */
static bool search_scopes(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Files *files, int depth,
                          dperf_source_frames *frames)
{
    Dwarf_Die scope;
    for (int end = dwarf_child(parent, &scope); !end && depth < DEEPEST_SCOPE; end = dwarf_siblingof(&scope, &scope)) {
        const int tag = dwarf_tag(&scope);
        const bool holds = dwarf_haspc(&scope, address) > 0;
        const bool may_nest = tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
                              tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if ((holds || may_nest) && search_scopes(&scope, address, files, depth + 1, frames)) {
            return true;
        }
        if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)) {
            leave_function(&scope, files, frames);
            return tag == DW_TAG_subprogram;
        }
    }
    return false;
}

void dperf_debug_info_frames(dperf_debug_info *module, uint64_t offset, dperf_source_frames *frames)
{
    const Dwarf_Addr call = offset - 1;
    DPERF_PUSH(*frames, {.function = dwfl_module_addrname(module->module, call)});
    /* Clang writes no index of the units' addresses, so they are tried in turn. */
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = NULL;
    do {
        unit = dwfl_module_nextcu(module->module, unit, &bias);
    } while (unit && dwarf_haspc(unit, call - bias) <= 0);
    Dwarf_Line *const line = unit ? dwarf_getsrc_die(unit, call - bias) : NULL;
    Dwarf_Files *files = NULL;
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        frames->items[frames->count - 1].file = dwarf_linesrc(line, NULL, NULL);
        frames->items[frames->count - 1].line = (uint32_t)number;
        search_scopes(unit, call - bias, files, 0, frames);
    }
}

#else

dperf_debug_info *dperf_debug_info_open(const char *path, uint64_t build, dperf_error *error)
{
    (void)build;
    dperf_fail(error, "this dperf was built without libdw and cannot read %s", path);
    return NULL;
}

void dperf_debug_info_close(dperf_debug_info *module)
{
    (void)module;
}

void dperf_debug_info_frames(dperf_debug_info *module, uint64_t offset, dperf_source_frames *frames)
{
    (void)module;
    (void)offset;
    DPERF_PUSH(*frames, {0});
}

#endif
