/* Numbers as text, in a process that has chosen a locale with a decimal comma. */
#include "common/base/files.h"
#include "common/base/numbers.h"
#include "common/base/process.h"
#include "common/probes/operations.h"
#include "tests/unit/unit.h"

#include <locale.h>
#include <string.h>

static void numbers_keep_their_point(void)
{
    dperf_error error;
    char *const folder = dperf_make_scratch(NULL, &error);
    char *const path = dperf_format("%s/comma", folder);
    char *const make_locale[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", path, NULL};
    CU_ASSERT_EQUAL(dperf_wait(dperf_spawn(make_locale, NULL, NULL, &error)), 0);
    setenv("LOCPATH", folder, 1);
    CU_ASSERT_PTR_NOT_NULL(setlocale(LC_NUMERIC, "comma"));

    CU_ASSERT_DOUBLE_EQUAL(dperf_strtod("2.5", NULL), 2.5, 0);
    dperf_fail(&error, "%g", 2.5);
    CU_ASSERT_STRING_EQUAL(error.message, "2.5");
    dperf_costs costs = {.of = {1.5}};
    dperf_bytes text = {0};
    dperf_costs_write(&costs, "", &text);
    CU_ASSERT_PTR_NOT_NULL(strstr(text.items, " 1.5e-09 "));
    dperf_costs_read(text.items, &costs);
    CU_ASSERT_DOUBLE_EQUAL(costs.of[0], 1.5, 1e-9);
    /* The program's own numbers stay as it chose. */
    char own[8];
    snprintf(own, sizeof own, "%g", 2.5);
    CU_ASSERT_STRING_EQUAL(own, "2,5");

    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
    free(text.items);
    free(path);
    dperf_remove_scratch(folder);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(numbers_keep_their_point), CU_TEST_INFO_NULL};
