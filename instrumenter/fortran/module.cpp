// A file's symbols, and the addresses in their initial values.
#include "instrumenter/fortran/printer.hpp"
#include "instrumenter/safety/summary/marks.h"

namespace dperf
{
namespace
{

// Nodes that every file has.
const char *const PREAMBLE = R"(target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Fortran95, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "source", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !{!"types"}
!5 = !{!"declared", !4, i64 0}
!6 = !{!5, !5, i64 0}
)";
constexpr size_t FIRST_NODE = 7;

// The nested procedures and saved variables of two hosts may have the same name.
std::string own_name(tree declaration)
{
    const bool is_shared =
        TREE_CODE(declaration) != CONST_DECL && (TREE_PUBLIC(declaration) || DECL_EXTERNAL(declaration));
    return is_shared ? name_of(declaration)
                     : (DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "") +
                           ("." + std::to_string(DECL_UID(declaration)));
}

} // namespace

std::string quoted(const std::string &text)
{
    std::string result = "\"";
    for (const char letter : text) {
        char escaped[4];
        snprintf(escaped, sizeof escaped, ISPRINT(letter) && letter != '"' && letter != '\\' ? "%c" : "\\%02X",
                 letter & 0xff);
        result += escaped;
    }
    return result + "\"";
}

std::string Module::function(const std::string &name, bool is_const)
{
    const std::string symbol = "@" + quoted(name);
    declarations.emplace(symbol, "declare void " + symbol + "() nounwind" +
                                     (is_const ? " willreturn speculatable memory(none)" : ""));
    return symbol;
}

std::string Module::symbol(tree declaration)
{
    if (TREE_CODE(declaration) == FUNCTION_DECL) {
        return function(own_name(declaration), TREE_READONLY(declaration) && DECL_EXTERNAL(declaration) &&
                                                   startswith(name_of(declaration).c_str(), "_gfortran"));
    }
    const std::string name = "@" + quoted(own_name(declaration));
    if (TREE_CODE(declaration) != CONST_DECL && DECL_EXTERNAL(declaration)) {
        declarations.emplace(name, name + " = external global i8");
    } else if (defined.insert(name).second) {
        define(declaration);
    }
    return name;
}

std::string Module::literal()
{
    const std::string name = "@literal." + std::to_string(literals++);
    code += name + " = private constant i8 0\n";
    return name;
}

void Module::add_pointers(tree initial, uint64_t offset, std::map<uint64_t, std::string> &pointers)
{
    STRIP_NOPS(initial);
    tree target = TREE_CODE(initial) == ADDR_EXPR ? get_base_address(TREE_OPERAND(initial, 0)) : NULL_TREE;
    if (target && DECL_P(target)) {
        pointers[offset] = symbol(target);
    }
    for (uint32_t i = 0; TREE_CODE(initial) == CONSTRUCTOR && i < CONSTRUCTOR_NELTS(initial); i++) {
        const constructor_elt *const part = CONSTRUCTOR_ELT(initial, i);
        const bool is_field = part->index && TREE_CODE(part->index) == FIELD_DECL;
        const int64_t position = part->index && tree_fits_shwi_p(part->index) ? tree_to_shwi(part->index) : i;
        add_pointers(part->value,
                     offset + static_cast<uint64_t>(is_field ? int_byte_position(part->index)
                                                             : position * int_size_in_bytes(TREE_TYPE(part->value))),
                     pointers);
    }
}

// Its numbers do not matter, nor does its size.
void Module::define(tree variable)
{
    std::map<uint64_t, std::string> pointers;
    if (DECL_INITIAL(variable) && DECL_INITIAL(variable) != error_mark_node) {
        add_pointers(DECL_INITIAL(variable), 0, pointers);
    }
    std::string types = "[0 x i8]";
    std::string values = "[0 x i8] zeroinitializer";
    uint64_t end = 0;
    for (const auto &[offset, target] : pointers) {
        const std::string gap = ", [" + std::to_string(offset - std::min(offset, end)) + " x i8]";
        types += gap + ", ptr";
        values.append(gap).append(" zeroinitializer, ptr ").append(target);
        end = offset + sizeof(void *);
    }
    const bool is_constant = TREE_CODE(variable) == CONST_DECL || (TREE_READONLY(variable) && !TREE_PUBLIC(variable));
    const char *const linkage = TREE_CODE(variable) == CONST_DECL || !TREE_PUBLIC(variable) ? "internal "
                                : DECL_COMMON(variable)                                     ? "weak "
                                                                                            : "";
    code += "@" + quoted(own_name(variable)) + " = " + linkage + (is_constant ? "constant" : "global") + " <{" + types +
            "}> <{" + values + "}>\n";
}

std::string Module::metadata(const std::string &text)
{
    const auto [node, is_new] = nodes.emplace(text, FIRST_NODE + nodes.size());
    const std::string name = "!" + std::to_string(node->second);
    code += is_new ? name + " = " + text + "\n" : "";
    return name;
}

std::string Module::subprogram(const std::string &name)
{
    return metadata("distinct !DISubprogram(name: " + quoted(name) +
                    ", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)");
}

std::string Module::location(dperf_place place, const std::string &subprogram)
{
    const std::string file =
        metadata("!DIFile(filename: " + quoted(place.file ? place.file : "") + ", directory: \"\")");
    const std::string scope =
        metadata("!DILexicalBlockFile(scope: " + subprogram + ", file: " + file + ", discriminator: 0)");
    return metadata("!DILocation(line: " + std::to_string(place.line) + ", scope: " + scope + ")");
}

void Module::add_procedure(tree declaration, const std::string &text)
{
    defined.insert(symbol(declaration));
    code += text;
}

std::string Module::finish()
{
    // A module's variables may be used only by other files.
    varpool_node *variable = nullptr;
    FOR_EACH_VARIABLE(variable)
    {
        if (TREE_PUBLIC(variable->decl)) {
            symbol(variable->decl);
        }
    }
    for (const auto &[name, declaration] : declarations) {
        code += defined.count(name) ? "" : declaration + "\n";
    }
    return PREAMBLE + code + "@" DPERF_FORTRAN_SYMBOL " = weak constant i8 0\n";
}

} // namespace dperf
