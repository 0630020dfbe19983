/* Phrases over the vector vocabulary that all the algorithms use. */

/* A set whose speed does not matter defines KERNEL_COMPACT, and compiles in a fraction of the time.
 * With a sanitizer's checks on every access, the unrolled copies would take minutes. */
#if defined(__has_feature) && !defined(KERNEL_COMPACT)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define KERNEL_COMPACT
#endif
#endif

/* For a function whose constant arguments must reach its loops, for loops over arrays that must end
 * up in registers, and for long loops, to save their overhead. */
#ifdef KERNEL_COMPACT
#define SPECIALISED __attribute__((noinline)) static
#define UNROLLED
#define BY_FOURS _Pragma("GCC unroll 1")
#else
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define BY_FOURS _Pragma("GCC unroll 4")
#endif

enum { PANEL = PANEL_VECTORS * LANES, LINE = 64 / sizeof(real) };

enum { TILE_ROWS = 6 }; /* of the solvers' tiles */

/* A set with 32 registers has room for twice as much in band_gemm.inc and matvec.inc. */
#ifndef BAND_PANELS
#define BAND_PANELS 1
#endif

/* Starts to bring a line to the cache, in an innermost loop. The address may be invalid. */
static inline void fetch_soon(uintptr_t address)
{
#ifdef __x86_64__
    /* Around the built-in function, GCC 12 stores a tile's sums at every step. */
    __asm__ volatile("prefetcht0 (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address);
#endif
}

/* Values below this count as zero, so that even their squares stay normal. */
#define NEGLIGIBLE BY_PRECISION(0x1p-56F, 0x1p-480)

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t pieces(size_t n, size_t size)
{
    return (n + size - 1) / size;
}

/* Loads and stores for loops that have `left` elements to go. The last, partial
 * vector passes through the same arithmetic as the others. */
static inline vec vec_get(const real *p, size_t left)
{
    return __builtin_expect(left >= LANES, 1) ? vec_load(p) : vec_load_part(p, left);
}

static inline void vec_put(real *p, size_t left, vec v)
{
    if (__builtin_expect(left >= LANES, 1))
        vec_store(p, v);
    else
        vec_store_part(p, left, v);
}

/* v, with `filler` in the lanes beyond the end. */
SPECIALISED vec vec_pad(vec v, size_t left, real filler)
{
    static const real lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (left >= LANES)
        return v;
    return vec_if_less(vec_load(lane_numbers), vec_set((real)(int)left), v, vec_set(filler));
}

static inline vec vec_flush(vec v, real limit)
{
    return vec_if_less(vec_abs(v), vec_set(limit), vec_set(0), v);
}

static inline real vec_total(vec v)
{
    real lanes[LANES];
    vec_store(lanes, v);
    UNROLLED
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        UNROLLED
        for (size_t i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    }
    return lanes[0];
}

static inline real vec_largest(vec v)
{
    real lanes[LANES];
    vec_store(lanes, v);
    UNROLLED
    for (size_t i = 1; i < LANES; i++)
        lanes[0] = lanes[i] > lanes[0] ? lanes[i] : lanes[0];
    return lanes[0];
}
