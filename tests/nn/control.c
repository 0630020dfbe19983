/* The controller, on an inverted pendulum whose gravity is a parameter. */
#include "nn/nn.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>

enum { ANGLE, SPIN, STATES, GRAVITY = STATES, POINT, CELLS = 18, WEIGHTS = 28, STEPS = 80 };

static void swing(const double *point, const double *torque, double *rate, void *self)
{
    (void)self;
    rate[ANGLE] = point[SPIN];
    rate[SPIN] = point[GRAVITY] * sin(point[ANGLE]) - 0.5 * point[SPIN] + *torque;
}

static void swing_back(const double *point, const double *torque, const double *by_rate,
                       double *by_state, double *by_torque, void *self)
{
    (void)self, (void)torque;
    by_state[ANGLE] = by_rate[SPIN] * point[GRAVITY] * cos(point[ANGLE]);
    by_state[SPIN] = by_rate[ANGLE] - 0.5 * by_rate[SPIN];
    *by_torque = by_rate[SPIN];
}

static bool is_above_table(const double *point, void *self)
{
    return fabs(point[ANGLE]) < *(const double *)self;
}

static const nn_plant_ops with_adjoint = {.rate = swing, .adjoint = swing_back};
static const nn_plant_ops without_adjoint = {.rate = swing};
static const nn_plant_ops on_a_table = {.rate = swing, .admits = is_above_table};

static const nn_range region[POINT] = {{-0.3, 0.3, 3}, {-0.3, 0.3, 3}, {0.8, 1.2, 2}};
static const nn_range limits = {.low = -2, .high = 2};
static double table = 1.5;

static nn_plant pendulum(const nn_plant_ops *ops)
{
    return (nn_plant){.ops = ops,
                      .self = &table,
                      .states = STATES,
                      .parameters = 1,
                      .controls = 1,
                      .region = region,
                      .limits = &limits};
}

static nn_controller *new_controller(const nn_plant_ops *ops, nn_controller_options options)
{
    nn_plant plant = pendulum(ops);
    nn_controller *controller;
    options.max_steps = STEPS;
    EXPECT_OK(nn_controller_create(&plant, &options, &controller));
    return controller;
}

static double *weights_of(nn_controller *controller)
{
    return nn_rbf_weights(nn_controller_net(controller));
}

TEST(cells_are_numbered_by_parameters_then_states)
{
    nn_controller *controller = new_controller(&with_adjoint, (nn_controller_options){0});
    double point[POINT];
    ck_assert_uint_eq(nn_controller_cells(controller), CELLS);
    nn_controller_cell_center(controller, 9 * 1 + 3 * 0 + 2, point);
    ck_assert_double_eq_tol(point[GRAVITY], 1.1, 1e-15);
    ck_assert_double_eq_tol(point[ANGLE], -0.2, 1e-15);
    ck_assert_double_eq_tol(point[SPIN], 0.2, 1e-15);
    nn_controller_destroy(controller);
}

/* Without gravity the spin decays exponentially. The first step, Euler's, limits the order to 2. */
TEST(halving_the_step_quarters_the_error)
{
    double errors[2];
    for (size_t i = 0; i < 2; i++) {
        size_t steps = 100 << i;
        nn_controller *controller =
            new_controller(&with_adjoint, (nn_controller_options){.time_step = 2 / (double)steps});
        double start[POINT] = {0, 1, 0}, states[201][STATES], torque = 0;
        ck_assert_uint_eq(
            nn_controller_simulate(controller, start, &torque, steps + 1, *states, NULL),
            steps + 1);
        errors[i] = fabs(states[steps][SPIN] - exp(-1));
        nn_controller_destroy(controller);
    }
    ck_assert_double_lt(errors[0], 2e-5);
    ck_assert_double_eq_tol(errors[0] / errors[1], 4, 0.1);
}

static const struct {
    const nn_plant_ops *ops;
    nn_controller_options options;
    nn_trajectory_ending ending;
} cases[] = {
    {&with_adjoint, {.seed = 1, .escape = 9}, NN_TRAJECTORY_TIMED_OUT},
    {&without_adjoint, {.seed = 1, .escape = 9}, NN_TRAJECTORY_TIMED_OUT},
    {&with_adjoint, {.seed = 2, .escape = 1}, NN_TRAJECTORY_LOST},
    {&on_a_table, {.seed = 3}, NN_TRAJECTORY_LOST},
    {&with_adjoint, {.seed = 4, .tolerance = 1, .hold = 7}, NN_TRAJECTORY_SETTLED},
    {&with_adjoint, {.seed = 4, .tolerance = 1, .hold = 2}, NN_TRAJECTORY_SETTLED},
};

