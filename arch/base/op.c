#include "arch/base/base_impl.h"

#include <math.h>
#include <stdalign.h>

/* At -O2 GCC vectorises a loop over doubles only if its length is a constant. */
enum { BLOCK = 4 };

/* Defines the two functions of an operation, in which a and b are the two elements. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ELEMENTWISE(name, T, result)                                                           \
    static inline void name##_run(T *restrict left, const T *restrict right, size_t count)     \
    {                                                                                          \
        for (size_t i = 0; i < count; i++) {                                                   \
            T a = left[i];                                                                     \
            T b = right[i];                                                                    \
            left[i] = (result);                                                                \
        }                                                                                      \
    }                                                                                          \
    static void name(void *left, const void *right, size_t count, void *self)                  \
    {                                                                                          \
        size_t done = 0;                                                                       \
        (void)self;                                                                            \
        for (; count - done >= BLOCK; done += BLOCK)                                           \
            name##_run((T *)left + done, (const T *)right + done, BLOCK);                      \
        name##_run((T *)left + done, (const T *)right + done, count - done);                   \
    }                                                                                          \
    static void name##_at(char *base, const size_t *offsets, const void *values, size_t count) \
    {                                                                                          \
        for (size_t i = 0; i < count; i++)                                                     \
            name##_run((T *)(void *)(base + offsets[i]), (const T *)values + i, 1);            \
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
ELEMENTWISE(and_32, uint32_t, (a & b))
ELEMENTWISE(and_64, uint64_t, (a & b))
ELEMENTWISE(or_32, uint32_t, a | b)
ELEMENTWISE(or_64, uint64_t, a | b)
ELEMENTWISE(xor_32, uint32_t, a ^ b)
ELEMENTWISE(xor_64, uint64_t, a ^ b)

/* Whether b wins over a, where sign is 1 for a maximum and -1 for a minimum. */
static bool beats(arch_located b, arch_located a, double sign)
{
    if (b.value == a.value || (isnan(b.value) && isnan(a.value)))
        return b.location < a.location;
    return isnan(b.value) || sign * b.value > sign * a.value;
}

ELEMENTWISE(max_located, arch_located, beats(b, a, 1) ? b : a)
ELEMENTWISE(min_located, arch_located, beats(b, a, -1) ? b : a)

#define OP(title, T, function)                                                                 \
    {                                                                                          \
        {.name = (title), .size = sizeof(T), .combine = (function)}, alignof(T), function##_at \
    }

#define ARITHMETIC(title, T, arithmetic, order)                                                 \
    OP("sum of " title, T, sum_##arithmetic), OP("product of " title, T, product_##arithmetic), \
        OP("max of " title, T, max_##order), OP("min of " title, T, min_##order)

#define BITWISE(title, T, bits)                                           \
    OP("and of " title, T, and_##bits), OP("or of " title, T, or_##bits), \
        OP("xor of " title, T, xor_##bits)

/* Each type has a number for every kind of operation, and the two with locations come last. */
typedef enum { SUM, PRODUCT, MAX, MIN, AND, OR, XOR, KINDS } kind;
enum { MAX_LOCATION = (ARCH_UINT64 + 1) * KINDS, MIN_LOCATION };

static const arch_builtin_op builtins[] = {
    [ARCH_FLOAT * KINDS] = ARITHMETIC("float", float, float, float),
    [ARCH_DOUBLE * KINDS] = ARITHMETIC("double", double, double, double),
    [ARCH_INT32 * KINDS] = ARITHMETIC("int32", int32_t, 32, int32),
    BITWISE("int32", int32_t, 32),
    [ARCH_INT64 * KINDS] = ARITHMETIC("int64", int64_t, 64, int64),
    BITWISE("int64", int64_t, 64),
    [ARCH_UINT64 * KINDS] = ARITHMETIC("uint64", uint64_t, 64, uint64),
    BITWISE("uint64", uint64_t, 64),
    [MAX_LOCATION] = OP("max with location", arch_located, max_located),
    [MIN_LOCATION] = OP("min with location", arch_located, min_located),
};

int arch_op_number(const arch_op *op)
{
    uintptr_t offset = (uintptr_t)op - (uintptr_t)builtins;
    return offset < sizeof builtins ? (int)(offset / sizeof *builtins) : ARCH_NONE;
}

const arch_builtin_op *arch_op_numbered(int number)
{
    return &builtins[number];
}

static const arch_op *op_of(arch_type type, kind wanted)
{
    if ((size_t)type > ARCH_UINT64)
        ARCH_MISUSE("%d is not an arch_type", (int)type);
    const arch_op *op = &builtins[type * KINDS + wanted].op;
    if (!op->combine)
        ARCH_MISUSE("a bitwise operation needs integers, not %s", arch_type_name(type));
    return op;
}

const arch_op *arch_sum(arch_type type)
{
    return op_of(type, SUM);
}

const arch_op *arch_product(arch_type type)
{
    return op_of(type, PRODUCT);
}

const arch_op *arch_max(arch_type type)
{
    return op_of(type, MAX);
}

const arch_op *arch_min(arch_type type)
{
    return op_of(type, MIN);
}

const arch_op *arch_bit_and(arch_type type)
{
    return op_of(type, AND);
}

const arch_op *arch_bit_or(arch_type type)
{
    return op_of(type, OR);
}

const arch_op *arch_bit_xor(arch_type type)
{
    return op_of(type, XOR);
}

const arch_op *arch_max_location(void)
{
    return &builtins[MAX_LOCATION].op;
}

const arch_op *arch_min_location(void)
{
    return &builtins[MIN_LOCATION].op;
}
