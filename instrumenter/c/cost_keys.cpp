// Finds what, beside its trip count, sets the work of a loop and is known before it starts: the bounds of the loops
// inside it, the switches that it tests, the sizes that it passes on. Calls with other keys are sampled apart.
#include "instrumenter/c/hidden_work.hpp"

namespace dperf
{
namespace
{

constexpr size_t MOST_KEYS = 12;

// The pointer or array that an expression reads through, other than `this`, or null.
const Expr *pointer_read_by(const Stmt *statement)
{
    const auto *member = dyn_cast<clang::MemberExpr>(statement);
    const auto *element = dyn_cast<clang::ArraySubscriptExpr>(statement);
    const auto *unary = dyn_cast<clang::UnaryOperator>(statement);
    const Expr *pointer = stripped(member && member->isArrow()                      ? member->getBase()
                                   : element                                        ? element->getBase()
                                   : unary && unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr()
                                                                                    : nullptr);
    return isa_and_nonnull<clang::CXXThisExpr>(pointer) ? nullptr : pointer;
}

class KeyFinder
{
  public:
    KeyFinder(Syntax &questions, const Stmt *whole, const Variables &indexes)
        : syntax(questions), loop(whole), inductions(indexes), changing(indexes)
    {
        walk(loop_body(loop), [&](const Stmt *each) {
            note_change(each);
            return true;
        });
        note_safe_pointers(loop_condition(loop));
    }

    std::set<std::string> find(bool &hides_work)
    {
        // Whatever the first statements of the body read is read as soon as the loop runs at all.
        const Stmt *body = loop_body(loop);
        for (const Stmt *statement : isa<clang::CompoundStmt>(body)
                                         ? std::vector<const Stmt *>(body->child_begin(), body->child_end())
                                         : std::vector{body}) {
            if (!loop_body(statement) && !isa<clang::DeclStmt, Expr>(statement)) {
                break;
            }
            note_safe_pointers(loop_body(statement) ? loop_condition(statement) : statement);
        }
        walk(body, [&](const Stmt *each) {
            visit(each);
            return true;
        });
        // The address of the records is a constant of the run, but another for each rank that shares a process.
        const auto is_keyed = [&](const Expr *each) { return is_known_before(each); };
        hides_work = keys.size() >= MOST_KEYS || has_hidden_work(syntax, body, is_keyed, true);
        if (keys.size() >= MOST_KEYS || has_hidden_work(syntax, body, is_keyed, false)) {
            keys.erase(std::next(keys.begin(), static_cast<ptrdiff_t>(std::min(keys.size(), MOST_KEYS - 1))),
                       keys.end());
            keys.insert("dperf_loops");
        }
        return keys;
    }

