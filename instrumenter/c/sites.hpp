// Chooses the loops to rewrite and the conditions to hook, function by function.
#ifndef DPERF_INSTRUMENTER_C_SITES_HPP
#define DPERF_INSTRUMENTER_C_SITES_HPP

#include "instrumenter/c/syntax.hpp"

namespace dperf
{

// By position in the text, so that the instances of a template meet. Loops are named by that of their keyword.
struct Sites {
    std::map<uint32_t, dperf_loop_site> loops;
    std::map<std::pair<uint32_t, int64_t>, dperf_condition_site> conditions; // by begin and negated end
    std::map<uint32_t, std::vector<std::string>> hints;
    std::map<std::pair<uint32_t, uint32_t>, std::set<std::string>> privates; // by begin and end
};

struct Pragma {
    uint32_t begin;
    std::string words;
};

// The pragmas directly before a position, nearest last.
std::vector<Pragma> pragmas_before(const Syntax &syntax, uint32_t position);

// Whether the statement under a pragma may name no variable of ours, as under `default(none)` or on a device.
bool seals(const Syntax &syntax, const Pragma &pragma);

// The functions that are called for each element of some loop, where even a test would slow the program.
std::set<const FunctionDecl *> find_hot_functions(Syntax &syntax, const std::vector<const FunctionDecl *> &functions);

// Those that a loop of another file may call so.
std::set<const FunctionDecl *> find_exposed_functions(Syntax &syntax,
                                                      const std::vector<const FunctionDecl *> &functions);

// Of a function, by those two lists.
struct Callers {
    bool are_hot;
    bool are_unseen;
};

void choose_loops(Syntax &syntax, const FunctionDecl *function, Callers callers, Sites &sites);
void choose_privates(const Syntax &syntax, const FunctionDecl *function, Sites &sites);
// After choose_loops.
void choose_conditions(Syntax &syntax, const FunctionDecl *function, bool is_hot, Sites &sites);

// Once the loops of all functions are chosen.
void choose_copies(const Syntax &syntax, const std::vector<const FunctionDecl *> &functions, Sites &sites);
// After choose_copies. Adds the functions that must be inlined, in order.
void choose_inlined(const Syntax &syntax, const std::vector<const FunctionDecl *> &functions,
                    const std::set<const FunctionDecl *> &hot, const Sites &sites, dperf_survey &survey);

// Whether a break, return or goto in `body` leaves it.
bool leaves(const Stmt *body, bool breaks_count = true);

} // namespace dperf

#endif
