/* The choice of a kernel table. */
#include "blas/kernels/kernels_impl.h"
#include "tests/support/test.h"

#include <stdlib.h>

TEST_ALONE(a_table_is_chosen_by_name_or_by_the_environment)
{
    const spread_kernels *kernels;
    unsetenv("ARCH_KERNEL");
    ASSERT_OK(spread_kernels_find(NULL, sizeof(float), &kernels));
    ck_assert_ptr_eq(kernels, spread_kernels_at(0, sizeof(float)));

    setenv("ARCH_KERNEL", "portable", 1);
    ASSERT_OK(spread_kernels_find(NULL, sizeof(double), &kernels));
    ck_assert_str_eq(kernels->name, "portable");
    ck_assert_uint_eq(kernels->element_size, sizeof(double));
    ASSERT_OK(spread_kernels_find("auto", sizeof(double), &kernels));
    ck_assert_ptr_eq(kernels, spread_kernels_at(0, sizeof(double)));

    setenv("ARCH_KERNEL", "mmx", 1);
    ASSERT_STATUS(spread_kernels_find(NULL, sizeof(float), &kernels), ARCH_EINVAL, "ARCH_KERNEL",
                  "mmx", "portable");
    ck_assert_ptr_null(kernels);
    unsetenv("ARCH_KERNEL");
}
