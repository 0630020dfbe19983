/* The choice of a kernel table. */
#include "blas/kernels/kernels_impl.h"
#include "tests/support/test.h"

#include <stdlib.h>

TEST(a_type_gets_its_own_kernels_or_none)
{
    for (arch_type type = 0; arch_type_name(type); type++) {
        const spread_kernels *kernels;
        if (type == ARCH_FLOAT || type == ARCH_DOUBLE) {
            ASSERT_OK(spread_kernels_for("auto", type, &kernels));
            ck_assert(kernels->type == type && kernels->element_size == arch_type_size(type));
        } else {
            ASSERT_STATUS(spread_kernels_for("auto", type, &kernels), ARCH_EINVAL,
                          arch_type_name(type));
            ck_assert(!kernels && !spread_kernels_ranked(0, type));
        }
    }
}

TEST_ALONE(a_table_is_chosen_by_name_or_by_the_environment)
{
    const spread_kernels *kernels;
    unsetenv("ARCH_KERNEL");
    ASSERT_OK(spread_kernels_for(NULL, ARCH_FLOAT, &kernels));
    ck_assert_ptr_eq(kernels, spread_kernels_ranked(0, ARCH_FLOAT));

    setenv("ARCH_KERNEL", "portable", 1);
    ASSERT_OK(spread_kernels_for(NULL, ARCH_DOUBLE, &kernels));
    ck_assert_str_eq(kernels->name, "portable");
    ck_assert_uint_eq(kernels->element_size, sizeof(double));
    ASSERT_OK(spread_kernels_for("auto", ARCH_DOUBLE, &kernels));
    ck_assert_ptr_eq(kernels, spread_kernels_ranked(0, ARCH_DOUBLE));

    setenv("ARCH_KERNEL", "mmx", 1);
    ASSERT_STATUS(spread_kernels_for(NULL, ARCH_FLOAT, &kernels), ARCH_EINVAL, "ARCH_KERNEL", "mmx",
                  "portable");
    ck_assert_ptr_null(kernels);
    unsetenv("ARCH_KERNEL");
}
