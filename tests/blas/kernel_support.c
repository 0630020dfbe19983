#include "tests/blas/kernel_support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const spread_kernels test_kernels_wide_32, test_kernels_wide_64;

enum { MARGIN = 32, GUARD = 0x7B };

static size_t native_sets(void)
{
    size_t count = 0;
    while (spread_kernels_ranked(count, ARCH_FLOAT))
        count++;
    return count;
}

size_t kernel_table_count(void)
{
    return 2 * (native_sets() + 1);
}

const spread_kernels *kernel_table(int index)
{
    bool single = index % 2 == 0;
    const spread_kernels *native =
        spread_kernels_ranked((size_t)index / 2, single ? ARCH_FLOAT : ARCH_DOUBLE);
    if (native)
        return native;
    return single ? &test_kernels_wide_32 : &test_kernels_wide_64;
}

const spread_kernels *kernel_portable(const spread_kernels *kernels)
{
    return spread_kernels_ranked(native_sets() - 1, kernels->type);
}

double kernel_epsilon(const spread_kernels *kernels)
{
    return kernels->element_size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
}

static kernel_array allocate(const spread_kernels *kernels, size_t count, test_random *random)
{
    size_t size = kernels->element_size, margin = (MARGIN + test_random_below(random, 16)) * size;
    char *memory = malloc(count * size + 2 * margin);
    if (!memory)
        abort();
    memset(memory, GUARD, count * size + 2 * margin);
    return (kernel_array){kernels, count, margin, memory + margin};
}

kernel_array kernel_array_random(const spread_kernels *kernels, size_t count, double low,
                                 double high, test_random *random)
{
    kernel_array array = allocate(kernels, count, random);
    for (size_t i = 0; i < count; i++)
        kernel_set(&array, i, test_random_uniform(random, low, high));
    return array;
}

kernel_array kernel_array_copy(const kernel_array *array, test_random *random)
{
    kernel_array copy = allocate(array->kernels, array->count, random);
    memcpy(copy.data, array->data, array->count * array->kernels->element_size);
    return copy;
}

void kernel_array_free(kernel_array *array)
{
    char *before = (char *)array->data - array->margin;
    const char *after = (char *)array->data + array->count * array->kernels->element_size;
    for (size_t i = 0; i < array->margin; i++)
        if (before[i] != GUARD || after[i] != GUARD)
            ck_abort_msg("%s wrote outside %zu elements", array->kernels->name, array->count);
    free(before);
}

double kernel_get(const kernel_array *array, size_t index)
{
    if (array->kernels->element_size == sizeof(float))
        return ((const float *)array->data)[index];
    return ((const double *)array->data)[index];
}

void kernel_set(kernel_array *array, size_t index, double value)
{
    if (array->kernels->element_size == sizeof(float))
        ((float *)array->data)[index] = (float)value;
    else
        ((double *)array->data)[index] = value;
}

void kernel_assert_close(const spread_kernels *kernels, int line, double got, double want,
                         double tolerance)
{
    if (got != want && !(fabs(got - want) <= tolerance))
        ck_abort_msg("line %d, %s, %zu bytes: %.17g is not within %g of %.17g", line, kernels->name,
                     kernels->element_size, got, tolerance, want);
}
