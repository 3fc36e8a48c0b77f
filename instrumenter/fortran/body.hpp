// A procedure as gfortran hands it to the rest of gcc: its statements in one list, and the loops and conditions in it.
#ifndef DPERF_INSTRUMENTER_FORTRAN_BODY_HPP
#define DPERF_INSTRUMENTER_FORTRAN_BODY_HPP

// gcc's headers forbid names that these use, and must themselves come in this order.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

extern "C" {
#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/protocol/hooks.h"
#include "instrumenter/safety/summary/effects.h"
#include "instrumenter/safety/summary/summary.h"
}

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <stringpool.h>
#include <attribs.h>
#include <fold-const.h>
#include <tree-ssa-alias.h>
#include <gimple-expr.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimplify.h>
#include <cgraph.h>
#include <diagnostic-core.h>
// clang-format on

namespace dperf
{

// Positions are those in Body::statements.
struct Loop {
    size_t head = 0; // its label, its `omp do`, or a kernel's call
    size_t last = 0; // the jump back, or the like
    size_t body_begin = 0;
    size_t body_end = 0;
    size_t first_value = 0; // where its index is set, or `head`
    enum {
        OPEN,
        TESTED,  // `if (index > bound) exit` at its head
        COUNTED, // a count runs down at its end
        OF_TEAM,
        KERNEL
    } form = OPEN;
    tree index = NULL_TREE;
    tree step = NULL_TREE;
    tree second_index = NULL_TREE; // of FORALL and DO CONCURRENT, whose first only counts
    tree second_step = NULL_TREE;
    tree bound = NULL_TREE; // or the count, less one
    gimple *test = nullptr; // that compares the index with the bound
    uint32_t bound_operand = 0;
    bool is_inclusive = false;
    gcond *exit = nullptr;
    bool is_innermost = true;
    bool has_hooked_copy = false; // with the hooks of the loops in its body
    bool has_plain_copy = true;
    std::vector<tree> keys; // integers that bear on its work, and can be read before it
    dperf_source_loop facts = {};
    size_t number = 0; // in the file's summary

    bool is_rewritten() const
    {
        return facts.refusal == DPERF_REASON_NONE;
    }
    bool holds(size_t position) const
    {
        return head <= position && position <= last;
    }
};

struct Condition {
    const Loop *ends = nullptr;
    bool is_at_head = false; // it comes before the work of an iteration
    dperf_source_condition facts = {};
    size_t number = 0;
};

struct Body {
    // What a construct holds follows it. Null marks the end of an `omp do`.
    std::vector<gimple *> statements;
    std::map<tree, size_t> labels;
    std::map<const gimple *, size_t> ends; // of each construct: the position after all that it holds
    std::map<const gimple *, size_t> cleanups;
    std::map<size_t, Loop> loops; // by head
    std::map<const gimple *, Condition> conditions;
    // MAXVAL and its kin first look for an element that is no NaN. Wherever they find one, the work is the same.
    std::set<const gimple *> nan_tests;
};

// body.cpp
Body read_body(gimple_seq sequence);
// As the linker knows it.
std::string name_of(tree declaration);
std::string callee_of(const gimple *statement);
// The C name of a routine of MPI's Fortran interfaces, or nothing.
std::string mpi_name_of(const std::string &routine);
// The file's absolute path lasts until the process ends.
dperf_place place_of(const gimple *statement);
// The last assignment to `target` before a position, with no label between; or `before` itself.
size_t assignment_before(const Body &body, tree target, size_t before);

// choose_loops.cpp and choose_conditions.cpp add to the summary too.
void choose_loops(Body &body, dperf_file_summary &summary);
void choose_conditions(Body &body, dperf_file_summary &summary);
// cost_keys.cpp
void add_cost_keys(const Body &body, Loop &loop);

// hooks.cpp: changes the procedure's code.
void add_hooks(const Body &body, gimple_seq *sequence);

} // namespace dperf

#endif
