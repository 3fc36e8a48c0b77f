#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
    CU_SuiteInfo suites[] = {{.pName = argc ? argv[0] : "unit", .pTests = unit_tests}, CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS) {
        return 1;
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    const int failed = CU_get_number_of_failures() > 0 || CU_get_number_of_asserts() == 0;
    CU_cleanup_registry();
    return failed;
}
