// Calls. Those of MPI become the calls of its C interface, and those of gfortran's I/O ones that effects_fortran.def
// has.
#include "instrumenter/fortran/printer.hpp"

namespace dperf
{
namespace
{

bool begins(const std::string &text, std::initializer_list<const char *> prefixes)
{
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const char *prefix) { return text.rfind(prefix, 0) == 0; });
}

tree pointee_of(tree argument)
{
    return TREE_CODE(argument) == ADDR_EXPR ? TREE_OPERAND(argument, 0) : NULL_TREE;
}

std::string plain_name(tree declaration)
{
    return declaration && DECL_P(declaration) && DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration))
                                                                        : "";
}

tree constant_behind(tree argument)
{
    tree variable = pointee_of(argument);
    const bool is_fixed =
        variable && (TREE_CODE(variable) == CONST_DECL || (VAR_P(variable) && TREE_READONLY(variable)));
    return is_fixed && DECL_INITIAL(variable) && TREE_CODE(DECL_INITIAL(variable)) == INTEGER_CST
               ? DECL_INITIAL(variable)
               : NULL_TREE;
}

// An integer, or a handle of mpi_f08.
bool is_one_integer(tree type)
{
    tree first = TREE_CODE(type) == RECORD_TYPE ? TYPE_FIELDS(type) : NULL_TREE;
    return INTEGRAL_TYPE_P(type) || (first && plain_name(first) == "mpi_val");
}

bool is_descriptor(tree type)
{
    return TREE_CODE(type) == RECORD_TYPE && plain_name(TYPE_FIELDS(type)) == "data";
}

bool is_in_place(tree argument)
{
    tree variable = pointee_of(argument);
    const std::string name =
        plain_name(variable && TREE_CODE(variable) == COMPONENT_REF ? TREE_OPERAND(variable, 1) : variable);
    return name == "mpi_in_place";
}

} // namespace

// A callee cannot change a DO loop's index or what it takes as INTENT(IN), so it may as well get a copy.
Value CallPrinter::argument(const gcall *call, uint32_t position)
{
    tree given = gimple_call_arg(call, position);
    tree variable = pointee_of(given);
    const bool is_read_only =
        variable && INTEGRAL_TYPE_P(TREE_TYPE(variable)) &&
        (out.shadow_of(variable) || (VAR_P(variable) && !is_global_var(variable) &&
                                     (gimple_call_arg_flags(call, position) & EAF_NO_DIRECT_CLOBBER) &&
                                     (gimple_call_arg_flags(call, position) & EAF_NO_DIRECT_ESCAPE)));
    return is_read_only ? out.copy_of(out.value(variable)) : out.value(given);
}

// A model reads and writes no further than the object that it is given.
Value CallPrinter::bounded(tree pointer, tree bytes)
{
    tree type = TREE_TYPE(TREE_TYPE(pointer));
    const int64_t size = bytes                           ? (tree_fits_shwi_p(bytes) ? tree_to_shwi(bytes) : 0)
                         : TREE_CODE(type) == ARRAY_TYPE ? int_size_in_bytes(type)
                                                         : 0;
    const Value address = out.value(pointer);
    return size > 1 ? out.field(address, 0, size) : address;
}

// The elements may lie anywhere around the first.
Value CallPrinter::data_of(tree descriptor)
{
    const Value whole = out.value(descriptor);
    const int64_t rest =
        std::max<int64_t>(int_size_in_bytes(TREE_TYPE(TREE_TYPE(descriptor))) - int64_t{sizeof(void *)}, 1);
    const Value shape = out.converted(out.opaque("i32", {out.load("i" + std::to_string(BITS_PER_UNIT * rest),
                                                                  out.field(whole, sizeof(void *)), false)}),
                                      "i64");
    return out.instruction("ptr", "getelementptr i8, " + out.load("ptr", whole).typed() + ", " + shape.typed());
}

