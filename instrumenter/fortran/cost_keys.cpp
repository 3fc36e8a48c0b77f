// Finds what, beside its trip count, sets the work of a loop and can be read before it starts.
#include "instrumenter/fortran/body.hpp"

#include <tree-dfa.h>

namespace dperf
{
namespace
{

constexpr size_t MOST_KEYS = 20;

// Goes back from each test and call in a body, through its assignments, to the values that come from outside.
class KeyFinder
{
  public:
    KeyFinder(const Body &body, Loop &keyed) : loop(keyed)
    {
        for (size_t at = loop.head; at < loop.last; at++) {
            note_change(body.statements[at]);
        }
        for (size_t at = loop.body_begin; at < loop.body_end; at++) {
            visit(body.statements[at]);
        }
        bool keys_scalars = loop.facts.traits & DPERF_LOOP_HIDES_WORK;
        for (size_t at = loop.body_begin; keys_scalars && at < loop.body_end; at++) {
            keys_scalars = add_if_scalar(body.statements[at]);
        }
        loop.facts.traits |= keys_scalars ? uint32_t{DPERF_LOOP_KEYS_SCALARS} : 0;
    }

  private:
    void note_change(gimple *statement)
    {
        if (auto *scope = safe_dyn_cast<gbind *>(statement)) {
            for (tree variable = gimple_bind_vars(scope); variable; variable = DECL_CHAIN(variable)) {
                sources.emplace(variable, nullptr);
            }
        } else if (statement && gimple_code(statement) == GIMPLE_OMP_FOR) {
            for (size_t i = 0; i < gimple_omp_for_collapse(statement); i++) {
                sources.emplace(gimple_omp_for_index(statement, i), nullptr);
            }
        } else if (statement && gimple_get_lhs(statement) && !gimple_clobber_p(statement)) {
            sources.emplace(root_of(gimple_get_lhs(statement)), statement);
        }
    }

    // The variable, or the dummy argument, that a reference lies in.
    static tree root_of(tree reference)
    {
        tree base = get_base_address(reference);
        return base && TREE_CODE(base) == MEM_REF ? TREE_OPERAND(base, 0) : base;
    }

    // An optional argument is a pointer, and any other a reference.
    static bool is_safe_to_read(tree value)
    {
        for (; handled_component_p(value); value = TREE_OPERAND(value, 0)) {
            if (TREE_CODE(value) == ARRAY_REF && (TREE_CODE(TREE_OPERAND(value, 1)) != INTEGER_CST ||
                                                  TREE_CODE(TREE_OPERAND(value, 0)) != COMPONENT_REF)) {
                return false;
            }
        }
        tree pointer = TREE_CODE(value) == MEM_REF ? TREE_OPERAND(value, 0) : NULL_TREE;
        return pointer ? TREE_CODE(pointer) == PARM_DECL &&
                             (TREE_CODE(TREE_TYPE(pointer)) == REFERENCE_TYPE || pointer == cfun->static_chain_decl)
                       : !TREE_THIS_VOLATILE(value);
    }

    void add(tree value)
    {
        if (!value || CONSTANT_CLASS_P(value) || TREE_CODE(value) == ADDR_EXPR || TREE_CODE(value) == CONST_DECL) {
            return;
        }
        const bool is_index =
            value == loop.second_index || operand_equal_p(value, loop.index ? loop.index : integer_zero_node, 0);
        const auto [first, end] = sources.equal_range(root_of(value));
        if (is_index || (first == end && INTEGRAL_TYPE_P(TREE_TYPE(value)) && is_safe_to_read(value))) {
            const bool is_new = std::none_of(loop.keys.begin(), loop.keys.end(),
                                             [&](tree key) { return operand_equal_p(key, value, 0); });
            if (is_new && loop.keys.size() == MOST_KEYS) {
                loop.facts.traits |= DPERF_LOOP_HIDES_WORK;
            } else if (is_new && !(is_index && loop.form == Loop::OF_TEAM)) {
                loop.keys.push_back(value);
            }
            return;
        }
        if (first == end || !is_gimple_reg(value)) {
            loop.facts.traits |= DPERF_LOOP_HIDES_WORK;
        }
        for (auto source = followed.insert(root_of(value)).second ? first : end; source != end; ++source) {
            for (uint32_t i = 1;
                 source->second && is_gimple_assign(source->second) && i < gimple_num_ops(source->second); i++) {
                add(gimple_op(source->second, i));
            }
            for (uint32_t i = 0;
                 source->second && is_gimple_call(source->second) && i < gimple_call_num_args(source->second); i++) {
                add(gimple_call_arg(source->second, i));
            }
        }
    }

