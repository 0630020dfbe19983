/* Element-wise loops and reductions over contiguous arrays. */

static void affine(size_t n, double alpha, const void *x, double beta, void *y)
{
    vec a = vec_set((real)alpha), b = vec_set((real)beta);
    for (size_t i = 0; i < n; i += LANES)
        vec_put((real *)y + i, n - i, vec_fma(a, vec_get((const real *)x + i, n - i), b));
}

static void combine(size_t n, double alpha, const void *x, double beta, const void *y, void *z)
{
    vec a = vec_set((real)alpha), b = vec_set((real)beta);
    for (size_t i = 0; i < n; i += LANES) {
        vec u = vec_get((const real *)x + i, n - i), v = vec_get((const real *)y + i, n - i);
        vec_put((real *)z + i, n - i, vec_fma(a, u, b * v));
    }
}

static void multiply(size_t n, double alpha, const void *x, const void *y, void *z)
{
    vec a = vec_set((real)alpha);
    for (size_t i = 0; i < n; i += LANES) {
        vec u = vec_get((const real *)x + i, n - i), v = vec_get((const real *)y + i, n - i);
        vec_put((real *)z + i, n - i, a * u * v);
    }
}

static void exponential(size_t n, const void *x, double shift, void *y)
{
    vec s = vec_set((real)shift);
    for (size_t i = 0; i < n; i += LANES)
        vec_put((real *)y + i, n - i, vec_exp(vec_get((const real *)x + i, n - i) + s));
}

/* The sum of x, or of x y. Chains of additions overlap, and stay so short that
 * the error does not grow with n. */
SPECIALISED double reduce(size_t n, const real *x, const real *y, bool products)
{
    enum { CHAINS = 4, STEP = CHAINS * LANES, RUN = 64 * STEP };
    double total = 0;
    for (size_t i = 0; i < n;) {
        size_t end = smaller(n, i + RUN);
        vec chain[CHAINS] = {vec_set(0)};
        for (; i + STEP <= end; i += STEP) {
            UNROLLED
            for (size_t c = 0; c < CHAINS; c++) {
                vec u = vec_load(x + i + c * LANES);
                chain[c] =
                    products ? vec_fma(u, vec_load(y + i + c * LANES), chain[c]) : chain[c] + u;
            }
        }
        vec all = (chain[0] + chain[1]) + (chain[2] + chain[3]);
        for (; i < end; i += LANES) {
            vec u = vec_get(x + i, end - i);
            all = products ? vec_fma(u, vec_get(y + i, end - i), all) : all + u;
        }
        total += vec_total(all);
    }
    return total;
}

static double dot(size_t n, const void *x, const void *y)
{
    return reduce(n, x, y, true);
}

static double sum(size_t n, const void *x)
{
    return reduce(n, x, x, false);
}

static inline real largest(size_t n, const real *x)
{
    vec top = vec_set(-INFINITY);
    for (size_t i = 0; i < n; i += LANES)
        top = vec_max(top, vec_pad(vec_get(x + i, n - i), n - i, -INFINITY));
    return vec_largest(top);
}

/* y = exp(x - top); returns the sum of y. */
static inline real exponentiate(size_t n, const real *x, real top, real *y)
{
    vec total = vec_set(0);
    for (size_t i = 0; i < n; i += LANES) {
        vec e = vec_pad(vec_exp(vec_get(x + i, n - i) - vec_set(top)), n - i, 0);
        vec_put(y + i, n - i, e);
        total += e;
    }
    return vec_total(total);
}

SPECIALISED void activate_as(spread_unit unit, size_t n, const real *x, real *y)
{
    for (size_t i = 0; i < n; i += LANES)
        vec_put(y + i, n - i, vec_unit(unit, vec_get(x + i, n - i)));
}

static void activate_tanh(size_t n, const real *x, real *y)
{
    size_t i = 0;
    for (; i + BUNDLE * LANES <= n; i += BUNDLE * LANES) {
        vec bundle[BUNDLE];
        UNROLLED
        for (size_t v = 0; v < BUNDLE; v++)
            bundle[v] = vec_load(x + i + v * LANES);
        tanh_bundle(BUNDLE, bundle);
        UNROLLED
        for (size_t v = 0; v < BUNDLE; v++)
            vec_store(y + i + v * LANES, bundle[v]);
    }
    if (i < n)
        activate_as(SPREAD_UNIT_TANH, n - i, x + i, y + i);
}

