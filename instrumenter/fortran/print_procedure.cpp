// Statements. OpenMP's constructs are printed as one thread would run them.
#include "instrumenter/fortran/printer.hpp"
#include "instrumenter/safety/summary/marks.h"

namespace dperf
{
namespace
{

class ProcedurePrinter
{
  public:
    ProcedurePrinter(const Body &whole, Module &module)
        : body(whole), out(module), calls(out), result_type(type_of(TREE_TYPE(DECL_RESULT(current_function_decl)))),
          subprogram(module.subprogram(module.symbol(current_function_decl)))
    {
        for (const auto &[head, loop] : body.loops) {
            if (loop.is_rewritten()) {
                body_begins.emplace(loop.body_begin, &loop);
                body_ends.emplace(loop.body_end, &loop);
            }
            if ((loop.form == Loop::TESTED || loop.form == Loop::COUNTED) && !is_gimple_reg(loop.index)) {
                shadow_starts.emplace(start_of_index(loop), &loop);
            }
        }
        out.place = module.location({}, subprogram);
    }

    std::string print()
    {
        tree procedure = current_function_decl;
        std::string list;
        for (tree parameter = DECL_ARGUMENTS(procedure); parameter; parameter = DECL_CHAIN(parameter)) {
            list += (list.empty() ? "" : ", ") + take(parameter);
        }
        if (cfun->static_chain_decl) {
            list += (list.empty() ? "" : ", ") + take(cfun->static_chain_decl);
        }
        for (size_t at = 0; at < body.statements.size(); at++) {
            print_at(at);
        }
        start_block(body.statements.size());
        out.line("ret " + (result_type == "void" ? result_type : out.value(DECL_RESULT(procedure)).typed()));
        return std::string("define ") + (TREE_PUBLIC(procedure) ? "" : "internal ") + result_type + " " +
               out.module.symbol(procedure) + "(" + list + ") nounwind !dbg " + subprogram + " {\n" + out.slots +
               out.text + "}\n";
    }

  private:
    std::string take(tree parameter)
    {
        const Value given = {type_of(TREE_TYPE(parameter)), "%p" + std::to_string(DECL_UID(parameter))};
        out.assign(parameter, given);
        return given.typed();
    }

    size_t start_of_index(const Loop &loop) const
    {
        for (size_t at = loop.head; at-- > 0;) {
            tree set = body.statements[at] ? gimple_get_lhs(body.statements[at]) : NULL_TREE;
            if (set && operand_equal_p(set, loop.index, 0)) {
                return at;
            }
        }
        return SIZE_MAX;
    }

    static std::string block(size_t position, const char *part = "")
    {
        return "b" + std::to_string(position) + part;
    }

    std::string target(tree label) const
    {
        return "label %" + block(body.labels.at(label));
    }

    void start(const std::string &name)
    {
        out.line("br label %" + name);
        out.text += name + ":\n";
    }

    void start_block(size_t position)
    {
        start(block(position));
    }

    // What follows a jump is reached only if it has a label.
    void end_block(const std::string &jump)
    {
        out.line(jump);
        out.text += "n" + std::to_string(out.names++) + ":\n";
    }

    void branch(const Value &truth, const std::string &yes, const std::string &no)
    {
        end_block("br " + truth.typed() + ", " + yes + ", " + no);
    }

    Value truth_of(const gimple *statement, Value value)
    {
        value = out.converted(value, "i1");
        const auto hook = body.conditions.find(statement);
        return hook == body.conditions.end() ? value
                                             : out.call("i1", out.module.function(DPERF_MARK_CONDITION),
                                                        {{"i32", std::to_string(hook->second.number)}, value});
    }

    void move_to(dperf_place place)
    {
        out.place = place.file ? out.module.location(place, subprogram) : out.place;
    }

