/* Transposition in registers for a set that can interleave two whole vectors:
 * vec_zip_low(a, b) is a0 b0 a1 b1 ..., and vec_zip_high goes on from there. */

#include <string.h>

/* A round rotates the bits of every element's position by one, so log2(LANES)
 * rounds swap its row and column. */
static inline void vec_transpose(vec square[LANES])
{
#pragma GCC unroll 4
    for (size_t round = 1; round < LANES; round *= 2) {
        vec next[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            next[2 * i] = vec_zip_low(square[i], square[i + LANES / 2]);
            next[2 * i + 1] = vec_zip_high(square[i], square[i + LANES / 2]);
        }
        memcpy(square, next, sizeof next);
    }
}
