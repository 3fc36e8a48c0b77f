// The analysis reads OpenMP's constructs as one thread would run them, without their private copies. So a store to such
// a copy would seem to replace a stale original.
#include "instrumenter/c/sites.hpp"

#include <llvm/ADT/StringExtras.h>

namespace dperf
{
namespace
{

// The names in the clauses of one kind.
void add_names(llvm::StringRef words, llvm::StringRef clause, std::set<std::string> &names)
{
    for (size_t at = words.find(clause); at != llvm::StringRef::npos; at = words.find(clause, at + 1)) {
        const llvm::StringRef rest = words.substr(at + clause.size()).ltrim();
        if (!llvm::isAlpha(words[at - 1]) && rest.starts_with("(")) {
            llvm::SmallVector<llvm::StringRef> list;
            llvm::SplitString(rest.split(')').first, list, "(, ");
            llvm::for_each(list, [&](llvm::StringRef name) { names.insert(name.str()); });
        }
    }
}

void add_site(const Syntax &syntax, const Stmt *statement, Sites &sites)
{
    const std::vector<Pragma> pragmas = pragmas_before(syntax, syntax.offset(statement->getBeginLoc()));
    std::set<std::string> copied;
    std::set<std::string> copied_back;
    for (const Pragma &pragma : pragmas) {
        if (llvm::StringRef(pragma.words).starts_with("omp ")) {
            add_names(pragma.words, "private", copied);
            add_names(pragma.words, "firstprivate", copied);
            add_names(pragma.words, "lastprivate", copied_back);
        }
    }
    for (const VarDecl *variable : copied.empty() ? Variables{} : exposed_in(statement, false)) {
        const std::string name = variable ? variable->getNameAsString() : "";
        const clang::QualType type = variable ? variable->getType().getNonReferenceType() : clang::QualType();
        if (copied.count(name) > 0 && copied_back.count(name) == 0 && variable->hasLocalStorage() &&
            variable->getStorageClass() != clang::SC_Register &&
            syntax.offset(variable->getLocation()) < pragmas[0].begin && type.isTriviallyCopyableType(syntax.context) &&
            !type.isConstant(syntax.context) && !type->isVariablyModifiedType()) {
            sites.privates[{pragmas[0].begin, syntax.statement_end(statement)}].insert(name);
        }
    }
}

} // namespace

void choose_privates(const Syntax &syntax, const FunctionDecl *function, Sites &sites)
{
    walk(syntax.flat.has_openmp ? function->getBody() : nullptr, [&](const Stmt *each) {
        for (const Stmt *child : each->children()) {
            const bool is_statement = child && (isa<clang::CompoundStmt>(each) || !isa<Expr, clang::DeclStmt>(child));
            if (is_statement && !isa<clang::AttributedStmt>(each) && syntax.is_users(child->getBeginLoc())) {
                add_site(syntax, child, sites);
            }
        }
        return !isa<clang::LambdaExpr>(each);
    });
}

} // namespace dperf
