#include "instrumenter/c/sites.hpp"

#include <llvm/ADT/StringExtras.h>

namespace dperf
{
namespace
{

constexpr uint32_t DEEPEST_REWRITTEN = 4;
constexpr uint32_t LONGEST_BODY = 200000;
// The compiler's time grows faster than a function does. With more loops than this, its nests get only outer hooks.
constexpr uint32_t MOST_LOOPS_WITH_COPIES = 100;

// Older releases of Clang give an asm statement's text as a literal, and newer ones as a string.
template <typename Text> std::string text_of(const Text &text)
{
    if constexpr (std::is_pointer_v<Text>) {
        return text->getString().str();
    } else {
        return text;
    }
}

bool starts_with(llvm::StringRef text, std::initializer_list<const char *> prefixes)
{
    return llvm::any_of(prefixes, [&](const char *prefix) { return text.starts_with(prefix); });
}

bool has_stray_case(const Stmt *body)
{
    bool found = false;
    walk(body, [&](const Stmt *each) {
        found = found || isa<clang::SwitchCase>(each);
        return !isa<clang::SwitchStmt>(each);
    });
    return found;
}

bool can_copy(const Stmt *body)
{
    return !has_stray_case(body) && !any(body, [](const Stmt *each) {
        const auto *declarations = dyn_cast<clang::DeclStmt>(each);
        const auto *assembly = dyn_cast<clang::GCCAsmStmt>(each);
        return isa<clang::LabelStmt>(each) ||
               (assembly && text_of(assembly->getAsmString()).find(':') != std::string::npos) ||
               (declarations && llvm::any_of(declarations->decls(), [](const clang::Decl *declaration) {
                    const auto *variable = dyn_cast<VarDecl>(declaration);
                    const bool is_literal = variable && variable->getType().isConstant(variable->getASTContext()) &&
                                            variable->hasConstantInitialization();
                    return isa<clang::CXXRecordDecl>(declaration) ||
                           (variable && variable->isStaticLocal() && !is_literal);
                }));
    });
}

// Takes the pragmas that belong to a loop into its site. Returns false where one does not let it be cut.
bool adopt_pragmas(const Syntax &syntax, dperf_loop_site &site)
{
    bool is_free = true;
    for (const Pragma &pragma : pragmas_before(syntax, site.keyword)) {
        const llvm::StringRef words = pragma.words;
        const bool is_parallel = words.starts_with("omp parallel for");
        const bool is_of_team = words.starts_with("omp for");
        if (!syntax.flat.has_openmp && words.starts_with("omp ") && !words.contains("simd")) {
            continue;
        }
        if (is_parallel || is_of_team || words.starts_with("omp simd")) {
            site.is_openmp = true;
            site.is_parallel = (is_parallel || is_of_team) && syntax.flat.has_openmp;
            site.is_of_team = is_of_team && syntax.flat.has_openmp;
            is_free = is_free && !words.contains("ordered") && !words.contains("linear") && !words.contains("inscan") &&
                      !(is_of_team && words.contains("lastprivate"));
        } else if (starts_with(words, {"omp do", "omp loop", "omp task", "omp target", "omp teams", "omp distribute",
                                       "omp tile", "omp unroll", "omp parallel loop", "omp master task",
                                       "omp parallel master", "acc "})) {
            site.is_openmp = true;
            is_free = false;
        } else if (!starts_with(words, {"GCC ivdep", "GCC unroll", "GCC novector", "clang loop", "unroll", "nounroll",
                                        "ivdep", "simd", "vector", "novector"})) {
            continue;
        }
        site.begin = std::min(site.begin, pragma.begin);
    }
    return is_free;
}

// Threads run a loop around an `omp for` side by side, and so only ever its copy without hooks.
bool holds_team_loop(const Syntax &syntax, const dperf_loop_site &site)
{
    const llvm::StringRef body(syntax.flat.text.items + site.body_begin, site.body_end - site.body_begin);
    return syntax.flat.has_openmp && body.find("pragma omp for") < body.find("pragma omp parallel");
}

// A loop over elements, as against one over time steps: its index picks the data, and it swaps no arrays.
bool is_element_loop(Syntax &syntax, const Stmt *loop)
{
    const Stmt *body = loop_body(loop);
    dperf_loop_header header = {};
    Variables indexes;
    const Effects effects = body ? syntax.effects(body) : Effects{};
    if (!body || effects.mpi || effects.unknown_calls || syntax.is_short_loop(loop) ||
        !read_counted_loop(syntax, loop, header, indexes)) {
        return false;
    }
    const bool swaps = any(body, [](const Stmt *each) {
        const auto *assignment = dyn_cast<clang::BinaryOperator>(each);
        const auto *call = dyn_cast<clang::CallExpr>(each);
        const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
        return (assignment && assignment->getOpcode() == clang::BO_Assign && assignment->getType()->isPointerType() &&
                variable_of(assignment->getRHS())) ||
               (callee && callee->getIdentifier() && callee->getName() == "swap");
    });
    return !swaps && (!header.inductions.items[0].is_integer || any(body, [&](const Stmt *each) {
        const auto *expression = dyn_cast<Expr>(each);
        const bool is_address =
            expression && (isa<clang::ArraySubscriptExpr>(each) || expression->getType()->isPointerType() ||
                           (isa<clang::CallExpr>(each) && expression->isLValue() && !syntax.effects(each).prints));
        return is_address && mentions(each, indexes);
    }));
}

struct Scope {
    uint32_t parent = DPERF_NONE;
    uint32_t depth = 0;
    bool is_in_loop = false;
    uint32_t element_loops = 0; // how many of the nearest rewritten loops around it go over elements
    dperf_reason imposed = DPERF_REASON_NONE;
};

class LoopChooser
{
  public:
    LoopChooser(Syntax &questions, Callers called, bool crowded, Sites &found)
        : syntax(questions), callers(called), is_crowded(crowded), sites(found)
    {
    }

