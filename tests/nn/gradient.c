/* Every layout's gradients against finite differences. */
#include "tests/nn/serial.h"

#include <math.h>
#include <string.h>

/* One step of plain descent at rate 1 takes away the gradient. Returns E. */
static double measure(learner l, const double *at, nn_train_options options, double *gradient)
{
    options.optimizer = NN_SGD;
    options.epochs = 1;
    options.rate = 1;
    EXPECT_OK(nn_net_set_parameters(l.net, at));
    EXPECT_OK(nn_net_train(l.net, l.data, &options));
    net_parameters(l.net, gradient);
    for (size_t i = 0; i < nn_design_parameters(nn_net_design(l.net)); i++)
        gradient[i] = at[i] - gradient[i];
    return nn_net_report(l.net)->history[0];
}

typedef struct {
    task t;
    const double *class_weights;
    double error, slopes[TASK_PARAMETERS];
} slope_case;

static void take_differences(slope_case *c)
{
    const double h = 1e-6;
    double w[TASK_PARAMETERS];
    memcpy(w, c->t.start, sizeof w);
    c->error = serial_error(&c->t, w, NULL, c->t.rows, c->class_weights, NULL);
    for (size_t i = 0; i < nn_design_parameters(&c->t.design); i++) {
        w[i] = c->t.start[i] + h;
        double above = serial_error(&c->t, w, NULL, c->t.rows, c->class_weights, NULL);
        w[i] = c->t.start[i] - h;
        double below = serial_error(&c->t, w, NULL, c->t.rows, c->class_weights, NULL);
        w[i] = c->t.start[i];
        c->slopes[i] = (above - below) / (2 * h);
    }
}

static arch_status compare_slopes(arch_node *node, void *arg)
{
    (void)node;
    const slope_case *c = arg;
    double gradient[TASK_PARAMETERS], tolerance = c->t.design.type == ARCH_FLOAT ? 1e-5 : 1e-8;
    for (nn_layout_kind layout = NN_LAYOUT_AUTO + 1; nn_layout_names[layout]; layout++) {
        learner l = learner_create(&c->t, layout, 0);
        nn_train_options options = {.class_weights = c->class_weights};
        EXPECT_NEAR(measure(l, c->t.start, options, gradient), c->error, tolerance);
        for (size_t i = 0; i < nn_design_parameters(&c->t.design); i++)
            EXPECT_NEAR(gradient[i], c->slopes[i], tolerance);
        learner_destroy(l);
    }
    return ARCH_OK;
}

static const struct {
    nn_activation hidden, output;
    nn_loss loss;
    bool classes;
} units[] = {
    {NN_TANH, NN_TANH, NN_MSE, false},
    {NN_LOGISTIC, NN_LINEAR, NN_MSE, false},
    {NN_RELU, NN_SOFTMAX, NN_CROSS_ENTROPY, true},
    {NN_LINEAR, NN_LOGISTIC, NN_CROSS_ENTROPY, false},
    {NN_TANH, NN_SOFTMAX, NN_MSE, true},
    {NN_TANH, NN_SOFTMAX, NN_CROSS_ENTROPY, false},
    {NN_RELU, NN_LOGISTIC, NN_MSE, true},
};

TEST_OVER(gradients_match_finite_differences, COUNT_OF(units) * (test_full() ? 24 : 3))
{
    static const double class_weights[TASK_WIDTH] = {0.5, 2, 0, 1, 3, 1, 1, 2, 1, 1, 1, 4};
    static slope_case c;
    test_random random = {(uint64_t)_i};
    size_t kind = (size_t)_i % COUNT_OF(units);
    nn_design *design = &c.t.design;
    *design = (nn_design){.layers = 1 + test_random_below(&random, TASK_LAYERS),
                          .type = _i % 3 == 2 ? ARCH_FLOAT : ARCH_DOUBLE,
                          .activation = units[kind].hidden,
                          .output_activation = units[kind].output,
                          .loss = units[kind].loss};
    for (size_t l = 0; l <= design->layers; l++)
        design->widths[l] = 1 + (l == design->layers) + test_random_below(&random, 10);
    c.t.classes = units[kind].classes;
    c.t.rows = 12 + test_random_below(&random, _i % 4 ? 20 : TASK_ROWS - 12);
    c.class_weights = c.t.classes && _i % 2 ? class_weights : NULL;
    task_draw(&c.t, (uint64_t)_i);
    take_differences(&c);
    test_run_on(1 + (int)test_random_below(&random, 3), 1 + (int)test_random_below(&random, 3),
                compare_slopes, &c);
}

/* The first step's dropout is the same whatever the weights, so its E can be differenced too. */
static arch_status difference_with_dropout(arch_node *node, void *arg)
{
    (void)node;
    const task *t = arg;
    const double h = 1e-6;
    size_t count = nn_design_parameters(&t->design);
    nn_train_options options = {.dropout = 0.4};
    double first_error = NAN, gradient[TASK_PARAMETERS], unused[TASK_PARAMETERS];

    for (nn_layout_kind layout = NN_LAYOUT_AUTO + 1; nn_layout_names[layout]; layout++) {
        learner l = learner_create(t, layout, 5);
        double error = measure(l, t->start, options, gradient);
        first_error = isnan(first_error) ? error : first_error;
        EXPECT_NEAR(error, first_error, 1e-12);
        double above[TASK_PARAMETERS], below[TASK_PARAMETERS], slope = 0;
        test_random random = {3};
        for (size_t i = 0; i < count; i++) {
            double direction = test_random_uniform(&random, -1, 1);
            above[i] = t->start[i] + h * direction;
            below[i] = t->start[i] - h * direction;
            slope += gradient[i] * direction;
        }
        double rise = measure(l, above, options, unused) - measure(l, below, options, unused);
        EXPECT_NEAR(rise / (2 * h), slope, 1e-8);
        learner_destroy(l);
    }
    EXPECT(fabs(first_error - serial_error(t, t->start, NULL, t->rows, NULL, NULL)) > 1e-3);
    return ARCH_OK;
}

TEST_OVER(gradients_with_dropout_match_finite_differences, 2)
{
    static task t;
    task_small(&t, _i ? 150 : 37, true);
    test_run_on(2, 2, difference_with_dropout, &t);
}
