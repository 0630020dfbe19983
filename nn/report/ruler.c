#include "nn/report/report_impl.h"

#include <math.h>

/* Keeps the range of an axis, and its margins, finite. */
static const double largest = 1e280;

bool nn_axis_holds(const nn_axis *axis, double value)
{
    return fabs(value) <= largest && (!axis->log_base || value >= 1 / largest);
}

void nn_extent_add(nn_extent *extent, double value)
{
    extent->min = extent->count ? fmin(extent->min, value) : value;
    extent->max = extent->count ? fmax(extent->max, value) : value;
    extent->fractional |= value != floor(value);
    extent->count++;
}

static double along(const nn_ruler *ruler, double value)
{
    return ruler->log_base ? log(value) / log(ruler->log_base) : value;
}

double nn_ruler_place(const nn_ruler *ruler, double value)
{
    return (along(ruler, value) - ruler->low) / (ruler->high - ruler->low);
}

static void add_tick(nn_ruler *ruler, double value)
{
    double place = nn_ruler_place(ruler, value);
    if (place > -1e-9 && place < 1 + 1e-9 && ruler->tick_count < NN_RULER_TICKS)
        ruler->ticks[ruler->tick_count++] = value;
}

/* The least of 1, 2 and 5 times a power of ten that cuts span into eight parts at most. */
static double round_step(double span)
{
    double least = span / 8;
    double power = pow(10, floor(log10(least)));
    if (least <= power)
        return power;
    if (least <= 2 * power)
        return 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static void add_even_ticks(nn_ruler *ruler, double min, double max, double least_step)
{
    double step = fmax(round_step(max - min), least_step);
    double first = floor(min / step);
    for (int i = 0; i < NN_RULER_TICKS; i++)
        add_tick(ruler, (first + i) * step);
    double needed = log10(fmax(fabs(min), fabs(max)) / step) + 2;
    ruler->digits = (int)fmin(fmax(needed, ruler->digits), 17);
}

static void add_power_ticks(nn_ruler *ruler)
{
    double span = ruler->high - ruler->low;
    double step = fmax(round_step(span), 1);
    double first = floor(ruler->low / step);
    for (int i = 0; i < NN_RULER_TICKS; i++) {
        double power = pow(ruler->log_base, (first + i) * step);
        add_tick(ruler, power);
        if (ruler->log_base == 10 && span < 3) {
            add_tick(ruler, 2 * power);
            add_tick(ruler, 5 * power);
        }
    }
}

static void set_range(nn_ruler *ruler, const nn_axis *axis, const nn_extent *extent)
{
    bool fixed = axis->min < axis->max;
    if (fixed || extent->count) {
        ruler->low = along(ruler, fixed ? axis->min : extent->min);
        ruler->high = along(ruler, fixed ? axis->max : extent->max);
    }
    double span = ruler->high - ruler->low;
    double margin = fixed ? 0 : 0.04 * span;
    if (span <= fmax(1e-12 * fabs(ruler->high), 1 / largest))
        margin = fmax(0.5, 0.04 * fabs(ruler->high));
    ruler->low -= margin;
    ruler->high += margin;
}

nn_ruler nn_ruler_fit(const nn_axis *axis, const nn_extent *extent)
{
    nn_ruler ruler = {.log_base = axis->log_base, .digits = 6};
    set_range(&ruler, axis, extent);
    double least_step = extent->fractional || axis->min < axis->max ? 0 : 1;
    if (!ruler.log_base) {
        add_even_ticks(&ruler, ruler.low, ruler.high, least_step);
        return ruler;
    }
    add_power_ticks(&ruler);
    double min = pow(ruler.log_base, ruler.low);
    double max = pow(ruler.log_base, ruler.high);
    if (ruler.tick_count < 3 && isfinite(max) && min < max) {
        ruler.tick_count = 0;
        add_even_ticks(&ruler, min, max, least_step);
    }
    return ruler;
}