    void visit(const Stmt *statement, Scope scope)
    {
        const Stmt *body = statement ? loop_body(statement) : nullptr;
        if (!statement || isa<clang::LambdaExpr>(statement)) {
            return;
        }
        if (!isa<Expr>(statement) && syntax.is_users(statement->getBeginLoc())) {
            for (const Pragma &pragma : pragmas_before(syntax, syntax.offset(statement->getBeginLoc()))) {
                scope.imposed = seals(syntax, pragma) ? DPERF_REASON_DIRECTIVE : scope.imposed;
            }
        }
        const auto *attributed = dyn_cast<clang::AttributedStmt>(statement);
        if (attributed &&
            syntax.text(syntax.offset(statement->getBeginLoc()), syntax.offset(statement->getBeginLoc()) + 1) == "[") {
            scope.imposed = DPERF_REASON_DIRECTIVE;
        }
        if (body && syntax.is_users(statement->getBeginLoc())) {
            visit_statement(body, add(statement, scope));
            return;
        }
        const auto *choice = dyn_cast<clang::IfStmt>(statement);
        for (const Stmt *child : statement->children()) {
            if (child && (isa<clang::CompoundStmt>(statement) ||
                          (choice && (child == choice->getThen() || child == choice->getElse())))) {
                visit_statement(child, scope);
            } else if (!isa_and_nonnull<clang::StmtExpr>(child)) {
                visit(child, scope);
            } else {
                // Its last statement is its value.
                llvm::for_each(llvm::cast<clang::StmtExpr>(child)->getSubStmt()->body(),
                               [&](const Stmt *each) { visit(each, scope); });
            }
        }
    }

  private:
    void visit_statement(const Stmt *statement, const Scope &scope)
    {
        dperf_loop_site site = {};
        if (scope.imposed != DPERF_REASON_NONE || !syntax.is_users(statement->getBeginLoc()) ||
            !read_kernel_call(syntax, statement, site.header)) {
            visit(statement, scope);
            return;
        }
        site.begin = site.keyword = site.body_begin = syntax.offset(statement->getBeginLoc());
        site.end = site.body_end = syntax.statement_end(statement);
        site.parent = scope.parent;
        site.is_call = site.is_innermost = site.is_indivisible = true;
        sites.loops.emplace(site.keyword, site);
    }