    void mark_bodies(size_t at)
    {
        for (auto [each, end] = body_ends.equal_range(at); each != end; ++each) {
            if (each->second->body_begin < at) {
                start(block(each->second->head, "skipped"));
            }
        }
        for (auto [each, end] = body_begins.equal_range(at); each != end; ++each) {
            const Loop &loop = *each->second;
            if (loop.body_end > at) {
                move_to(loop.facts.place);
                const Value runs =
                    out.call("i1", out.module.function(DPERF_MARK_ITERATION), {{"i32", std::to_string(loop.number)}});
                branch(runs, "label %" + block(loop.head, "runs"), "label %" + block(loop.head, "skipped"));
                start(block(loop.head, "runs"));
                out.call("void", out.module.function(DPERF_MARK_BODY), {});
            }
        }
    }

    static bool has_clause(tree clauses, omp_clause_code kind, tree variable)
    {
        for (; clauses; clauses = OMP_CLAUSE_CHAIN(clauses)) {
            if (OMP_CLAUSE_CODE(clauses) == kind && OMP_CLAUSE_DECL(clauses) == variable) {
                return true;
            }
        }
        return false;
    }

    // A store to a private copy leaves the original as it was. For memory a read is enough to show that it still
    // counts.
    void keep_original(tree variable, size_t end)
    {
        tree original = TREE_CODE(TREE_TYPE(variable)) == REFERENCE_TYPE ? build_simple_mem_ref(variable) : variable;
        const int64_t bytes = int_size_in_bytes(TREE_TYPE(original));
        if (is_gimple_reg(original)) {
            originals.emplace(end, std::pair(original, out.value(original)));
        } else if (bytes > 0) {
            out.call("void", "@llvm.memcpy.p0.p0.i64",
                     {out.new_slot("[" + std::to_string(bytes) + " x i8]"),
                      out.address(original),
                      {"i64", std::to_string(bytes)},
                      {"i1", "true"}});
        }
    }

    void keep_originals(const gimple *directive)
    {
        const auto kind = gimple_code(directive);
        tree all = kind == GIMPLE_OMP_FOR                                   ? gimple_omp_for_clauses(directive)
                   : kind == GIMPLE_OMP_PARALLEL || kind == GIMPLE_OMP_TASK ? gimple_omp_taskreg_clauses(directive)
                   : kind == GIMPLE_OMP_SINGLE                              ? gimple_omp_single_clauses(directive)
                   : kind == GIMPLE_OMP_SECTIONS                            ? gimple_omp_sections_clauses(directive)
                                                                            : NULL_TREE;
        for (tree clause = all; clause; clause = OMP_CLAUSE_CHAIN(clause)) {
            const bool is_copied =
                OMP_CLAUSE_CODE(clause) == OMP_CLAUSE_PRIVATE || OMP_CLAUSE_CODE(clause) == OMP_CLAUSE_FIRSTPRIVATE;
            tree variable = is_copied ? OMP_CLAUSE_DECL(clause) : NULL_TREE;
            if (variable && !DECL_ARTIFICIAL(variable) && !is_global_var(variable) &&
                !DECL_HAS_VALUE_EXPR_P(variable) && !has_clause(all, OMP_CLAUSE_LASTPRIVATE, variable)) {
                keep_original(variable, body.ends.at(directive));
            }
        }
    }

    void print_at(size_t at)
    {
        for (auto [each, end] = originals.equal_range(at); each != end; ++each) {
            out.assign(each->second.first, each->second.second);
        }
        mark_bodies(at);
        if (returns_to.count(at)) {
            start(block(at, "return"));
        }
        while (!shadowed.empty() && shadowed.back()->last < at) {
            shadowed.pop_back();
            out.shadows.pop_back();
        }
        for (auto [each, end] = shadow_starts.equal_range(at); each != end; ++each) {
            shadowed.push_back(each->second);
            out.shadows.push_back({each->second->index, out.new_slot(type_of(TREE_TYPE(each->second->index)))});
        }
        gimple *const statement = body.statements[at];
        move_to(place_of(statement));
        if (statement) {
            keep_originals(statement);
            print_statement(statement, at);
        } else {
            end_team_loop();
        }
    }

