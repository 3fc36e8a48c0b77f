// A hook lets the runtime force a condition: one of the program's checks of its results, or one that a hint names. It
// costs a few instructions, so hot code gets only hooks that cost nothing until a check fails.
#include "instrumenter/c/sites.hpp"

namespace dperf
{
namespace
{

constexpr uint32_t TO_FALSE = 1;
constexpr uint32_t TO_TRUE = 2;

// Which of the tests in an expression get a hook.
enum class Choice {
    none,
    convergence, // floating-point comparisons and plain flags
    all
};

struct Exit {
    uint32_t loop = DPERF_NONE;
    bool when = false;
};

class ConditionChooser
{
  public:
    ConditionChooser(Syntax &questions, Sites &found) : syntax(questions), sites(found)
    {
    }

    void run(const FunctionDecl *function, bool is_hot)
    {
        const Effects effects = syntax.effects(function->getBody());
        // The linker keeps any one file's copy of an inline function, so all files must hook it alike.
        const bool is_shared =
            function->isExternallyVisible() && (function->isInlined() || function->isTemplateInstantiation());
        const bool is_cold = function->isMain() || effects.mpi || (effects.unknown_calls && effects.prints && !is_hot);
        may_hook_loops = !is_hot || is_shared;
        is_template = function->isTemplateInstantiation();
        visit(function->getBody(),
              is_cold                           ? Choice::all
              : effects.loops && may_hook_loops ? Choice::convergence
                                                : Choice::none,
              false);
    }

  private:
    void add(const Expr *test, uint32_t forcible, Exit exit)
    {
        if (test->isInstantiationDependent() || !syntax.is_users(test->getBeginLoc()) || syntax.constant(test)) {
            return;
        }
        const dperf_condition_site site = {syntax.offset(test->getBeginLoc()), syntax.token_end(test->getEndLoc()),
                                           forcible, exit.loop, exit.when};
        sites.conditions.emplace(std::pair(site.begin, -static_cast<int64_t>(site.end)), site);
        hooked.push_back(site.begin);
    }

    // `is_test` says that only the truth of the expression matters.
    void add_tests(const Stmt *statement, Choice choice, bool is_test, Exit exit = {})
    {
        const Expr *expression = stripped(dyn_cast_or_null<Expr>(statement));
        if (choice == Choice::none || !expression ||
            isa<clang::LambdaExpr, clang::StmtExpr, clang::UnaryExprOrTypeTraitExpr, clang::OpaqueValueExpr,
                clang::CXXRewrittenBinaryOperator>(expression)) {
            return;
        }
        const auto *binary = dyn_cast<clang::BinaryOperator>(expression);
        const auto *unary = dyn_cast<clang::UnaryOperator>(expression);
        const auto *conditional = dyn_cast<clang::ConditionalOperator>(expression);
        const bool is_logical = (binary && binary->isLogicalOp()) || (unary && unary->getOpcode() == clang::UO_LNot);
        const bool compares = binary && binary->isComparisonOp() && binary->getLHS()->getType()->isArithmeticType();
        const bool is_flag =
            is_test && !is_logical && !(binary && binary->isComparisonOp()) && expression->getType()->isIntegerType();
        // In another instance of a template, the same text may have a type that a hook would change.
        if (expression->getType()->isScalarType() && (is_test || !is_template) &&
            (is_flag ||
             (compares && (choice == Choice::all || binary->getLHS()->getType()->isFloatingType() || !is_test)))) {
            add(expression, TO_FALSE | TO_TRUE, exit);
        }
        for (const Stmt *child : expression->children()) {
            add_tests(child, choice, is_logical || (conditional && child == conditional->getCond()),
                      is_logical ? Exit{exit.loop, exit.when != (unary != nullptr)} : Exit{});
        }
    }

    // Hooks a test whose one arm looks like a failure, so that it can be made to take the other.
    void add_guard(const Expr *test, const Stmt *yes, const Stmt *no, bool in_loop)
    {
        const auto rank = [&](const Stmt *arm) {
            const Effects effects = syntax.effects(arm);
            return effects.stops ? 3 : arm && in_loop && may_hook_loops && leaves(arm) ? 2 : effects.prints ? 1 : 0;
        };
        if (test && test->getType()->isIntegerType() && !stripped(test)->getType()->isPointerType() &&
            rank(yes) + rank(no) > 0) {
            add(test, rank(yes) == rank(no) ? TO_FALSE | TO_TRUE : rank(yes) > rank(no) ? TO_FALSE : TO_TRUE, {});
        }
    }

    std::vector<std::string> hints_before(const Stmt *statement) const
    {
        std::vector<std::string> hints;
        for (const Pragma &pragma : pragmas_before(syntax, syntax.offset(statement->getBeginLoc()))) {
            if (llvm::StringRef(pragma.words).starts_with("dperf ")) {
                hints.push_back(pragma.words.substr(6));
            }
        }
        return hints;
    }

    // A pragma's hint speaks of its statement, or for `assume` of the hooks in that statement's head.
    void note_hints(const Stmt *statement, const std::vector<std::string> &hints, size_t first_hook)
    {
        for (const std::string &hint : hints) {
            const bool is_for_hooks = llvm::StringRef(hint).starts_with("assume") && first_hook < hooked.size();
            for (size_t i = first_hook; is_for_hooks && i < hooked.size(); i++) {
                sites.hints[hooked[i]].push_back(hint);
            }
            if (!is_for_hooks) {
                sites.hints[syntax.offset(statement->getBeginLoc())].push_back(hint);
            }
        }
    }

