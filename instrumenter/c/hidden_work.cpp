#include "instrumenter/c/hidden_work.hpp"

namespace dperf
{
namespace
{

// Looks through the body of a loop, or of a function that it calls, for bounds that come from data.
class BoundsFinder
{
  public:
    BoundsFinder(Syntax &questions, const Stmt *whole, llvm::function_ref<bool(const Expr *)> keyed,
                 std::set<const FunctionDecl *> &seen, bool branches)
        : syntax(questions), body(whole), is_keyed(keyed), callees(seen), counts_branches(branches)
    {
        walk(body, [&](const Stmt *each) {
            note_source(each);
            return true;
        });
    }

    bool find()
    {
        return any(body, [&](const Stmt *each) {
            return loop_body(each) ? is_hidden_loop(each) : is_hidden_branch(each) || is_hidden_call(each);
        });
    }

  private:
    void note_source(const Stmt *statement)
    {
        const auto *assignment = dyn_cast<clang::BinaryOperator>(statement);
        if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement)) {
            for (const clang::Decl *declaration : declarations->decls()) {
                if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
                    sources.emplace(variable, variable->getInit());
                }
            }
        } else if (const VarDecl *variable = assignment ? variable_of(target_of(statement)) : nullptr) {
            sources.emplace(variable, assignment->getRHS());
        }
    }

    bool comes_from_data(const VarDecl *variable)
    {
        if (variable->hasGlobalStorage() && !variable->getType().isConstQualified()) {
            return true;
        }
        bool found = false;
        const auto [first, end] = sources.equal_range(variable);
        for (auto source = followed.insert(variable).second ? first : end; source != end; ++source) {
            found = found || comes_from_data(source->second);
        }
        return found;
    }

    bool comes_from_data(const Stmt *bound)
    {
        bool found = false;
        walk(bound, [&](const Stmt *each) {
            const auto *expression = dyn_cast<Expr>(each);
            if (found || !expression ||
                (expression->getType()->isIntegralOrEnumerationType() && is_keyed(expression))) {
                return false;
            }
            const auto *unary = dyn_cast<clang::UnaryOperator>(each);
            const auto *reference = dyn_cast<clang::DeclRefExpr>(each);
            const auto *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
            found = isa<clang::ArraySubscriptExpr, clang::MemberExpr>(each) || is_data_call(each) ||
                    (unary && unary->getOpcode() == clang::UO_Deref) || expression->getType()->isFloatingType() ||
                    (variable && (variable->getType()->isPointerType() || comes_from_data(variable)));
            return true;
        });
        return found;
    }

    // Tiles are bounded by std::min, which adds nothing to its arguments.
    bool is_data_call(const Stmt *statement) const
    {
        const auto *call = dyn_cast<clang::CallExpr>(statement);
        const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
        return call && !(callee && callee->isInStdNamespace() && callee->getIdentifier() &&
                         (callee->getName() == "min" || callee->getName() == "max"));
    }

    bool is_hidden_loop(const Stmt *loop)
    {
        if (const auto *range = dyn_cast<clang::CXXForRangeStmt>(loop)) {
            return !range->getRangeInit()->getType()->isConstantArrayType();
        }
        const auto *counted = dyn_cast<clang::ForStmt>(loop);
        return !counted || !counted->getCond() || comes_from_data(counted->getCond());
    }

    bool is_hidden_branch(const Stmt *statement)
    {
        const auto *choice = dyn_cast<clang::IfStmt>(statement);
        const auto *cases = dyn_cast<clang::SwitchStmt>(statement);
        const auto *conditional = dyn_cast<clang::ConditionalOperator>(statement);
        const Expr *test = choice        ? choice->getCond()
                           : cases       ? cases->getCond()
                           : conditional ? conditional->getCond()
                                         : nullptr;
        return counts_branches && test && comes_from_data(test);
    }

    bool is_hidden_call(const Stmt *statement)
    {
        const auto *call = dyn_cast<clang::CallExpr>(statement);
        const auto *construction = dyn_cast<clang::CXXConstructExpr>(statement);
        if (!call) {
            return construction && !syntax.is_pure(construction);
        }
        const FunctionDecl *callee = call->getDirectCallee();
        const Effects effects = syntax.effects(call);
        if (!callee || effects.unknown_calls) {
            return true;
        }
        for (const Expr *argument : call->arguments()) {
            const bool is_size =
                argument->getType()->isIntegerType() && (effects.loops || callee->getMemoryFunctionKind() != 0);
            if (is_size && comes_from_data(argument)) {
                return true;
            }
        }
        if (!callee->hasBody(callee) || !syntax.is_users(callee->getLocation())) {
            return effects.loops || (!callee->isExternC() && callee->getBuiltinID() == 0 && !syntax.is_pure(call));
        }
        const auto is_constant = [&](const Expr *expression) { return syntax.constant(expression).has_value(); };
        return callees.insert(callee).second &&
               BoundsFinder(syntax, callee->getBody(), is_constant, callees, counts_branches).find();
    }

    Syntax &syntax;
    const Stmt *body;
    llvm::function_ref<bool(const Expr *)> is_keyed;
    std::set<const FunctionDecl *> &callees;
    bool counts_branches;
    Variables followed;
    std::multimap<const VarDecl *, const Expr *> sources;
};

} // namespace

bool has_hidden_work(Syntax &syntax, const Stmt *body, llvm::function_ref<bool(const Expr *)> is_keyed,
                     bool counts_branches)
{
    std::set<const FunctionDecl *> callees;
    return BoundsFinder(syntax, body, is_keyed, callees, counts_branches).find();
}

} // namespace dperf
