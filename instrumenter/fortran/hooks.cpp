// Writes the hooks of common/protocol/hooks.h into a procedure.
#include "instrumenter/fortran/body.hpp"

#include <tree-inline.h>
#include <varasm.h>

namespace dperf
{
namespace
{

#define WORD long_unsigned_type_node

tree number(uint64_t value, tree type = WORD)
{
    return build_int_cstu(type, value);
}

tree new_label()
{
    return create_artificial_label(UNKNOWN_LOCATION);
}

// A record that starts with these two words, and is otherwise zero.
tree new_record(const char *section, size_t size, uint64_t id, uint64_t second)
{
    tree type = build_array_type_nelts(WORD, size / sizeof(uint64_t));
    tree record = build_decl(UNKNOWN_LOCATION, VAR_DECL, create_tmp_var_name("dperf_record"), type);
    TREE_STATIC(record) = TREE_USED(record) = TREE_ADDRESSABLE(record) = 1;
    DECL_ARTIFICIAL(record) = DECL_IGNORED_P(record) = DECL_PRESERVE_P(record) = DECL_USER_ALIGN(record) = 1;
    DECL_COMMON_CHECK(record)->decl_common.align =
        __builtin_ffs(alignof(dperf_loop) * BITS_PER_UNIT); // SET_DECL_ALIGN narrows
    DECL_INITIAL(record) = build_constructor_va(type, 2, size_int(0), number(id), size_int(1), number(second));
    set_decl_section_name(record, section);
    varpool_node::add(record);
    return record;
}

tree memory_at(tree address, size_t offset, tree type)
{
    return build2(MEM_REF, type, address,
                  build_int_cst(build_pointer_type(char_type_node), static_cast<int64_t>(offset)));
}

// A list of new statements, with the variables that they need.
class Writer
{
  public:
    explicit Writer(location_t place) : location(place)
    {
    }

    void add(gimple *statement)
    {
        gimple_set_location(statement, location);
        gimple_seq_add_stmt_without_update(&sequence, statement);
    }
    void add_all(gimple_seq statements)
    {
        gimple_seq_add_seq_without_update(&sequence, statements);
    }
    tree variable(tree type)
    {
        tree made = create_tmp_var_raw(TYPE_MAIN_VARIANT(type));
        DECL_CONTEXT(made) = current_function_decl;
        DECL_SEEN_IN_BIND_EXPR_P(made) = 1;
        DECL_CHAIN(made) = variables;
        return variables = made;
    }
    void set(tree target, tree value)
    {
        add(gimple_build_assign(unshare_expr(target), value));
    }
    tree read(tree source)
    {
        tree value = variable(TREE_TYPE(source));
        set(value, unshare_expr(source));
        return value;
    }
    tree cast(tree type, tree value)
    {
        tree result = variable(type);
        add(gimple_build_assign(result, NOP_EXPR, read(value)));
        return result;
    }
    tree compute(tree_code operation, tree left, tree right)
    {
        tree result = variable(TREE_CODE_CLASS(operation) == tcc_comparison ? boolean_type_node : TREE_TYPE(left));
        add(gimple_build_assign(result, operation, left, right));
        return result;
    }
    tree call(tree function, tree result_type, const std::vector<tree> &arguments)
    {
        auto_vec<tree> list;
        std::for_each(arguments.begin(), arguments.end(), [&](tree each) { list.safe_push(each); });
        gcall *const made = gimple_build_call_vec(function, list);
        gimple_call_set_nothrow(made, true);
        gimple_call_set_lhs(made, result_type ? variable(result_type) : NULL_TREE);
        add(made);
        return gimple_call_lhs(made);
    }
    void label(tree name)
    {
        add(gimple_build_label(name));
    }
    void jump(tree name)
    {
        add(gimple_build_goto(name));
    }
    // `is_rare` keeps the compiler from spending registers on the jump's side, or taking it for a hot loop.
    void jump_if(tree_code order, tree left, tree right, tree name, bool is_rare = false)
    {
        tree otherwise = new_label();
        if (is_rare) {
            tree truth = cast(long_integer_type_node, compute(order, left, right));
            right = number(0, long_integer_type_node);
            left = call(builtin_decl_explicit(BUILT_IN_EXPECT), long_integer_type_node, {truth, right});
            order = NE_EXPR;
        }
        add(gimple_build_cond(order, left, right, name, otherwise));
        label(otherwise);
    }
    gimple *finish() const
    {
        return gimple_build_bind(variables, sequence, NULL_TREE);
    }