static const double START[POINT] = {0.25, 0.1, 1.1};

TEST_OVER(the_error_is_that_of_the_simulated_states, COUNT_OF(cases))
{
    nn_controller *free_running = new_controller(&with_adjoint, cases[_i].options);
    nn_controller *controller = new_controller(cases[_i].ops, cases[_i].options);
    double states[STEPS + 1][STATES], torques[STEPS + 1], torque, error = 0, term = 0;
    nn_controller_simulate(free_running, START, NULL, STEPS + 1, *states, torques);
    nn_trajectory got = nn_controller_follow(controller, START, NULL);
    ck_assert_int_eq(got.ending, cases[_i].ending);
    if (got.ending == NN_TRAJECTORY_SETTLED)
        ck_assert_uint_eq(got.steps, cases[_i].options.hold);

    for (size_t k = 1; k <= got.steps; k++) {
        term = 0.1 * (pow(states[k][ANGLE], 2) + pow(states[k][SPIN], 2));
        error += term;
    }
    if (got.ending == NN_TRAJECTORY_LOST)
        error += term * (double)(STEPS - got.steps);
    ck_assert_double_eq_tol(got.error, error, 1e-13 * error);

    nn_controller_act(controller, (double[]){states[5][ANGLE], states[5][SPIN], 1.1}, &torque);
    ck_assert_double_eq(torque, torques[5]);
    if (cases[_i].ops == &on_a_table)
        ck_assert_uint_eq(nn_controller_simulate(controller, START, NULL, STEPS, *states, NULL),
                          got.steps);
    nn_controller_destroy(controller);
    nn_controller_destroy(free_running);
}

TEST_OVER(the_gradient_matches_differences, COUNT_OF(cases))
{
    nn_controller *controller = new_controller(cases[_i].ops, cases[_i].options);
    double gradient[WEIGHTS] = {0}, *weights = weights_of(controller);
    nn_trajectory base = nn_controller_follow(controller, START, gradient);
    for (size_t i = 0; i < WEIGHTS; i++) {
        double weight = weights[i];
        weights[i] = weight + 1e-6;
        nn_trajectory above = nn_controller_follow(controller, START, NULL);
        weights[i] = weight - 1e-6;
        nn_trajectory below = nn_controller_follow(controller, START, NULL);
        weights[i] = weight;
        ck_assert(above.steps == base.steps && below.steps == base.steps);
        ck_assert_double_eq_tol(gradient[i], (above.error - below.error) / 2e-6,
                                1e-7 * fabs(gradient[WEIGHTS - 1]));
    }
    nn_controller_destroy(controller);
}

