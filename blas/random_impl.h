/* Counter-based random numbers: each is a function of a key and an index, so any node can draw any
 * of them, in any order. The generator is SplitMix64 (Steele, Lea and Flood), entered at `index`.
 */
#ifndef BLAS_RANDOM_IMPL_H
#define BLAS_RANDOM_IMPL_H

#include <stdint.h>

static inline uint64_t spread_random_bits(uint64_t key, uint64_t index)
{
    uint64_t z = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* The key of one of a seed's independent streams. Nests: a key can serve as a seed. */
static inline uint64_t spread_random_key(uint64_t seed, uint64_t stream)
{
    return spread_random_bits(spread_random_bits(seed, 0), stream);
}

/* Uniform in [0, 1). */
static inline double spread_random_uniform(uint64_t key, uint64_t index)
{
    return (double)(spread_random_bits(key, index) >> 11) * 0x1p-53;
}

/* Uniform over 0, ..., bound - 1, with a bias of bound / 2^64. */
static inline uint64_t spread_random_below(uint64_t key, uint64_t index, uint64_t bound)
{
    return spread_random_bits(key, index) % bound;
}

#endif
