/* Checking a user's plant, and differentiating one that has no adjoint. */
#include "nn/control/control_impl.h"

enum { MAX_VARIABLES = 1 << 20 };

/* The step of a central difference, relative to the variable's scale. At about the cube root of the
 * precision, the errors of truncation and of rounding are equal. */
static const double NUDGE = 6e-6;

static arch_status check_ranges(const nn_range *ranges, size_t count, const char *what)
{
    for (size_t i = 0; i < count; i++)
        if (!(ranges[i].low < ranges[i].high) || !isfinite(ranges[i].high - ranges[i].low))
            return ARCH_FAIL(ARCH_EINVAL, "%s %zu of the plant cannot range from %g to %g", what, i,
                             ranges[i].low, ranges[i].high);
    return ARCH_OK;
}

arch_status nn_plant_check(const nn_plant *plant)
{
    if (!plant->ops || !plant->ops->rate)
        return ARCH_FAIL(ARCH_EINVAL, "the plant has no rate method");
    if (!plant->states || !plant->controls ||
        (plant->states | plant->parameters | plant->controls) >= MAX_VARIABLES)
        return ARCH_FAIL(ARCH_EINVAL,
                         "a plant cannot have %zu states, %zu parameters and %zu controls",
                         plant->states, plant->parameters, plant->controls);
    if (!plant->region || !plant->limits)
        return ARCH_FAIL(ARCH_EINVAL, "the plant has no %s", plant->region ? "limits" : "region");
    ARCH_TRY(check_ranges(plant->region, plant->states, "state"));
    ARCH_TRY(check_ranges(plant->region + plant->states, plant->parameters, "parameter"));
    return check_ranges(plant->limits, plant->controls, "control");
}

typedef struct {
    const nn_plant *plant;
    const double *by_rate;
    double *point, *controls, *above, *below;
} differences;

/* The derivative of by_rate . rate by a variable that lies in d's point or controls. */
static double differentiate(const differences *d, double *variable, nn_range range)
{
    const nn_plant *plant = d->plant;
    double value = *variable, nudge = NUDGE * fmax(fabs(value), range.high - range.low);
    double high = value + nudge, low = value - nudge, change = 0;
    *variable = high;
    plant->ops->rate(d->point, d->controls, d->above, plant->self);
    *variable = low;
    plant->ops->rate(d->point, d->controls, d->below, plant->self);
    *variable = value;
    for (size_t i = 0; i < plant->states; i++)
        change += d->by_rate[i] * (d->above[i] - d->below[i]);
    return change / (high - low);
}

void nn_plant_adjoint(const nn_plant *plant, const double *point, const double *controls,
                      const double *by_rate, double *probe, double *by_state, double *by_controls)
{
    if (plant->ops->adjoint) {
        plant->ops->adjoint(point, controls, by_rate, by_state, by_controls, plant->self);
        return;
    }
    differences d = {.plant = plant, .by_rate = by_rate, .point = probe};
    d.controls = d.point + nn_point_length(plant);
    d.above = d.controls + plant->controls;
    d.below = d.above + plant->states;
    memcpy(d.point, point, nn_point_length(plant) * sizeof *point);
    memcpy(d.controls, controls, plant->controls * sizeof *controls);
    for (size_t i = 0; i < plant->states; i++)
        by_state[i] = differentiate(&d, d.point + i, plant->region[i]);
    for (size_t i = 0; i < plant->controls; i++)
        by_controls[i] = differentiate(&d, d.controls + i, plant->limits[i]);
}
