/* Allocations that fail on request: of memory, in whichever library, and of stacks and pthreads. */
#ifndef TESTS_SUPPORT_ALLOCATION_H
#define TESTS_SUPPORT_ALLOCATION_H

#include <stdbool.h>

/* Makes the nth allocation from now on fail, on whichever node; 0 makes none fail. Returns whether
 * the failure that was asked for last has happened. */
bool test_fail_allocation(long nth);

/* Makes the nth fail, and all after it until the next test_fail_allocation. */
void test_fail_allocations_from(long nth);

#endif