void CallPrinter::print_mpi(const gcall *call, const std::string &name)
{
    const dperf_model *const model = dperf_model_for(name.c_str());
    uint32_t count = gimple_call_num_args(call);
    while (count > 0 && !POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(call, count - 1)))) {
        count--; // the lengths of strings
    }
    tree result = gimple_call_lhs(call);
    tree status = count > 0 && !result && name != "MPI_Pcontrol" ? gimple_call_arg(call, --count) : NULL_TREE;
    const bool has_descriptors = callee_of(call).find("_f08ts") != std::string::npos;
    std::vector<Value> arguments;
    for (uint32_t i = 0; i < count; i++) {
        tree given = gimple_call_arg(call, i);
        tree type = TREE_TYPE(TREE_TYPE(given));
        const char letter = dperf_model_letter(model, i);
        const bool is_temporary = pointee_of(given) && VAR_P(pointee_of(given)) && !DECL_NAME(pointee_of(given));
        const bool is_input = (std::strchr("ntNTgGOvs", letter) && name != "MPI_Get_address" &&
                               name != "MPI_Free_mem" && name != "MPI_Alloc_mem") ||
                              (letter == '.' && (constant_behind(given) || is_temporary));
        if (!POINTER_TYPE_P(TREE_TYPE(given)) || is_in_place(given)) {
            arguments.push_back(is_in_place(given) ? Value{"ptr", "null"} : out.value(given));
        } else if (is_input && is_one_integer(type)) {
            arguments.push_back(constant_behind(given) ? out.value(constant_behind(given))
                                : pointee_of(given)    ? out.value(pointee_of(given))
                                                       : out.load(type_of(type), out.value(given)));
        } else if (has_descriptors && TREE_CODE(type) == RECORD_TYPE && !is_one_integer(type) && letter != '.') {
            arguments.push_back(data_of(given));
        } else {
            const bool is_scalar = pointee_of(given) && TREE_CODE(pointee_of(given)) == COMPONENT_REF &&
                                   !AGGREGATE_TYPE_P(type) && !DECL_COMMON(get_base_address(pointee_of(given))) &&
                                   letter == '.';
            arguments.push_back(bounded(given, is_scalar ? TYPE_SIZE_UNIT(type) : NULL_TREE));
        }
    }
    const Value answer = out.call(result ? type_of(TREE_TYPE(result)) : "i32", out.module.function(name), arguments);
    if (result) {
        out.assign(result, answer);
    } else if (status && pointee_of(status) && VAR_P(pointee_of(status)) && !is_global_var(pointee_of(status))) {
        out.assign(pointee_of(status), answer);
    }
}

void CallPrinter::note_assignment(const gimple *statement)
{
    tree target = gimple_assign_lhs(statement);
    tree structure = TREE_CODE(target) == COMPONENT_REF ? get_base_address(target) : NULL_TREE;
    if (!structure || plain_name(structure).find("_parm.") == std::string::npos || !gimple_assign_single_p(statement)) {
        return;
    }
    tree given = gimple_assign_rhs1(statement);
    const std::string name = plain_name(TREE_OPERAND(target, 1));
    Value &known = parameters[structure][name];
    if (name == "unit" && tree_fits_shwi_p(given)) {
        // The models know the descriptors 0 to 2 for the terminal.
        const int64_t unit = tree_to_shwi(given);
        known = {"i32", unit == 0 || unit == 5 || unit == 6 ? "1" : "3"};
    } else if (name == "unit") {
        known = out.opaque("i32", {out.value(given)});
    } else if (name != "filename" && name != "line" && !integer_zerop(given) && !AGGREGATE_TYPE_P(TREE_TYPE(given))) {
        known = POINTER_TYPE_P(TREE_TYPE(given))
                    ? bounded(given, INTEGRAL_TYPE_P(TREE_TYPE(TREE_TYPE(given))) &&
                                             int_size_in_bytes(TREE_TYPE(TREE_TYPE(given))) > 1
                                         ? TYPE_SIZE_UNIT(TREE_TYPE(TREE_TYPE(given)))
                                         : NULL_TREE)
                    : out.value(given);
    } else {
        parameters[structure].erase(name);
    }
}