TEST(bad_plants_and_options_are_refused)
{
    nn_controller *controller;
    nn_plant plant = pendulum(&with_adjoint);
    const struct {
        nn_controller_options options;
        const char *why;
    } bad[] = {{{.time_step = -1}, "time_step"},
               {{.tolerance = NAN}, "tolerance"},
               {{.max_steps = 10}, "hold for 20 steps"},
               {{.escape = 0.2}, "state 0 starts"},
               {{.net.per_axis = 1}, "per axis"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_STATUS(nn_controller_create(&plant, &bad[i].options, &controller), ARCH_EINVAL,
                      bad[i].why);

    plant.limits = &(nn_range){.low = 1, .high = 1};
    ASSERT_STATUS(nn_controller_create(&plant, NULL, &controller), ARCH_EINVAL, "control 0");
    plant.region = NULL;
    ASSERT_STATUS(nn_controller_create(&plant, NULL, &controller), ARCH_EINVAL, "no region");
    plant.controls = 0;
    ASSERT_STATUS(nn_controller_create(&plant, NULL, &controller), ARCH_EINVAL, "0 controls");
    plant.ops = NULL;
    ASSERT_STATUS(nn_controller_create(&plant, NULL, &controller), ARCH_EINVAL, "no rate");
    ck_assert_ptr_null(controller);
}

/* ---- Training ---- */

static const nn_controller_options LENIENT = {.tolerance = 0.05, .hold = 10};

static arch_status balance_the_pendulum(arch_node *node, void *arg)
{
    (void)arg;
    nn_controller *controller = new_controller(&without_adjoint, LENIENT);
    nn_control_report before, trained, after;
    nn_control_options five = {.iterations = 5};
    EXPECT_OK(nn_controller_assess(controller, arch_world(node), &five, &before));
    EXPECT_OK(nn_controller_train(controller, arch_world(node), NULL, &trained));
    EXPECT_OK(nn_controller_assess(controller, arch_world(node), &five, &after));
    EXPECT(before.settled < 10 && !before.converged && before.sweeps == 5);
    EXPECT(trained.converged && trained.settled == CELLS && trained.imbalance >= 1);
    EXPECT(after.settled > 4 * CELLS && after.error < before.error / 100);
    return ARCH_OK;
}

TEST(a_plant_with_only_a_rate_is_brought_under_control)
{
    test_run_on(1, 3, balance_the_pendulum, NULL);
}

/* Node 0 trains alone for reference. Members start with different weights, which must not count. */
static arch_status train_alike(arch_node *node, void *arg)
{
    (void)arg;
    arch_team *alone;
    double want[WEIGHTS];
    nn_control_report report;
    nn_control_options options = {.iterations = 8, .seed = 5};
    nn_controller_options own = LENIENT;
    own.seed = (uint64_t)arch_node_id(node);
    EXPECT_OK(arch_team_split(arch_world(node), own.seed ? -1 : 0, 0, &alone));
    if (alone) {
        nn_controller *controller = new_controller(&with_adjoint, own);
        EXPECT_OK(nn_controller_train(controller, alone, &options, &report));
        EXPECT(report.iterations > 3);
        memcpy(want, weights_of(controller), sizeof want);
    }
    arch_broadcast(arch_world(node), want, sizeof want, 0);

    for (int scheme = 0; arch_balance_names[scheme]; scheme++) {
        nn_controller *controller = new_controller(&with_adjoint, own);
        options.balance.scheme = (arch_balance_kind)scheme;
        EXPECT_OK(nn_controller_train(controller, arch_world(node), &options, &report));
        for (size_t i = 0; i < WEIGHTS; i++)
            EXPECT_NEAR(weights_of(controller)[i], want[i], 0);
        nn_controller_destroy(controller);
    }
    return ARCH_OK;
}

TEST(the_weights_depend_on_neither_team_nor_scheme)
{
    test_run_on(1, 2, train_alike, NULL);
    test_run(&((arch_options){.columns = 7, .private_memory = ARCH_ON}), train_alike, NULL);
    test_run_on(4, 8, train_alike, NULL);
}

static bool last_node_tires(const nn_control_report *report, void *calls)
{
    ++*(size_t *)calls;
    return arch_node_id(arch_self()) < 2 || report->iterations < 2;
}

static arch_status stop_early(arch_node *node, void *arg)
{
    (void)arg;
    size_t calls = 0;
    nn_control_report report;
    nn_control_options options = {.keep_on_learning = last_node_tires, .arg = &calls};
    nn_controller *controller = new_controller(&with_adjoint, LENIENT);
    EXPECT_OK(nn_controller_train(controller, arch_world(node), &options, &report));
    EXPECT(calls == 2 && report.iterations == 2 && !report.converged);
    return ARCH_OK;
}

TEST(one_member_can_stop_all)
{
    test_run_on(1, 3, stop_early, NULL);
}

static void swing_nowhere(const double *point, const double *torque, double *rate, void *self)
{
    swing(point, torque, rate, self);
    rate[SPIN] += sqrt(point[ANGLE]);
}

static arch_status train_on_nans(arch_node *node, void *arg)
{
    (void)arg;
    static const nn_plant_ops undefined = {.rate = swing_nowhere};
    nn_control_report report;
    nn_controller *controller = new_controller(&undefined, LENIENT);
    EXPECT_STATUS(nn_controller_train(controller, arch_world(node), NULL, &report), ARCH_ENUMERIC,
                  "not finite in iteration 1");
    EXPECT(isfinite(weights_of(controller)[0]));
    return ARCH_OK;
}

TEST(an_undefined_rate_fails_on_every_node)
{
    test_run_on(1, 3, train_on_nans, NULL);
}
