/* One trajectory of the closed loop by the Adams-Bashforth method, and the gradient of its error by
 * the adjoint of that same recurrence, so that it is exact for the discrete steps:
 *
 *     state[k + 1] = state[k] + h * sum over j of b(k, j) * rate[k - j] */
#include "nn/control/control_impl.h"

#include <float.h>

/* The order rises from 1 as there come to be earlier rates. */
static double b(size_t k, size_t j)
{
    static const double rows[NN_ORDER][NN_ORDER] = {
        {1},
        {3.0 / 2, -1.0 / 2},
        {23.0 / 12, -16.0 / 12, 5.0 / 12},
        {55.0 / 24, -59.0 / 24, 37.0 / 24, -9.0 / 24},
    };
    return rows[k < NN_ORDER ? k : NN_ORDER - 1][j];
}

/* The rate or costate of step k, which is kept until that of step k + NN_ORDER replaces it. */
static double *recent(const nn_controller *self, size_t k)
{
    return self->recent + k % NN_ORDER * self->plant.states;
}

/* ---- Forwards ---- */

/* Takes step k from point to next, which may be the same. */
static void advance(nn_controller *self, size_t k, const double *point, const double *controls,
                    double *next)
{
    const nn_plant *plant = &self->plant;
    plant->ops->rate(point, controls, recent(self, k), plant->self);
    for (size_t i = 0; i < plant->states; i++) {
        double slope = 0;
        for (size_t j = k < NN_ORDER ? k + 1 : NN_ORDER; j-- > 0;)
            slope += b(k, j) * recent(self, k - j)[i];
        next[i] = point[i] + self->options.time_step * slope;
    }
    for (size_t i = plant->states; i < nn_point_length(plant); i++)
        next[i] = point[i];
}

static bool is_within(const nn_plant *plant, const double *point, double bound)
{
    for (size_t i = 0; i < plant->states; i++)
        if (!(fabs(point[i]) <= bound))
            return false;
    return true;
}

static bool is_sound(const nn_plant *plant, const double *point, double bound)
{
    return is_within(plant, point, bound) &&
           (!plant->ops->admits || plant->ops->admits(point, plant->self));
}

static nn_trajectory record(nn_controller *self, const double *start)
{
    const nn_plant *plant = &self->plant;
    const nn_controller_options *o = &self->options;
    nn_trajectory result = {.ending = NN_TRAJECTORY_TIMED_OUT};
    memcpy(self->tape, start, nn_point_length(plant) * sizeof *start);

    for (size_t held = 0;
         result.ending == NN_TRAJECTORY_TIMED_OUT && result.steps < o->max_steps;) {
        size_t k = result.steps++;
        nn_tape_frame frame = nn_controller_frame(self, k);
        double *next = nn_controller_frame(self, k + 1).point, term = 0;
        nn_controller_respond(self, &frame);
        advance(self, k, frame.point, frame.controls, next);

        for (size_t i = 0; i < plant->states; i++)
            term += next[i] * next[i];
        held = is_within(plant, next, o->tolerance) ? held + 1 : 0;
        if (!is_sound(plant, next, o->escape)) {
            result.ending = NN_TRAJECTORY_LOST;
            term *= (double)(o->max_steps - k);
        } else if (held == o->hold) {
            result.ending = NN_TRAJECTORY_SETTLED;
        }
        result.error += o->time_step * term;
    }
    return result;
}

/* ---- Backwards ---- */

/* Given dE/d rate at a step, adds to the gradient, and sets dE/d state through that rate: both
 * directly and by way of the net. */
