#include "nn/control/control_impl.h"

enum { STREAM_TRAINING = 1, STREAM_ASSESSING }; /* the first weights are stream 0 */

/* The next iteration has other starts, so a finer search would be wasted. */
static const nn_line_search SEARCH = {.first_step = 0.1, .longest_step = 2, .halvings = 10};

void nn_sweep_cell(nn_controller *controller, const nn_sweep *sweep, size_t cell, double *term)
{
    memset(term, 0, sweep->width * sizeof *term);
    nn_controller_draw(controller, cell, sweep->key, controller->start);
    nn_trajectory trajectory = nn_controller_follow(
        controller, controller->start, sweep->gradient ? term + NN_TERM_GRADIENT : NULL);
    term[NN_TERM_ERROR] = trajectory.error;
    term[NN_TERM_SETTLED] = trajectory.ending == NN_TRAJECTORY_SETTLED;
    term[NN_TERM_STEPS] = (double)trajectory.steps;
}

static void perform(nn_sweeper *sweeper, const nn_sweep *sweep, double *total,
                    nn_control_report *report)
{
    sweeper->sweep(sweeper, sweep, total);
    report->iterations += sweep->first;
    report->sweeps++;
    report->steps += (size_t)total[NN_TERM_STEPS];
}

static bool goes_on(nn_sweeper *sweeper, nn_control_report *report)
{
    return !sweeper->goes_on || sweeper->goes_on(sweeper, report);
}

/* ---- The weights as a search space: every node has all of each vector ---- */

typedef struct {
    nn_search_space base;
    nn_sweeper *sweeper;
    nn_control_report *report;
    const spread_kernels *kernels;
    uint64_t key;
    size_t count;
    double *weights, *gradient, *previous, *direction, *origin;
} weight_space;

static nn_gradient_products compare(nn_search_space *space)
{
    const weight_space *s = (weight_space *)space;
    return (nn_gradient_products){.gg = s->kernels->dot(s->count, s->gradient, s->gradient),
                                  .gp = s->kernels->dot(s->count, s->gradient, s->previous),
                                  .gd = s->kernels->dot(s->count, s->gradient, s->direction)};
}

static double turn(nn_search_space *space, double beta)
{
    const weight_space *s = (weight_space *)space;
    s->kernels->combine(s->count, beta, s->direction, -1, s->gradient, s->direction);
    memcpy(s->previous, s->gradient, s->count * sizeof(double));
    memcpy(s->origin, s->weights, s->count * sizeof(double));
    return s->kernels->dot(s->count, s->direction, s->direction);
}

static void move(nn_search_space *space, double t)
{
    const weight_space *s = (weight_space *)space;
    s->kernels->combine(s->count, 1, s->origin, t, s->direction, s->weights);
}

static double error(nn_search_space *space)
{
    const weight_space *s = (weight_space *)space;
    double total[NN_TERM_GRADIENT];
    perform(s->sweeper, &(nn_sweep){.key = s->key, .width = NN_TERM_GRADIENT}, total, s->report);
    return total[NN_TERM_ERROR];
}

/* ---- The loops ---- */

arch_status nn_sweeper_train(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                             size_t iterations, nn_control_report *report)
{
    size_t count = nn_rbf_weight_count(controller->net), width = NN_TERM_GRADIENT + count;
    double *total = sweeper->vectors;
    weight_space space = {.base = {compare, turn, move, error},
                          .sweeper = sweeper,
                          .report = report,
                          .kernels = controller->net->kernels,
                          .count = count,
                          .weights = controller->net->weights,
                          .gradient = total + NN_TERM_GRADIENT,
                          .previous = total + width,
                          .direction = total + 2 * width,
                          .origin = total + 3 * width};
    nn_conjugate method = {SEARCH.first_step, 0};

    *report = (nn_control_report){0};
    for (size_t i = 0; i < iterations; i++) {
        space.key = spread_random_key(spread_random_key(seed, STREAM_TRAINING), i);
        nn_sweep sweep = {.key = space.key, .gradient = true, .first = true, .width = width};
        perform(sweeper, &sweep, total, report);
        report->error = total[NN_TERM_ERROR];
        report->settled = (size_t)total[NN_TERM_SETTLED];
        report->converged = report->settled == controller->cells;
        if (!goes_on(sweeper, report) || report->converged)
            break;
        if (nn_conjugate_iterate(&method, &SEARCH, &space.base, report->error) == NN_SEARCH_BROKEN)
            return ARCH_FAIL(ARCH_ENUMERIC,
                             "the error or its gradient is not finite in iteration %zu: does the "
                             "plant admit points where its rate is undefined?",
                             i + 1);
    }
    return ARCH_OK;
}

arch_status nn_sweeper_assess(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                              size_t iterations, nn_control_report *report)
{
    *report = (nn_control_report){0};
    for (size_t i = 0; i < iterations; i++) {
        double total[NN_TERM_GRADIENT];
        uint64_t key = spread_random_key(spread_random_key(seed, STREAM_ASSESSING), i);
        perform(sweeper, &(nn_sweep){.key = key, .first = true, .width = NN_TERM_GRADIENT}, total,
                report);
        report->error += total[NN_TERM_ERROR];
        report->settled += (size_t)total[NN_TERM_SETTLED];
        report->converged = report->settled == report->iterations * controller->cells;
        if (!goes_on(sweeper, report))
            break;
    }
    return ARCH_OK;
}
