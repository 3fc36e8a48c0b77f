// Finds the loops by the few shapes that gfortran gives to DO and to array syntax, and says which can be rewritten.
#include "instrumenter/fortran/body.hpp"

namespace dperf
{
namespace
{

constexpr uint32_t DEEPEST_REWRITTEN = 4;
// A hook before a nest this deep costs nothing beside the nest, so the loop around it needs no copy without hooks.
constexpr uint32_t LEVELS_HIDING_A_HOOK = 3;
constexpr size_t LONGEST_BODY = 20000;
// The compiler's time grows faster than a procedure does. With more loops than this, its nests get only outer hooks.
constexpr size_t MOST_LOOPS_WITH_COPIES = 100;

bool is_filler(const gimple *statement)
{
    return statement &&
           (gimple_code(statement) == GIMPLE_BIND || gimple_code(statement) == GIMPLE_TRY ||
            gimple_code(statement) == GIMPLE_NOP || gimple_clobber_p(statement) || is_gimple_debug(statement));
}

// The variable that a temporary was loaded from just before, with `position` moved back to there.
tree source_of(const Body &body, tree value, size_t &position)
{
    const size_t at = TREE_CODE(value) == INTEGER_CST ? position : assignment_before(body, value, position);
    const bool is_temporary = TREE_CODE(value) == SSA_NAME || (VAR_P(value) && DECL_ARTIFICIAL(value));
    if (!is_temporary || at + 1 != position || !gimple_assign_single_p(body.statements[at])) {
        return value;
    }
    position = at;
    return gimple_assign_rhs1(body.statements[at]);
}

// `index = index + step`, which ends before `end`.
bool read_increment(const Body &body, size_t end, Loop &loop)
{
    size_t at = end - 1;
    gimple *sum = body.statements[at];
    if (!sum || !is_gimple_assign(sum) || !INTEGRAL_TYPE_P(TREE_TYPE(gimple_assign_lhs(sum)))) {
        return false;
    }
    loop.index = gimple_assign_lhs(sum);
    if (gimple_assign_single_p(sum) && assignment_before(body, gimple_assign_rhs1(sum), at) + 1 == at) {
        sum = body.statements[--at];
    }
    for (uint32_t side = 1; is_gimple_assign(sum) && gimple_assign_rhs_code(sum) == PLUS_EXPR && side <= 2; side++) {
        loop.body_end = at;
        loop.step = gimple_op(sum, 3 - side);
        if (operand_equal_p(source_of(body, gimple_op(sum, side), loop.body_end), loop.index, 0)) {
            return true;
        }
    }
    return false;
}

bool is_set_in(const Body &body, const Loop &loop, tree variable)
{
    for (size_t at = loop.head; at < loop.last; at++) {
        if (body.statements[at] && gimple_get_lhs(body.statements[at]) == variable) {
            return true;
        }
    }
    return false;
}

bool is_named(tree variable, const char *prefix)
{
    return variable && VAR_P(variable) && DECL_NAME(variable) &&
           startswith(IDENTIFIER_POINTER(DECL_NAME(variable)), prefix);
}

bool is_exit(const Body &body, const Loop &loop, const gcond *test)
{
    return test && body.labels.at(gimple_cond_true_label(test)) > loop.last;
}

size_t last_before(const Body &body, size_t end)
{
    while (is_filler(body.statements[end - 1])) {
        end--;
    }
    return end - 1;
}

bool read_tested(const Body &body, Loop &loop)
{
    size_t at = loop.head + 1;
    while (is_filler(body.statements[at]) ||
           (body.statements[at] && ((is_gimple_assign(body.statements[at]) && !gimple_store_p(body.statements[at])) ||
                                    gimple_call_internal_p(body.statements[at], IFN_ANNOTATE)))) {
        at++;
    }
    loop.exit = safe_dyn_cast<gcond *>(body.statements[at]);
    if (!is_exit(body, loop, loop.exit) || !read_increment(body, last_before(body, loop.last) + 1, loop)) {
        return false;
    }
    loop.body_begin = at + 2;
    if (Loop inner = loop; is_named(loop.index, "count.") && loop.body_end > loop.body_begin &&
                           read_increment(body, loop.body_end, inner) && !is_set_in(body, loop, inner.step)) {
        loop.second_index = inner.index;
        loop.second_step = inner.step;
        loop.body_end = inner.body_end;
    }
    loop.test = loop.exit;
    for (tree truth = gimple_cond_lhs(loop.exit); TREE_CODE(TREE_TYPE(truth)) == BOOLEAN_TYPE && at > loop.head + 1 &&
                                                  gimple_get_lhs(body.statements[at - 1]) == truth;) {
        loop.test = body.statements[--at];
        truth = is_gimple_call(loop.test) ? gimple_call_arg(loop.test, 0) : gimple_assign_rhs1(loop.test);
        if (is_gimple_assign(loop.test) && gimple_assign_rhs_code(loop.test) == BIT_NOT_EXPR) {
            return false;
        }
    }
    const bool is_branch = loop.test == loop.exit;
    const tree_code written = is_branch                     ? gimple_cond_code(loop.exit)
                              : is_gimple_assign(loop.test) ? gimple_assign_rhs_code(loop.test)
                                                            : ERROR_MARK;
    if (TREE_CODE_CLASS(written) != tcc_comparison || (!is_branch && gimple_cond_code(loop.exit) != NE_EXPR)) {
        return false;
    }
    const uint32_t left = is_branch ? 0 : 1;
    size_t ignored = at;
    const bool is_mirrored = !operand_equal_p(source_of(body, gimple_op(loop.test, left), ignored), loop.index, 0);
    const tree_code order = is_mirrored ? swap_tree_comparison(written) : written;
    loop.bound_operand = left + !is_mirrored;
    loop.bound = gimple_op(loop.test, loop.bound_operand);
    loop.is_inclusive = order == GT_EXPR || order == LT_EXPR;
    const bool fits = integer_onep(loop.step) ? order == GT_EXPR || order == GE_EXPR
                                              : integer_minus_onep(loop.step) && (order == LT_EXPR || order == LE_EXPR);
    const bool tests_index =
        fits && operand_equal_p(source_of(body, gimple_op(loop.test, left + is_mirrored), at), loop.index, 0);
    return tests_index && !is_set_in(body, loop, loop.bound) && loop.body_begin <= loop.body_end &&
           std::all_of(&body.statements[loop.head + 1], &body.statements[at], is_filler);
}

// It ends in `was = count; count = count - 1; if (was == 0) exit`.
bool read_counted(const Body &body, Loop &loop)
{
    const size_t at = last_before(body, loop.last) - 1;
    loop.exit = at > loop.head + 3 ? safe_dyn_cast<gcond *>(body.statements[at]) : nullptr;
    const gimple *const lessens = loop.exit ? body.statements[at - 1] : nullptr;
    loop.bound = lessens ? gimple_get_lhs(lessens) : NULL_TREE;
    loop.body_begin = loop.head + 1;
    return is_exit(body, loop, loop.exit) && loop.bound && VAR_P(loop.bound) && DECL_NAME(loop.bound) &&
           startswith(IDENTIFIER_POINTER(DECL_NAME(loop.bound)), "countm1.") && read_increment(body, at - 2, loop) &&
           !is_set_in(body, loop, loop.step);
}

bool read_team_loop(gimple *directive, Loop &loop)
{
    tree increment = gimple_omp_for_incr(directive, 0);
    loop.index = gimple_omp_for_index(directive, 0);
    loop.bound = gimple_omp_for_final(directive, 0);
    loop.step = TREE_OPERAND(increment, 1);
    bool is_free = gimple_omp_for_kind(directive) == GF_OMP_FOR_KIND_FOR && !gimple_omp_for_combined_p(directive) &&
                   !gimple_omp_for_combined_into_p(directive) && !gimple_omp_for_pre_body(directive) &&
                   TREE_CODE(increment) == PLUS_EXPR && gimple_omp_for_cond(directive, 0) != NE_EXPR &&
                   (integer_onep(loop.step) || integer_minus_onep(loop.step));
    for (tree clause = gimple_omp_for_clauses(directive); clause; clause = OMP_CLAUSE_CHAIN(clause)) {
        const omp_clause_code kind = OMP_CLAUSE_CODE(clause);
        is_free &= kind != OMP_CLAUSE_ORDERED && kind != OMP_CLAUSE_LASTPRIVATE && kind != OMP_CLAUSE_LINEAR &&
                   !(kind == OMP_CLAUSE_REDUCTION && OMP_CLAUSE_REDUCTION_INSCAN(clause));
    }
    return is_free;
}

bool is_kernel(const gimple *statement)
{
    const std::string name = callee_of(statement);
    const dperf_model *const model =
        name.empty() || gimple_call_lhs(statement) ? nullptr : dperf_model_for(name.c_str());
    return model && model->kind == DPERF_MODEL_KERNEL && DECL_EXTERNAL(gimple_call_fndecl(statement));
}

// Of a jump back, only one from the label's own list of statements makes a loop that can be cut out.
bool are_siblings(const gimple *first, const gimple *later)
{
    while (first && first != later) {
        first = first->next;
    }
    return first != nullptr;
}

void find_loops(Body &body)
{
    for (size_t at = 0; at < body.statements.size(); at++) {
        gimple *const statement = body.statements[at];
        Loop loop;
        loop.head = loop.last = loop.body_begin = at;
        if (statement && gimple_code(statement) == GIMPLE_OMP_FOR) {
            loop.body_end = loop.last = body.ends.at(statement) - 1;
            loop.body_begin++;
            loop.form = read_team_loop(statement, loop) ? Loop::OF_TEAM : Loop::OPEN;
        } else if (statement && gimple_code(statement) == GIMPLE_GOTO &&
                   body.labels.count(gimple_goto_dest(statement))) {
            loop.head = body.labels.at(gimple_goto_dest(statement));
            if (loop.head > at || !are_siblings(body.statements[loop.head], statement)) {
                continue;
            }
            loop.form = body.loops.count(loop.head) ? Loop::OPEN
                        : read_tested(body, loop)   ? Loop::TESTED
                        : read_counted(body, loop)  ? Loop::COUNTED
                                                    : Loop::OPEN;
        } else if (is_kernel(statement)) {
            loop.body_end = at + 1;
            loop.form = Loop::KERNEL;
        } else {
            continue;
        }
        loop.first_value = loop.form == Loop::TESTED ? assignment_before(body, loop.index, loop.head) : loop.head;
        body.loops[loop.head] = loop;
    }
}

tree first_value_of(const Body &body, const Loop &loop)
{
    const gimple *const start = body.statements[loop.first_value];
    return gimple_assign_single_p(start) ? gimple_assign_rhs1(start) : NULL_TREE;
}

bool is_short(const Body &body, const Loop &loop)
{
    tree first = loop.form == Loop::TESTED ? first_value_of(body, loop) : NULL_TREE;
    return first && tree_fits_shwi_p(first) && tree_fits_shwi_p(loop.bound) &&
           std::abs(tree_to_shwi(loop.bound) - tree_to_shwi(first)) < DPERF_LEAST_INNERMOST_TRIPS;
}

std::vector<tree> targets_of(gimple *statement)
{
    std::vector<tree> targets;
    if (const auto *test = dyn_cast<gcond *>(statement)) {
        targets = {gimple_cond_true_label(test), gimple_cond_false_label(test)};
    } else if (const auto *cases = dyn_cast<gswitch *>(statement)) {
        for (uint32_t i = 0; i < gimple_switch_num_labels(cases); i++) {
            targets.push_back(CASE_LABEL(gimple_switch_label(cases, i)));
        }
    } else if (gimple_code(statement) == GIMPLE_GOTO) {
        targets = {gimple_goto_dest(statement)};
    }
    return targets;
}

// Also notes whether it has loops or calls inside.
dperf_reason judge_body(const Body &body, Loop &loop)
{
    dperf_reason reason = loop.last - loop.head > LONGEST_BODY ? DPERF_REASON_TOO_LARGE : DPERF_REASON_NONE;
    bool is_in_parallel = false;
    for (size_t at = loop.head + 1; at < loop.last; at++) {
        gimple *const statement = body.statements[at];
        if (!statement) {
            continue;
        }
        const std::string callee = callee_of(statement);
        if (!mpi_name_of(callee).empty() && callee.find("wtime") == std::string::npos) {
            return DPERF_REASON_CONTAINS_MPI;
        }
        const auto inner = body.loops.find(at);
        const bool is_library = !callee.empty() && (fndecl_built_in_p(gimple_call_fndecl(statement)) ||
                                                    startswith(callee.c_str(), "_gfortran"));
        loop.is_innermost &= (inner == body.loops.end() || is_short(body, inner->second)) &&
                             (!is_gimple_call(statement) || gimple_call_internal_p(statement) || is_library);
        for (tree target : targets_of(statement)) {
            const bool stays = body.labels.count(target) && loop.holds(body.labels.at(target));
            reason = stays || statement == loop.exit ? reason : DPERF_REASON_EARLY_EXIT;
        }
        is_in_parallel |= gimple_code(statement) == GIMPLE_OMP_PARALLEL;
        reason = gimple_code(statement) == GIMPLE_RETURN ? DPERF_REASON_EARLY_EXIT
                 : gimple_code(statement) == GIMPLE_LABEL && FORCED_LABEL(gimple_label_label(as_a<glabel *>(statement)))
                     ? DPERF_REASON_NOT_COPYABLE
                 : is_gimple_omp(statement) && !is_in_parallel && loop.form != Loop::OF_TEAM ? DPERF_REASON_DIRECTIVE
                                                                                             : reason;
    }
    return reason;
}

// Threads or a device run such a loop side by side. Only a team's own loop can be handed out there.
bool is_under_directive(const Body &body, const std::vector<size_t> &directives, const Loop &loop)
{
    return std::any_of(directives.begin(), directives.end(), [&](size_t at) {
        const gimple *const directive = body.statements[at];
        return at < loop.head && loop.head < body.ends.at(directive) &&
               (loop.form != Loop::OF_TEAM || gimple_code(directive) != GIMPLE_OMP_PARALLEL);
    });
}

// As a loop over elements does, and one over time steps mostly does not.
bool uses_index(const Body &body, const Loop &loop)
{
    for (size_t at = loop.body_begin; at < loop.body_end; at++) {
        const gimple *const statement = body.statements[at];
        for (uint32_t i = 1; statement && is_gimple_assign(statement) && i < gimple_num_ops(statement); i++) {
            if (gimple_op(statement, i) == loop.index && gimple_assign_rhs_code(statement) != TRUNC_MOD_EXPR) {
                return true;
            }
        }
    }
    return false;
}

void note_nan_tests(Body &body, const Loop &loop)
{
    std::vector<const gimple *> tests;
    bool has_limit = false;
    for (size_t at = loop.body_begin; at < loop.body_end && body.statements[at]; at++) {
        const gimple *const statement = body.statements[at];
        const bool is_test = gimple_code(statement) == GIMPLE_COND;
        for (uint32_t i = 0; (is_test || is_gimple_assign(statement)) && i < gimple_num_ops(statement); i++) {
            has_limit |= is_named(gimple_op(statement, i), "limit.");
        }
        if (is_test) {
            tests.push_back(statement);
        }
    }
    if (has_limit && tests.size() == 1) {
        body.nan_tests.insert(tests[0]);
    }
}

// gfortran puts the line of a DO on its test, and that of its end on the jump back.
dperf_place place_of_loop(const Body &body, const Loop &loop)
{
    dperf_place place = place_of(body.statements[loop.form == Loop::COUNTED ? loop.body_end : loop.head]);
    for (size_t at = loop.head + 1; !place.file && at <= loop.last; at++) {
        place = is_filler(body.statements[at]) ? place : place_of(body.statements[at]);
    }
    const expanded_location whole = expand_location(DECL_SOURCE_LOCATION(current_function_decl));
    return place.file ? place
                      : dperf_place{lrealpath(whole.file ? whole.file : main_input_filename),
                                    static_cast<uint32_t>(whole.line)};
}

// Each copy of a loop's body costs the compiler as much as the original.
void choose_copies(Body &body)
{
    std::map<uint64_t, std::vector<uint32_t>> levels_inside; // of each rewritten loop directly in another
    for (auto at = body.loops.rbegin(); at != body.loops.rend(); ++at) {
        Loop &loop = at->second;
        const std::vector<uint32_t> &inside = levels_inside[loop.facts.id];
        const uint32_t levels =
            inside.empty() ? uint32_t{!loop.is_innermost} : *std::max_element(inside.begin(), inside.end());
        const bool may_be_reordered = flag_loop_interchange && inside.size() == 1;
        loop.has_hooked_copy = !inside.empty();
        loop.has_plain_copy = levels < LEVELS_HIDING_A_HOOK || may_be_reordered;
        if (loop.is_rewritten()) {
            levels_inside[loop.facts.parent].push_back(levels + 1);
        }
    }
}

} // namespace

void choose_loops(Body &body, dperf_file_summary &summary)
{
    // The compiler writes these for each derived type.
    const std::string name = name_of(current_function_decl);
    const bool is_generated = name.find("___final_") != std::string::npos || name.find("___copy_") != std::string::npos;
    find_loops(body);
    std::vector<size_t> directives;
    for (size_t at = 0; at < body.statements.size(); at++) {
        if (body.ends.count(body.statements[at]) && is_gimple_omp(body.statements[at])) {
            directives.push_back(at);
        }
    }
    // The compiler may drop or merge the calls of a pure function, hooks and all.
    const bool is_pure = DECL_PURE_P(current_function_decl) || TREE_READONLY(current_function_decl);
    std::vector<const Loop *> around; // the rewritten ones
    for (auto &[head, loop] : body.loops) {
        while (!around.empty() && !around.back()->holds(head)) {
            around.pop_back();
        }
        const Loop *const parent = around.empty() ? nullptr : around.back();
        const dperf_reason own = judge_body(body, loop);
        if (own == DPERF_REASON_EARLY_EXIT && loop.form == Loop::TESTED && is_named(loop.index, "S.")) {
            note_nan_tests(body, loop);
        }
        const bool is_directive = gimple_code(body.statements[head]) == GIMPLE_OMP_FOR;
        const std::pair<bool, dperf_reason> objections[] = {
            {own == DPERF_REASON_CONTAINS_MPI, own},
            {parent && !(parent->facts.traits & DPERF_LOOP_HAS_INSIDE),
             is_short(body, loop) ? DPERF_REASON_TOO_SHORT : DPERF_REASON_INNER},
            {is_under_directive(body, directives, loop) || (is_directive && loop.form == Loop::OPEN),
             DPERF_REASON_DIRECTIVE},
            {is_short(body, loop), DPERF_REASON_TOO_SHORT},
            {loop.form == Loop::OPEN, DPERF_REASON_NOT_COUNTED},
            {own != DPERF_REASON_NONE, own},
            {loop.is_innermost && loop.form != Loop::KERNEL && around.size() > 1 && uses_index(body, *parent) &&
                 uses_index(body, *around[around.size() - 2]),
             DPERF_REASON_INNER},
            {is_pure || is_generated, DPERF_REASON_CONTEXT}};
        const auto objection =
            std::find_if(std::begin(objections), std::end(objections), [](auto each) { return each.first; });
        dperf_source_loop &facts = loop.facts;
        facts.refusal = objection == std::end(objections) ? DPERF_REASON_NONE : objection->second;
        facts.place = place_of_loop(body, loop);
        facts.column = 1;
        facts.parent = parent ? parent->facts.id : 0;
        facts.id = dperf_hash_mix(dperf_hash_mix(dperf_hash_string(facts.place.file),
                                                 dperf_hash_string(name_of(current_function_decl).c_str())),
                                  uint64_t{facts.place.line} << 32 | summary.loops.count) |
                   1;
        if (loop.is_rewritten()) {
            const bool has_inside = !loop.is_innermost && !is_directive && around.size() + 1 < DEEPEST_REWRITTEN &&
                                    (body.loops.size() <= MOST_LOOPS_WITH_COPIES || !uses_index(body, loop));
            const bool is_indivisible = loop.form == Loop::KERNEL ||
                                        (loop.is_innermost && !is_directive && parent && uses_index(body, *parent));
            facts.traits |= has_inside ? uint32_t{DPERF_LOOP_HAS_INSIDE} : 0;
            facts.traits |= is_indivisible ? uint32_t{DPERF_LOOP_INDIVISIBLE} : 0;
            facts.traits |= is_directive ? uint32_t{DPERF_LOOP_THREADED | DPERF_LOOP_OF_TEAM} : 0;
            add_cost_keys(body, loop);
            around.push_back(&loop);
        }
        loop.number = summary.loops.count;
        if (!is_generated) {
            DPERF_PUSH(summary.loops, facts);
        }
    }
    choose_copies(body);
}

} // namespace dperf
