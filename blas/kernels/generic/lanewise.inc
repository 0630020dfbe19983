/* The words of the vocabulary that a set without special instructions for them
 * spells out lane by lane. */

#include <string.h>

/* The first n < LANES elements, then zeros. Touches nothing beyond them. */
static inline vec vec_load_part(const real *p, size_t n)
{
    real lanes[LANES] = {0};
    memcpy(lanes, p, n * sizeof(real));
    return vec_load(lanes);
}

static inline void vec_store_part(real *p, size_t n, vec v)
{
    memcpy(p, &v, n * sizeof(real));
}

/* Bit i tells whether lane i differs from zero. */
static inline unsigned vec_nonzero(vec v)
{
    real lanes[LANES];
    unsigned bits = 0;
    vec_store(lanes, v);
    for (unsigned i = 0; i < LANES; i++)
        bits |= (unsigned)(lanes[i] != 0) << i;
    return bits;
}
