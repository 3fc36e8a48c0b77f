// A plugin for gfortran. It gives each procedure its hooks, and leaves what dperf-fc makes the file's summary from: the
// list of loops and conditions, and the marked code. Its one argument is what the names of those two files start with.
#include "instrumenter/fortran/printer.hpp"

#include <context.h>
#include <plugin-version.h>
#include <tree-pass.h>

__attribute__((visibility("default"))) int plugin_is_GPL_compatible;

namespace dperf
{
namespace
{

std::string prefix;
dperf_file_summary summary;
Module module;

const pass_data facts = {GIMPLE_PASS, "dperf", OPTGROUP_NONE, TV_NONE, PROP_gimple_any, 0, 0, 0, 0};

class HookPass : public gimple_opt_pass
{
  public:
    HookPass() : gimple_opt_pass(facts, g)
    {
    }

    unsigned int execute(function *procedure) override
    {
        gimple_seq sequence = gimple_body(procedure->decl);
        Body body = read_body(sequence);
        for (const gimple *statement : body.statements) {
            const auto kind = statement ? gimple_code(statement) : GIMPLE_NOP;
            summary.has_thread_roles |= kind == GIMPLE_OMP_SECTIONS || kind == GIMPLE_OMP_TASK ||
                                        kind == GIMPLE_OMP_CRITICAL || kind == GIMPLE_OMP_ATOMIC_LOAD;
        }
        choose_loops(body, summary);
        choose_conditions(body, summary);
        print_procedure(body, module);
        add_hooks(body, &sequence);
        gimple_set_body(procedure->decl, sequence);
        return 0;
    }
};

void save(const char *name, const void *data, size_t size)
{
    dperf_error failure;
    if (!dperf_write_file((prefix + name).c_str(), data, size, &failure)) {
        error("%s", failure.message);
    }
}

void finish(void *, void *)
{
    dperf_bytes encoded = {};
    dperf_file_summary_encode(&summary, &encoded);
    const std::string code = module.finish();
    save("sites", encoded.items, encoded.count);
    save("marked", code.data(), code.size());
}

} // namespace
} // namespace dperf

__attribute__((visibility("default"))) int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    if (std::strcmp(version->basever, gcc_version.basever) != 0 || plugin_info->argc != 1) {
        error("dperf was built for gfortran %s; build it again with this one", gcc_version.basever);
        return 1;
    }
    dperf::prefix = plugin_info->argv[0].value;
    register_pass_info position = {new dperf::HookPass, "omplower", 1, PASS_POS_INSERT_BEFORE};
    register_callback(plugin_info->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
    register_callback(plugin_info->base_name, PLUGIN_ALL_IPA_PASSES_START, dperf::finish, nullptr);
    return 0;
}
