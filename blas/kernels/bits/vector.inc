/* The vector types of a table of bit kernels. The including file defines VECTOR_BYTES and TARGET,
 * the attributes that its functions need, and then the rest of the vocabulary:
 *
 *     vec_bytes count_ones(vec_bytes)         of each byte
 *     vec_words add_bytes(vec_bytes)          lanes whose total is that of the bytes
 *     vec_sums widen(const int16_t *)         a vector's worth of counters
 *     unsigned sign_bits(vec_sums)            bit i is set if lane i is negative */

#include "blas/kernels/bits_impl.h"

/* These may alias anything, at any alignment. */
#define VECTOR __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias))
typedef uint8_t vec_bytes VECTOR;
typedef int16_t vec_counters VECTOR;
typedef int32_t vec_sums VECTOR;
typedef uint64_t vec_words VECTOR;

enum {
    COUNTER_LANES = VECTOR_BYTES / 2,
    SUM_LANES = VECTOR_BYTES / 4,
    WORD_LANES = VECTOR_BYTES / 8
};
