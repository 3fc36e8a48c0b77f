// Each copy of a loop's body costs the compiler as much as the original. A loop gets a further one only where the code
// that is timed would otherwise differ from the plain build's.
#include "instrumenter/c/sites.hpp"

namespace dperf
{
namespace
{

// A hook costs nothing beside a nest this deep, or a loop of calls that cannot be inlined. The loop around such a one
// needs no copy without hooks.
constexpr uint32_t LEVELS_HIDING_A_HOOK = 3;
constexpr uint32_t DEEPEST_ORIGIN = 6;

class CopyChooser
{
  public:
    CopyChooser(const Syntax &tree, const std::vector<const FunctionDecl *> &functions) : syntax(tree)
    {
        for (const FunctionDecl *function : functions) {
            walk(function->getBody(), [&](const Stmt *each) {
                const auto *call = dyn_cast<clang::CallExpr>(each);
                if (call && call->getDirectCallee() && !isa<clang::CXXOperatorCallExpr>(call)) {
                    calls[call->getDirectCallee()->getCanonicalDecl()].push_back(call);
                }
                return true;
            });
        }
    }

    dperf_chunking chunking_for(const FunctionDecl *function, const clang::ForStmt *loop, const dperf_loop_site &site)
    {
        if (site.is_openmp || site.is_indivisible || !is_unknown(loop->getCond(), DEEPEST_ORIGIN)) {
            return DPERF_CHUNKS_APART;
        }
        if (has_own_bound(function, loop, site.header)) {
            return DPERF_CHUNKS_BY_BOUND;
        }
        // A second way out keeps a loop from being vectorised or reordered.
        return site.is_innermost || syntax.flat.reorders_nests ? DPERF_CHUNKS_APART : DPERF_CHUNKS_BY_COUNT;
    }

  private:
    // Even at -O2 a compiler vectorises a loop whose count it knows to be even.
    bool may_be_even(const Stmt *statement) const
    {
        const auto *binary = dyn_cast<clang::BinaryOperator>(statement);
        return binary && llvm::is_contained({clang::BO_Mul, clang::BO_Shl, clang::BO_And}, binary->getOpcode()) &&
               (syntax.constant(binary->getLHS()) || syntax.constant(binary->getRHS()));
    }

    bool is_unknown_parameter(const clang::ParmVarDecl *parameter, uint32_t depth)
    {
        const auto *owner = dyn_cast<FunctionDecl>(parameter->getDeclContext());
        if (!owner || syntax.flat.optimises_at_link) {
            return false;
        }
        const std::vector<const clang::CallExpr *> &known = calls[owner->getCanonicalDecl()];
        const uint32_t position = parameter->getFunctionScopeIndex();
        return !owner->isUsed() || (!known.empty() && llvm::all_of(known, [&](const clang::CallExpr *call) {
            return position < call->getNumArgs() && is_unknown(call->getArg(position), depth);
        }));
    }

    bool is_unknown_variable(const VarDecl *variable, uint32_t depth)
    {
        const auto [known, is_new] = unknown.emplace(variable, false);
        if (const auto *parameter = dyn_cast<clang::ParmVarDecl>(variable); is_new && depth > 0) {
            known->second = parameter ? is_unknown_parameter(parameter, depth - 1)
                                      : variable->isExternallyVisible() ||
                                            (variable->getInit() && is_unknown(variable->getInit(), depth - 1));
        }
        return known->second;
    }

    // Whether the compiler can learn nothing of a value, however it inlines and propagates constants.
    bool is_unknown(const Stmt *value, uint32_t depth)
    {
        return !any(value, [&](const Stmt *each) { return may_be_even(each); }) && any(value, [&](const Stmt *each) {
            const auto *name = dyn_cast<clang::DeclRefExpr>(each);
            const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
            const auto *member = dyn_cast<clang::MemberExpr>(each);
            if (variable) {
                return !syntax.constant(name) && is_unknown_variable(variable, depth);
            }
            return (member && member->isArrow()) ||
                   (isa<clang::CallExpr>(each) && !syntax.constant(dyn_cast<Expr>(each)));
        });
    }

