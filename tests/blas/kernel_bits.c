/* The bit kernels against plain loops. */
#include "blas/kernels/bits_impl.h"
#include "tests/blas/kernel_support.h"

#include <string.h>

enum { ROWS = 21, MOST_WORDS = 260, COLUMNS = 3 * SPREAD_COUNTER_RUN };

static int set_count(void)
{
    int count = 0;
    while (spread_kernels_ranked((size_t)count, ARCH_FLOAT))
        count++;
    return count;
}

static const spread_bit_kernels *table(int index)
{
    return spread_bit_kernels_of(spread_kernels_ranked((size_t)index, ARCH_FLOAT));
}

TEST_OVER(a_simd_set_gets_a_simd_table, set_count())
{
    ck_assert((strcmp(table(_i)->name, "portable") == 0) == (_i == set_count() - 1));
}

TEST_OVER(selection_includes_the_radius_and_no_more, set_count())
{
    static uint64_t addresses[ROWS * MOST_WORDS], cue[MOST_WORDS];
    static const size_t lengths[] = {1, 2, 3, 4, 5, 32, 62, 63, 124, 125, 128, MOST_WORDS};
    test_random random = {1};
    for (size_t l = 0; l < COUNT_OF(lengths); l++) {
        size_t words = lengths[l], distances[ROWS] = {0};
        for (size_t i = 0; i < words; i++)
            cue[i] = test_random_bits(&random);
        /* The first address is the cue's opposite, which fills every partial count. */
        for (size_t i = 0; i < ROWS * words; i++) {
            addresses[i] = i < words ? ~cue[i] : test_random_bits(&random);
            for (int bit = 0; bit < 64; bit++)
                distances[i / words] += (addresses[i] ^ cue[i % words]) >> bit & 1;
        }
        for (size_t trial = 0; trial < 2 * ROWS; trial++) {
            size_t radius = distances[trial / 2] - trial % 2, expected = 0;
            uint32_t chosen[ROWS];
            size_t count = table(_i)->select(addresses, ROWS, words, cue, radius, chosen);
            for (uint32_t row = 0; row < ROWS; row++)
                if (distances[row] <= radius)
                    ck_assert(expected < count && chosen[expected++] == row);
            ck_assert(count == expected);
        }
    }
}

TEST_OVER(counters_stop_at_either_limit_and_say_so, set_count())
{
    static const int16_t limits[] = {1, 100, INT16_MAX};
    for (size_t trial = 0; trial < COUNT_OF(limits) * COLUMNS; trial++) {
        int16_t limit = limits[trial / COLUMNS], sign = trial % 3 ? 1 : -1;
        int16_t counters[COLUMNS] = {0}, steps[COLUMNS] = {0};
        size_t at = trial % COLUMNS;
        counters[at] = (int16_t)(sign * (limit - 1));
        steps[at] = sign;
        ck_assert(!table(_i)->count(counters, steps, COLUMNS, limit));
        ck_assert(table(_i)->count(counters, steps, COLUMNS, limit));
        ck_assert(counters[at] == sign * limit);
        steps[at] = (int16_t)-sign;
        ck_assert(!table(_i)->count(counters, steps, COLUMNS, limit));
        ck_assert(counters[at] == sign * (limit - 1) && counters[(at + 1) % COLUMNS] == 0);
    }
}

TEST_OVER(rows_add_up_beyond_sixteen_bits, set_count())
{
    test_random random = {2};
    int16_t counters[ROWS * COLUMNS];
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        counters[i] = (int16_t)((int)test_random_below(&random, 65535) - INT16_MAX);
    for (size_t count = 0; count <= ROWS; count++) {
        uint32_t rows[ROWS];
        for (size_t r = 0; r < ROWS; r++)
            rows[r] = (uint32_t)test_random_below(&random, ROWS);
        int32_t sums[COLUMNS + 1] = {7}, expected[COLUMNS + 1] = {7};
        bool subtract = count % 3 == 0;
        for (size_t i = 0; i < count * COLUMNS; i++)
            expected[i % COLUMNS] +=
                (subtract ? -1 : 1) * counters[rows[i / COLUMNS] * COLUMNS + i % COLUMNS];
        table(_i)->sum(counters, COLUMNS, rows, count, subtract, sums);
        ck_assert(memcmp(sums, expected, sizeof sums) == 0);
    }
}

TEST_OVER(a_sum_of_zero_gives_a_one, set_count())
{
    const int32_t sums[] = {0,  -1, 1,  INT32_MIN, INT32_MAX, -5, -5, 0,
                            -1, 0,  -1, -1,        -1,        -1, 3,  -1};
    uint8_t bits[] = {0, 0, 99};
    table(_i)->threshold(sums, 2, bits);
    ck_assert(bits[0] == 0x95 && bits[1] == 0x42 && bits[2] == 99);
}
