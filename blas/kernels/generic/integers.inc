/* The vocabulary of fixed point, as far as the compiler's generic vectors express it. Only floats
 * have it. A set includes this and adds vec_add_pairs; typed/portable.c gives the meanings. */

typedef int32_t vec_sums __attribute__((vector_size(VECTOR_BYTES)));

/* Adding 1.5 * 2^23 rounds to an integer, and leaves it in the lowest bits. */
static inline vec_bits rounded_bits(vec v)
{
    return (vec_bits)(v + vec_set(0x1.8p23F));
}

static inline void vec_store_rounded(int16_t *p, vec v)
{
    typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES / 2), aligned(2)));
    *(halves *)p = __builtin_convertvector(rounded_bits(v), halves);
}

static inline void vec_store_pairs(int16_t *p, vec first, vec second)
{
    typedef int16_t pairs __attribute__((vector_size(VECTOR_BYTES), aligned(2)));
    *(pairs *)p = (pairs)((rounded_bits(first) & 0xFFFF) | rounded_bits(second) << 16);
}

static inline vec vec_of_sums(vec_sums sums)
{
    return __builtin_convertvector(sums, vec);
}

/* For vec_add_pairs: one pair in every lane, and a pair for each lane. */
static inline vec_sums same_pair(const int16_t *p)
{
    int32_t pair;
    memcpy(&pair, p, sizeof pair);
    return pair + (vec_sums){0};
}

static inline vec_sums lane_pairs(const int16_t *p)
{
    vec_sums pairs;
    memcpy(&pairs, p, sizeof pairs);
    return pairs;
}
