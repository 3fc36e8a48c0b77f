#include "instrumenter/c/syntax.hpp"

#include "common/protocol/hooks.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <cmath>
#include <cstring>

namespace dperf
{

void walk(const Stmt *statement, llvm::function_ref<bool(const Stmt *)> visit)
{
    if (statement && visit(statement)) {
        for (const Stmt *child : statement->children()) {
            walk(child, visit);
        }
    }
}

bool any(const Stmt *statement, llvm::function_ref<bool(const Stmt *)> matches)
{
    bool found = false;
    walk(statement, [&](const Stmt *each) { return !(found = found || matches(each)); });
    return found;
}

const Stmt *loop_body(const Stmt *statement)
{
    if (const auto *loop = dyn_cast<clang::ForStmt>(statement)) {
        return loop->getBody();
    }
    if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(statement)) {
        return loop->getBody();
    }
    if (const auto *loop = dyn_cast<clang::WhileStmt>(statement)) {
        return loop->getBody();
    }
    const auto *loop = dyn_cast<clang::DoStmt>(statement);
    const Expr *test = loop ? stripped(loop->getCond()) : nullptr;
    const auto *number = dyn_cast_or_null<clang::IntegerLiteral>(test);
    const auto *truth = dyn_cast_or_null<clang::CXXBoolLiteralExpr>(test);
    return !loop || (number && number->getValue() == 0) || (truth && !truth->getValue()) ? nullptr : loop->getBody();
}

const Expr *loop_condition(const Stmt *statement)
{
    if (const auto *loop = dyn_cast<clang::ForStmt>(statement)) {
        return loop->getConditionVariable() ? nullptr : loop->getCond();
    }
    if (const auto *loop = dyn_cast<clang::WhileStmt>(statement)) {
        return loop->getConditionVariable() ? nullptr : loop->getCond();
    }
    const auto *loop = dyn_cast<clang::DoStmt>(statement);
    return loop ? loop->getCond() : nullptr;
}

const Expr *stripped(const Expr *expression)
{
    for (const Expr *before = nullptr; expression && expression != before;) {
        before = expression;
        expression = expression->IgnoreParens()->IgnoreImplicit();
    }
    return expression;
}

