// A compiler inlines a static function that is called once, and so learns what its pointers can reach. It would not
// once the function has grown by its loops' copies, or its call has been copied, and the timed code would be another.
#include "instrumenter/c/sites.hpp"

namespace dperf
{
namespace
{

constexpr uint32_t most_copies = 9;
constexpr int64_t largest_local_bytes = 1024;

struct Use {
    uint32_t count = 0;
    uint32_t position = 0;
    const FunctionDecl *caller = nullptr;
};

bool is_tied_to_its_frame(const Stmt *statement)
{
    const auto *call = dyn_cast<clang::CallExpr>(statement);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    return isa<clang::AddrLabelExpr>(statement) ||
           (callee && callee->getIdentifier() &&
            (callee->getName().contains("jmp") || callee->getName().contains("alloca")));
}

// Compilers keep such a frame apart from the caller's, which may be recursive.
bool has_large_frame(const Syntax &syntax, const FunctionDecl *function)
{
    return llvm::any_of(function->decls(), [&](const clang::Decl *each) {
        const auto *variable = dyn_cast<VarDecl>(each);
        if (!variable || !variable->hasLocalStorage() || !variable->getType()->isArrayType()) {
            return false;
        }
        const auto size = syntax.context.getTypeSizeInCharsIfKnown(variable->getType());
        return variable->getType()->isVariablyModifiedType() || !size || size->getQuantity() > largest_local_bytes;
    });
}

class InlineChooser
{
  public:
    InlineChooser(const Syntax &tree, const std::vector<const FunctionDecl *> &functions,
                  const std::set<const FunctionDecl *> &hot_functions, const Sites &chosen)
        : syntax(tree), hot(hot_functions), sites(chosen)
    {
        for (const FunctionDecl *function : functions) {
            walk(function->getBody(), [&](const Stmt *each) {
                if (const auto *reference = dyn_cast<clang::DeclRefExpr>(each)) {
                    Use &use = uses[reference->getDecl()->getCanonicalDecl()];
                    use = {use.count + 1, syntax.offset(reference->getBeginLoc()), function};
                }
                return true;
            });
        }
    }

    // How often the function's body stands in the object when it is inlined, or 0 if it is left to the compiler.
    uint32_t copies_of(const FunctionDecl *function)
    {
        const auto [known, is_new] = copies.emplace(function, 0);
        const Use &use = uses[function->getCanonicalDecl()];
        if (is_new && use.count == 1 && can_be_inlined(function)) {
            const uint32_t count = copies_of_call(use) * std::max(copies_of(use.caller), 1U);
            const bool is_cheap = count <= most_copies && !has_large_frame(syntax, function);
            known->second = is_cheap || hot.count(function) > 0 ? std::min(count, most_copies + 1) : 0;
        }
        return known->second;
    }

  private:
    static bool can_be_inlined(const FunctionDecl *function)
    {
        return !function->isExternallyVisible() && !isa<clang::CXXMethodDecl>(function) &&
               function->getTemplatedKind() == FunctionDecl::TK_NonTemplate && !function->isVariadic() &&
               !function->hasAttrs() && !any(function->getBody(), is_tied_to_its_frame);
    }

    // Each rewritten loop around it adds its copies.
    uint32_t copies_of_call(const Use &use) const
    {
        uint32_t count = 1;
        for (auto loop = sites.loops.lower_bound(syntax.offset(use.caller->getBeginLoc()));
             loop != sites.loops.end() && loop->first < use.position; ++loop) {
            const dperf_loop_site &site = loop->second;
            if (site.refusal == DPERF_REASON_NONE && use.position < site.end) {
                count += uint32_t{site.has_hooked_copy && site.has_plain_copy} +
                         uint32_t{site.chunking == DPERF_CHUNKS_APART && !site.is_indivisible};
            }
        }
        return count;
    }

    const Syntax &syntax;
    const std::set<const FunctionDecl *> &hot;
    const Sites &sites;
    std::map<const clang::Decl *, Use> uses;
    std::map<const FunctionDecl *, uint32_t> copies;
};

} // namespace

void choose_inlined(const Syntax &syntax, const std::vector<const FunctionDecl *> &functions,
                    const std::set<const FunctionDecl *> &hot, const Sites &sites, dperf_survey &survey)
{
    InlineChooser chooser(syntax, functions, hot, sites);
    for (const FunctionDecl *function : functions) {
        if (chooser.copies_of(function) > 0) {
            DPERF_PUSH(survey.inlined,
                       dperf_inlined_function{syntax.offset(function->getBeginLoc()), function->isInlineSpecified()});
        }
    }
    std::sort(survey.inlined.items, survey.inlined.items + survey.inlined.count,
              [](const auto &a, const auto &b) { return a.begin < b.begin; });
}

} // namespace dperf
