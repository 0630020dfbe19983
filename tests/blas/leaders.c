/* The nodes that work for all those on their core. */
#include "blas/spread.h"
#include "tests/support/test.h"

#include <sys/resource.h>

static arch_status square(arch_node *node, void *with_leaders)
{
    spread_matrix *a, *c;
    EXPECT_OK(spread_matrix_create(node, ARCH_DOUBLE, 256, 256, NULL, &a));
    EXPECT_OK(spread_matrix_create(node, ARCH_DOUBLE, 256, 256, NULL, &c));
    if (*(const bool *)with_leaders)
        spread_syrk(c, 0, NULL, 1, SPREAD_PLAIN, a);
    return ARCH_OK;
}

static long peak_kibibytes_after(bool with_leaders)
{
    struct rusage usage;
    test_run((&(arch_options){.rows = 64, .columns = 64, .workers = 2}), square, &with_leaders);
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

/* A list of all nodes on each of them would take 192 MiB. */
TEST_ALONE(finding_them_takes_no_memory_for_each_pair_of_nodes)
{
    long without = peak_kibibytes_after(false);
    ck_assert_int_lt(peak_kibibytes_after(true) - without, 64 << 10);
}
