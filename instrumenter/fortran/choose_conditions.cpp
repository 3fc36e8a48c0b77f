// A hook lets the runtime force a comparison: one of the program's checks of its results, or one that a hint names. It
// costs a few instructions, so code that runs for each element gets one only before a STOP.
#include "instrumenter/fortran/body.hpp"

namespace dperf
{
namespace
{

constexpr size_t LONGEST_ARM = 200;

struct Outcome {
    bool stops = false;
    bool leaves = false;
};

// Where the statements from a label on lead, if they do so without a further test.
Outcome outcome_of(const Body &body, tree label, const Loop *loop)
{
    const size_t start = body.labels.at(label);
    if (loop && !loop->holds(start)) {
        return {false, true};
    }
    for (size_t at = start; at < std::min(body.statements.size(), start + LONGEST_ARM) && body.statements[at]; at++) {
        const gimple *const statement = body.statements[at];
        const auto kind = gimple_code(statement);
        if (kind == GIMPLE_GOTO || kind == GIMPLE_RETURN) {
            const auto target = kind == GIMPLE_GOTO ? body.labels.find(gimple_goto_dest(statement)) : body.labels.end();
            return {false, loop && (target == body.labels.end() || !loop->holds(target->second))};
        }
        if (kind == GIMPLE_CALL &&
            (gimple_call_noreturn_p(statement) || mpi_name_of(callee_of(statement)) == "MPI_Abort")) {
            // The compiler's own checks, as of an allocation, test nothing stale.
            return {callee_of(statement).find("_error") == std::string::npos ||
                        callee_of(statement).find("stop") != std::string::npos,
                    false};
        }
        if (kind == GIMPLE_COND || kind == GIMPLE_SWITCH) {
            break;
        }
    }
    return {};
}

class ConditionChooser
{
  public:
    ConditionChooser(Body &whole, dperf_file_summary &file) : body(whole), summary(file)
    {
        for (const gimple *statement : body.statements) {
            tree callee = statement && is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
            const bool acts =
                callee && !fndecl_built_in_p(callee) && !(gimple_call_flags(statement) & (ECF_CONST | ECF_PURE));
            const std::string name = callee_of(statement);
            is_cold |= acts && (!mpi_name_of(name).empty() || startswith(name.c_str(), "_gfortran_st") ||
                                !gimple_call_lhs(statement));
        }
    }

    void visit(size_t position, const Loop *loop, bool is_hot)
    {
        gcond *const test = as_a<gcond *>(body.statements[position]);
        const Outcome yes = outcome_of(body, gimple_cond_true_label(test), loop);
        const Outcome no = outcome_of(body, gimple_cond_false_label(test), loop);
        const bool converges = loop && !loop->is_innermost && yes.leaves != no.leaves;
        if ((loop && loop->form != Loop::OPEN && test == loop->exit) ||
            !(yes.stops || no.stops || (!is_hot && (is_cold || converges)))) {
            return;
        }
        Condition found;
        found.ends = yes.leaves != no.leaves && !loop->is_rewritten() ? loop : nullptr;
        found.is_at_head = found.ends && loop->form == Loop::OPEN &&
                           std::none_of(&body.statements[loop->head + 1], &body.statements[position], [](gimple *each) {
                               return !each || is_gimple_call(each) || gimple_store_p(each);
                           });
        found.facts = {0,
                       place_of(test).file ? place_of(test)
                       : loop              ? loop->facts.place
                                           : dperf_place{},
                       3, found.ends ? loop->facts.id : 0, yes.leaves};
        if (found.facts.place.file && !follow(gimple_cond_lhs(test), gimple_cond_code(test) == EQ_EXPR, found)) {
            add(test, gimple_cond_lhs(test), found);
        }
    }

  private:
    void add(const gimple *statement, tree compared, Condition found)
    {
        if (!POINTER_TYPE_P(TREE_TYPE(compared)) && !body.conditions.count(statement)) {
            found.number = summary.conditions.count;
            found.facts.id = dperf_hash_mix(dperf_hash_mix(dperf_hash_string(found.facts.place.file),
                                                           dperf_hash_string(name_of(current_function_decl).c_str())),
                                            ~found.number) |
                             1;
            body.conditions[statement] = found;
            DPERF_PUSH(summary.conditions, found.facts);
        }
    }

    // Hooks the comparisons and flags that a truth value is made of, so that a hint pins only the stale ones.
    bool follow(tree truth, bool is_negated, Condition found)
    {
        const gimple *const source = TREE_CODE(truth) == SSA_NAME && TREE_CODE(TREE_TYPE(truth)) == BOOLEAN_TYPE
                                         ? SSA_NAME_DEF_STMT(truth)
                                         : nullptr;
        if (!source || !is_gimple_assign(source)) {
            return false;
        }
        found.facts.exits_when ^= is_negated;
        const tree_code operation = gimple_assign_rhs_code(source);
        tree first = gimple_assign_rhs1(source);
        if (CONVERT_EXPR_CODE_P(operation) && TREE_CODE(first) == SSA_NAME && SSA_NAME_DEF_STMT(first) &&
            is_gimple_call(SSA_NAME_DEF_STMT(first))) {
            return true; // an expected value, which only the compiler's own tests have
        }
        const bool joins = operation == BIT_AND_EXPR || operation == BIT_IOR_EXPR;
        if (joins && TREE_CODE(first) == SSA_NAME && TREE_CODE(gimple_assign_rhs2(source)) == SSA_NAME) {
            const bool has_first = follow(first, false, found);
            if (follow(gimple_assign_rhs2(source), false, found) && has_first) {
                return true;
            }
        } else if ((operation == BIT_NOT_EXPR || CONVERT_EXPR_CODE_P(operation)) &&
                   follow(first, operation == BIT_NOT_EXPR, found)) {
            return true;
        }
        add(source, first, found);
        return true;
    }

    Body &body;
    dperf_file_summary &summary;
    bool is_cold = false; // it does more than compute
};

} // namespace

void choose_conditions(Body &body, dperf_file_summary &summary)
{
    if (DECL_PURE_P(current_function_decl) || TREE_READONLY(current_function_decl)) {
        return;
    }
    ConditionChooser chooser(body, summary);
    std::vector<const Loop *> around;
    for (size_t at = 0; at < body.statements.size(); at++) {
        while (!around.empty() && !around.back()->holds(at)) {
            around.pop_back();
        }
        if (body.loops.count(at)) {
            around.push_back(&body.loops.at(at));
        }
        // A lone loop that is brief or is left early loses little, and often compares results with their references.
        const bool is_search = around.size() == 1 && (around.back()->facts.refusal == DPERF_REASON_EARLY_EXIT ||
                                                      around.back()->facts.refusal == DPERF_REASON_TOO_SHORT);
        const bool is_hot = !is_search && std::any_of(around.begin(), around.end(), [](const Loop *loop) {
            return loop->is_rewritten() || loop->facts.refusal == DPERF_REASON_DIRECTIVE ||
                   (loop->is_innermost && loop->facts.refusal != DPERF_REASON_CONTAINS_MPI);
        });
        if (safe_dyn_cast<gcond *>(body.statements[at])) {
            chooser.visit(at, around.empty() ? nullptr : around.back(), is_hot);
        }
    }
}

} // namespace dperf
