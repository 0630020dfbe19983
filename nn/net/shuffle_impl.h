/* A random permutation that takes no memory, so that every node can ask for any part of it. */
#ifndef NN_NET_SHUFFLE_IMPL_H
#define NN_NET_SHUFFLE_IMPL_H

#include "blas/random_impl.h"

#include <stddef.h>

/* The number at a place in the order of 0, ..., count - 1 that key picks. A Feistel network
 * permutes the numbers below the next power of two, and is applied again until it gives one in
 * range. */
static inline size_t nn_shuffle(uint64_t key, size_t count, size_t place)
{
    int bits = 64 - __builtin_clzll((count - 1) | 15), low_bits = bits / 2;
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t high_mask = (UINT64_C(1) << (bits - low_bits)) - 1;
    uint64_t x = place;
    do {
        uint64_t low = x & low_mask, high = x >> low_bits;
        for (uint64_t round = 0; round < 6; round += 2) {
            high = (high + spread_random_bits(key, low << 3 | round)) & high_mask;
            low = (low + spread_random_bits(key, high << 3 | (round + 1))) & low_mask;
        }
        x = high << low_bits | low;
    } while (x >= count);
    return (size_t)x;
}

#endif
