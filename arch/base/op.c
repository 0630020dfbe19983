#include "arch/base/op.h"

#include "arch/base/error.h"

#include <math.h>

/* Defines a combine function in which a and b are the two elements. A length known to be even lets
 * compilers vectorise at -O2. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ELEMENTWISE(name, T, result)                                                       \
    static inline void name##_run(T *restrict left, const T *restrict right, size_t count) \
    {                                                                                      \
        for (size_t i = 0; i < count; i++) {                                               \
            T a = left[i];                                                                 \
            T b = right[i];                                                                \
            left[i] = (result);                                                            \
        }                                                                                  \
    }                                                                                      \
    static void name(void *left, const void *right, size_t count, void *self)              \
    {                                                                                      \
        size_t even = count & ~(size_t)15;                                                 \
        (void)self;                                                                        \
        name##_run(left, right, even);                                                     \
        name##_run((T *)left + even, (const T *)right + even, count - even);               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Signed integers are added and multiplied as unsigned ones, which wrap. */
ELEMENTWISE(sum_float, float, a + b)
ELEMENTWISE(sum_double, double, a + b)
ELEMENTWISE(sum_32, uint32_t, a + b)
ELEMENTWISE(sum_64, uint64_t, a + b)
ELEMENTWISE(product_float, float, (a * b))
ELEMENTWISE(product_double, double, (a * b))
ELEMENTWISE(product_32, uint32_t, (a * b))
ELEMENTWISE(product_64, uint64_t, (a * b))
ELEMENTWISE(max_float, float, b > a || isnan(b) ? b : a)
ELEMENTWISE(max_double, double, b > a || isnan(b) ? b : a)
ELEMENTWISE(max_int32, int32_t, b > a ? b : a)
ELEMENTWISE(max_int64, int64_t, b > a ? b : a)
ELEMENTWISE(max_uint64, uint64_t, b > a ? b : a)
ELEMENTWISE(min_float, float, b < a || isnan(b) ? b : a)
ELEMENTWISE(min_double, double, b < a || isnan(b) ? b : a)
ELEMENTWISE(min_int32, int32_t, b < a ? b : a)
ELEMENTWISE(min_int64, int64_t, b < a ? b : a)
ELEMENTWISE(min_uint64, uint64_t, b < a ? b : a)

/* Whether b wins over a, where sign is 1 for a maximum and -1 for a minimum. */
static bool beats(arch_located b, arch_located a, double sign)
{
    if (b.value == a.value || (isnan(b.value) && isnan(a.value)))
        return b.location < a.location;
    return isnan(b.value) || sign * b.value > sign * a.value;
}

ELEMENTWISE(max_located, arch_located, beats(b, a, 1) ? b : a)
ELEMENTWISE(min_located, arch_located, beats(b, a, -1) ? b : a)

#define OP(title, T, function)                                    \
    {                                                             \
        .name = (title), .size = sizeof(T), .combine = (function) \
    }

static const arch_op *of_type(const arch_op *family, arch_type type)
{
    if (!arch_type_size(type))
        ARCH_MISUSE("%d is not an arch_type", (int)type);
    return &family[type];
}

const arch_op *arch_sum(arch_type type)
{
    static const arch_op family[] = {
        [ARCH_FLOAT] = OP("sum of float", float, sum_float),
        [ARCH_DOUBLE] = OP("sum of double", double, sum_double),
        [ARCH_INT32] = OP("sum of int32", int32_t, sum_32),
        [ARCH_INT64] = OP("sum of int64", int64_t, sum_64),
        [ARCH_UINT64] = OP("sum of uint64", uint64_t, sum_64),
    };
    return of_type(family, type);
}

const arch_op *arch_product(arch_type type)
{
    static const arch_op family[] = {
        [ARCH_FLOAT] = OP("product of float", float, product_float),
        [ARCH_DOUBLE] = OP("product of double", double, product_double),
        [ARCH_INT32] = OP("product of int32", int32_t, product_32),
        [ARCH_INT64] = OP("product of int64", int64_t, product_64),
        [ARCH_UINT64] = OP("product of uint64", uint64_t, product_64),
    };
    return of_type(family, type);
}

const arch_op *arch_max(arch_type type)
{
    static const arch_op family[] = {
        [ARCH_FLOAT] = OP("max of float", float, max_float),
        [ARCH_DOUBLE] = OP("max of double", double, max_double),
        [ARCH_INT32] = OP("max of int32", int32_t, max_int32),
        [ARCH_INT64] = OP("max of int64", int64_t, max_int64),
        [ARCH_UINT64] = OP("max of uint64", uint64_t, max_uint64),
    };
    return of_type(family, type);
}

const arch_op *arch_min(arch_type type)
{
    static const arch_op family[] = {
        [ARCH_FLOAT] = OP("min of float", float, min_float),
        [ARCH_DOUBLE] = OP("min of double", double, min_double),
        [ARCH_INT32] = OP("min of int32", int32_t, min_int32),
        [ARCH_INT64] = OP("min of int64", int64_t, min_int64),
        [ARCH_UINT64] = OP("min of uint64", uint64_t, min_uint64),
    };
    return of_type(family, type);
}

const arch_op *arch_max_location(void)
{
    static const arch_op op = OP("max with location", arch_located, max_located);
    return &op;
}

const arch_op *arch_min_location(void)
{
    static const arch_op op = OP("min with location", arch_located, min_located);
    return &op;
}