    void visit_loop(const Stmt *loop, Choice outside, const std::vector<std::string> &hints)
    {
        const Stmt *body = loop_body(loop);
        const dperf_loop_site &site = sites.loops.at(syntax.offset(loop->getBeginLoc()));
        const Effects effects = syntax.effects(body);
        const bool is_block = site.refusal == DPERF_REASON_NONE || site.refusal == DPERF_REASON_LINK_TIME ||
                              site.is_openmp || syntax.is_short_loop(loop);
        const bool is_stepping = effects.mpi || (effects.unknown_calls && !is_block);
        Choice exits = is_block || outside == Choice::none ? Choice::none
                       : is_stepping                       ? outside
                       : effects.loops                     ? Choice::convergence
                                                           : Choice::none;
        exits = hints.empty() || is_block ? exits : Choice::all;

        const size_t first_hook = hooked.size();
        add_tests(loop_condition(loop), exits, true, {site.keyword, false});
        note_hints(loop, hints, first_hook);
        for (const Stmt *statement : isa<clang::CompoundStmt>(body)
                                         ? std::vector<const Stmt *>(body->child_begin(), body->child_end())
                                         : std::vector{body}) {
            add_exits(statement, exits, site.keyword);
        }
        visit(body, is_stepping || (syntax.is_short_loop(loop) && !site.is_openmp) ? outside : Choice::none, true);
    }

    void add_exits(const Stmt *statement, Choice choice, uint32_t loop)
    {
        const auto *test = dyn_cast<clang::IfStmt>(statement);
        if (test && !test->getConditionVariable() && leaves(test->getThen()) != leaves(test->getElse())) {
            const Stmt *arm = leaves(test->getThen()) ? test->getThen() : test->getElse();
            const auto *block = dyn_cast<clang::CompoundStmt>(arm);
            if (isa<clang::BreakStmt, clang::ReturnStmt, clang::GotoStmt>(block ? block->body_back() : arm)) {
                add_tests(test->getCond(), choice, true, {loop, arm == test->getThen()});
            } else if (!test->getElse()) {
                // As in `if (step % 10 == 0) { ...; if (change < tolerance) break; }`.
                for (const Stmt *inner :
                     block ? std::vector<const Stmt *>(arm->child_begin(), arm->child_end()) : std::vector{arm}) {
                    add_exits(inner, choice, loop);
                }
            }
        }
    }

    void visit(const Stmt *statement, Choice choice, bool in_loop)
    {
        if (!statement || isa<clang::LambdaExpr, clang::UnaryExprOrTypeTraitExpr>(statement) ||
            !syntax.is_users(statement->getBeginLoc())) {
            return;
        }
        if (!isa<Expr>(statement) && llvm::any_of(pragmas_before(syntax, syntax.offset(statement->getBeginLoc())),
                                                  [&](const Pragma &each) { return seals(syntax, each); })) {
            return;
        }
        if (loop_body(statement) && sites.loops.count(syntax.offset(statement->getBeginLoc())) > 0) {
            visit_loop(statement, choice, hints_before(statement));
        } else if (const auto *test = dyn_cast<clang::IfStmt>(statement)) {
            const std::vector<std::string> hints = hints_before(statement);
            const size_t first_hook = hooked.size();
            if (!test->isConstexpr() && !test->getConditionVariable()) {
                add_tests(test->getCond(), hints.empty() ? choice : Choice::all, true);
                add_guard(hooked.size() == first_hook ? test->getCond() : nullptr, test->getThen(), test->getElse(),
                          in_loop);
            }
            note_hints(statement, hints, first_hook);
            visit(test->getThen(), choice, in_loop);
            visit(test->getElse(), choice, in_loop);
        } else {
            visit_other(statement, choice, in_loop);
        }
    }

    void visit_other(const Stmt *statement, Choice choice, bool in_loop)
    {
        const auto *conditional = dyn_cast<clang::ConditionalOperator>(statement);
        const bool is_returned = isa<clang::ReturnStmt>(statement);
        if (conditional && conditional->getType()->isVoidType()) {
            add_guard(conditional->getCond(), conditional->getTrueExpr(), conditional->getFalseExpr(), in_loop);
        }
        for (const Stmt *child : statement->children()) {
            if (!isa<Expr>(statement) && !isa<clang::CaseStmt>(statement)) {
                add_tests(child, choice == Choice::all || is_returned || !in_loop ? choice : Choice::none, false);
            }
            if (isa<clang::CompoundStmt>(statement) && syntax.is_users(child->getBeginLoc())) {
                note_steady(child);
            }
            visit(child, choice, in_loop);
        }
    }

    // The only hint that can stand before any statement.
    void note_steady(const Stmt *statement)
    {
        std::vector<std::string> hints = hints_before(statement);
        llvm::erase_if(hints, [](llvm::StringRef hint) { return !hint.starts_with("steady"); });
        note_hints(statement, hints, hooked.size());
    }

    Syntax &syntax;
    Sites &sites;
    std::vector<uint32_t> hooked;
    bool may_hook_loops = false;
    bool is_template = false;
};

} // namespace

void choose_conditions(Syntax &syntax, const FunctionDecl *function, bool is_hot, Sites &sites)
{
    if (!function->isConstexpr()) {
        ConditionChooser(syntax, sites).run(function, is_hot);
    }
}

} // namespace dperf