static void pull_back(nn_controller *self, const nn_tape_frame *frame, const double *by_rate,
                      double *gradient, double *by_state)
{
    const nn_plant *plant = &self->plant;
    double *by_inputs = self->work + 2 * plant->states;
    double *by_outputs = by_inputs + nn_point_length(plant);
    nn_plant_adjoint(plant, frame->point, frame->controls, by_rate, self->probe, by_state,
                     by_outputs);
    for (size_t i = 0; i < plant->controls; i++)
        by_outputs[i] *= plant->limits[i].high - plant->limits[i].low;
    nn_rbf_backward(self->net, frame->inputs, frame->units, frame->outputs, by_outputs, gradient,
                    by_inputs);
    for (size_t i = 0; i < plant->states; i++)
        by_state[i] += by_inputs[i] * (2 / (plant->region[i].high - plant->region[i].low));
}

/* The costate of step k is dE/d state[k]. */
static void replay(nn_controller *self, const nn_trajectory *trajectory, double *gradient)
{
    size_t states = self->plant.states, steps = trajectory->steps;
    double h = self->options.time_step, *by_rate = self->work, *by_state = self->work + states;

    bool lost = trajectory->ending == NN_TRAJECTORY_LOST;
    double charges = lost ? (double)(self->options.max_steps - steps + 1) : 1;
    const double *last = nn_controller_frame(self, steps).point;
    for (size_t i = 0; i < states; i++)
        recent(self, steps)[i] = 2 * h * charges * last[i];

    for (size_t k = steps; k-- > 0;) {
        nn_tape_frame frame = nn_controller_frame(self, k);
        for (size_t i = 0; i < states; i++) {
            by_rate[i] = 0;
            for (size_t j = 0; j < NN_ORDER && k + j < steps; j++)
                by_rate[i] += h * b(k + j, j) * recent(self, k + j + 1)[i];
        }
        pull_back(self, &frame, by_rate, gradient, by_state);
        for (size_t i = 0; i < states; i++)
            recent(self, k)[i] = recent(self, k + 1)[i] + 2 * h * frame.point[i] + by_state[i];
    }
}

/* ---- The calls ---- */

nn_trajectory nn_controller_follow(nn_controller *controller, const double *start, double *gradient)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(start);
    nn_trajectory trajectory = record(controller, start);
    if (gradient)
        replay(controller, &trajectory, gradient);
    return trajectory;
}

size_t nn_controller_simulate(nn_controller *controller, const double *start, const double *held,
                              size_t steps, double *states, double *controls)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(start);
    ARCH_REQUIRE(states);
    const nn_plant *plant = &controller->plant;
    nn_tape_frame frame = nn_controller_frame(controller, 0);
    const double *applied = held ? held : frame.controls;
    memcpy(frame.point, start, nn_point_length(plant) * sizeof *start);

    size_t k = 0;
    for (; k < steps && is_sound(plant, frame.point, DBL_MAX); k++) {
        if (!held)
            nn_controller_respond(controller, &frame);
        memcpy(states + k * plant->states, frame.point, plant->states * sizeof *states);
        if (controls)
            memcpy(controls + k * plant->controls, applied, plant->controls * sizeof *controls);
        advance(controller, k, frame.point, applied, frame.point);
    }
    return k;
}

static void add_work(arch_work *total, double times, arch_work work)
{
    total->vector_flops += times * work.vector_flops;
    total->scalar_flops += times * work.scalar_flops;
    total->functions += times * work.functions;
    total->bytes_moved += times * work.bytes_moved;
    total->seconds += times * work.seconds;
}

arch_work nn_trajectory_work(const nn_controller *controller, size_t steps, bool gradient)
{
    const nn_plant *plant = &controller->plant;
    double count = (double)steps, variables = (double)(plant->states + plant->controls);
    arch_work integration = {.scalar_flops = (2 * NN_ORDER + 6) * (double)plant->states};
    arch_work total = {.vector_length = plant->work.vector_length};
    add_work(&total, count, nn_rbf_work(controller->net, false));
    add_work(&total, count, plant->work);
    add_work(&total, count, integration);
    if (gradient) {
        add_work(&total, count, nn_rbf_work(controller->net, true));
        add_work(&total, count * (plant->ops->adjoint ? 2 : 2 * variables), plant->work);
        add_work(&total, count, integration);
    }
    return total;
}