    dperf_reason judge(const Stmt *loop, const Scope &scope, dperf_loop_site &site)
    {
        const Stmt *body = loop_body(loop);
        const Effects effects = syntax.effects(body);
        Variables inductions;
        site.is_innermost = !effects.loops && !effects.unknown_calls;
        site.has_unknown_calls = effects.unknown_calls;
        const bool is_free = adopt_pragmas(syntax, site);
        const std::pair<bool, dperf_reason> objections[] = {
            {effects.mpi, DPERF_REASON_CONTAINS_MPI},
            {scope.imposed != DPERF_REASON_NONE, scope.imposed},
            {!is_free || holds_team_loop(syntax, site), DPERF_REASON_DIRECTIVE},
            {syntax.is_short_loop(loop), DPERF_REASON_TOO_SHORT},
            {!read_counted_loop(syntax, loop, site.header, inductions), DPERF_REASON_NOT_COUNTED},
            {leaves(body), DPERF_REASON_EARLY_EXIT},
            {!can_copy(body), DPERF_REASON_NOT_COPYABLE},
            {site.end - site.begin > LONGEST_BODY, DPERF_REASON_TOO_LARGE},
            {scope.depth == DEEPEST_REWRITTEN || (site.is_innermost && (callers.are_hot || scope.element_loops > 1)),
             DPERF_REASON_INNER},
            {syntax.flat.optimises_at_link &&
                 (effects.unknown_calls || (callers.are_unseen && site.is_innermost && !scope.is_in_loop)),
             DPERF_REASON_LINK_TIME}};
        for (const auto &[holds, reason] : objections) {
            if (holds) {
                return reason;
            }
        }
        add_cost_keys(syntax, loop, inductions, site.header);
        add_cost_inputs(syntax, loop, site.header);
        return DPERF_REASON_NONE;
    }

    Scope add(const Stmt *loop, const Scope &scope)
    {
        dperf_loop_site site = {};
        site.begin = site.keyword = syntax.offset(loop->getBeginLoc());
        site.end = syntax.statement_end(loop);
        site.body_end = syntax.statement_end(loop_body(loop));
        site.body_begin = syntax.token_end(head_end(loop));
        site.parent = scope.parent;
        site.refusal = judge(loop, scope, site);
        const bool is_rewritten = site.refusal == DPERF_REASON_NONE;
        const bool is_nest = is_rewritten && !site.is_innermost && !site.is_openmp;
        const bool is_per_element = is_nest && is_element_loop(syntax, loop);
        site.has_inside = is_nest && !(is_crowded && is_per_element);
        site.chunking = is_nest && is_crowded ? DPERF_CHUNKS_BY_COUNT : DPERF_CHUNKS_APART;
        site.is_indivisible = site.is_innermost && !site.is_openmp && scope.element_loops > 0;
        const auto [known, is_first] = sites.loops.emplace(site.keyword, site);
        if (!is_first) {
            merge(known->second, site);
        }
        Scope inside = scope;
        if (is_rewritten) {
            inside = {site.keyword, scope.depth + 1, true, is_per_element ? scope.element_loops + 1 : 0, scope.imposed};
        }
        if (site.is_openmp || (is_nest && !site.has_inside)) {
            inside.imposed = is_rewritten ? DPERF_REASON_INNER : DPERF_REASON_DIRECTIVE;
        }
        return inside;
    }

    static clang::SourceLocation head_end(const Stmt *loop)
    {
        if (const auto *counted = dyn_cast<clang::ForStmt>(loop)) {
            return counted->getRParenLoc();
        }
        if (const auto *range = dyn_cast<clang::CXXForRangeStmt>(loop)) {
            return range->getRParenLoc();
        }
        const auto *open = dyn_cast<clang::WhileStmt>(loop);
        return open ? open->getRParenLoc() : loop->getBeginLoc();
    }

    // One text must serve every instance of a template.
    static void merge(dperf_loop_site &known, const dperf_loop_site &other)
    {
        if (known.refusal != DPERF_REASON_NONE || other.refusal != DPERF_REASON_NONE) {
            known.refusal = known.refusal == DPERF_REASON_NONE ? other.refusal : known.refusal;
            return;
        }
        if (std::strcmp(known.header.setup, other.header.setup) != 0 ||
            std::strcmp(known.header.bound, other.header.bound) != 0 ||
            known.header.inductions.items[0].is_integer != other.header.inductions.items[0].is_integer) {
            known.refusal = DPERF_REASON_CONTEXT;
        }
        known.header.hides_work |= other.header.hides_work || known.header.keys.count != other.header.keys.count;
        keep_common(known.header.keys, other.header.keys);
        keep_common(known.header.inputs, other.header.inputs);
    }

    static void keep_common(dperf_strings &texts, const dperf_strings &others)
    {
        const std::set<std::string> common(others.items, others.items + others.count);
        texts.count = static_cast<size_t>(std::remove_if(texts.items, texts.items + texts.count,
                                                         [&](const char *text) { return common.count(text) == 0; }) -
                                          texts.items);
    }