    void print_assignment(gimple *statement)
    {
        tree target = gimple_assign_lhs(statement);
        tree source = gimple_assign_rhs1(statement);
        tree type = TREE_TYPE(target);
        calls.note_assignment(statement);
        if (AGGREGATE_TYPE_P(type)) {
            const int64_t bytes = int_size_in_bytes(type);
            const Value size = bytes >= 0 ? Value{"i64", std::to_string(bytes)} : out.opaque("i64", {});
            const bool clears = TREE_CODE(source) == CONSTRUCTOR;
            out.call("void", clears ? "@llvm.memset.p0.i64" : "@llvm.memcpy.p0.p0.i64",
                     {out.address(target), clears ? Value{"i8", "0"} : out.address(source), size, {"i1", "false"}});
            return;
        }
        std::vector<tree> operands;
        for (uint32_t i = 1; i < gimple_num_ops(statement); i++) {
            operands.push_back(gimple_op(statement, i));
        }
        const Value value = gimple_assign_single_p(statement)
                                ? out.value(source)
                                : out.operation(gimple_assign_rhs_code(statement), type, operands);
        out.assign(target, body.conditions.count(statement) ? truth_of(statement, value) : value);
    }

    void print_switch(const gswitch *cases)
    {
        tree index = gimple_switch_index(cases);
        std::string list;
        for (uint32_t i = 1; i < gimple_switch_num_labels(cases); i++) {
            tree each = gimple_switch_label(cases, i);
            list += " i32 " + std::to_string(i) + ", " + target(CASE_LABEL(each));
        }
        end_block("switch " + out.opaque("i32", {out.value(index)}).typed() + ", " +
                  target(CASE_LABEL(gimple_switch_default_label(cases))) + " [" + list + " ]");
    }

    // It first runs the clean-ups that end the procedure.
    void print_return(const greturn *statement, size_t at)
    {
        tree result = gimple_return_retval(statement);
        if (result && result != DECL_RESULT(current_function_decl) && result_type != "void") {
            out.assign(DECL_RESULT(current_function_decl), out.value(result));
        }
        size_t next = body.statements.size();
        for (bool moved = true; moved;) {
            moved = false;
            for (const auto &[construct, cleanup] : body.cleanups) {
                const bool precedes = body.ends.at(construct) == next && at < cleanup && cleanup < next;
                next = precedes ? cleanup : next;
                moved |= precedes;
            }
        }
        returns_to.insert(next);
        end_block("br label %" + block(next, next == body.statements.size() ? "" : "return"));
    }

    // The end of a range is a tree of its own where it depends on an outer index.
    Value range_end(tree end, const std::string &type)
    {
        std::vector<Value> parts;
        for (int i = 0; TREE_CODE(end) == TREE_VEC && i < TREE_VEC_LENGTH(end); i++) {
            parts.push_back(out.value(TREE_VEC_ELT(end, i)));
        }
        return parts.empty() ? out.converted(out.value(end), type) : out.opaque(type, parts);
    }

    void start_team_loop(gimple *directive, size_t at)
    {
        team_loops.push_back(at);
        for (size_t i = 0; i < gimple_omp_for_collapse(directive); i++) {
            tree index = gimple_omp_for_index(directive, i);
            const std::string type = type_of(TREE_TYPE(index));
            const std::string name = block(at, "range") + std::to_string(i);
            const tree_code order = gimple_omp_for_cond(directive, i);
            out.shadows.push_back({index, out.new_slot(type)});
            shadowed.push_back(&body.loops.at(at));
            out.assign(index, range_end(gimple_omp_for_initial(directive, i), type));
            start(name);
            const Value now = out.value(index);
            const Value end = range_end(gimple_omp_for_final(directive, i), type);
            const char *const test = order == LT_EXPR   ? "slt "
                                     : order == LE_EXPR ? "sle "
                                     : order == GT_EXPR ? "sgt "
                                     : order == GE_EXPR ? "sge "
                                                        : "ne ";
            branch(out.instruction("i1", "icmp " + (test + now.typed()) + ", " + end.text), "label %" + name + "body",
                   "label %" + name + "end");
            start(name + "body");
        }
    }

