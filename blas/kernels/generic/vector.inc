/* The vector vocabulary, as far as the compiler's generic vectors express it.
 *
 * A kernel set defines VECTOR_BYTES, includes this file, adds the words that
 * take an instruction of its own, and includes table.inc. A `vec` also knows
 * + - * /. typed/portable.c defines every word in plain C, with its meaning. */

#include "blas/kernels/typed/real_impl.h"

#include <stddef.h>
#include <string.h>

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits vec_bits __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / sizeof(real) };

static inline vec vec_set(real x)
{
    return x - (vec){0}; /* unlike a sum, this keeps -0 and so compiles to nothing */
}

static inline vec vec_load(const real *p)
{
    vec v;
    memcpy(&v, p, sizeof v);
    return v;
}

static inline void vec_store(real *p, vec v)
{
    /* A typed store: after memcpy, the compiler would reload every pointer. */
    typedef real unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));
    *(unaligned *)p = v;
}

static inline vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    vec_bits less = (vec_bits)(a < b);
    return (vec)((less & (vec_bits)then) | (~less & (vec_bits)otherwise));
}

static inline vec vec_abs(vec v)
{
    return (vec)((vec_bits)v & ~(vec_bits)vec_set((real)-0.0));
}

static inline vec vec_to_exponent(vec v)
{
    return (vec)((vec_bits)v << REAL_FRACTION_BITS);
}