  private:
    location_t location;
    gimple_seq sequence = nullptr;
    tree variables = NULL_TREE;
};

class LoopWriter : Writer
{
  public:
    LoopWriter(const Body &body, const Loop &hooked)
        : Writer(gimple_location(hooked.exit ? hooked.exit : body.statements[hooked.head])), loop(hooked),
          head(body.statements[hooked.head]),
          record(build_fold_addr_expr(new_record(DPERF_LOOP_SECTION, sizeof(dperf_loop), loop.facts.id, ~0UL))),
          way(variable(integer_type_node)), trips(variable(WORD))
    {
        set(way, integer_zero_node);
    }

    // `hook_inside` adds the hooks of the loops in a list.
    template <typename Hooker> gimple *write(gimple_seq own, Hooker hook_inside)
    {
        if (loop.form == Loop::OF_TEAM) {
            write_team_loop(own);
        } else if (loop.form == Loop::KERNEL) {
            write_kernel(own);
        } else {
            write_loop(own, hook_inside);
        }
        return finish();
    }

  private:
    tree field(size_t offset, tree type = WORD) const
    {
        return memory_at(record, offset, type);
    }

    tree ask(size_t offset, std::vector<tree> arguments)
    {
        arguments.insert(arguments.begin(), record);
        std::vector<tree> types = {ptr_type_node, WORD, WORD};
        tree type = build_function_type_array(integer_type_node, static_cast<int>(arguments.size()), types.data());
        return call(read(field(offset, build_pointer_type(type))), integer_type_node, arguments);
    }

    tree mixed(tree key, tree part)
    {
        return compute(PLUS_EXPR, compute(MULT_EXPR, key, number(dperf_hash_mix(0, 1) | 1)), part);
    }

    // The address of the record is another for each rank that shares a process.
    tree key()
    {
        tree sum = loop.facts.traits & DPERF_LOOP_HIDES_WORK ? cast(WORD, record) : number(0);
        for (tree each : loop.keys) {
            sum = mixed(sum, cast(WORD, each));
        }
        return sum;
    }

    void count_between(tree first, bool is_inclusive)
    {
        const bool descends = integer_minus_onep(loop.step);
        tree high = cast(long_integer_type_node, descends ? first : loop.bound);
        tree low = cast(long_integer_type_node, descends ? loop.bound : first);
        tree length = compute(PLUS_EXPR, compute(MINUS_EXPR, high, low), number(is_inclusive, long_integer_type_node));
        set(trips, cast(WORD, compute(MAX_EXPR, length, number(0, long_integer_type_node))));
    }

    // `start` moved by so many steps.
    tree moved(tree start, tree steps, tree step = NULL_TREE)
    {
        return cast(TREE_TYPE(start), compute(PLUS_EXPR, cast(WORD, start),
                                              compute(MULT_EXPR, steps, cast(WORD, step ? step : loop.step))));
    }

    void move_indexes(tree first, tree steps)
    {
        set(loop.index, moved(first, steps));
        if (loop.second_index) {
            set(loop.second_index, moved(second_start, steps, loop.second_step));
        }
    }

    // A short innermost loop does not even look whether there is a runtime.
    void write_entry()
    {
        tree done = new_label();
        tree asking = new_label();
        jump_if(LT_EXPR, trips, number(loop.is_innermost ? DPERF_LEAST_INNERMOST_TRIPS : 1), done);
        jump_if(GE_EXPR, trips, read(field(offsetof(dperf_loop, least_trips))), asking, true);
        jump(done);
        label(asking);
        set(way, ask(offsetof(dperf_loop, enter), {trips, key()}));
        label(done);
    }

    // After a whole call, the answer of `next` does not count.
    void write_ending(tree again)
    {
        tree done = new_label();
        jump_if(EQ_EXPR, way, integer_zero_node, done);
        tree was = read(way);
        set(way, ask(offsetof(dperf_loop, next), {}));
        jump_if(LT_EXPR, was, number(DPERF_WAY_CHUNK, integer_type_node), done);
        if (again) {
            jump_if(NE_EXPR, way, integer_zero_node, again, true);
        }
        label(done);
    }

    // Gives the loop an end of its own, so that a copy leads to the end of that copy.
    void close(gimple_seq &own) const
    {
        tree end = new_label();
        gimple_cond_set_true_label(loop.exit, end);
        gimple_seq_add_stmt_without_update(&own, gimple_build_label(end));
    }

