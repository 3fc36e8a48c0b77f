// Prints procedures as the marked LLVM IR that instrumenter/lower reads. The IR is for the analysis alone: integers and
// addresses are exact, and any other operation only shows what its result depends on.
#ifndef DPERF_INSTRUMENTER_FORTRAN_PRINTER_HPP
#define DPERF_INSTRUMENTER_FORTRAN_PRINTER_HPP

#include "instrumenter/fortran/body.hpp"

namespace dperf
{

struct Value {
    std::string type;
    std::string text;

    std::string typed() const
    {
        return type + " " + text;
    }
};

// module.cpp: what the procedures of a file share.
class Module
{
  public:
    std::string symbol(tree declaration);
    std::string function(const std::string &name, bool is_const = false);
    std::string literal();
    // The number of the metadata for a subprogram, or for a place in one.
    std::string subprogram(const std::string &name);
    std::string location(dperf_place place, const std::string &subprogram);
    void add_procedure(tree declaration, const std::string &text);
    std::string finish();

  private:
    std::string metadata(const std::string &text);
    void define(tree variable);
    void add_pointers(tree initial, uint64_t offset, std::map<uint64_t, std::string> &pointers);

    std::string code;
    std::map<std::string, std::string> declarations; // of symbols that have no definition yet
    std::set<std::string> defined;
    std::map<std::string, size_t> nodes;
    size_t literals = 0;
};

std::string quoted(const std::string &text);
std::string type_of(tree type);

// print_values.cpp: the expressions of one procedure.
class Printer
{
  public:
    explicit Printer(Module &file) : module(file)
    {
    }

    Value value(tree expression);
    Value address(tree reference);
    Value operation(tree_code code, tree type, const std::vector<tree> &operands);
    Value converted(const Value &from, const std::string &type, bool is_unsigned = false);
    Value load(const std::string &type, const Value &from, bool is_typed = true);
    void store(const Value &what, const Value &to, bool is_typed = true);
    void assign(tree target, const Value &what);
    Value call(const std::string &type, const std::string &callee, const std::vector<Value> &arguments);
    Value opaque(const std::string &type, const std::vector<Value> &operands);
    // A new variable that holds a value from here on.
    Value copy_of(const Value &what);
    Value instruction(const std::string &type, const std::string &words);
    void line(const std::string &words);
    Value field(const Value &base, uint64_t offset, int64_t array_bytes = 0);
    Value slot(tree variable);

    // While a DO loop runs nothing else may change its index, so the loop can read a variable of its own.
    struct Shadow {
        tree index;
        Value slot;
    };
    const Shadow *shadow_of(tree reference) const;
    Value new_slot(const std::string &type);

    Module &module;
    std::string slots;
    std::string text;
    std::string place; // of the statement at hand
    std::vector<Shadow> shadows;
    size_t names = 0;

  private:
    std::map<tree, Value> variables;
};

// print_calls.cpp
class CallPrinter
{
  public:
    explicit CallPrinter(Printer &values) : out(values)
    {
    }

    // The runtime's I/O takes its arguments in a structure.
    void note_assignment(const gimple *statement);
    void print(gcall *call);

  private:
    using Parameters = std::map<std::string, Value>;
    Value argument(const gcall *call, uint32_t position);
    Value bounded(tree pointer, tree bytes = NULL_TREE);
    Value data_of(tree descriptor);
    void print_mpi(const gcall *call, const std::string &name);
    void print_io(const gcall *call, const std::string &name);
    void transfer(const Parameters &given, bool writes, const Value &item);
    void print_array_intrinsic(const gcall *call);

    Printer &out;
    std::map<tree, Parameters> parameters;
    std::map<tree, std::vector<Value>> namelists;
};

// print_procedure.cpp
void print_procedure(const Body &body, Module &module);

} // namespace dperf

#endif
