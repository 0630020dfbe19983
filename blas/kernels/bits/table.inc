/* Makes a table of bit kernels, KERNEL_TABLE, from the vocabulary of the including file. */

/* A byte holds the ones of 31 vectors without overflowing. */
enum { STRETCH = 31 * WORD_LANES };

TARGET static inline uint64_t distance(const uint64_t *a, const uint64_t *b, size_t words)
{
    size_t whole = words - words % WORD_LANES, at = 0;
    vec_words lanes = {0};
    while (at < whole) {
        size_t end = whole - at < STRETCH ? whole : at + STRETCH;
        vec_bytes ones = {0};
        for (; at < end; at += WORD_LANES)
            ones += count_ones(*(const vec_bytes *)(a + at) ^ *(const vec_bytes *)(b + at));
        lanes += add_bytes(ones);
    }
    uint64_t total = 0;
#pragma GCC unroll 4
    for (int lane = 0; lane < WORD_LANES; lane++)
        total += lanes[lane];
    for (; at < words; at++)
        total += (uint64_t)__builtin_popcountll(a[at] ^ b[at]);
    return total;
}

TARGET static size_t select_near(const uint64_t *addresses, size_t count, size_t words,
                                 const uint64_t *cue, size_t radius, uint32_t *chosen)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (distance(addresses + i * words, cue, words) <= radius)
            chosen[found++] = (uint32_t)i;
    return found;
}

TARGET static bool count_steps(int16_t *counters, const int16_t *steps, size_t n, int16_t limit)
{
    vec_counters held = {0};
    for (size_t i = 0; i < n; i += COUNTER_LANES) {
        vec_counters *counter = (vec_counters *)(counters + i);
        vec_counters step = *(const vec_counters *)(steps + i);
        vec_counters full = *counter * step == limit;
        *counter += step & ~full;
        held |= full;
    }
    uint64_t any = 0;
    for (int lane = 0; lane < WORD_LANES; lane++)
        any |= ((vec_words)held)[lane];
    return any != 0;
}

/* Adds several rows in one pass over the sums. Inlined, so that `many` is a constant. */
TARGET __attribute__((always_inline)) static inline void
sum_together(const int16_t *counters, size_t n, const uint32_t *rows, int many, bool subtract,
             int32_t *sums)
{
    const int16_t *row[8];
    for (int r = 0; r < many; r++)
        row[r] = counters + rows[r] * n;
    int32_t flip = -(int32_t)subtract;
    for (size_t i = 0; i < n; i += SUM_LANES) {
        vec_sums total = {0};
#pragma GCC unroll 8
        for (int r = 0; r < many; r++)
            total += widen(row[r] + i);
        *(vec_sums *)(sums + i) += (total ^ flip) - flip;
    }
}

TARGET static void sum_rows(const int16_t *counters, size_t n, const uint32_t *rows, size_t count,
                            bool subtract, int32_t *sums)
{
    size_t done = 0;
    for (; count - done >= 8; done += 8)
        sum_together(counters, n, rows + done, 8, subtract, sums);
    for (; done < count; done++)
        sum_together(counters, n, rows + done, 1, subtract, sums);
}

TARGET static void threshold(const int32_t *sums, size_t bytes, uint8_t *bits)
{
    for (size_t i = 0; i < bytes; i++) {
        unsigned negative = 0;
        for (int lane = 0; lane < 8; lane += SUM_LANES)
            negative |= sign_bits(*(const vec_sums *)(sums + 8 * i + lane)) << lane;
        bits[i] = (uint8_t)~negative;
    }
}

const spread_bit_kernels KERNEL_TABLE = {
    .name = KERNEL_NAME,
    .select = select_near,
    .count = count_steps,
    .sum = sum_rows,
    .threshold = threshold,
};