  private:
    void note_change(const Stmt *statement)
    {
        if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement)) {
            for (const clang::Decl *declaration : declarations->decls()) {
                if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
                    changing.insert(variable);
                    sources.emplace(variable, variable->getInit());
                }
            }
        } else if (const VarDecl *variable = variable_of(target_of(statement))) {
            const auto *assignment = dyn_cast<clang::BinaryOperator>(statement);
            changing.insert(variable);
            sources.emplace(variable, assignment ? assignment->getRHS() : nullptr);
        }
    }

    void note_safe_pointers(const Stmt *statement)
    {
        walk(statement, [&](const Stmt *each) {
            const auto *binary = dyn_cast<clang::BinaryOperator>(each);
            if (const Expr *pointer = pointer_read_by(each)) {
                safe_pointers.insert(syntax.text(pointer));
                safe_reads.insert(syntax.text(each));
            }
            return !isa<clang::AbstractConditionalOperator, clang::UnaryExprOrTypeTraitExpr, clang::StmtExpr,
                        clang::LambdaExpr>(each) &&
                   !(binary && binary->isLogicalOp());
        });
    }

    // Whether it has the same value all through the loop, is in scope before it, and cannot trap there.
    bool is_known_before(const Expr *expression) const
    {
        return !any(expression, [&](const Stmt *each) {
            if (const auto *reference = dyn_cast<clang::DeclRefExpr>(each)) {
                const uint32_t declared = syntax.offset(reference->getDecl()->getLocation());
                return changing.count(dyn_cast<VarDecl>(reference->getDecl())) > 0 ||
                       reference->getType().isVolatileQualified() ||
                       (declared > syntax.offset(loop_body(loop)->getBeginLoc()) &&
                        declared < syntax.offset(loop->getEndLoc()));
            }
            if (const Expr *pointer = pointer_read_by(each)) {
                const auto *element = dyn_cast<clang::ArraySubscriptExpr>(each);
                const bool is_valid =
                    pointer->getType()->isConstantArrayType() || safe_pointers.count(syntax.text(pointer)) > 0;
                return element && !syntax.constant(element->getIdx()) ? safe_reads.count(syntax.text(each)) == 0
                                                                      : !is_valid;
            }
            if (const auto *binary = dyn_cast<clang::BinaryOperator>(each)) {
                const bool divides = binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_Rem;
                return binary->isAssignmentOp() || (divides && syntax.constant(binary->getRHS()).value_or(0) <= 0);
            }
            if (const auto *unary = dyn_cast<clang::UnaryOperator>(each)) {
                return unary->isIncrementDecrementOp();
            }
            if (const auto *call = dyn_cast<clang::CXXMemberCallExpr>(each)) {
                return !call->getMethodDecl() || !call->getMethodDecl()->getIdentifier() ||
                       call->getMethodDecl()->getName() != "size" || !syntax.is_pure(call);
            }
            return !isa<clang::MemberExpr, clang::ParenExpr, clang::ImplicitCastExpr, clang::IntegerLiteral,
                        clang::FloatingLiteral, clang::CharacterLiteral, clang::ConditionalOperator,
                        clang::CXXThisExpr>(each);
        });
    }

    // Adds the largest parts of an expression that are known before the loop.
    void add(const Stmt *statement)
    {
        walk(statement, [&](const Stmt *each) {
            const auto *expression = dyn_cast<Expr>(each);
            const clang::QualType type = expression ? expression->getType() : clang::QualType();
            const bool is_size = expression && (type->isIntegralOrEnumerationType() ||
                                                (type->isPointerType() && type->getPointeeType()->isRecordType()));
            if (expression && !is_size && variable_of(expression) && is_known_before(expression)) {
                add_other(variable_of(expression));
            }
            if (is_size && is_known_before(expression)) {
                if (!syntax.constant(expression) && !expression->isImplicitCXXThis() &&
                    !isa<clang::CXXThisExpr>(stripped(expression))) {
                    keys.insert(syntax.text(expression));
                }
                return false;
            }
            const auto *reference = dyn_cast<clang::DeclRefExpr>(each);
            const VarDecl *variable = reference && is_size ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
            if (variable && followed.insert(variable).second) {
                follow(variable);
            }
            return !isa<clang::CXXDefaultArgExpr, clang::LambdaExpr, clang::StmtExpr>(each);
        });
    }

    // A table of bounds, a function, or the end of an interval.
    void add_other(const VarDecl *variable)
    {
        const clang::QualType type = variable->getType();
        if (type->isFunctionPointerType() || (type->isPointerType() && type->getPointeeType()->isIntegerType())) {
            keys.insert(variable->getName().str());
        } else if (type->isRealFloatingType() && is_in_bound) {
            const std::string value = variable->getName().str();
            keys.insert("(long)(" + value + " > -1e9 && " + value + " < 1e9 ? " + value + " * 1e9 : 0)");
        }
    }

    void add_bound(const Expr *test)
    {
        is_in_bound = true;
        add(test);
        is_in_bound = false;
    }

    void follow(const VarDecl *variable)
    {
        // An index that bounds an inner loop makes the work depend on where the loop starts.
        if (inductions.count(variable) > 0 && variable->getType()->isIntegerType() && isa<clang::ForStmt>(loop)) {
            keys.insert(variable->getName().str());
        }
        for (auto [source, end] = sources.equal_range(variable); source != end; ++source) {
            add(source->second);
        }
    }

    // Of a test that varies, only the parts that do not: `i != k` says little about the work.
    void add_switches(const Expr *test)
    {
        const auto *binary = dyn_cast<clang::BinaryOperator>(stripped(test));
        if (is_known_before(test) &&
            (test->getType()->isIntegralOrEnumerationType() || test->getType()->isPointerType())) {
            if (!syntax.constant(test)) {
                keys.insert(test->getType()->isPointerType() ? "!(" + syntax.text(test) + ")" : syntax.text(test));
            }
        } else if (binary && binary->isLogicalOp()) {
            add_switches(binary->getLHS());
            add_switches(binary->getRHS());
        }
    }

    // The global integers that bound the loops of a function and of those that it calls.
    void add_globals_of(const FunctionDecl *callee)
    {
        if (!callee || !callee->hasBody(callee) || !syntax.is_users(callee->getLocation()) ||
            !callees.insert(callee).second) {
            return;
        }
        walk(callee->getBody(), [&](const Stmt *statement) {
            const auto *call = dyn_cast<clang::CallExpr>(statement);
            add_globals_of(call ? call->getDirectCallee() : nullptr);
            walk(isa<clang::DeclStmt>(statement) ? statement : loop_condition(statement), [&](const Stmt *each) {
                const auto *reference = dyn_cast<clang::DeclRefExpr>(each);
                const VarDecl *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
                if (variable && variable->getDeclContext()->isTranslationUnit() &&
                    variable->getType()->isIntegerType() && !variable->getType().isConstQualified() &&
                    changing.count(variable) == 0 &&
                    syntax.offset(variable->getFirstDecl()->getLocation()) < syntax.offset(loop->getBeginLoc())) {
                    keys.insert(variable->getName().str());
                }
                return true;
            });
            return true;
        });
    }

    // Of `for (i = first; i < last; i++)` only the length counts, so that equal tiles of a grid are sampled together.
    bool add_span(const clang::ForStmt *inner)
    {
        const auto *test = dyn_cast_or_null<clang::BinaryOperator>(stripped(inner->getCond()));
        const auto *step = dyn_cast_or_null<clang::UnaryOperator>(stripped(inner->getInc()));
        const auto *declaration = dyn_cast_or_null<clang::DeclStmt>(inner->getInit());
        const auto *assignment = dyn_cast_or_null<clang::BinaryOperator>(inner->getInit());
        const VarDecl *index = test && test->isRelationalOp() && step ? variable_of(test->getLHS()) : nullptr;
        if (!index || !index->getType()->isIntegerType() || variable_of(target_of(step)) != index) {
            return false;
        }
        const bool declares = declaration && declaration->isSingleDecl() && declaration->getSingleDecl() == index;
        const bool assigns =
            assignment && assignment->getOpcode() == clang::BO_Assign && variable_of(assignment->getLHS()) == index;
        const Expr *first = declares ? index->getInit() : assigns ? assignment->getRHS() : nullptr;
        const Expr *last = test->getRHS();
        if (!first || syntax.constant(first) || !last->getType()->isIntegerType() || !is_known_before(first) ||
            !is_known_before(last)) {
            return false;
        }
        keys.insert("(unsigned long)(" + syntax.text(last) + ") - (unsigned long)(" + syntax.text(first) + ")");
        return true;
    }

    void visit(const Stmt *statement)
    {
        if (const auto *inner = dyn_cast<clang::ForStmt>(statement)) {
            add_bound(add_span(inner) ? nullptr : inner->getCond());
        } else if (const auto *range = dyn_cast<clang::CXXForRangeStmt>(statement)) {
            const clang::CXXRecordDecl *type = range->getRangeInit()->getType()->getAsCXXRecordDecl();
            if (type && type->isInStdNamespace() && type->getName() == "vector" &&
                is_known_before(range->getRangeInit())) {
                keys.insert("(" + syntax.text(range->getRangeInit()) + ").size()");
            }
        } else if (loop_body(statement)) {
            add_bound(loop_condition(statement));
        } else if (const auto *choice = dyn_cast<clang::IfStmt>(statement); choice && choice->getCond()) {
            const auto *binary = dyn_cast<clang::BinaryOperator>(stripped(choice->getCond()));
            add_switches(choice->getCond());
            add(binary && binary->isRelationalOp() && syntax.effects(choice).loops ? binary : nullptr);
        } else if (const auto *cases = dyn_cast<clang::SwitchStmt>(statement)) {
            add_switches(cases->getCond());
        } else if (const auto *call = dyn_cast<clang::CallExpr>(statement)) {
            const Effects effects = syntax.effects(call);
            const FunctionDecl *callee = call->getDirectCallee();
            add(callee ? nullptr : call->getCallee());
            add_globals_of(effects.loops ? callee : nullptr);
            const bool moves_memory = callee && callee->getMemoryFunctionKind() != 0;
            for (const Expr *argument : call->arguments()) {
                add(effects.loops || effects.unknown_calls || (moves_memory && argument->getType()->isIntegerType())
                        ? argument
                        : nullptr);
            }
        }
    }

    Syntax &syntax;
    const Stmt *loop;
    const Variables &inductions;
    Variables changing;
    std::set<std::string> safe_pointers; // that are followed whenever the loop runs, and what is read through them
    std::set<std::string> safe_reads;
    std::set<const FunctionDecl *> callees;
    Variables followed;
    std::multimap<const VarDecl *, const Expr *> sources;
    std::set<std::string> keys;
    bool is_in_bound = false;
};

} // namespace

void add_cost_keys(Syntax &syntax, const Stmt *loop, const Variables &inductions, dperf_loop_header &header)
{
    for (const std::string &key : KeyFinder(syntax, loop, inductions).find(header.hides_work)) {
        dperf_strings_add(&header.keys, key.c_str());
    }
}

} // namespace dperf
