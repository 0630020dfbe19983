/* Every optimizer, in both layouts, against plain serial loops. */
#include "tests/nn/serial.h"

#include <math.h>

enum { MAX_EPOCHS = 30, SEED = 11 };

typedef struct {
    task t;
    nn_train_options options;
    double history[MAX_EPOCHS], result[TASK_PARAMETERS];
} course;

static arch_status follow_course(arch_node *node, void *arg)
{
    (void)node;
    const course *c = arg;
    for (nn_layout_kind layout = NN_LAYOUT_SPREAD; layout <= NN_LAYOUT_REPLICATED; layout++) {
        learner l = learner_create(&c->t, layout, SEED);
        EXPECT_OK(nn_net_train(l.net, l.data, &c->options));
        const nn_train_report *report = nn_net_report(l.net);
        EXPECT_EQ(report->epochs, c->options.epochs);
        for (size_t e = 0; e < report->epochs; e++)
            EXPECT_NEAR(report->history[e], c->history[e], 1e-9 * fmin(c->history[e], 1));

        double result[TASK_PARAMETERS];
        net_parameters(l.net, result);
        for (size_t i = 0; i < nn_design_parameters(&c->t.design); i++)
            EXPECT_NEAR(result[i], c->result[i], 1e-8);
        learner_destroy(l);
    }
    return ARCH_OK;
}

static const int grids[][2] = {{1, 1}, {3, 5}, {4, 8}};

TEST_OVER(vogls_history_matches_a_serial_implementation, COUNT_OF(grids) * 2 * 3)
{
    static course c;
    int problem = _i / 6;
    if (problem == 0)
        task_xor(&c.t);
    else
        task_small(&c.t, 37, problem == 2);
    c.options = (nn_train_options){
        .optimizer = NN_VOGL, .epochs = 30, .rate = problem ? 6 : 0.75, .momentum = 0.9};
    ck_assert_uint_ge(serial_train(&c.t, &c.options, SEED, c.result, c.history), 3);

    arch_options machine = {.rows = grids[_i % 3][0],
                            .columns = grids[_i % 3][1],
                            .private_memory = _i / 3 % 2 ? ARCH_ON : ARCH_OFF};
    test_run(&machine, follow_course, &c);
}

static const double class_weights[] = {2, 0.5, 1};

static const nn_train_options courses[] = {
    {NN_VOGL, 30, NN_BATCH_ALL, 3, 0.8, .weight_decay = 0.01, .class_weights = class_weights},
    {NN_VOGL, 30, NN_BATCH_ALL, 3, 0.5, .acceleration = 1.3, .deceleration = 0.4},
    {NN_SGD, 2, 1, 0.02, 0.9, .weight_decay = 0},
    {NN_SGD, 4, 8, 0.1, 0.5, NN_SCHEDULE_LINEAR, .weight_decay = 0.01},
    {NN_SGD, 8, NN_BATCH_ALL, 0.3, 0.9, NN_SCHEDULE_STEP, .class_weights = class_weights},
    {NN_SGD, 3, 140, 0.3, 0.9, .weight_decay = 0},
    {NN_ADAM, 4, 16, 0.01, 0.9, NN_SCHEDULE_COSINE, .weight_decay = 0.01},
    {NN_ADAM, 1, 1, 0.01, 0.8, .class_weights = class_weights},
    {NN_ADAMW, 4, 10, 0.01, 0.9, .weight_decay = 0.1},
    {NN_RPROP, 20, NN_BATCH_ALL, 0.01, .weight_decay = 0.001},
};

TEST_OVER(each_optimizer_matches_a_serial_implementation, COUNT_OF(courses) * 2)
{
    static course c;
    c.options = courses[_i / 2];
    task_small(&c.t, c.options.batch > 100 ? 150 : 37, true);
    serial_train(&c.t, &c.options, SEED, c.result, c.history);
    arch_options machine = {.rows = 2, .columns = 2 + _i % 2, .private_memory = _i % 2};
    test_run(&machine, follow_course, &c);
}

static arch_status converge(arch_node *node, void *arg)
{
    (void)node;
    learner l = learner_create(arg, NN_LAYOUT_AUTO, 0);
    EXPECT_OK(nn_net_train(l.net, l.data, &(nn_train_options){NN_VOGL, .epochs = 1000000}));
    const nn_train_report *report = nn_net_report(l.net);
    EXPECT_EQ(report->ending, NN_END_CONVERGED);

    double best = INFINITY;
    for (size_t e = 0; e < report->epochs; e++)
        best = fmin(best, report->history[e]);
    nn_score score;
    EXPECT_OK(nn_net_evaluate(l.net, l.data, &score));
    EXPECT(best < 1e-10);
    EXPECT_NEAR(score.loss, best, 1e-12);
    return ARCH_OK;
}

TEST(vogl_ends_as_converged_with_the_best_weights)
{
    static task t;
    task_xor(&t);
    t.design.type = ARCH_FLOAT;
    test_run_on(1, 3, converge, &t);
}

static arch_status recover(arch_node *node, void *arg)
{
    (void)node;
    learner l = learner_create(arg, NN_LAYOUT_AUTO, 0);
    EXPECT_OK(nn_net_train(l.net, l.data, &(nn_train_options){NN_VOGL, 400, .rate = 1e30}));
    const nn_train_report *report = nn_net_report(l.net);
    nn_score score;
    EXPECT_OK(nn_net_evaluate(l.net, l.data, &score));
    EXPECT(!isfinite(report->history[1]));
    EXPECT(score.loss < report->history[0] / 2);
    return ARCH_OK;
}

TEST(vogl_takes_back_steps_that_overflow)
{
    static task t;
    task_small(&t, 37, false);
    t.design.type = ARCH_FLOAT;
    t.design.activation = t.design.output_activation = NN_LINEAR;
    test_run_on(1, 3, recover, &t);
}
