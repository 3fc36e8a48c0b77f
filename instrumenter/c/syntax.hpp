// Questions about the syntax tree that the parts of the survey share.
#ifndef DPERF_INSTRUMENTER_C_SYNTAX_HPP
#define DPERF_INSTRUMENTER_C_SYNTAX_HPP

#include "instrumenter/c/survey.h"

extern "C" {
#include "instrumenter/safety/summary/effects.h"
}

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dperf
{

using clang::dyn_cast;
using clang::dyn_cast_or_null;
using clang::Expr;
using clang::FunctionDecl;
using clang::isa;
using clang::isa_and_nonnull;
using clang::Stmt;
using clang::VarDecl;
using Variables = std::set<const VarDecl *>;

// What a statement may do, through the functions that this file defines too.
struct Effects {
    bool mpi = false;
    bool unknown_calls = false;
    bool loops = false; // other than those of a few fixed iterations
    bool prints = false;
    bool stops = false;
};

class Syntax
{
  public:
    Syntax(clang::ASTContext &tree, const dperf_flat_text &text) : context(tree), flat(text)
    {
    }

    uint32_t offset(clang::SourceLocation location) const;
    uint32_t token_end(clang::SourceLocation location) const;
    // Past the semicolon, where the statement has one.
    uint32_t statement_end(const Stmt *statement) const;
    std::string text(uint32_t begin, uint32_t end) const;
    std::string text(const Stmt *statement) const;
    bool is_users(clang::SourceLocation location) const;
    std::optional<int64_t> constant(const Expr *expression) const;

    Effects effects(const Stmt *statement);
    // Whether evaluating it once more changes nothing.
    bool is_pure(const Stmt *statement, const FunctionDecl *owner = nullptr);
    // Whether it is a loop such as `for (d = 0; d < 3; d++)`.
    bool is_short_loop(const Stmt *statement) const;

    clang::ASTContext &context;
    const dperf_flat_text &flat;

  private:
    Effects effects_of_call(const FunctionDecl *callee);
    bool is_pure_call(const FunctionDecl *callee);

    std::map<const FunctionDecl *, Effects> known_effects;
    std::map<const FunctionDecl *, bool> known_purity;
};

// Calls `visit` on a statement and on all below it, but not below those for which it returns false.
void walk(const Stmt *statement, llvm::function_ref<bool(const Stmt *)> visit);
bool any(const Stmt *statement, llvm::function_ref<bool(const Stmt *)> matches);

// The body of a loop, or null for any other statement, and for `do ... while (0)`.
const Stmt *loop_body(const Stmt *statement);
// Null also where the condition declares a variable.
const Expr *loop_condition(const Stmt *statement);
const Expr *stripped(const Expr *expression);
const VarDecl *variable_of(const Expr *expression);
// What an assignment, an increment or a decrement changes, or null.
const Expr *target_of(const Stmt *statement);
bool mentions(const Stmt *statement, const Variables &variables);
// The variables that some code names for more than their values, and more than to assign to them if `may_assign`.
Variables exposed_in(const Stmt *code, bool may_assign);
const dperf_model *model_of(const FunctionDecl *function);

// Fills in the header if a statement is a call of BLAS or FFTW, or assigns the result of one, and can be skipped.
bool read_kernel_call(Syntax &syntax, const Stmt *statement, dperf_loop_header &header);
// Fills in the header if the loop's iterations can be numbered before it starts.
bool read_counted_loop(Syntax &syntax, const Stmt *loop, dperf_loop_header &header, Variables &inductions);
void add_cost_keys(Syntax &syntax, const Stmt *loop, const Variables &inductions, dperf_loop_header &header);
void add_cost_inputs(Syntax &syntax, const Stmt *loop, dperf_loop_header &header);

} // namespace dperf

#endif
