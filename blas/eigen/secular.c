/* The secular equation, f(x) = 1/rho + sum z[i]^2 / (d[i] - x) = 0, has a root above each pole.
 *
 * Each step fits a function with two poles to f, and goes to the root of that: Li's "middle way"
 * (LAPACK Working Note 89). A bracket catches any step that goes astray. */
#include <float.h>
#include <math.h>

#include "blas/eigen/eigen_impl.h"

enum { MOST_STEPS = 200 }; /* most roots take four */

/* Some terms of f, and their derivative. */
typedef struct {
    double value, slope;
} terms;

/* f at one place, as the terms up to a pole and those after it. */
typedef struct {
    terms left, right;
    double value;
} sample;

static inline void add_term(const spread_secular *s, size_t i, spread_root x, terms *sum)
{
    double ratio = s->weights[i] / spread_pole_less_root(s->poles[i], x);
    sum->value += s->weights[i] * ratio;
    sum->slope += ratio * ratio;
}

/* The far terms, which are mostly the small ones, come first. */
static sample evaluate(const spread_secular *s, size_t split, spread_root x)
{
    terms left = {0}, right = {0};
    for (size_t i = 0; i <= split; i++)
        add_term(s, i, x, &left);
    for (size_t i = s->count - 1; i > split; i--)
        add_term(s, i, x, &right);
    return (sample){left, right, 1 / s->rho + left.value + right.value};
}

static bool is_rounding(const spread_secular *s, sample f, spread_root x)
{
    double size = 1 / s->rho + 4 * (fabs(f.left.value) + fabs(f.right.value)) +
                  fabs(x.step) * (f.left.slope + f.right.slope);
    return fabs(f.value) <= DBL_EPSILON * size;
}

/* The root of the fit that lies between its poles, or else above them. One of those is x's own, and
 * the root is found as a step from there, so that a tiny step keeps its digits. */
static double next_step(const spread_secular *s, size_t split, bool between, sample f,
                        spread_root x)
{
    double low = s->poles[split] - x.pole, high = s->poles[split + 1] - x.pole;
    double to_low = low - x.step, to_high = high - x.step;
    double low_weight = to_low * to_low * f.left.slope;
    double high_weight = to_high * to_high * f.right.slope;
    /* c y^2 - a y + b = 0 */
    double c = f.value - to_low * f.left.slope - to_high * f.right.slope;
    double a = c * (low + high) + low_weight + high_weight;
    double b = low_weight * high + high_weight * low;
    double root = sqrt(fabs(a * a - 4 * b * c));
    if (between)
        return a <= 0 ? (a - root) / (2 * c) : 2 * b / (a + root);
    return a >= 0 ? (a + root) / (2 * c) : 2 * b / (a - root);
}

/* The last root is at most this far above the last pole. */
static double reach_of(const spread_secular *s)
{
    double squares = 0;
    for (size_t i = 0; i < s->count; i++)
        squares += s->weights[i] * s->weights[i];
    return s->rho * squares;
}

spread_root spread_secular_root(const spread_secular *s, size_t j)
{
    bool between = j + 1 < s->count;
    spread_root x = {s->poles[j], between ? (s->poles[j + 1] - s->poles[j]) / 2 : reach_of(s)};
    if (s->count == 1)
        return x;
    size_t split = between ? j : j - 1;
    sample f = evaluate(s, split, x);
    double low = 0, high = 2 * x.step;
    if (between && f.value < 0) {
        x = (spread_root){s->poles[j + 1], -x.step};
        high = 0;
    }
    for (int steps = 0; steps < MOST_STEPS && !is_rounding(s, f, x); steps++) {
        *(f.value < 0 ? &low : &high) = x.step;
        double next = next_step(s, split, between, f, x);
        if (next != x.step && !(next > low && next < high))
            next = (low + high) / 2;
        if (next <= low || next >= high)
            break;
        x.step = next;
        f = evaluate(s, split, x);
    }
    return x;
}

double spread_secular_weight(const spread_secular *s, const spread_root *roots, size_t i)
{
    double pole = s->poles[i], square = -spread_pole_less_root(pole, roots[i]);
    for (size_t j = 0; j < s->count; j++)
        if (j != i)
            square *= spread_pole_less_root(pole, roots[j]) / (pole - s->poles[j]);
    return copysign(sqrt(square), s->weights[i]);
}
