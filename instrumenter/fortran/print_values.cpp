// Expressions. Every variable is printed as memory; the lowering turns into values those whose address is not taken.
#include "instrumenter/fortran/printer.hpp"
#include "instrumenter/safety/summary/marks.h"

namespace dperf
{
namespace
{

bool is_integer(const std::string &type)
{
    return type[0] == 'i';
}

std::string bytes(int64_t count)
{
    return "[" + std::to_string(std::max<int64_t>(count, 0)) + " x i8]";
}

Value long_number(int64_t number)
{
    return {"i64", std::to_string(number)};
}

// The language binds what such a reference holds, but for characters and for variables that share storage.
bool is_typed_reference(tree reference)
{
    for (tree part = reference; handled_component_p(part); part = TREE_OPERAND(part, 0)) {
        if (TREE_CODE(part) == VIEW_CONVERT_EXPR || TREE_CODE(TREE_TYPE(TREE_OPERAND(part, 0))) == UNION_TYPE) {
            return false;
        }
    }
    return int_size_in_bytes(TREE_TYPE(reference)) > 1 && !AGGREGATE_TYPE_P(TREE_TYPE(reference)) &&
           TREE_CODE(reference) != MEM_REF;
}

const char *integer_instruction(tree_code code, bool is_unsigned)
{
    static const struct {
        tree_code code;
        const char *with_sign;
        const char *without;
    } known[] = {
        {PLUS_EXPR, "add", "add"},         {MINUS_EXPR, "sub", "sub"},        {MULT_EXPR, "mul", "mul"},
        {BIT_AND_EXPR, "and", "and"},      {BIT_IOR_EXPR, "or", "or"},        {BIT_XOR_EXPR, "xor", "xor"},
        {TRUNC_DIV_EXPR, "sdiv", "udiv"},  {EXACT_DIV_EXPR, "sdiv", "udiv"},  {TRUNC_MOD_EXPR, "srem", "urem"},
        {EQ_EXPR, "icmp eq", "icmp eq"},   {NE_EXPR, "icmp ne", "icmp ne"},   {LT_EXPR, "icmp slt", "icmp ult"},
        {LE_EXPR, "icmp sle", "icmp ule"}, {GT_EXPR, "icmp sgt", "icmp ugt"}, {GE_EXPR, "icmp sge", "icmp uge"}};
    for (const auto &each : known) {
        if (each.code == code) {
            return is_unsigned ? each.without : each.with_sign;
        }
    }
    return nullptr;
}

} // namespace

std::string type_of(tree type)
{
    const int64_t size = int_size_in_bytes(type);
    if (POINTER_TYPE_P(type) || VOID_TYPE_P(type)) {
        return VOID_TYPE_P(type) ? "void" : "ptr";
    }
    if (TREE_CODE(type) == COMPLEX_TYPE) {
        return "<2 x " + type_of(TREE_TYPE(type)) + ">";
    }
    if (SCALAR_FLOAT_TYPE_P(type)) {
        return size == 4 ? "float" : size == 8 ? "double" : "fp128";
    }
    return "i" + std::to_string(BITS_PER_UNIT * std::clamp<int64_t>(size, 1, 1 << 19));
}

void Printer::line(const std::string &words)
{
    text += "  " + words + ", !dbg " + place + "\n";
}

Value Printer::instruction(const std::string &type, const std::string &words)
{
    const Value result = {type, "%v" + std::to_string(names++)};
    line(type == "void" ? words : result.text + " = " + words);
    return result;
}

Value Printer::call(const std::string &type, const std::string &callee, const std::vector<Value> &arguments)
{
    std::string list;
    for (const Value &argument : arguments) {
        list += (list.empty() ? "" : ", ") + argument.typed();
    }
    return instruction(type, "call " + type + " " + callee + "(" + list + ")");
}

Value Printer::opaque(const std::string &type, const std::vector<Value> &operands)
{
    return call(type, module.function(DPERF_MARK_OPERATION, true), operands);
}

Value Printer::new_slot(const std::string &type)
{
    const Value made = {"ptr", "%v" + std::to_string(names++)};
    slots += "  " + made.text + " = alloca " + type + "\n";
    return made;
}

Value Printer::slot(tree variable)
{
    if (!variables.count(variable)) {
        tree type = TREE_TYPE(variable);
        variables[variable] = new_slot(AGGREGATE_TYPE_P(type) ? bytes(int_size_in_bytes(type)) : type_of(type));
    }
    return variables[variable];
}

Value Printer::copy_of(const Value &what)
{
    const Value copy = new_slot(what.type);
    call("void", "@llvm.lifetime.start.p0", {long_number(-1), copy});
    store(what, copy);
    return copy;
}

Value Printer::load(const std::string &type, const Value &from, bool is_typed)
{
    return instruction(type, "load " + type + ", " + from.typed() + (is_typed ? ", !tbaa !6" : ""));
}

void Printer::store(const Value &what, const Value &to, bool is_typed)
{
    line("store " + what.typed() + ", " + to.typed() + (is_typed ? ", !tbaa !6" : ""));
}

const Printer::Shadow *Printer::shadow_of(tree reference) const
{
    const auto found = std::find_if(shadows.begin(), shadows.end(),
                                    [&](const Shadow &each) { return operand_equal_p(each.index, reference, 0); });
    return found == shadows.end() ? nullptr : &*found;
}

void Printer::assign(tree target, const Value &what)
{
    const Value fitting = converted(what, type_of(TREE_TYPE(target)), true);
    store(fitting, address(target), is_typed_reference(target));
    if (const Shadow *shadow = shadow_of(target)) {
        store(fitting, shadow->slot);
    }
}

Value Printer::field(const Value &base, uint64_t offset, int64_t array_bytes)
{
    return instruction("ptr", "getelementptr <{" + bytes(static_cast<int64_t>(offset)) + ", " + bytes(array_bytes) +
                                  "}>, " + base.typed() + ", i32 0, i32 1");
}

Value Printer::address(tree reference)
{
    switch (TREE_CODE(reference)) {
    case VAR_DECL:
        return is_global_var(reference) ? Value{"ptr", module.symbol(reference)} : slot(reference);
    case SSA_NAME:
    case PARM_DECL:
    case RESULT_DECL:
        return slot(reference);
    case FUNCTION_DECL:
    case CONST_DECL:
        return {"ptr", module.symbol(reference)};
    case MEM_REF: {
        const Value base = value(TREE_OPERAND(reference, 0));
        const auto offset = static_cast<int64_t>(TREE_INT_CST_LOW(TREE_OPERAND(reference, 1)));
        return offset == 0 ? base
                           : instruction("ptr", "getelementptr [0 x i8], " + base.typed() + ", i64 0, " +
                                                    long_number(offset).typed());
    }
    case COMPONENT_REF: {
        tree type = TREE_TYPE(reference);
        const Value base = address(TREE_OPERAND(reference, 0));
        if (TREE_OPERAND(reference, 2)) {
            return instruction("ptr", "getelementptr i8, " + base.typed() + ", " +
                                          opaque("i64", {value(TREE_OPERAND(reference, 2))}).typed());
        }
        const bool is_bounded = TREE_CODE(type) == ARRAY_TYPE;
        return field(base, static_cast<uint64_t>(int_byte_position(TREE_OPERAND(reference, 1))),
                     is_bounded ? int_size_in_bytes(type) : 0);
    }
    case ARRAY_REF:
    case ARRAY_RANGE_REF: {
        const Value base = address(TREE_OPERAND(reference, 0));
        const int64_t size = int_size_in_bytes(TREE_TYPE(TREE_TYPE(TREE_OPERAND(reference, 0))));
        tree position = TREE_OPERAND(reference, 1);
        tree low = array_ref_low_bound(reference);
        Value index = converted(value(position), "i64");
        if (tree_fits_shwi_p(position) && tree_fits_shwi_p(low) && size > 0) {
            index = long_number(tree_to_shwi(position) - tree_to_shwi(low));
        } else if (!integer_zerop(low) || size <= 0) {
            index = opaque("i64", {index, TREE_OPERAND(reference, 2) ? value(low) : index,
                                   TREE_OPERAND(reference, 3) ? value(TREE_OPERAND(reference, 3)) : index});
        }
        return instruction("ptr", "getelementptr [0 x " + bytes(std::max<int64_t>(size, 1)) + "], " + base.typed() +
                                      ", i64 0, " + index.typed());
    }
    case IMAGPART_EXPR:
        return field(address(TREE_OPERAND(reference, 0)),
                     static_cast<uint64_t>(int_size_in_bytes(TREE_TYPE(reference))));
    case BIT_FIELD_REF:
        return field(address(TREE_OPERAND(reference, 0)), tree_to_uhwi(TREE_OPERAND(reference, 2)) / BITS_PER_UNIT);
    case REALPART_EXPR:
    case VIEW_CONVERT_EXPR:
    case WITH_SIZE_EXPR:
        return address(TREE_OPERAND(reference, 0));
    default:
        return TREE_CODE(reference) == STRING_CST || TREE_CODE(reference) == LABEL_DECL ? Value{"ptr", module.literal()}
                                                                                        : copy_of(value(reference));
    }
}

Value Printer::value(tree expression)
{
    const std::string type = type_of(TREE_TYPE(expression));
    if (TREE_CODE(expression) == ADDR_EXPR) {
        return address(TREE_OPERAND(expression, 0));
    }
    if (TREE_CODE(expression) == INTEGER_CST && int_size_in_bytes(TREE_TYPE(expression)) <= 8) {
        const int64_t number =
            sext_hwi(static_cast<int64_t>(TREE_INT_CST_LOW(expression)),
                     BITS_PER_UNIT * static_cast<uint32_t>(int_size_in_bytes(TREE_TYPE(expression))));
        return type != "ptr" ? Value{type, std::to_string(number)}
                             : Value{type, number ? "inttoptr (" + long_number(number).typed() + " to ptr)" : "null"};
    }
    if (TREE_CODE(expression) == REAL_CST && type != "fp128") {
        // Two constants must differ here if they do in the program.
        const uint32_t hash = real_hash(TREE_REAL_CST_PTR(expression)) >> 1;
        return {type, std::string("bitcast (") + (type == "float" ? "i32 " : "i64 ") + std::to_string(hash) + " to " +
                          type + ")"};
    }
    if (COMPARISON_CLASS_P(expression)) {
        return operation(TREE_CODE(expression), TREE_TYPE(expression),
                         {TREE_OPERAND(expression, 0), TREE_OPERAND(expression, 1)});
    }
    if (TREE_CODE(expression) == OBJ_TYPE_REF) {
        return value(OBJ_TYPE_REF_EXPR(expression));
    }
    if (!DECL_P(expression) && !REFERENCE_CLASS_P(expression) && TREE_CODE(expression) != SSA_NAME) {
        return opaque(type, {});
    }
    const Shadow *const shadow = shadow_of(expression);
    return load(type, shadow ? shadow->slot : address(expression), is_typed_reference(expression));
}

Value Printer::converted(const Value &from, const std::string &type, bool is_unsigned)
{
    if (from.type == type) {
        return from;
    }
    const bool widens =
        is_integer(from.type) && is_integer(type) && std::stoi(from.type.substr(1)) < std::stoi(type.substr(1));
    const char *const cast = is_integer(from.type) && is_integer(type) ? (!widens       ? "trunc"
                                                                          : is_unsigned ? "zext"
                                                                                        : "sext")
                             : is_integer(from.type) && type == "ptr"  ? "inttoptr"
                             : from.type == "ptr" && is_integer(type)  ? "ptrtoint"
                                                                       : nullptr;
    return cast ? instruction(type, cast + (" " + from.typed()) + " to " + type) : opaque(type, {from});
}

Value Printer::operation(tree_code code, tree type, const std::vector<tree> &operands)
{
    const std::string result = type_of(type);
    std::vector<Value> values;
    values.reserve(operands.size());
    for (tree operand : operands) {
        values.push_back(value(operand));
    }
    const Value &first = values[0];
    const bool is_unsigned = TYPE_UNSIGNED(TREE_TYPE(operands[0]));
    const bool compares = TREE_CODE_CLASS(code) == tcc_comparison;
    const char *const exact = integer_instruction(code, is_unsigned);
    if (CONVERT_EXPR_CODE_P(code) || code == PAREN_EXPR) {
        const bool is_truth = TREE_CODE(type) == BOOLEAN_TYPE && TREE_CODE(TREE_TYPE(operands[0])) != BOOLEAN_TYPE &&
                              is_integer(first.type);
        return converted(is_truth ? converted(first, "i1") : first, result, is_unsigned || is_truth);
    }
    if (code == POINTER_PLUS_EXPR) {
        return instruction("ptr", "getelementptr i8, " + first.typed() + ", " + values[1].typed());
    }
    if (code == COND_EXPR) {
        const Value test = instruction("i1", "icmp ne " + first.typed() + ", 0");
        return instruction(result, "select " + test.typed() + ", " + converted(values[1], result).typed() + ", " +
                                       converted(values[2], result).typed());
    }
    if (code == BIT_NOT_EXPR && TREE_CODE(type) == BOOLEAN_TYPE) {
        return instruction(result, "xor " + first.typed() + ", 1");
    }
    if (exact && (is_integer(first.type) || (compares && first.type == "ptr"))) {
        const std::string second = converted(values[1], first.type).text;
        return converted(instruction(compares ? "i1" : first.type, exact + (" " + first.typed()) + ", " + second),
                         result, true);
    }
    if (code == RDIV_EXPR) {
        return instruction(result, "fdiv " + first.typed() + ", " + values[1].text);
    }
    if (code == FLOOR_DIV_EXPR || code == FLOOR_MOD_EXPR || code == CEIL_DIV_EXPR) {
        values = {instruction(result, "sdiv " + first.typed() + ", " + converted(values[1], first.type).text)};
    }
    return compares ? converted(opaque("i1", values), result, true) : opaque(result, values);
}

} // namespace dperf