const VarDecl *variable_of(const Expr *expression)
{
    const auto *reference = dyn_cast_or_null<clang::DeclRefExpr>(stripped(expression));
    return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

const Expr *target_of(const Stmt *statement)
{
    if (const auto *binary = dyn_cast<clang::BinaryOperator>(statement)) {
        return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
    }
    if (const auto *unary = dyn_cast<clang::UnaryOperator>(statement)) {
        return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
    }
    const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(statement);
    const bool changes = call && (call->isAssignmentOp() || call->getOperator() == clang::OO_PlusPlus ||
                                  call->getOperator() == clang::OO_MinusMinus);
    return changes ? call->getArg(0) : nullptr;
}

bool mentions(const Stmt *statement, const Variables &variables)
{
    return any(statement, [&](const Stmt *each) {
        const auto *reference = dyn_cast<clang::DeclRefExpr>(each);
        return reference && variables.count(dyn_cast<VarDecl>(reference->getDecl())) > 0;
    });
}

uint32_t Syntax::offset(clang::SourceLocation location) const
{
    return context.getSourceManager().getFileOffset(context.getSourceManager().getFileLoc(location));
}

uint32_t Syntax::token_end(clang::SourceLocation location) const
{
    const clang::SourceManager &sources = context.getSourceManager();
    return offset(location) +
           clang::Lexer::MeasureTokenLength(sources.getFileLoc(location), sources, context.getLangOpts());
}

uint32_t Syntax::statement_end(const Stmt *statement) const
{
    if (const auto *choice = dyn_cast<clang::IfStmt>(statement)) {
        return statement_end(choice->getElse() ? choice->getElse() : choice->getThen());
    }
    if (isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(statement)) {
        return statement_end(loop_body(statement));
    }
    if (isa<clang::SwitchStmt, clang::SwitchCase, clang::LabelStmt, clang::AttributedStmt>(statement)) {
        const Stmt *last = statement;
        for (const Stmt *child : statement->children()) {
            last = child;
        }
        return statement_end(last);
    }
    uint32_t end = token_end(statement->getEndLoc());
    if (isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt, clang::CXXTryStmt>(statement)) {
        return end;
    }
    for (const char *const all = flat.text.items; all[end] && all[end] != ';';) {
        end += all[end] == '#' ? static_cast<uint32_t>(std::strcspn(all + end, "\n")) : 1;
    }
    return end + 1;
}

std::string Syntax::text(uint32_t begin, uint32_t end) const
{
    return {flat.text.items + begin, flat.text.items + end};
}

std::string Syntax::text(const Stmt *statement) const
{
    return statement ? text(offset(statement->getBeginLoc()), token_end(statement->getEndLoc())) : "";
}

bool Syntax::is_users(clang::SourceLocation location) const
{
    return location.isValid() && dperf_flat_is_users(&flat, offset(location));
}

std::optional<int64_t> Syntax::constant(const Expr *expression) const
{
    Expr::EvalResult result;
    if (!expression || expression->isValueDependent() || !expression->EvaluateAsRValue(result, context) ||
        result.HasSideEffects) {
        return std::nullopt;
    }
    if (result.Val.isFloat()) {
        llvm::APSInt whole(64, false);
        bool is_exact = false;
        result.Val.getFloat().convertToInteger(whole, llvm::APFloat::rmTowardZero, &is_exact);
        return is_exact ? whole.tryExtValue() : std::nullopt;
    }
    return result.Val.isInt() ? result.Val.getInt().tryExtValue() : std::nullopt;
}

bool Syntax::is_short_loop(const Stmt *statement) const
{
    if (const auto *range = dyn_cast<clang::CXXForRangeStmt>(statement)) {
        const auto *array = context.getAsConstantArrayType(range->getRangeInit()->getType());
        return array && array->getZExtSize() < DPERF_LEAST_INNERMOST_TRIPS;
    }
    const auto *loop = dyn_cast<clang::ForStmt>(statement);
    const auto *test = loop ? dyn_cast_or_null<clang::BinaryOperator>(stripped(loop->getCond())) : nullptr;
    const VarDecl *index = test && test->isComparisonOp() ? variable_of(test->getLHS()) : nullptr;
    const Expr *start = index && isa_and_nonnull<clang::DeclStmt>(loop->getInit()) ? index->getInit() : nullptr;
    walk(index ? loop->getInit() : nullptr, [&](const Stmt *each) {
        const auto *assignment = dyn_cast<clang::BinaryOperator>(each);
        start = assignment && variable_of(target_of(each)) == index ? assignment->getRHS() : start;
        return true;
    });
    const std::optional<int64_t> first = constant(start);
    const std::optional<int64_t> last = start ? constant(test->getRHS()) : std::nullopt;
    return first && last &&
           std::fabs(static_cast<double>(*last) - static_cast<double>(*first)) < DPERF_LEAST_INNERMOST_TRIPS;
}

// In C++ an assignment stands for its target, as in `int &alias = ++count`.
static bool drops_address(const Stmt *parent, const Expr *assignment)
{
    const auto *cast = dyn_cast<clang::ImplicitCastExpr>(parent);
    return !assignment->isGLValue() || (cast && cast->getCastKind() == clang::CK_LValueToRValue) ||
           isa<clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt, clang::SwitchCase>(parent);
}

Variables exposed_in(const Stmt *code, bool may_assign)
{
    std::set<const Stmt *> harmless;
    Variables exposed;
    walk(code, [&](const Stmt *each) {
        const auto *cast = dyn_cast<clang::ImplicitCastExpr>(each);
        const auto *name = dyn_cast<clang::DeclRefExpr>(each);
        if (cast && cast->getCastKind() == clang::CK_LValueToRValue) {
            harmless.insert(cast->getSubExpr()->IgnoreParens());
        } else if (name && harmless.count(name) == 0) {
            exposed.insert(dyn_cast<VarDecl>(name->getDecl()));
        }
        for (const Stmt *child : each->children()) {
            if (may_assign && child && target_of(child) && drops_address(each, llvm::cast<Expr>(child))) {
                harmless.insert(target_of(child)->IgnoreParens());
            }
        }
        return true;
    });
    return exposed;
}

const dperf_model *model_of(const FunctionDecl *function)
{
    return function->getIdentifier() && !isa<clang::CXXMethodDecl>(function)
               ? dperf_model_for(function->getName().str().c_str())
               : nullptr;
}

static void add(Effects &sum, const Effects &part)
{
    sum = {sum.mpi || part.mpi, sum.unknown_calls || part.unknown_calls, sum.loops || part.loops,
           sum.prints || part.prints, sum.stops || part.stops};
}

Effects Syntax::effects_of_call(const FunctionDecl *callee)
{
    Effects found;
    const FunctionDecl *definition = nullptr;
    if (!callee) {
        found.unknown_calls = true;
    } else if (callee->hasBody(definition) && is_users(definition->getLocation())) {
        // Entered first, so that recursion ends.
        if (known_effects.emplace(definition, found).second) {
            known_effects[definition] = effects(definition->getBody());
        }
        found = known_effects[definition];
    } else if (const dperf_model *model = model_of(callee)) {
        found.mpi = model->kind == DPERF_MODEL_MPI || model->kind == DPERF_MODEL_MPI_UNKNOWN;
        found.loops = model->kind == DPERF_MODEL_KERNEL;
        found.prints = model->kind == DPERF_MODEL_WRITE;
        found.stops = model->kind == DPERF_MODEL_ABORT || model->kind == DPERF_MODEL_EXIT;
    } else {
        found.unknown_calls = is_users(callee->getLocation()) && !callee->getBuiltinID() && !callee->isImplicit();
        found.prints = callee->getOverloadedOperator() == clang::OO_LessLess && !found.unknown_calls;
    }
    found.stops = found.stops || (callee && callee->isNoReturn());
    return found;
}

Effects Syntax::effects(const Stmt *statement)
{
    Effects sum;
    walk(statement, [&](const Stmt *each) {
        if (const auto *call = dyn_cast<clang::CallExpr>(each)) {
            add(sum, effects_of_call(call->getDirectCallee()));
        }
        sum.loops = sum.loops || (loop_body(each) && !is_short_loop(each));
        sum.stops = sum.stops || isa<clang::CXXThrowExpr>(each);
        return true;
    });
    return sum;
}

bool Syntax::is_pure_call(const FunctionDecl *callee)
{
    static const std::set<std::string> queries = {"size", "ssize",  "length", "begin", "end",  "cbegin",
                                                  "cend", "rbegin", "rend",   "data",  "min",  "max",
                                                  "abs",  "get",    "at",     "front", "back", "distance"};
    const FunctionDecl *definition = nullptr;
    if (!callee || callee->isTrivial() || callee->hasAttr<clang::ConstAttr>() || callee->hasAttr<clang::PureAttr>()) {
        return callee != nullptr;
    }
    if (callee->hasBody(definition) && is_users(definition->getLocation())) {
        const auto *method = dyn_cast<clang::CXXMethodDecl>(definition);
        if (known_purity.emplace(definition, false).second &&
            !(method && (method->isVirtual() || isa<clang::CXXConstructorDecl>(method)))) {
            known_purity[definition] = is_pure(definition->getBody(), definition);
        }
        return known_purity[definition];
    }
    if (is_users(callee->getLocation()) && !callee->getBuiltinID()) {
        return false;
    }
    if (const dperf_model *model = model_of(callee)) {
        return model->kind == DPERF_MODEL_PURE && model->result == 'v' &&
               std::strspn(model->arguments, "vr") == std::strlen(model->arguments);
    }
    if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(callee)) {
        return constructor->getParent()->hasTrivialDestructor();
    }
    const clang::OverloadedOperatorKind op = callee->getOverloadedOperator();
    return op == clang::OO_Subscript || op == clang::OO_Arrow || op == clang::OO_Star || op == clang::OO_Plus ||
           op == clang::OO_Minus || (callee->getIdentifier() && queries.count(callee->getName().str()) > 0);
}

bool Syntax::is_pure(const Stmt *statement, const FunctionDecl *owner)
{
    return !any(statement, [&](const Stmt *each) {
        if (const Expr *target = target_of(each)) {
            const VarDecl *variable = variable_of(target);
            return !variable || !owner || variable->getDeclContext() != owner || !variable->hasLocalStorage() ||
                   !variable->getType()->isScalarType();
        }
        if (const auto *call = dyn_cast<clang::CallExpr>(each)) {
            return !is_pure_call(call->getDirectCallee());
        }
        if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(each)) {
            return !is_pure_call(construction->getConstructor());
        }
        const auto *expression = dyn_cast<Expr>(each);
        return isa<clang::CXXNewExpr, clang::CXXDeleteExpr, clang::CXXThrowExpr, clang::LambdaExpr, clang::AsmStmt,
                   clang::VAArgExpr, clang::AtomicExpr>(each) ||
               (expression && !expression->getType().isNull() &&
                (expression->getType().isVolatileQualified() || expression->getType()->isAtomicType()));
    });
}

} // namespace dperf
