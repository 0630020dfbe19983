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

#define OPS(title, T, arithmetic, order)                                                           \
    {                                                                                              \
        OP("sum of " title, T, sum_##arithmetic),                                                  \
            OP("product of " title, T, product_##arithmetic), OP("max of " title, T, max_##order), \
            OP("min of " title, T, min_##order)                                                    \
    }

static const struct type_ops {
    arch_op sum, product, max, min;
} by_type[] = {
    [ARCH_FLOAT] = OPS("float", float, float, float),
    [ARCH_DOUBLE] = OPS("double", double, double, double),
    [ARCH_INT32] = OPS("int32", int32_t, 32, int32),
    [ARCH_INT64] = OPS("int64", int64_t, 64, int64),
    [ARCH_UINT64] = OPS("uint64", uint64_t, 64, uint64),
};

static const struct type_ops *ops_of(arch_type type)
{
    if ((size_t)type >= sizeof by_type / sizeof *by_type)
        ARCH_MISUSE("%d is not an arch_type", (int)type);
    return &by_type[type];
}

const arch_op *arch_sum(arch_type type)
{
    return &ops_of(type)->sum;
}

const arch_op *arch_product(arch_type type)
{
    return &ops_of(type)->product;
}

const arch_op *arch_max(arch_type type)
{
    return &ops_of(type)->max;
}

const arch_op *arch_min(arch_type type)
{
    return &ops_of(type)->min;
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