    // Sets the index, and `limit` for a loop that is tested, or else the count.
    void write_chunk_start(tree first, tree limit, tree empty)
    {
        tree from = read(field(offsetof(dperf_loop, from)));
        tree to = compute(MIN_EXPR, read(field(offsetof(dperf_loop, to))), trips);
        move_indexes(first, from);
        jump_if(GE_EXPR, from, to, empty);
        if (loop.form == Loop::TESTED) {
            set(limit, moved(loop.bound, compute(MINUS_EXPR, to, trips)));
        } else {
            set(loop.bound, cast(TREE_TYPE(loop.bound), compute(MINUS_EXPR, compute(MINUS_EXPR, to, from), number(1))));
        }
    }

    // The compiler may use what it knows of a loop's bounds, unless they are variables and there are loops inside. So
    // only then does one copy serve for both whole calls and chunks.
    template <typename Hooker> void write_loop(gimple_seq own, Hooker hook_inside)
    {
        const bool is_tested = loop.form == Loop::TESTED;
        const bool has_one_copy = !loop.has_plain_copy || (!loop.is_innermost && TREE_CODE(loop.bound) != INTEGER_CST);
        tree afterwards = gimple_cond_true_label(loop.exit);
        close(own);
        tree first = read(loop.index);
        second_start = loop.second_index ? read(loop.second_index) : NULL_TREE;
        if (is_tested) {
            count_between(first, loop.is_inclusive);
        } else {
            set(trips, compute(PLUS_EXPR, cast(WORD, loop.bound), number(1)));
        }
        write_entry();
        tree chunk = new_label();
        tree ending = new_label();
        tree plain = new_label();
        tree limit = read(loop.bound);
        jump_if(GE_EXPR, way, number(DPERF_WAY_CHUNK, integer_type_node), chunk);
        if (loop.facts.traits & DPERF_LOOP_INDIVISIBLE) {
            add_all(own);
            jump(ending);
            label(chunk);
            move_indexes(first, trips);
            label(ending);
            write_ending(NULL_TREE);
            jump(afterwards);
            return;
        }
        if (!has_one_copy) {
            add_all(copy_gimple_seq_and_replace_locals(own));
            write_ending(NULL_TREE);
        }
        jump(has_one_copy ? plain : afterwards);
        if (is_tested) {
            gimple_set_op(loop.test, loop.bound_operand, limit);
        }
        label(chunk);
        write_chunk_start(first, limit, ending);
        if (!loop.has_plain_copy) {
            hook_inside(&own);
        } else if (loop.has_hooked_copy) {
            gimple_seq without_hooks = copy_gimple_seq_and_replace_locals(own);
            jump_if(NE_EXPR, way, number(DPERF_WAY_INSIDE, integer_type_node), plain);
            hook_inside(&own);
            add_all(own);
            jump(ending);
            own = without_hooks;
        }
        label(plain);
        add_all(own);
        label(ending);
        write_ending(chunk);
        jump(afterwards);
    }

    void write_kernel(gimple_seq own)
    {
        const dperf_model *const model = dperf_model_for(callee_of(head).c_str());
        tree sum = key();
        set(trips, number(1));
        for (uint32_t i = 0; i < gimple_call_num_args(head); i++) {
            const char letter = dperf_model_letter(model, i);
            tree argument = gimple_call_arg(head, i);
            tree pointed = POINTER_TYPE_P(TREE_TYPE(argument)) ? TREE_TYPE(TREE_TYPE(argument)) : NULL_TREE;
            if (pointed && (letter == 'd' || letter == 'k')) {
                argument = memory_at(read(argument), 0, TREE_CODE(pointed) == INTEGER_TYPE ? pointed : char_type_node);
            }
            if (letter == 'd') {
                tree size = cast(WORD, argument);
                set(trips, compute(MULT_EXPR, trips, size));
                tree zeros = call(builtin_decl_explicit(BUILT_IN_CLZL), integer_type_node,
                                  {compute(BIT_IOR_EXPR, size, number(1))});
                sum = mixed(sum, cast(WORD, zeros));
            } else if (std::strchr("kPQ", letter)) {
                sum = mixed(sum, cast(WORD, argument));
            }
        }
        tree running = new_label();
        tree ending = new_label();
        jump_if(LT_EXPR, compute(MIN_EXPR, trips, number(LONG_MAX)), read(field(offsetof(dperf_loop, least_trips))),
                running);
        set(way, ask(offsetof(dperf_loop, enter), {trips, sum}));
        jump_if(GE_EXPR, way, number(DPERF_WAY_CHUNK, integer_type_node), ending);
        label(running);
        add_all(own);
        label(ending);
        write_ending(NULL_TREE);
    }