    Syntax &syntax;
    Callers callers;
    bool is_crowded;
    Sites &sites;
};

// Adds the user's functions that some code calls, directly or not.
std::set<const FunctionDecl *> with_callees(const Syntax &syntax, std::set<const FunctionDecl *> found,
                                            std::vector<const Stmt *> pending)
{
    while (!pending.empty()) {
        const Stmt *code = pending.back();
        pending.pop_back();
        walk(code, [&](const Stmt *each) {
            const auto *call = dyn_cast<clang::CallExpr>(each);
            const auto *construction = dyn_cast<clang::CXXConstructExpr>(each);
            const FunctionDecl *callee = call           ? call->getDirectCallee()
                                         : construction ? construction->getConstructor()
                                                        : nullptr;
            if (callee && callee->hasBody(callee) && syntax.is_users(callee->getLocation()) &&
                found.insert(callee).second) {
                pending.push_back(callee->getBody());
            }
            return true;
        });
    }
    return found;
}

} // namespace

bool seals(const Syntax &syntax, const Pragma &pragma)
{
    const llvm::StringRef words = pragma.words;
    const bool lists_variables = words.starts_with("omp ") && words.contains("default") &&
                                 !words.split("default").second.ltrim(" (").starts_with("shared");
    return ((lists_variables || words.starts_with("omp target")) && syntax.flat.has_openmp) ||
           words.starts_with("acc ");
}

bool leaves(const Stmt *body, bool breaks_count)
{
    if (!body || isa<clang::LambdaExpr>(body)) {
        return false;
    }
    if (isa<clang::ReturnStmt, clang::GotoStmt, clang::IndirectGotoStmt, clang::CoreturnStmt>(body) ||
        (breaks_count && isa<clang::BreakStmt>(body))) {
        return true;
    }
    const bool takes_breaks = loop_body(body) || isa<clang::SwitchStmt, clang::DoStmt>(body);
    return llvm::any_of(body->children(),
                        [&](const Stmt *child) { return leaves(child, breaks_count && !takes_breaks); });
}

std::vector<Pragma> pragmas_before(const Syntax &syntax, uint32_t position)
{
    std::vector<Pragma> found;
    llvm::StringRef before(syntax.flat.text.items, position);
    while (!(before = before.rtrim()).empty()) {
        const size_t start = before.rfind('\n') + 1;
        llvm::StringRef line = before.substr(start).ltrim();
        if (!line.starts_with("#")) {
            break;
        }
        if (line.consume_front("#pragma")) {
            llvm::SmallVector<llvm::StringRef> words;
            llvm::SplitString(line, words);
            found.insert(found.begin(), {static_cast<uint32_t>(start), llvm::join(words, " ")});
        }
        before = before.take_front(start);
    }
    return found;
}

std::set<const FunctionDecl *> find_hot_functions(Syntax &syntax, const std::vector<const FunctionDecl *> &functions)
{
    std::vector<const Stmt *> hot_code;
    for (const FunctionDecl *function : functions) {
        walk(function->getBody(), [&](const Stmt *each) {
            const bool is_hot = is_element_loop(syntax, each);
            if (is_hot) {
                hot_code.push_back(loop_body(each));
            }
            return !is_hot;
        });
    }
    return with_callees(syntax, {}, hot_code);
}

std::set<const FunctionDecl *> find_exposed_functions(Syntax &syntax,
                                                      const std::vector<const FunctionDecl *> &functions)
{
    std::set<const FunctionDecl *> exposed;
    std::vector<const Stmt *> bodies;
    for (const FunctionDecl *function : functions) {
        if (function->isExternallyVisible() && !function->isMain() && !syntax.effects(function->getBody()).mpi) {
            exposed.insert(function);
            bodies.push_back(function->getBody());
        }
    }
    return with_callees(syntax, exposed, bodies);
}

void choose_loops(Syntax &syntax, const FunctionDecl *function, Callers callers, Sites &sites)
{
    Scope scope;
    const bool is_constexpr = function->isConstexprSpecified() || function->isConsteval();
    const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
    scope.imposed =
        is_constexpr && !(method && method->getParent()->isLambda()) ? DPERF_REASON_CONTEXT : DPERF_REASON_NONE;
    uint32_t loops = 0;
    walk(function->getBody(), [&](const Stmt *each) {
        loops += loop_body(each) && !syntax.is_short_loop(each);
        return true;
    });
    LoopChooser(syntax, callers, loops > MOST_LOOPS_WITH_COPIES, sites).visit(function->getBody(), scope);
}

} // namespace dperf
