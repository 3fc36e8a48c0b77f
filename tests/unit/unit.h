/* A unit test file defines `unit_tests`, ended by CU_TEST_INFO_NULL, and main.c runs them. */
#ifndef DPERF_TESTS_UNIT_H
#define DPERF_TESTS_UNIT_H

#include <CUnit/Basic.h>

#define UNIT_TEST(function) {#function, function}

extern CU_TestInfo unit_tests[];

#endif