    void ask_for_team(bool is_entry)
    {
        tree listening = new_label();
        tree answer = field(offsetof(dperf_loop, way), integer_type_node);
        call(builtin_decl_explicit(BUILT_IN_GOMP_BARRIER), NULL_TREE, {});
        jump_if(NE_EXPR, call(builtin_decl_explicit(BUILT_IN_OMP_GET_THREAD_NUM), integer_type_node, {}),
                integer_zero_node, listening);
        set(answer, is_entry ? ask(offsetof(dperf_loop, enter), {trips, key()}) : ask(offsetof(dperf_loop, next), {}));
        label(listening);
        call(builtin_decl_explicit(BUILT_IN_GOMP_BARRIER), NULL_TREE, {});
        set(way, answer);
    }

    // Each thread's bounds are variables anyway, so there is one copy.
    void write_team_loop(gimple_seq own)
    {
        const tree_code order = gimple_omp_for_cond(head, 0);
        tree initial = gimple_omp_for_initial(head, 0);
        tree first = read(initial);
        tree limit = read(loop.bound);
        tree chunk = new_label();
        tree running = new_label();
        tree done = new_label();
        count_between(initial, order == LE_EXPR || order == GE_EXPR);
        jump_if(EQ_EXPR, read(field(offsetof(dperf_loop, team_asks))), number(0), running);
        jump_if(EQ_EXPR, ask(offsetof(dperf_loop, team_asks), {trips}), integer_zero_node, running);
        ask_for_team(true);
        jump_if(EQ_EXPR, way, number(DPERF_WAY_SKIPPED, integer_type_node), done);
        jump_if(LT_EXPR, way, number(DPERF_WAY_CHUNK, integer_type_node), running);
        label(chunk);
        set(first, moved(initial, read(field(offsetof(dperf_loop, from)))));
        set(limit, moved(loop.bound, compute(MINUS_EXPR, read(field(offsetof(dperf_loop, to))), trips)));
        label(running);
        gimple_omp_for_set_initial(head, 0, first);
        gimple_omp_for_set_final(head, 0, limit);
        add_all(own);
        jump_if(EQ_EXPR, way, integer_zero_node, done);
        ask_for_team(false);
        jump_if(NE_EXPR, way, integer_zero_node, chunk, true);
        label(done);
    }

    const Loop &loop;
    gimple *head;
    tree record;
    tree way;
    tree trips;
    tree second_start = NULL_TREE;
};

class Hooker
{
  public:
    explicit Hooker(const Body &whole) : body(whole)
    {
        for (const auto &[head, loop] : body.loops) {
            if (loop.is_rewritten()) {
                loops[body.statements[head]] = &loop;
            }
        }
        for (const auto &[statement, condition] : body.conditions) {
            records[statement] = NULL_TREE;
        }
        // In the order of the text, so that each build gives the same object.
        for (const gimple *statement : body.statements) {
            if (records.count(statement)) {
                note_condition(statement, body.conditions.at(statement));
            }
        }
    }

    void hook_conditions(gimple_seq *sequence)
    {
        for (gimple_stmt_iterator at = gsi_start(*sequence); !gsi_end_p(at); gsi_next(&at)) {
            gimple *const statement = gsi_stmt(at);
            for_lists_in(statement, &Hooker::hook_conditions);
            for (auto [counter, end] = counters.equal_range(statement); counter != end; ++counter) {
                Writer writer(gimple_location(statement));
                tree count = memory_at(records.at(counter->second), offsetof(dperf_condition, count), WORD);
                const bool starts = gimple_code(statement) == GIMPLE_LABEL;
                if (starts) {
                    announce_start(writer, records.at(counter->second));
                }
                writer.set(count, starts ? number(!body.conditions.at(counter->second).is_at_head)
                                         : writer.compute(PLUS_EXPR, writer.read(count), number(1)));
                gsi_insert_before_without_update(&at, writer.finish(), GSI_SAME_STMT);
            }
            if (records.count(statement)) {
                gsi_insert_before_without_update(&at, decide(statement), GSI_SAME_STMT);
            }
        }
    }

