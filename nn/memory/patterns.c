/* Single patterns, and lists of them. */
#include "nn/memory/memory_impl.h"

size_t nn_bits_distance(const uint64_t *a, const uint64_t *b, size_t bits)
{
    size_t distance = 0;
    for (size_t i = 0; i < nn_bits_words(bits); i++) {
        uint64_t different = a[i] ^ b[i];
        if (i == bits / 64)
            nn_bits_trim(&different, bits % 64);
        distance += (size_t)__builtin_popcountll(different);
    }
    return distance;
}

void nn_bits_random(uint64_t *pattern, size_t bits, uint64_t seed, size_t index)
{
    size_t words = nn_bits_words(bits);
    for (size_t i = 0; i < words; i++)
        pattern[i] = spread_random_bits(seed, index * words + i);
    nn_bits_trim(pattern, bits);
}

void nn_bits_corrupt(uint64_t *pattern, size_t bits, size_t count, uint64_t seed)
{
    uint64_t order = spread_random_key(seed, 0);
    for (size_t i = 0; i < count && i < bits; i++)
        nn_bits_flip(pattern, nn_shuffle(order, bits, i));
}

arch_status nn_bit_list_grow(nn_bit_list *patterns, size_t count)
{
    size_t bytes = nn_bits_words(patterns->bits) * sizeof *patterns->words, total;
    if (__builtin_add_overflow(patterns->count, count, &total))
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for %zu more patterns", count);
    if (!patterns->words || total > patterns->capacity) {
        size_t capacity = total > 2 * patterns->count ? total : 2 * patterns->count;
        uint64_t *words = arch_alloc(arch_self(), capacity, bytes);
        if (!words)
            return ARCH_ENOMEM;
        if (patterns->words)
            memcpy(words, patterns->words, patterns->count * bytes);
        arch_free(patterns->words);
        patterns->words = words;
        patterns->capacity = capacity;
    }
    memset(nn_bit_list_at(patterns, patterns->count), 0, count * bytes);
    patterns->count = total;
    return ARCH_OK;
}

void nn_bit_list_corrupt(nn_bit_list *patterns, size_t count, uint64_t seed)
{
    for (size_t k = 0; k < patterns->count; k++)
        nn_bits_corrupt(nn_bit_list_at(patterns, k), patterns->bits, count,
                        spread_random_key(seed, k));
}

void nn_bit_list_release(nn_bit_list *patterns)
{
    arch_free(patterns->words);
    *patterns = (nn_bit_list){0};
}