static void activate_exponential(size_t n, const real *x, real *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = (real)exp(x[i] > SPREAD_LARGEST_EXPONENT ? SPREAD_LARGEST_EXPONENT : (double)x[i]);
}

static void activate(spread_unit unit, size_t n, const void *x, void *y)
{
    if (unit == SPREAD_UNIT_TANH)
        activate_tanh(n, x, y);
    else if (unit == SPREAD_UNIT_LOGISTIC)
        activate_as(SPREAD_UNIT_LOGISTIC, n, x, y);
    else if (unit == SPREAD_UNIT_RELU)
        activate_as(SPREAD_UNIT_RELU, n, x, y);
    else if (unit == SPREAD_UNIT_SOFTMAX && n > 0)
        affine(n, 1 / exponentiate(n, x, largest(n, x), y), y, 0, y);
    else if (unit == SPREAD_UNIT_EXPONENTIAL)
        activate_exponential(n, x, y);
    else if (x != y)
        activate_as(SPREAD_UNIT_LINEAR, n, x, y);
}

SPECIALISED void derive_as(spread_unit unit, size_t n, const real *y, real *delta)
{
    for (size_t i = 0; i < n; i += LANES)
        vec_put(delta + i, n - i,
                vec_derive(unit, vec_get(y + i, n - i), vec_get(delta + i, n - i)));
}

static void derive(spread_unit unit, size_t n, const void *y, void *delta)
{
    if (unit == SPREAD_UNIT_TANH) {
        derive_as(SPREAD_UNIT_TANH, n, y, delta);
    } else if (unit == SPREAD_UNIT_LOGISTIC) {
        derive_as(SPREAD_UNIT_LOGISTIC, n, y, delta);
    } else if (unit == SPREAD_UNIT_RELU) {
        derive_as(SPREAD_UNIT_RELU, n, y, delta);
    } else if (unit == SPREAD_UNIT_SOFTMAX) {
        affine(n, 1, delta, -dot(n, y, delta), delta);
        multiply(n, 1, y, delta, delta);
    }
}

/* Two rounds of multiply and shift over a counter, with half of the key going
 * into each, in 32 bits so that compilers can vectorise it. */
static inline uint32_t draw(uint64_t key, uint32_t counter)
{
    uint32_t h = counter * 0x9E3779B9U + (uint32_t)key;
    h = (h ^ (h >> 16)) * 0x85EBCA6BU + (uint32_t)(key >> 32);
    h = (h ^ (h >> 13)) * 0xC2B2AE35U;
    return h ^ (h >> 16);
}

static void ramps(size_t n, double x, const spread_ramps *r, void *y)
{
    const real *low = r->low, *high = r->high, *base = r->base, *slope = r->slope;
    for (size_t i = 0; i < n; i += LANES) {
        vec held = vec_max(vec_get(low + i, n - i), vec_set((real)x));
        held = vec_min(vec_get(high + i, n - i), held);
        vec_put((real *)y + i, n - i,
                (held - vec_get(base + i, n - i)) * vec_get(slope + i, n - i));
    }
}

static void drop(uint64_t key, double rate, size_t first, size_t n, void *x)
{
    /* Spread the key's bits, so that neighbouring keys give unrelated draws. */
    key = (key ^ (key >> 31)) * 0x9E3779B97F4A7C15U;
    key = (key ^ (key >> 29)) * 0xBF58476D1CE4E5B9U;
    vec limit = vec_set((real)(int32_t)(rate * 0x1p24)), gain = vec_set((real)(1 / (1 - rate)));
    for (size_t i = 0; i < n; i += LANES) {
        real draws[LANES];
        for (uint32_t lane = 0; lane < LANES; lane++)
            draws[lane] = (real)(int32_t)(draw(key, (uint32_t)(first + i) + lane) >> 8);
        vec kept = vec_get((real *)x + i, n - i) * gain;
        vec_put((real *)x + i, n - i, vec_if_less(vec_load(draws), limit, vec_set(0), kept));
    }
}
