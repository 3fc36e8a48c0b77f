// Whether two calls of a loop with the same keys may do different work. Ranks do not share the price of such a loop.
#ifndef DPERF_INSTRUMENTER_C_HIDDEN_WORK_HPP
#define DPERF_INSTRUMENTER_C_HIDDEN_WORK_HPP

#include "instrumenter/c/syntax.hpp"

namespace dperf
{

// `is_keyed` tells the expressions in `body` that are known before the loop, and so go into its keys. Branches
// on data count only if asked, since most of them hardly change the work.
bool has_hidden_work(Syntax &syntax, const Stmt *body, llvm::function_ref<bool(const Expr *)> is_keyed,
                     bool counts_branches);

} // namespace dperf

#endif
