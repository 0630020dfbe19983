/* The kernels on packed bits and small counters, which associative memories are made of.
 *
 * Counters come in whole runs of SPREAD_COUNTER_RUN, at any alignment, and any size may be zero.
 * All arithmetic is on integers, so every table gives the same results. */
#ifndef BLAS_KERNELS_BITS_IMPL_H
#define BLAS_KERNELS_BITS_IMPL_H

#include "blas/kernels/kernels_impl.h"

enum { SPREAD_COUNTER_RUN = 16 };

typedef struct {
    const char *name;

    /* Lists in order those of count addresses, of so many words each, that differ from the cue in
     * at most radius bits. Returns their number; chosen has room for count. */
    size_t (*select)(const uint64_t *addresses, size_t count, size_t words, const uint64_t *cue,
                     size_t radius, uint32_t *chosen);

    /* Adds n steps, each -1, 0 or 1, to counters that stay within +-limit, which is positive.
     * Returns whether the limit held one back. */
    bool (*count)(int16_t *counters, const int16_t *steps, size_t n, int16_t limit);

    /* Adds count chosen rows of a matrix with n columns to sums, or subtracts them. */
    void (*sum)(const int16_t *counters, size_t n, const uint32_t *rows, size_t count,
                bool subtract, int32_t *sums);

    /* Fills so many bytes, lowest bit first, with a one for each sum that is not negative. */
    void (*threshold)(const int32_t *sums, size_t bytes, uint8_t *bits);
} spread_bit_kernels;

/* The table that goes with a kernel set. */
const spread_bit_kernels *spread_bit_kernels_of(const spread_kernels *set);

#endif
