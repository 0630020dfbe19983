/* The functions of units, and their slopes. */

/* Adding this rounds to an integer n, and leaves the biased exponent of 2^n in
 * the lowest bits of the sum. */
#define ROUNDER BY_PRECISION(0x1.8p23F + 127, 0x1.8p52 + 1023)
#define LOG2_E ((real)1.4426950408889634074)
#define LN_2 ((real)0.69314718055994530942)

/* exp(r) - 1 for |r| <= ln 2 / 2, by Taylor's series. The odd and even terms
 * run side by side, which halves the chain of dependent operations. */
SPECIALISED vec vec_expm1_reduced(vec r)
{
    static const double factorials[] = {
        1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800};
    enum { DEGREE = BY_PRECISION(7, 13) };
    vec square = r * r;
    vec odd = vec_set((real)(1 / factorials[DEGREE]));
    vec even = vec_set((real)(1 / factorials[DEGREE - 1]));
    UNROLLED
    for (int i = DEGREE - 2; i > 1; i -= 2) {
        odd = vec_fma(odd, square, vec_set((real)(1 / factorials[i])));
        even = vec_fma(even, square, vec_set((real)(1 / factorials[i - 1])));
    }
    return vec_fma(vec_fma(odd, r, even), square, r);
}

SPECIALISED vec vec_exp(vec x)
{
    const real lowest = BY_PRECISION(-87.3365F, -708.3964), highest = BY_PRECISION(89, 710);
    /* ln 2 in two parts, the first so short that its product with n is exact. */
    const real ln2_head = BY_PRECISION(0x1.62e4p-1F, 0x1.62e42feep-1);
    const real ln2_tail = BY_PRECISION(1.42860682030941723e-6F, 1.90821492927058770e-10);

    vec bounded = vec_min(vec_set(highest), vec_max(vec_set(lowest), x));
    vec rounded = vec_fma(bounded, vec_set(LOG2_E), vec_set(ROUNDER));
    vec n = rounded - vec_set(ROUNDER);
    vec r = vec_fma(n, vec_set(-ln2_tail), vec_fma(n, vec_set(-ln2_head), bounded));
    /* The largest 2^n is not finite, so a factor of two is held back. */
    vec held = vec_if_less(vec_set(0), x, vec_set(1), vec_set(0));
    vec y = (vec_expm1_reduced(r) + vec_set(1)) * vec_to_exponent(rounded - held);
    return vec_if_less(x, vec_set(lowest), vec_set(0), y * (held + vec_set(1)));
}

/* tanh r for |r| <= ln 2 / 4: a minimax polynomial in float, and Taylor's series in double. */
SPECIALISED vec vec_tanh_reduced(vec r)
{
#if SPREAD_BITS == 32
    static const real terms[] = {-0.33331276F, 0.13110773F};
#else
    static const real terms[] = {
        -1.0 / 3,         2.0 / 15,          -17.0 / 315,           62.0 / 2835,
        -1382.0 / 155925, 21844.0 / 6081075, -929569.0 / 638512875, 6404582.0 / 10854718875};
#endif
    enum { LAST = sizeof terms / sizeof *terms - 1 };
    vec square = r * r, series = vec_set(terms[LAST]);
    UNROLLED
    for (int i = LAST - 1; i >= 0; i--)
        series = vec_fma(series, square, vec_set(terms[i]));
    return vec_fma(series * square, r, r);
}

/* With x = n ln 2 / 2 + r, tanh x follows from tanh r and (2^n - 1) / (2^n + 1) by the addition
 * formula. Where n is large enough for a one-part ln 2 to matter, tanh is flat.
 *
 * The chain of operations is too long for a processor to overlap one vector with the next, so up
 * to BUNDLE vectors go through it stage by stage. */
enum { BUNDLE = 4 };

SPECIALISED void tanh_bundle(size_t count, vec x[])
{
    vec power[BUNDLE];
    UNROLLED
    for (size_t i = 0; i < count; i++)
        x[i] = vec_min(vec_set(20), vec_max(vec_set(-20), x[i]));
    UNROLLED
    for (size_t i = 0; i < count; i++)
        power[i] = vec_fma(x[i], vec_set(2 * LOG2_E), vec_set(ROUNDER));
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        x[i] = vec_fma(power[i] - vec_set(ROUNDER), vec_set(-LN_2 / 2), x[i]);
        power[i] = vec_to_exponent(power[i]);
    }
    UNROLLED
    for (size_t i = 0; i < count; i++)
        x[i] = vec_tanh_reduced(x[i]);
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        vec less = power[i] - vec_set(1), more = power[i] + vec_set(1);
        x[i] = vec_fma(more, x[i], less) / vec_fma(less, x[i], more);
    }
}

SPECIALISED vec vec_logistic(vec x)
{
    vec e = vec_exp(-vec_abs(x));
    return vec_if_less(x, vec_set(0), e, vec_set(1)) / (e + vec_set(1));
}

/* log(1 + u) for u in [0, 1], as 2 atanh(u / (2 + u)). */
SPECIALISED vec vec_log1p(vec u)
{
    enum { DEGREE = BY_PRECISION(15, 33) };
    vec s = u / (u + vec_set(2)), square = s * s;
    vec series = vec_set((real)(2.0 / DEGREE));
    UNROLLED
    for (int i = DEGREE - 2; i > 0; i -= 2)
        series = vec_fma(series, square, vec_set((real)(2.0 / i)));
    return series * s;
}

SPECIALISED vec vec_unit(spread_unit unit, vec x)
{
    switch (unit) {
    case SPREAD_UNIT_TANH:
        tanh_bundle(1, &x);
        return x;
    case SPREAD_UNIT_LOGISTIC:
        return vec_logistic(x);
    case SPREAD_UNIT_RELU:
        return vec_max(vec_set(0), x);
    default:
        return x;
    }
}

/* delta times the slope of a unit whose output is y. */
SPECIALISED vec vec_derive(spread_unit unit, vec y, vec delta)
{
    switch (unit) {
    case SPREAD_UNIT_TANH:
        return delta * vec_fma(-y, y, vec_set(1));
    case SPREAD_UNIT_LOGISTIC:
        return delta * vec_flush(y * (vec_set(1) - y), NEGLIGIBLE);
    case SPREAD_UNIT_RELU:
        return vec_if_less(vec_set(0), y, delta, vec_set(0));
    default:
        return delta;
    }
}
