#include "instrumenter/fortran/body.hpp"

namespace dperf
{
namespace
{

void add_statements(gimple_seq sequence, Body &body)
{
    for (gimple *statement = sequence; statement; statement = statement->next) {
        if (const auto *label = dyn_cast<glabel *>(statement)) {
            body.labels[gimple_label_label(label)] = body.statements.size();
        }
        body.statements.push_back(statement);
        if (auto *scope = dyn_cast<gbind *>(statement)) {
            add_statements(gimple_bind_body(scope), body);
        } else if (gimple_code(statement) == GIMPLE_TRY) {
            add_statements(gimple_try_eval(statement), body);
            body.cleanups[statement] = body.statements.size();
            add_statements(gimple_try_kind(statement) == GIMPLE_TRY_FINALLY ? gimple_try_cleanup(statement) : nullptr,
                           body);
        } else if (gimple_code(statement) == GIMPLE_OMP_FOR) {
            add_statements(gimple_omp_for_pre_body(statement), body);
            add_statements(gimple_omp_body(statement), body);
            body.statements.push_back(nullptr);
        } else if (is_gimple_omp(statement) && gimple_has_substatements(statement)) {
            add_statements(gimple_omp_body(statement), body);
        } else {
            continue;
        }
        body.ends[statement] = body.statements.size();
    }
}

} // namespace

Body read_body(gimple_seq sequence)
{
    Body body;
    add_statements(sequence, body);
    return body;
}

std::string name_of(tree declaration)
{
    const char *const name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration));
    return name + (*name == '*');
}

std::string callee_of(const gimple *statement)
{
    tree callee = statement && is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return callee ? name_of(callee) : "";
}

std::string mpi_name_of(const std::string &routine)
{
    std::string name = routine.substr(routine.rfind("pmpi_", 0) == 0);
    if (name.rfind("mpi_", 0) != 0 || name.back() != '_') {
        return "";
    }
    name.pop_back();
    name = name.substr(0, std::min(name.find("_f08"), name.find("_cptr")));
    return name.size() > 4 ? "MPI_" + std::string(1, static_cast<char>(TOUPPER(name[4]))) + name.substr(5) : "";
}

dperf_place place_of(const gimple *statement)
{
    static std::map<std::string, const char *> paths;
    expanded_location place = expand_location(statement ? gimple_location(statement) : UNKNOWN_LOCATION);
    if (!place.file || place.line <= 0) {
        return {};
    }
    const char *&path = paths[place.file];
    path = path ? path : lrealpath(place.file);
    return {path, static_cast<uint32_t>(place.line)};
}

size_t assignment_before(const Body &body, tree target, size_t before)
{
    for (size_t end = before;
         end > 0 && body.statements[end - 1] && gimple_code(body.statements[end - 1]) != GIMPLE_LABEL; end--) {
        tree set = gimple_get_lhs(body.statements[end - 1]);
        if (set && operand_equal_p(set, target, 0)) {
            return end - 1;
        }
    }
    return before;
}

} // namespace dperf
