/* The bit kernels without intrinsics. */
#define VECTOR_BYTES 16
#include "blas/kernels/bits/vector.inc"

#define TARGET

/* Counts in pairs of bits, then in fours, then in bytes. */
static inline vec_bytes count_ones(vec_bytes v)
{
    v -= (v >> 1) & 0x55;
    v = (v & 0x33) + ((v >> 2) & 0x33);
    return (v + (v >> 4)) & 0x0f;
}

static inline vec_words add_bytes(vec_bytes v)
{
    uint64_t even = UINT64_C(0x00ff00ff00ff00ff);
    vec_words sums = ((vec_words)v & even) + (((vec_words)v >> 8) & even);
    sums += sums >> 16;
    return (sums + (sums >> 32)) & 0xffff;
}

static inline vec_sums widen(const int16_t *counters)
{
    typedef int16_t half __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));
    return __builtin_convertvector(*(const half *)counters, vec_sums);
}

static inline unsigned sign_bits(vec_sums v)
{
    vec_sums bits = (v < 0) & (vec_sums){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

#define KERNEL_NAME "portable"
#define KERNEL_TABLE spread_bit_kernels_portable
#include "blas/kernels/bits/table.inc"
