// Reads the header of a loop whose iterations can be numbered before it starts. That its body leaves the index and the
// bound alone is not checked here: the solver sees it, as a stale trip count.
#include "instrumenter/c/syntax.hpp"

namespace dperf
{
namespace
{

struct Step {
    const VarDecl *variable = nullptr;
    const Expr *size = nullptr; // null for 1
    bool descends = false;
};

// Built-in and overloaded operators alike.
struct Operation {
    clang::OverloadedOperatorKind kind = clang::OO_None;
    const Expr *left = nullptr;
    const Expr *right = nullptr;
};

Operation operation_of(const Expr *expression)
{
    expression = stripped(expression);
    if (const auto *binary = dyn_cast_or_null<clang::BinaryOperator>(expression)) {
        return {clang::BinaryOperator::getOverloadedOperator(binary->getOpcode()), binary->getLHS(), binary->getRHS()};
    }
    if (const auto *unary = dyn_cast_or_null<clang::UnaryOperator>(expression)) {
        return {clang::UnaryOperator::getOverloadedOperator(unary->getOpcode()), unary->getSubExpr()};
    }
    if (const auto *rewritten = dyn_cast_or_null<clang::CXXRewrittenBinaryOperator>(expression)) {
        return {clang::BinaryOperator::getOverloadedOperator(rewritten->getOperator()), rewritten->getLHS(),
                rewritten->getRHS()};
    }
    const auto *call = dyn_cast_or_null<clang::CXXOperatorCallExpr>(expression);
    return call ? Operation{call->getOperator(), call->getArg(0), call->getNumArgs() > 1 ? call->getArg(1) : nullptr}
                : Operation{};
}

void split_commas(const Expr *expression, std::vector<const Expr *> &parts)
{
    const Operation operation = operation_of(expression);
    if (operation.kind == clang::OO_Comma) {
        split_commas(operation.left, parts);
        split_commas(operation.right, parts);
    } else if (expression) {
        parts.push_back(expression);
    }
}

bool is_random_access(clang::QualType type)
{
    const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
    return (type->isPointerType() && type->getPointeeType()->isObjectType()) ||
           (record && record->getIdentifier() &&
            (record->getName() == "__normal_iterator" || record->getName() == "__wrap_iter"));
}

bool can_count(const Syntax &syntax, const VarDecl *variable)
{
    if (!variable || variable->getType().isVolatileQualified()) {
        return false;
    }
    const clang::QualType type = variable->getType();
    const bool is_integer = type->isIntegerType() && !type->isEnumeralType();
    const uint64_t bits = is_integer ? syntax.context.getTypeSize(type) : 0;
    return is_integer ? bits == 32 || bits == 64 : is_random_access(type);
}

Step step_of(const Expr *expression)
{
    const Operation operation = operation_of(expression);
    const VarDecl *variable = variable_of(operation.left);
    if (operation.kind == clang::OO_PlusPlus || operation.kind == clang::OO_MinusMinus) {
        return {variable, nullptr, operation.kind == clang::OO_MinusMinus};
    }
    if (operation.kind == clang::OO_PlusEqual || operation.kind == clang::OO_MinusEqual) {
        return {variable, operation.right, operation.kind == clang::OO_MinusEqual};
    }
    const Operation sum = operation.kind == clang::OO_Equal ? operation_of(operation.right) : Operation{};
    if (sum.right && (sum.kind == clang::OO_Plus || sum.kind == clang::OO_Minus) && variable_of(sum.left) == variable) {
        return {variable, sum.right, sum.kind == clang::OO_Minus};
    }
    return sum.right && sum.kind == clang::OO_Plus && variable_of(sum.right) == variable ? Step{variable, sum.left}
                                                                                         : Step{};
}

// Whether an expression may read a variable through a call or a pointer.
bool may_read_unnamed(const Expr *expression, const VarDecl *variable)
{
    const auto *owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
    const bool is_reachable = !owner || !variable->hasLocalStorage() || any(owner->getBody(), [&](const Stmt *each) {
        const auto *unary = dyn_cast<clang::UnaryOperator>(each);
        return unary && unary->getOpcode() == clang::UO_AddrOf && variable_of(unary->getSubExpr()) == variable;
    });
    return is_reachable && any(expression, [](const Stmt *each) {
               const auto *unary = dyn_cast<clang::UnaryOperator>(each);
               return isa<clang::CallExpr, clang::ArraySubscriptExpr>(each) ||
                      (unary && unary->getOpcode() == clang::UO_Deref);
           });
}

// The rewritten loop runs its setup more than once.
bool can_repeat_setup(Syntax &syntax, const Stmt *setup)
{
    if (const auto *declarations = dyn_cast_or_null<clang::DeclStmt>(setup)) {
        return syntax.is_pure(setup) && llvm::all_of(declarations->decls(), [](const clang::Decl *each) {
                   const auto *variable = dyn_cast<VarDecl>(each);
                   return variable && variable->hasLocalStorage() && !isa<clang::DecompositionDecl>(each);
               });
    }
    std::vector<const Expr *> parts;
    split_commas(dyn_cast_or_null<Expr>(setup), parts);
    Variables set_from_here_on;
    for (const Expr *part : llvm::reverse(parts)) {
        const Operation assignment = operation_of(part);
        const VarDecl *variable = variable_of(assignment.left);
        set_from_here_on.insert(variable);
        if (assignment.kind != clang::OO_Equal || !variable || !syntax.is_pure(assignment.right) ||
            mentions(assignment.right, set_from_here_on) || may_read_unnamed(assignment.right, variable)) {
            return false;
        }
    }
    return true;
}

char *copy(const std::string &text)
{
    return dperf_copy_string(text.c_str());
}

// The index in `i`, `i + 1` or `i - k`.
const VarDecl *tested_variable(Syntax &syntax, const Expr *tested, const Variables &inductions)
{
    const Operation sum = operation_of(tested);
    const bool is_shifted = sum.right && (sum.kind == clang::OO_Plus || sum.kind == clang::OO_Minus) &&
                            syntax.is_pure(sum.right) && !mentions(sum.right, inductions);
    const VarDecl *variable = variable_of(is_shifted ? sum.left : tested);
    return inductions.count(variable) > 0 && !stripped(tested)->getType()->isFloatingType() ? variable : nullptr;
}

bool read_test(Syntax &syntax, const Expr *test, std::vector<Step> &steps, const Variables &inductions,
               dperf_loop_header &header)
{
    Operation comparison = operation_of(test);
    const bool is_mirrored = comparison.right && !header.steps_in_test && !mentions(comparison.left, inductions);
    if (is_mirrored) {
        std::swap(comparison.left, comparison.right);
    }
    const Expr *tested = header.steps_in_test ? operation_of(comparison.left).left : comparison.left;
    const VarDecl *index = comparison.right ? tested_variable(syntax, tested, inductions) : nullptr;
    if (!index || !syntax.is_pure(comparison.right) || mentions(comparison.right, inductions) ||
        (comparison.right->getType()->isFloatingType() && !syntax.constant(comparison.right))) {
        return false;
    }
    std::iter_swap(steps.begin(), llvm::find_if(steps, [&](const Step &step) { return step.variable == index; }));
    const bool rises = comparison.kind == clang::OO_Less || comparison.kind == clang::OO_LessEqual;
    const bool falls = comparison.kind == clang::OO_Greater || comparison.kind == clang::OO_GreaterEqual;
    const bool fits = (rises || falls) ? (falls != is_mirrored) == steps[0].descends
                                       : comparison.kind == clang::OO_ExclaimEqual && !steps[0].size;
    header.is_inclusive = comparison.kind == clang::OO_LessEqual || comparison.kind == clang::OO_GreaterEqual;
    header.tested = copy(syntax.text(tested));
    // A whole number written as 1e6 is compared as the integer that it is.
    header.bound =
        copy((comparison.right->getType()->isFloatingType() ? "(long)(" : "(") + syntax.text(comparison.right) + ")");
    return fits && !(header.steps_in_test && comparison.kind != clang::OO_Greater);
}

bool read_for(Syntax &syntax, const clang::ForStmt *loop, dperf_loop_header &header, Variables &inductions)
{
    std::vector<const Expr *> parts;
    split_commas(loop->getInc(), parts);
    const auto *countdown = dyn_cast_or_null<clang::UnaryOperator>(stripped(operation_of(loop->getCond()).left));
    header.steps_in_test = countdown && countdown->getOpcode() == clang::UO_PostDec;
    if (header.steps_in_test) {
        parts.push_back(countdown);
    }
    std::vector<Step> steps;
    for (const Expr *part : parts) {
        steps.push_back(step_of(part));
        if (!can_count(syntax, steps.back().variable) || !inductions.insert(steps.back().variable).second) {
            return false;
        }
    }
    const bool steps_are_fixed = llvm::all_of(steps, [&](const Step &step) {
        return !step.size || (stripped(step.size)->getType()->isIntegerType() && syntax.is_pure(step.size) &&
                              !mentions(step.size, inductions));
    });
    if (steps.empty() || !steps_are_fixed || loop->getConditionVariable() ||
        !can_repeat_setup(syntax, loop->getInit()) || !read_test(syntax, loop->getCond(), steps, inductions, header)) {
        return false;
    }
    header.setup = copy(syntax.text(loop->getInit()) + (isa_and_nonnull<Expr>(loop->getInit()) ? ";" : ""));
    header.declares_index = isa_and_nonnull<clang::DeclStmt>(loop->getInit());
    header.test = copy(syntax.text(loop->getCond()));
    header.increment = copy(syntax.text(loop->getInc()));
    header.has_fixed_step = !steps[0].size || syntax.constant(steps[0].size).value_or(0) > 0;
    for (const Step &step : steps) {
        const dperf_induction induction = {copy(step.variable->getName().str()),
                                           step.size ? copy(syntax.text(step.size)) : nullptr, step.descends,
                                           step.variable->getType()->isIntegerType()};
        DPERF_PUSH(header.inductions, induction);
    }
    return true;
}

// Spelt out as the loop over iterators that it stands for.
bool read_range_for(Syntax &syntax, const clang::CXXForRangeStmt *loop, dperf_loop_header &header,
                    Variables &inductions)
{
    const Expr *range = loop->getRangeInit();
    const auto *begin = loop->getBeginStmt() ? dyn_cast<VarDecl>(loop->getBeginStmt()->getSingleDecl()) : nullptr;
    const bool is_array = range->getType()->isConstantArrayType();
    if (!begin || loop->getInit() || !range->isLValue() || !syntax.is_pure(range) ||
        !is_random_access(begin->getType()) ||
        !(is_array || (isa<clang::CXXMemberCallExpr>(stripped(begin->getInit())) && syntax.is_pure(begin->getInit()) &&
                       syntax.is_pure(loop->getEndStmt())))) {
        return false;
    }
    const std::string whole = "(" + syntax.text(range) + ")";
    const std::string suffix = std::to_string(syntax.offset(loop->getForLoc()));
    const std::string at = "dperf_at" + suffix;
    const std::string end = "dperf_end" + suffix;
    header.setup = copy("auto " + at + " = " + whole + (is_array ? " + 0" : ".begin()") + "; auto " + end + " = " +
                        whole + (is_array ? " + sizeof " + whole + " / sizeof *" + whole : ".end()") + ";");
    header.test = copy(at + " != " + end);
    header.increment = copy("++" + at);
    header.tested = copy(at);
    header.bound = copy(end);
    header.element =
        copy(syntax.text(syntax.token_end(loop->getForLoc()), syntax.offset(loop->getColonLoc())) + " = *" + at + ";");
    *std::strchr(header.element, '(') = ' ';
    header.has_fixed_step = header.declares_index = true;
    DPERF_PUSH(header.inductions, dperf_induction{copy(at), nullptr, false, false});
    inductions.insert(loop->getLoopVariable());
    return true;
}

} // namespace

bool read_counted_loop(Syntax &syntax, const Stmt *loop, dperf_loop_header &header, Variables &inductions)
{
    if (const auto *range = dyn_cast<clang::CXXForRangeStmt>(loop)) {
        return read_range_for(syntax, range, header, inductions);
    }
    const auto *counted = dyn_cast<clang::ForStmt>(loop);
    return counted && read_for(syntax, counted, header, inductions);
}

} // namespace dperf