    // Whether it compares its index with a bound that nothing can change while it runs.
    bool has_own_bound(const FunctionDecl *function, const clang::ForStmt *loop, const dperf_loop_header &header)
    {
        const auto *test = dyn_cast<clang::BinaryOperator>(stripped(loop->getCond()));
        const VarDecl *index = test && test->isRelationalOp() ? variable_of(test->getLHS()) : nullptr;
        if (!index || !header.inductions.items[0].is_integer || index->getName() != header.inductions.items[0].name) {
            return false;
        }
        if (exposed.count(function) == 0) {
            exposed[function] = exposed_in(function->getBody(), true);
        }
        const Variables changed = exposed_in(loop, false);
        return !any(test->getRHS(), [&](const Stmt *each) {
            const auto *name = dyn_cast<clang::DeclRefExpr>(each);
            const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
            if (!variable) {
                return !isa<clang::BinaryOperator, clang::CastExpr, clang::ParenExpr, clang::IntegerLiteral>(each);
            }
            return !variable->hasLocalStorage() || variable->getDeclContext() != function ||
                   !variable->getType()->isIntegerType() || variable->getType().isVolatileQualified() ||
                   changed.count(variable) > 0 || exposed[function].count(variable) > 0;
        });
    }

    const Syntax &syntax;
    std::map<const clang::Decl *, std::vector<const clang::CallExpr *>> calls;
    std::map<const VarDecl *, bool> unknown;
    std::map<const FunctionDecl *, Variables> exposed;
};

// One text must serve every instance of a template.
void choose_chunking(const Syntax &syntax, const std::vector<const FunctionDecl *> &functions, Sites &sites)
{
    CopyChooser chooser(syntax, functions);
    std::map<uint32_t, dperf_chunking> chosen;
    for (const FunctionDecl *function : functions) {
        walk(function->getBody(), [&](const Stmt *each) {
            const auto *loop = dyn_cast<clang::ForStmt>(each);
            const auto site = loop ? sites.loops.find(syntax.offset(loop->getBeginLoc())) : sites.loops.end();
            if (site != sites.loops.end() && site->second.refusal == DPERF_REASON_NONE) {
                const dperf_chunking chunking = chooser.chunking_for(function, loop, site->second);
                dperf_chunking &known = chosen.emplace(site->first, chunking).first->second;
                known = known == chunking ? known : DPERF_CHUNKS_APART;
            }
            return !isa<clang::LambdaExpr>(each);
        });
    }
    for (const auto &[keyword, chunking] : chosen) {
        dperf_loop_site &site = sites.loops.at(keyword);
        site.chunking = chunking == DPERF_CHUNKS_APART ? site.chunking : chunking;
    }
}

} // namespace

void choose_copies(const Syntax &syntax, const std::vector<const FunctionDecl *> &functions, Sites &sites)
{
    struct Inside {
        uint32_t loops = 0; // rewritten, and directly
        uint32_t levels = 0;
        bool all_call = true;
    };
    choose_chunking(syntax, functions, sites);
    std::map<uint32_t, Inside> insides;
    for (auto &[keyword, site] : llvm::reverse(sites.loops)) {
        const Inside inside = insides[keyword];
        const bool is_rewritten = site.refusal == DPERF_REASON_NONE;
        const bool may_be_reordered = syntax.flat.reorders_nests && inside.loops == 1;
        site.has_hooked_copy = site.has_inside && inside.loops > 0;
        const bool hides_hooks = inside.all_call || (inside.levels >= LEVELS_HIDING_A_HOOK && !may_be_reordered);
        site.has_plain_copy = !site.has_hooked_copy || !hides_hooks;
        if (!site.has_plain_copy && site.chunking == DPERF_CHUNKS_APART) {
            site.chunking = DPERF_CHUNKS_BY_COUNT;
        }
        Inside &outside = insides[site.parent];
        outside.all_call &= is_rewritten ? site.has_unknown_calls : inside.all_call;
        outside.loops += is_rewritten ? 1 : inside.loops;
        outside.levels = std::max(
            outside.levels, is_rewritten ? 1 + std::max(inside.levels, uint32_t{!site.is_innermost}) : inside.levels);
    }
}

} // namespace dperf