void CallPrinter::transfer(const Parameters &given, bool writes, const Value &item)
{
    const auto text = given.find("internal_unit");
    if (text != given.end()) {
        out.call("void", out.module.function("fortran.convert"),
                 {writes ? text->second : item, writes ? item : text->second});
    } else {
        const Value unit = given.count("unit") ? given.at("unit") : Value{"i32", "3"};
        out.call("void", out.module.function(writes ? "fortran.write" : "fortran.read"), {unit, item});
    }
}

void CallPrinter::print_io(const gcall *call, const std::string &name)
{
    tree structure = pointee_of(gimple_call_arg(call, 0));
    Parameters &given = parameters[structure];
    const bool writes = name.find("_write") != std::string::npos;
    if (begins(name, {"st_set_nml"})) {
        namelists[structure].push_back(name == "st_set_nml_var_dim" ? Value{"i32", "0"}
                                                                    : out.value(gimple_call_arg(call, 1)));
    } else if (begins(name, {"transfer_array"})) {
        transfer(given, writes, data_of(gimple_call_arg(call, 1)));
    } else if (begins(name, {"transfer_"})) {
        tree item = gimple_call_arg(call, 1);
        const bool is_number = name.find("character") == std::string::npos;
        const bool is_value = writes && is_number && pointee_of(item) && !AGGREGATE_TYPE_P(TREE_TYPE(pointee_of(item)));
        transfer(given, writes,
                 is_value
                     ? out.value(pointee_of(item))
                     : bounded(item, name.find("complex") == std::string::npos && name.find("wide") == std::string::npos
                                         ? gimple_call_arg(call, 2)
                                         : NULL_TREE));
    } else if (name == "st_write" || name == "st_read") {
        // A format or a position bears on the items as the text does. A read tells how it went.
        for (const Value &item : namelists[structure]) {
            transfer(given, writes, item);
        }
        for (const auto &[field, part] : given) {
            const bool is_status = field == "iostat" || field == "iomsg" || field == "size";
            if (writes && !is_status && field != "internal_unit" && field != "internal_unit_desc") {
                transfer(given, true, part);
            } else if (!writes && is_status) {
                transfer(given, false, part);
            } else if (!writes && field != "internal_unit" && field != "internal_unit_desc") {
                out.call("void", out.module.function("fortran.fresh"), {part});
            }
        }
        if (!writes) {
            transfer(given, false, out.field(out.address(structure), 0, sizeof(int)));
        }
    } else if (name.find("_done") == std::string::npos) {
        std::vector<Value> parts = {out.field(out.address(structure), 0, sizeof(int))};
        for (const auto &[field, part] : given) {
            parts.push_back(part);
            if (name == "st_inquire" && (field == "size" || field == "strm_pos_out" || field == "nextrec")) {
                transfer({}, false, part);
            }
        }
        out.call("void", out.module.function(name == "st_flush" ? "fortran.flush" : "fortran.file"), parts);
    }
}

// Such a routine gives its result in the first descriptor, with new memory if that has none. Only shapes set its shape.
void CallPrinter::print_array_intrinsic(const gcall *call)
{
    std::vector<Value> parts;
    for (uint32_t i = 0; i < gimple_call_num_args(call); i++) {
        tree given = gimple_call_arg(call, i);
        const bool is_array = POINTER_TYPE_P(TREE_TYPE(given)) && is_descriptor(TREE_TYPE(TREE_TYPE(given)));
        if (is_array && i == 0) {
            const Value memory = out.call("ptr", out.module.function("malloc"), {{"i64", "1"}});
            const Value old = out.load("ptr", out.value(given));
            const Value is_new = out.opaque("i1", {});
            out.store(out.instruction("ptr", "select " + is_new.typed() + ", " + memory.typed() + ", " + old.typed()),
                      out.value(given));
        }
        parts.push_back(is_array ? data_of(given) : out.value(given));
        if (is_array) {
            out.call("void", out.module.function("fortran.escape"), {out.value(given)});
        }
    }
    out.call("void", out.module.function("fortran.array"), parts);
}