    // Arguments are passed by their address, so a caller's change of one looks like any other change of memory. Gives
    // false for a load that looks like one of a scalar, and cannot be a key.
    bool add_if_scalar(const gimple *statement)
    {
        tree value = statement && gimple_assign_load_p(statement) ? gimple_assign_rhs1(statement) : NULL_TREE;
        poly_int64 offset = 0;
        if (!value || int_size_in_bytes(TREE_TYPE(value)) != sizeof(int32_t) ||
            !get_addr_base_and_unit_offset(value, &offset) || maybe_ne(offset, 0) || !auto_var_p(root_of(value))) {
            return true;
        }
        if (sources.count(root_of(value))) {
            return !handled_component_p(value);
        }
        add(INTEGRAL_TYPE_P(TREE_TYPE(value)) ? value : NULL_TREE);
        return std::any_of(loop.keys.begin(), loop.keys.end(),
                           [&](tree key) { return operand_equal_p(key, value, 0); });
    }

    void visit_call(const gimple *call)
    {
        tree callee = gimple_call_fndecl(call);
        if (gimple_call_internal_p(call) ||
            (callee && fndecl_built_in_p(callee) && (gimple_call_flags(call) & ECF_CONST))) {
            return;
        }
        loop.facts.traits |= DPERF_LOOP_HIDES_WORK;
        for (uint32_t i = 0; i < gimple_call_num_args(call); i++) {
            tree argument = gimple_call_arg(call, i);
            tree type = TREE_TYPE(argument);
            if (INTEGRAL_TYPE_P(type)) {
                add(argument);
            } else if (POINTER_TYPE_P(type) && INTEGRAL_TYPE_P(TREE_TYPE(type)) && TREE_CODE(argument) != SSA_NAME) {
                add(TREE_CODE(argument) == ADDR_EXPR ? TREE_OPERAND(argument, 0) : build_simple_mem_ref(argument));
            }
        }
    }

    void visit(gimple *statement)
    {
        if (const auto *test = safe_dyn_cast<gcond *>(statement)) {
            add(gimple_cond_lhs(test));
            add(gimple_cond_rhs(test));
        } else if (const auto *cases = safe_dyn_cast<gswitch *>(statement)) {
            add(gimple_switch_index(cases));
        } else if (statement && gimple_code(statement) == GIMPLE_OMP_FOR) {
            add(gimple_omp_for_initial(statement, 0));
            add(gimple_omp_for_final(statement, 0));
        } else if (statement && is_gimple_call(statement)) {
            visit_call(statement);
        }
    }

    Loop &loop;
    std::multimap<tree, gimple *> sources;
    std::set<tree> followed;
};

} // namespace

void add_cost_keys(const Body &body, Loop &loop)
{
    if (loop.form != Loop::KERNEL) {
        const KeyFinder finder(body, loop);
    } else if (std::strpbrk(dperf_model_for(callee_of(body.statements[loop.head]).c_str())->arguments, "PQ")) {
        loop.facts.traits |= DPERF_LOOP_HIDES_WORK;
    }
    // Of the loops that `collapse` joins, only the outermost is cut.
    gimple *const head = body.statements[loop.head];
    for (size_t i = 1; loop.form == Loop::OF_TEAM && i < gimple_omp_for_collapse(head); i++) {
        for (tree end : {gimple_omp_for_initial(head, i), gimple_omp_for_final(head, i)}) {
            if (DECL_P(end)) {
                loop.keys.push_back(end);
            }
        }
    }
}

} // namespace dperf