    void end_team_loop()
    {
        const size_t at = team_loops.back();
        gimple *const directive = body.statements[at];
        team_loops.pop_back();
        for (size_t i = gimple_omp_for_collapse(directive); i-- > 0;) {
            tree step = gimple_omp_for_incr(directive, i);
            const std::string name = block(at, "range") + std::to_string(i);
            out.assign(gimple_omp_for_index(directive, i),
                       out.operation(TREE_CODE(step), TREE_TYPE(step), {TREE_OPERAND(step, 0), TREE_OPERAND(step, 1)}));
            end_block("br label %" + name);
            start(name + "end");
        }
    }

    void print_scope(const gbind *scope, size_t at)
    {
        for (tree variable = gimple_bind_vars(scope); at > 0 && variable; variable = DECL_CHAIN(variable)) {
            if (VAR_P(variable) && !is_global_var(variable) && TREE_ADDRESSABLE(variable) &&
                !DECL_HAS_VALUE_EXPR_P(variable)) {
                out.call("void", "@llvm.lifetime.start.p0", {{"i64", "-1"}, out.slot(variable)});
            }
        }
    }

    void print_statement(gimple *statement, size_t at)
    {
        switch (gimple_code(statement)) {
        case GIMPLE_ASSIGN:
            if (!gimple_clobber_p(statement)) {
                print_assignment(statement);
            }
            break;
        case GIMPLE_CALL:
            calls.print(as_a<gcall *>(statement));
            break;
        case GIMPLE_COND: {
            const auto *const test = as_a<gcond *>(statement);
            const Value truth = out.operation(gimple_cond_code(test), boolean_type_node,
                                              {gimple_cond_lhs(test), gimple_cond_rhs(test)});
            branch(body.nan_tests.count(test) ? Value{"i1", "true"} : truth_of(test, truth),
                   target(gimple_cond_true_label(test)), target(gimple_cond_false_label(test)));
            break;
        }
        case GIMPLE_LABEL:
            start_block(at);
            break;
        case GIMPLE_GOTO:
            if (body.labels.count(gimple_goto_dest(statement))) {
                end_block("br " + target(gimple_goto_dest(statement)));
            } else {
                error_at(gimple_location(statement), "an assigned GO TO cannot be followed");
            }
            break;
        case GIMPLE_SWITCH:
            print_switch(as_a<gswitch *>(statement));
            break;
        case GIMPLE_RETURN:
            print_return(as_a<greturn *>(statement), at);
            break;
        case GIMPLE_BIND:
            print_scope(as_a<gbind *>(statement), at);
            break;
        case GIMPLE_OMP_FOR:
            start_team_loop(statement, at);
            break;
        case GIMPLE_OMP_ATOMIC_LOAD: {
            const auto *const load = as_a<gomp_atomic_load *>(statement);
            atomic = out.value(gimple_omp_atomic_load_rhs(load));
            out.assign(gimple_omp_atomic_load_lhs(load),
                       out.load(type_of(TREE_TYPE(gimple_omp_atomic_load_lhs(load))), atomic));
            break;
        }
        case GIMPLE_OMP_ATOMIC_STORE:
            out.store(out.value(gimple_omp_atomic_store_val(as_a<gomp_atomic_store *>(statement))), atomic);
            break;
        default:
            break;
        }
    }

    const Body &body;
    Printer out;
    CallPrinter calls;
    std::string result_type;
    std::string subprogram;
    std::multimap<size_t, const Loop *> body_begins;
    std::multimap<size_t, const Loop *> body_ends;
    std::multimap<size_t, const Loop *> shadow_starts;
    std::vector<const Loop *> shadowed;                      // beside the printer's shadows
    std::multimap<size_t, std::pair<tree, Value>> originals; // by where their private copies end
    std::vector<size_t> team_loops;
    std::set<size_t> returns_to;
    Value atomic;
};

} // namespace

void print_procedure(const Body &body, Module &module)
{
    module.add_procedure(current_function_decl, ProcedurePrinter(body, module).print());
}

} // namespace dperf
