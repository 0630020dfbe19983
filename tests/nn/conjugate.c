/* Conjugate gradients: the method on a quadratic bowl, and as a net's optimizer. */
#include "tests/nn/serial.h"

#include "nn/base/base_impl.h"

#include <math.h>

enum { N = 5 };

/* The sum of (i + 1)^2 w[i]^2 / 2, and undefined beyond a wall in w[0]. */
typedef struct {
    nn_search_space base;
    double w[N], g[N], p[N], d[N], o[N];
    double wall;
    int trials;
} bowl;

static double dot(const double *x, const double *y)
{
    double sum = 0;
    for (size_t i = 0; i < N; i++)
        sum += x[i] * y[i];
    return sum;
}

static nn_gradient_products compare(nn_search_space *space)
{
    const bowl *b = (bowl *)space;
    return (nn_gradient_products){dot(b->g, b->g), dot(b->g, b->p), dot(b->g, b->d)};
}

static double turn(nn_search_space *space, double beta)
{
    bowl *b = (bowl *)space;
    for (size_t i = 0; i < N; i++) {
        b->d[i] = beta * b->d[i] - b->g[i];
        b->p[i] = b->g[i];
        b->o[i] = b->w[i];
    }
    return dot(b->d, b->d);
}

static void move(nn_search_space *space, double t)
{
    bowl *b = (bowl *)space;
    for (size_t i = 0; i < N; i++)
        b->w[i] = b->o[i] + t * b->d[i];
}

static double height(const bowl *b, double *g)
{
    for (size_t i = 0; i < N; i++)
        g[i] = (double)((i + 1) * (i + 1)) * b->w[i];
    return b->w[0] < b->wall ? NAN : dot(g, b->w) / 2;
}

static double error(nn_search_space *space)
{
    double unused[N];
    ((bowl *)space)->trials++;
    return height((bowl *)space, unused);
}

static nn_search_result iterate(bowl *b, nn_conjugate *method, nn_line_search search)
{
    b->base = (nn_search_space){compare, turn, move, error};
    return nn_conjugate_iterate(method, &search, &b->base, height(b, b->g));
}

TEST(a_quadratic_takes_as_many_iterations_as_it_has_dimensions)
{
    bowl b = {.w = {1, 1, 1, 1, 1}, .wall = -INFINITY};
    nn_conjugate method = {0.1, 0};
    for (int i = 0; i < N; i++) {
        ck_assert_double_gt(dot(b.w, b.w), 1e-2);
        ck_assert_int_eq(iterate(&b, &method, (nn_line_search){0.1, 16, 30, true}),
                         NN_SEARCH_MOVED);
    }
    ck_assert_double_lt(dot(b.w, b.w), 1e-20);
}

static const struct {
    double start, wall, pp;
    nn_search_result result;
    double end;
    int trials;
} searches[] = {
    {0.5, -9, 0, NN_SEARCH_MOVED, 0.1, 4},      /* doubles to 0.4; 0.8 is worse */
    {9, -9, 0, NN_SEARCH_MOVED, 7.4, 5},        /* 3.2 would be too long */
    {0.02, -9, 0, NN_SEARCH_MOVED, -0.005, 3},  /* halves twice */
    {0.5, 0.47, 0, NN_SEARCH_MOVED, 0.475, 3},  /* backs away from NaN */
    {1e-5, -9, 1, NN_SEARCH_FAILED, 1e-5, 11},  /* gives up after ten halvings */
    {1e-5, -9, 0, NN_SEARCH_STALLED, 1e-5, 11}, /* the same from a fresh start */
    {0, -9, 0, NN_SEARCH_STALLED, 0, 0},        /* has no direction */
    {0.5, 1, 0, NN_SEARCH_BROKEN, 0.5, 0},
};