    void hook_loops(gimple_seq *sequence)
    {
        for (gimple_stmt_iterator at = gsi_start(*sequence); !gsi_end_p(at); gsi_next(&at)) {
            const auto found = loops.find(gsi_stmt(at));
            if (found == loops.end()) {
                for_lists_in(gsi_stmt(at), &Hooker::hook_loops);
                continue;
            }
            const Loop &loop = *found->second;
            loops.erase(found);
            const gimple *const last = body.statements[loop.form == Loop::OF_TEAM ? loop.head : loop.last];
            gimple_stmt_iterator moving = at;
            gsi_insert_before_without_update(&at, gimple_build_nop(), GSI_NEW_STMT);
            gimple_seq own = nullptr;
            for (gimple *statement = nullptr; statement != last;) {
                statement = gsi_stmt(moving);
                gsi_remove(&moving, false);
                gimple_seq_add_stmt_without_update(&own, statement);
            }
            gimple *const hooked = LoopWriter(body, loop).write(own, [&](gimple_seq *inside) { hook_loops(inside); });
            gsi_insert_after_without_update(&at, hooked, GSI_NEW_STMT);
        }
    }

  private:
    static void announce_start(Writer &writer, tree record)
    {
        tree type = build_pointer_type(build_function_type_list(void_type_node, ptr_type_node, NULL_TREE));
        tree start = writer.read(memory_at(record, offsetof(dperf_condition, start), type));
        tree done = new_label();
        writer.jump_if(EQ_EXPR, start, build_int_cst(type, 0), done);
        writer.call(start, NULL_TREE, {record});
        writer.label(done);
    }

    void note_condition(const gimple *statement, const Condition &condition)
    {
        records[statement] =
            build_fold_addr_expr(new_record(DPERF_CONDITION_SECTION, sizeof(dperf_condition), condition.facts.id, 0));
        if (condition.ends && gimple_code(body.statements[condition.ends->head]) == GIMPLE_LABEL) {
            counters.emplace(body.statements[condition.ends->head], statement);
            counters.emplace(body.statements[condition.ends->last], statement);
        }
    }

    void for_lists_in(gimple *statement, void (Hooker::*visit)(gimple_seq *))
    {
        if (auto *scope = dyn_cast<gbind *>(statement)) {
            (this->*visit)(gimple_bind_body_ptr(scope));
        } else if (gimple_code(statement) == GIMPLE_TRY) {
            (this->*visit)(gimple_try_eval_ptr(statement));
            (this->*visit)(gimple_try_cleanup_ptr(statement));
        } else if (is_gimple_omp(statement) && gimple_has_substatements(statement)) {
            (this->*visit)(gimple_omp_body_ptr(statement));
        }
    }

    // Works out the truth value before the statement, which then only uses it.
    gimple *decide(gimple *statement)
    {
        Writer writer(gimple_location(statement));
        tree record = records.at(statement);
        auto *const test = dyn_cast<gcond *>(statement);
        tree truth = writer.variable(test ? boolean_type_node : TREE_TYPE(gimple_assign_lhs(statement)));
        if (test) {
            writer.add(
                gimple_build_assign(truth, gimple_cond_code(test), gimple_cond_lhs(test), gimple_cond_rhs(test)));
        } else {
            writer.add(gimple_build_assign(truth, gimple_assign_rhs_code(statement), gimple_assign_rhs1(statement),
                                           gimple_assign_rhs2(statement)));
        }
        tree done = new_label();
        tree armed = writer.read(memory_at(record, offsetof(dperf_condition, armed), ptr_type_node));
        writer.jump_if(EQ_EXPR, armed, null_pointer_node, done);
        tree flag = memory_at(armed, 0, integer_type_node);
        TREE_THIS_VOLATILE(flag) = 1;
        writer.jump_if(EQ_EXPR, writer.read(flag), integer_zero_node, done);
        tree has_turned =
            writer.compute(GE_EXPR, writer.read(memory_at(record, offsetof(dperf_condition, count), WORD)),
                           writer.read(memory_at(record, offsetof(dperf_condition, limit), WORD)));
        tree value = writer.read(memory_at(record, offsetof(dperf_condition, value), integer_type_node));
        writer.set(truth, writer.cast(TREE_TYPE(truth),
                                      writer.compute(NE_EXPR, value, writer.cast(integer_type_node, has_turned))));
        writer.label(done);
        if (test) {
            gimple_cond_set_condition(test, NE_EXPR, truth, boolean_false_node);
        } else {
            gimple_assign_set_rhs_code(statement, VAR_DECL);
            gimple_assign_set_rhs1(statement, truth);
            gimple_set_num_ops(statement, 2);
        }
        return writer.finish();
    }

    const Body &body;
    std::map<const gimple *, const Loop *> loops;
    std::map<const gimple *, tree> records;
    std::multimap<const gimple *, const gimple *> counters; // by the statement that they count before
};

} // namespace

void add_hooks(const Body &body, gimple_seq *sequence)
{
    Hooker hooker(body);
    hooker.hook_conditions(sequence);
    hooker.hook_loops(sequence);
}

} // namespace dperf
