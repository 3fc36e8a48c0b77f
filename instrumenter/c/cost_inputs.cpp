// Finds the integers and pointers that a loop takes from the code before it. Model mode prices the loop from their
// values. None is reached through a pointer, so reading them cannot trap, and no variable's address is taken.
#include "common/protocol/hooks.h"
#include "instrumenter/c/syntax.hpp"

namespace dperf
{
namespace
{

class InputFinder
{
  public:
    InputFinder(Syntax &questions, const Stmt *whole) : syntax(questions), loop(whole)
    {
    }

    std::vector<std::string> find()
    {
        walk(loop, [&](const Stmt *each) {
            const auto *assignment = dyn_cast<clang::BinaryOperator>(each);
            if (assignment && assignment->getOpcode() == clang::BO_Assign && root_of(assignment->getLHS())) {
                seen.insert(spelling(assignment->getLHS()));
            }
            return true;
        });
        search(loop);
        return inputs;
    }

  private:
    // The variable from before the loop that an expression is, or is a fixed part of.
    const VarDecl *root_of(const Expr *expression) const
    {
        expression = stripped(expression);
        const auto *member = dyn_cast<clang::MemberExpr>(expression);
        const auto *element = dyn_cast<clang::ArraySubscriptExpr>(expression);
        if (member || element) {
            const auto *field = member ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
            const Expr *whole = stripped(member ? member->getBase() : element->getBase());
            const bool is_part = member ? field && !member->isArrow() && !field->getType()->isReferenceType()
                                        : whole->getType()->isConstantArrayType() &&
                                              isa<clang::IntegerLiteral>(stripped(element->getIdx()));
            const VarDecl *root = is_part ? root_of(whole) : nullptr;
            return root && !root->getType()->isReferenceType() ? root : nullptr;
        }
        const auto *reference = dyn_cast<clang::DeclRefExpr>(expression);
        const VarDecl *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
        if (!variable || variable->isImplicit() || variable->getType().isVolatileQualified()) {
            return nullptr;
        }
        const uint32_t declared = syntax.offset(variable->getLocation());
        return declared < syntax.offset(loop->getBeginLoc()) || declared > syntax.offset(loop->getEndLoc()) ? variable
                                                                                                            : nullptr;
    }

    std::string spelling(const Expr *expression) const
    {
        return syntax.text(stripped(expression));
    }

    void add(const std::string &text)
    {
        if (inputs.size() < DPERF_MOST_INPUTS && text.find('\n') == std::string::npos && seen.insert(text).second) {
            inputs.push_back(text);
        }
    }

    // The rows of a variable-length array have a length that the loop itself may not mention.
    void add_lengths(clang::QualType type)
    {
        while (type->isVariablyModifiedType() && (type->isPointerType() || type->isArrayType())) {
            if (const clang::VariableArrayType *array = syntax.context.getAsVariableArrayType(type)) {
                search(array->getSizeExpr());
            }
            type =
                type->isPointerType() ? type->getPointeeType() : syntax.context.getAsArrayType(type)->getElementType();
        }
    }

    void add_value(const Expr *expression, const VarDecl *root)
    {
        const clang::QualType type = expression->getType();
        const auto *record = dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
        if (root->getType()->isReferenceType()) {
            add("__builtin_addressof(" + spelling(expression) + ")");
        } else if ((type->isIntegralOrEnumerationType() && !syntax.constant(expression)) ||
                   (type->isPointerType() && !type->isFunctionPointerType()) || type->isVariableArrayType()) {
            add(spelling(expression));
        } else if (record && record->isInStdNamespace() && record->getName() == "vector" &&
                   !record->getTemplateArgs()[0].getAsType()->isBooleanType()) {
            add(spelling(expression) + ".data()");
            add(spelling(expression) + ".size()");
        }
        if (measured.insert(root).second) {
            add_lengths(root->getType());
        }
    }

    void search(const Stmt *statement)
    {
        walk(statement, [&](const Stmt *each) {
            const auto *expression = dyn_cast<Expr>(each);
            const VarDecl *root = expression && expression == stripped(expression) ? root_of(expression) : nullptr;
            if (root) {
                add_value(expression, root);
            } else if (isa<clang::CXXThisExpr>(each)) {
                add("this");
            }
            return !root && !isa<clang::UnaryExprOrTypeTraitExpr, clang::LambdaExpr, clang::CXXDefaultArgExpr,
                                 clang::CXXDefaultInitExpr, clang::CXXNoexceptExpr, clang::CXXTypeidExpr>(each);
        });
    }

    Syntax &syntax;
    const Stmt *loop;
    Variables measured;
    std::set<std::string> seen; // with those that the loop sets, which may have no value before it
    std::vector<std::string> inputs;
};

} // namespace

void add_cost_inputs(Syntax &syntax, const Stmt *loop, dperf_loop_header &header)
{
    for (const std::string &input : InputFinder(syntax, loop).find()) {
        dperf_strings_add(&header.inputs, input.c_str());
    }
}

} // namespace dperf
