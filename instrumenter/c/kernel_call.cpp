// Reads a call of a library's kernel as a loop over its operations. Calls of about the same shape share their keys.
#include "instrumenter/c/syntax.hpp"

namespace dperf
{
namespace
{

// The integer that an argument is or points to, or nothing.
std::string integer_in(const Syntax &syntax, const Expr *argument)
{
    const clang::QualType type = argument->getType();
    if (type->isPointerType() && type->getPointeeType()->isIntegralOrEnumerationType()) {
        return "(unsigned long)*(" + syntax.text(argument) + ")";
    }
    return type->isIntegralOrEnumerationType() ? "(unsigned long)(" + syntax.text(argument) + ")" : "";
}

} // namespace

bool read_kernel_call(Syntax &syntax, const Stmt *statement, dperf_loop_header &header)
{
    const Expr *expression = dyn_cast<Expr>(statement);
    const auto *assignment = dyn_cast_or_null<clang::BinaryOperator>(stripped(expression));
    const bool assigns = assignment && assignment->isAssignmentOp() && syntax.is_pure(assignment->getLHS());
    const auto *call = dyn_cast_or_null<clang::CallExpr>(stripped(assigns ? assignment->getRHS() : expression));
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    const dperf_model *model = callee && !callee->hasBody() ? model_of(callee) : nullptr;
    if (!model || model->kind != DPERF_MODEL_KERNEL) {
        return false;
    }
    std::string operations = "1UL";
    for (uint32_t i = 0; i < call->getNumArgs(); i++) {
        const Expr *argument = call->getArg(i);
        const char letter = dperf_model_letter(model, i);
        const std::string integer = integer_in(syntax, argument);
        if (!syntax.is_pure(argument) || ((letter == 'd' || letter == 'k') && integer.empty())) {
            return false;
        }
        if (letter == 'd') {
            operations += " * " + integer;
            dperf_strings_addf(&header.keys, "__builtin_clzl(%s | 1)", integer.c_str());
        } else if (letter == 'k') {
            dperf_strings_add(&header.keys, integer.c_str());
        } else if (letter == 'P' || letter == 'Q') {
            dperf_strings_add(&header.keys, syntax.text(argument).c_str());
            dperf_strings_add(&header.keys, "dperf_loops");
            header.hides_work = true;
        }
    }
    header.setup = dperf_copy_string("");
    header.bound = dperf_copy_string(operations.c_str());
    return true;
}

} // namespace dperf