void CallPrinter::print(gcall *call)
{
    const std::string name = callee_of(call);
    const std::string routine = begins(name, {"_gfortran_"}) ? name.substr(std::strlen("_gfortran_")) : "";
    tree result = gimple_call_lhs(call);
    tree callee = gimple_call_fndecl(call);
    const std::string type = result ? type_of(TREE_TYPE(result)) : "void";
    if (!mpi_name_of(name).empty() && DECL_EXTERNAL(callee)) {
        print_mpi(call, mpi_name_of(name));
        return;
    }
    if (begins(routine, {"st_", "transfer_"}) &&
        !begins(routine, {"transfer_derived", "st_set_nml_dtio", "st_iolength"}) &&
        pointee_of(gimple_call_arg(call, 0))) {
        print_io(call, routine);
        return;
    }
    if (!result && begins(routine, {"matmul_", "sum_", "product_", "maxval_", "minval_", "maxloc", "minloc", "cshift",
                                    "eoshift", "transpose", "any_", "all_", "count_", "norm2_"})) {
        print_array_intrinsic(call);
        return;
    }
    std::vector<Value> arguments;
    for (uint32_t i = 0; i < gimple_call_num_args(call); i++) {
        tree given = gimple_call_arg(call, i);
        arguments.push_back(routine.empty() || !POINTER_TYPE_P(TREE_TYPE(given)) ? argument(call, i) : bounded(given));
    }
    const bool is_plain_builtin = callee && fndecl_built_in_p(callee) &&
                                  (gimple_call_flags(call) & (ECF_CONST | ECF_PURE)) && type != "ptr" &&
                                  !dperf_model_for(name.c_str());
    Value answer;
    if (gimple_call_internal_p(call, IFN_BUILTIN_EXPECT) || gimple_call_internal_p(call, IFN_ANNOTATE) ||
        name == "__builtin_expect") {
        answer = arguments[0];
    } else if (begins(name, {"__builtin_alloca", "alloca"})) {
        answer = out.instruction("ptr", "alloca i8, " + arguments[0].typed());
    } else if (name == "__builtin_trap" || name == "__builtin_unreachable") {
        answer = out.call("void", out.module.function("abort"), {});
    } else if (name == "__builtin_init_trampoline") {
        // The procedure then runs with a frame that no call shows, so both go to unseen code.
        answer = out.call("void", out.module.function("fortran.trampoline"), arguments);
    } else if (name == "__builtin_adjust_trampoline") {
        answer = out.call(type, out.module.function("fortran.trampoline"), arguments);
    } else if (gimple_call_internal_p(call) || is_plain_builtin ||
               begins(name, {"__builtin_", "GOMP_barrier", "GOMP_critical", "GOMP_atomic", "GOMP_single_start"})) {
        answer = result ? out.opaque(type == "ptr" ? "i32" : type, arguments) : answer;
        answer = type == "ptr" ? Value{"ptr", "null"} : answer;
    } else if (routine == "internal_pack") {
        answer = data_of(gimple_call_arg(call, 0)); // or a copy, which internal_unpack puts back
    } else if (routine == "arandom_r4" || routine == "arandom_r8") {
        answer = out.call("void", out.module.function("_gfortran_random_r8"), {data_of(gimple_call_arg(call, 0))});
    } else if (routine != "internal_unpack") {
        if (gimple_call_chain(call)) {
            arguments.push_back(out.value(gimple_call_chain(call)));
        }
        const bool keeps_status = routine.empty() || !begins(routine, {"stop_string"});
        answer = out.call(type, callee ? out.module.symbol(callee) : out.value(gimple_call_fn(call)).text,
                          keeps_status ? arguments : std::vector<Value>{{"i32", "0"}});
    }
    if (result) {
        out.assign(result, answer);
    }
}

} // namespace dperf