TEST_OVER(the_search_doubles_or_halves, COUNT_OF(searches))
{
    bowl b = {.w = {searches[_i].start}, .wall = searches[_i].wall};
    nn_conjugate method = {0.1, searches[_i].pp};
    ck_assert_int_eq(iterate(&b, &method, (nn_line_search){0.1, 2, 10, false}),
                     searches[_i].result);
    ck_assert_double_eq_tol(b.w[0], searches[_i].end, 1e-14);
    ck_assert_int_eq(b.trials, searches[_i].trials);
    if (searches[_i].result == NN_SEARCH_MOVED)
        ck_assert_double_eq_tol(method.step, searches[_i].start - searches[_i].end, 1e-14);
    else
        ck_assert(method.step == 0.1 && method.pp == 0);
}

/* ---- On a net ---- */

static task t;
static const double DECAY = 0.05;

static const nn_train_report *train(learner l, nn_train_options options, double *result)
{
    options.optimizer = NN_CG;
    EXPECT_OK(nn_net_train(l.net, l.data, &options));
    net_parameters(l.net, result);
    return nn_net_report(l.net);
}

static arch_status descend_in_both_layouts(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    double spread[TASK_PARAMETERS], replicated[TASK_PARAMETERS];
    nn_train_options options = {.epochs = 8};
    train(learner_create(&t, NN_LAYOUT_SPREAD, 0), options, spread);
    const double *history =
        train(learner_create(&t, NN_LAYOUT_REPLICATED, 0), options, replicated)->history;
    EXPECT_NEAR(history[0], serial_error(&t, t.start, NULL, t.rows, NULL, NULL), 1e-12);
    for (size_t e = 1; e < options.epochs; e++)
        EXPECT(history[e] < history[e - 1]);
    EXPECT(serial_error(&t, spread, NULL, t.rows, NULL, NULL) < history[options.epochs - 1]);
    for (size_t i = 0; i < nn_design_parameters(&t.design); i++)
        EXPECT_NEAR(spread[i], replicated[i], 1e-7);
    return ARCH_OK;
}

TEST_OVER(the_error_falls_alike_in_both_layouts, 2)
{
    task_small(&t, 37, _i);
    test_run(&((arch_options){2, 3, .private_memory = _i ? ARCH_ON : ARCH_OFF}),
             descend_in_both_layouts, NULL);
}

static arch_status find_the_minimum(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    double w[TASK_PARAMETERS], gradient[TASK_PARAMETERS];
    nn_train_options options = {.epochs = 2000, .weight_decay = DECAY};
    EXPECT_EQ(train(learner_create(&t, NN_LAYOUT_REPLICATED, 0), options, w)->ending,
              NN_END_CONVERGED);
    serial_error(&t, w, NULL, t.rows, NULL, gradient);
    for (size_t i = 0; i < nn_design_parameters(&t.design); i++)
        EXPECT_NEAR(gradient[i] + DECAY * w[i], 0, 1e-6);
    return ARCH_OK;
}

TEST(training_converges_where_the_decayed_gradient_vanishes)
{
    task_small(&t, 37, true);
    test_run_on(1, 3, find_the_minimum, NULL);
}

static arch_status resume_halfway(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    double whole[TASK_PARAMETERS], resumed[TASK_PARAMETERS];
    const char *path = test_path("checkpoint");
    train(learner_create(&t, NN_LAYOUT_REPLICATED, 0),
          (nn_train_options){.epochs = 6, .weight_decay = DECAY}, whole);
    learner l = learner_create(&t, NN_LAYOUT_REPLICATED, 0);
    train(l, (nn_train_options){.epochs = 3, .weight_decay = DECAY, .checkpoint = path}, resumed);
    train(l, (nn_train_options){.epochs = 6, .resume = path}, resumed);
    for (size_t i = 0; i < nn_design_parameters(&t.design); i++)
        EXPECT_NEAR(resumed[i], whole[i], 0);

    nn_train_options batched = {NN_CG, .batch = 4};
    EXPECT_STATUS(nn_net_train(l.net, l.data, &batched), ARCH_EINVAL, "cg needs the whole batch");
    return ARCH_OK;
}

TEST(a_checkpoint_keeps_the_direction)
{
    task_small(&t, 37, false);
    test_run_on(1, 3, resume_halfway, NULL);
}
