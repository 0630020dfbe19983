/* What the suites of the kernel table share: every set that can run here, and
 * arrays of either precision with guarded ends. */
#ifndef TESTS_BLAS_KERNEL_SUPPORT_H
#define TESTS_BLAS_KERNEL_SUPPORT_H

#include "blas/kernels/kernels_impl.h"
#include "tests/support/test.h"

/* Both precisions of this machine's sets, and of the generic wide one. */
size_t kernel_table_count(void);
const spread_kernels *kernel_table(int index);

/* The plain C table of the same precision. */
const spread_kernels *kernel_portable(const spread_kernels *kernels);

double kernel_epsilon(const spread_kernels *kernels);

/* count elements at an odd alignment, between values that must not change. */
typedef struct {
    const spread_kernels *kernels;
    size_t count, margin;
    void *data;
} kernel_array;

kernel_array kernel_array_random(const spread_kernels *kernels, size_t count, double low,
                                 double high, test_random *random);
kernel_array kernel_array_copy(const kernel_array *array, test_random *random);
/* Asserts that the margins are untouched. */
void kernel_array_free(kernel_array *array);

double kernel_get(const kernel_array *array, size_t index);
void kernel_set(kernel_array *array, size_t index, double value);

/* Unlike ck_assert, this costs nothing when it passes. */
#define ASSERT_CLOSE(kernels, got, want, tolerance) \
    kernel_assert_close(kernels, __LINE__, got, want, tolerance)
void kernel_assert_close(const spread_kernels *kernels, int line, double got, double want,
                         double tolerance);

#endif
