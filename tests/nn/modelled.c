/* The layouts under a machine model. */
#include "tests/nn/serial.h"

#include "nn/net/net_impl.h"
#include "nn/train/train_impl.h"

#include <string.h>

static task t;

static void run_under(const char *model, int rows, int columns, arch_body *body, void *arg)
{
    test_run((&(arch_options){.rows = rows, .columns = columns, .model = model}), body, arg);
}

/* The time at which the last node is done. */
static double clock_of_all(arch_node *node)
{
    return arch_team_time(arch_world(node));
}

static void start_stepper(nn_stepper *stepper, learner l, const nn_bench_options *options)
{
    nn_train_options *settings = arch_alloc(arch_self(), 1, sizeof *settings);
    nn_train_options asked = {options->optimizer ? options->optimizer : NN_SGD,
                              .batch = options->batch};
    nn_patterns patterns = nn_patterns_of(l.data);
    EXPECT_OK(nn_settings_choose(&asked, options->patterns, NN_TASK_REGRESS, settings));
    EXPECT_OK(nn_stepper_init(stepper, l.net->layout, &patterns, settings, 0));
}

static arch_status compare_with_training(arch_node *node, void *arg)
{
    (void)arg;
    const nn_bench_options cases[] = {
        {t.rows, .optimizer = NN_VOGL}, {t.rows, .batch = 32}, {t.rows, .batch = 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nn_bench_result result;
        EXPECT_OK(nn_bench(node, &t.design, &cases[i], &result));
        EXPECT_EQ(result.layout, NN_LAYOUT_SPREAD);

        learner l = learner_create(&t, NN_LAYOUT_SPREAD, 0);
        nn_stepper stepper;
        start_stepper(&stepper, l, &cases[i]);
        if (cases[i].batch && cases[i].batch < t.rows / 16) /* as many steps as a benchmark's */
            stepper.run_rows = 16 * cases[i].batch;
        double start = clock_of_all(node);
        EXPECT(nn_stepper_advance(&stepper).outcome.complete);
        double seconds = (clock_of_all(node) - start) / (double)stepper.position.steps;
        EXPECT_NEAR(result.step_seconds, seconds, 1e-3 * seconds);
        nn_stepper_release(&stepper);
        learner_destroy(l);
    }
    return ARCH_OK;
}

TEST_ALONE_OVER(a_benchmark_without_arithmetic_takes_as_long_as_training, 4)
{
    static const int grids[][2] = {{4, 8}, {1, 1}, {3, 5}, {2, 2}};
    task_small(&t, 160, false);
    run_under(_i < 3 ? "cm5" : "ipsc2", grids[_i][0], grids[_i][1], compare_with_training, NULL);
}

static arch_status train_a_little(arch_node *node, void *parameters)
{
    double mine[TASK_PARAMETERS] = {0};
    learner l = learner_create(&t, NN_LAYOUT_SPREAD, 1);
    EXPECT_OK(nn_net_train(l.net, l.data, &(nn_train_options){NN_VOGL, .epochs = 5}));
    EXPECT_OK(nn_net_train(
        l.net, l.data,
        &(nn_train_options){NN_ADAM, .epochs = 2, .batch = 12, .dropout = 0.2, .validation = 0.2}));
    net_parameters(l.net, mine);
    if (arch_node_id(node) == 0)
        memcpy(parameters, mine, sizeof mine);
    learner_destroy(l);
    return ARCH_OK;
}

TEST_ALONE(a_model_changes_weights_only_by_the_rounding_of_its_own_products)
{
    double plain[TASK_PARAMETERS], modelled[TASK_PARAMETERS];
    task_small(&t, 37, true);
    run_under(NULL, 2, 3, train_a_little, plain);
    run_under("ipsc2", 2, 3, train_a_little, modelled);
    ck_assert_mem_eq(plain, modelled, sizeof plain);
    run_under("cm5", 2, 3, train_a_little, modelled);
    for (size_t i = 0; i < TASK_PARAMETERS; i++)
        ck_assert_double_eq_tol(modelled[i], plain[i], 1e-10);
    ck_assert_double_ne(plain[0], t.start[0]);
}

/* What one step of 64-32-16 costs on a 4x8 grid, on machines that charge a second for one thing. */
enum { P = 128, I = 64, H = 32, O = 16, NODES = 32, WEIGHTS = I * H + H * O };
static const struct {
    arch_model machine;
    size_t batch;
    double seconds;
} counts[] = {
    {{.function_time = 1, .products = ARCH_PRODUCTS_BLOCKS}, P, 1.0 * P *(H + O) / NODES},
    {{.product_time = 1, .products = ARCH_PRODUCTS_BLOCKS}, P, 5 * 8},
    {{.product_time = 1, .products = ARCH_PRODUCTS_BLOCKS}, 1, 3},
    {{.product_time = 1}, P, 5},
    /* The outer products, on the scalar processor. */
    {{.vector_rate = 1e300, .scalar_rate = 1, .products = ARCH_PRODUCTS_BLOCKS},
     1,
     3.0 * WEIGHTS / NODES},
};

static arch_status count_one_thing(arch_node *node, void *arg)
{
    int i = *(const int *)arg;
    nn_bench_result result;
    EXPECT_OK(nn_bench(node, &(nn_design){2, {I, H, O}, .type = ARCH_FLOAT},
                       &(nn_bench_options){P, .batch = counts[i].batch}, &result));
    EXPECT_NEAR(result.step_seconds, counts[i].seconds, 1e-3);
    return ARCH_OK;
}

TEST_ALONE_OVER(a_step_pays_for_the_operators_that_it_executes, COUNT_OF(counts))
{
    test_run((&(arch_options){.rows = 4, .columns = 8, .machine = &counts[_i].machine}),
             count_one_thing, &_i);
}

/* On one node, each member's step costs what that of a plain net does, the update included. */
static arch_status compare_ensemble_with_net(arch_node *node, void *arg)
{
    enum { MEMBERS = 3 };
    const nn_bench_options options = {P, .optimizer = *(const nn_optimizer_kind *)arg,
                                      .layout = NN_LAYOUT_REPLICATED};
    nn_design design = {2, {I, H, O}, .type = ARCH_FLOAT};
    nn_bench_result net, ensemble;
    EXPECT_OK(nn_bench(node, &design, &options, &net));
    design.members = MEMBERS;
    EXPECT_OK(nn_bench(node, &design, &options, &ensemble));
    EXPECT(net.step_seconds > 4.0 * P * WEIGHTS);
    EXPECT_NEAR(ensemble.step_seconds, MEMBERS * net.step_seconds, 1e-3);
    return ARCH_OK;
}

TEST_ALONE_OVER(an_ensemble_pays_for_its_updates, 2)
{
    static const arch_model machine = {.vector_rate = 1};
    nn_optimizer_kind optimizer = _i ? NN_VOGL : NN_ADAM;
    test_run((&(arch_options){.rows = 1, .machine = &machine}), compare_ensemble_with_net,
             &optimizer);
}

/* As a line search asks for it, and the check of a training's last step. */
static arch_status compare_error_with_gradient(arch_node *node, void *arg)
{
    learner l = learner_create(&t, NN_LAYOUT_REPLICATED, 0);
    nn_layout *layout = l.net->layout;
    nn_plan plan = {nn_patterns_of(l.data), .batch = t.rows, .forced_strategy = arg};
    EXPECT_OK(layout->ops->prepare(layout, &plan));
    double seconds[2];
    for (int backward = 0; backward < 2; backward++) {
        bool complete;
        double start = arch_clock(node), limit = backward ? INFINITY : -INFINITY;
        double error =
            layout->ops->gradient(layout, &(nn_batch){.count = t.rows}, limit, &complete);
        seconds[backward] = arch_clock(node) - start;
        EXPECT_EQ(complete, backward);
        EXPECT_NEAR(error, serial_error(&t, t.start, NULL, t.rows, NULL, NULL), 1e-12);
    }
    EXPECT(seconds[0] > 0 && 2 * seconds[0] < seconds[1]);
    layout->ops->finish(layout);
    learner_destroy(l);
    return ARCH_OK;
}

TEST_ALONE_OVER(an_error_alone_costs_no_backward_pass, 3)
{
    static const arch_model machine = {.vector_rate = 1};
    static char strategies[][16] = {"gradients", "sparse", "shared-batch"};
    task_small(&t, 37, true);
    test_run((&(arch_options){.rows = 1, .machine = &machine}), compare_error_with_gradient,
             strategies[_i]);
}

/* On one node, where a second passes for each product and for each element that changes space. */
static arch_status count_moves_and_rejection(arch_node *node, void *arg)
{
    (void)arg;
    enum { ROWS = 4, TANH = 2 * ROWS * (3 + 1) };
    learner l = learner_create(&t, NN_LAYOUT_SPREAD, 0);
    nn_stepper stepper;
    start_stepper(&stepper, l, &(nn_bench_options){ROWS, .optimizer = NN_VOGL});

    int rejections = 0;
    stepper.method->rate = 50;
    for (int step = 0; step < 20; step++) {
        double start = arch_clock(node);
        bool accepted = nn_stepper_advance(&stepper).outcome.complete;
        EXPECT_NEAR(arch_clock(node) - start, TANH + (accepted ? 5 : 2), 1e-6);
        rejections += !accepted;
    }
    EXPECT(rejections > 0 && rejections < 20);
    nn_stepper_release(&stepper);
    learner_destroy(l);
    return ARCH_OK;
}

TEST_ALONE(a_rejected_step_has_no_backward_pass)
{
    static const arch_model machine = {.move_time = 1.0 / sizeof(double), .product_time = 1};
    task_xor(&t);
    t.design.output_activation = NN_TANH;
    test_run((&(arch_options){.rows = 1, .machine = &machine}), count_moves_and_rejection, NULL);
}
