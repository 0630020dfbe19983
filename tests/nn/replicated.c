/* The replicated layout under each of its step strategies, and the forward pass, against a plain
 * serial net. */
#include "nn/layout/replicated/replicated_impl.h"
#include "tests/support/test.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    int nodes;
    size_t learners;
    size_t widths[4];
    size_t patterns, batch;
    nn_activation activation;
    double density; /* of the inputs */
    bool shuffled;
    double dropout;
    const char *strategy;
} scenario;

static const scenario scenarios[] = {
    {3, 1, {2, 3, 2, 1}, 4, 4, NN_TANH, 1, false, 0, NULL},           /* rows on other nodes */
    {2, 2, {32, 40, 33, 5}, 590, 590, NN_TANH, 0.1, false, 0, NULL},  /* several tiles each */
    {7, 5, {32, 70, 50, 3}, 87, 84, NN_LOGISTIC, 1, true, 0.3, NULL}, /* idle nodes and learners */
    {5, 5, {9, 20, 7, 3}, 23, 20, NN_LOGISTIC, 0.5, true, 0, NULL},   /* the same, undropped */
    {3, 3, {20, 230, 300, 2}, 70, 64, NN_RELU, 1, true, 0, NULL},     /* bands, and zero deltas */
    {2, 2, {64, 64, 9, 3}, 200, 200, NN_RELU, 0.5, false, 0.3, NULL}, /* those, with dropout */
    {3, 1, {21, 19, 9, 3}, 200, 1, NN_LOGISTIC, 1, true, 0.2, NULL},  /* a row at a time */
    {1, 1, {60, 10, 8, 3}, 30, 1, NN_TANH, 0.05, false, 0, NULL},     /* and in order */
};

static size_t strategy_count(void)
{
    size_t count = 0;
    while (nn_step_strategies[count])
        count++;
    return count;
}

enum { LAYERS = 3, WIDEST = 300, SEED = 7, EPOCHS = 2 };

typedef struct {
    nn_design design;
    const spread_kernels *kernels;
    double *inputs, *targets, *weights, *velocity, *gradient;
    size_t *order;
} plain_net;

static double *random_array(arch_node *node, size_t count, double range, test_random *random)
{
    double *array = arch_alloc(node, count, sizeof *array);
    for (size_t i = 0; array && i < count; i++)
        array[i] = test_random_uniform(random, -range, range);
    return array;
}

static nn_design design_of(const scenario *s)
{
    nn_design design = {LAYERS, {0}, ARCH_DOUBLE, s->activation, NN_TANH, .loss = NN_MSE};
    memcpy(design.widths, s->widths, sizeof s->widths);
    return design;
}

static size_t layer_start(const nn_design *design, size_t layer)
{
    size_t start = 0;
    for (size_t l = 0; l < layer; l++)
        start += (design->widths[l] + 1) * design->widths[l + 1];
    return start;
}

/* The unit's output, and its slope. */
static double unit(nn_activation activation, double sum, double *slope)
{
    double y = activation == NN_TANH   ? tanh(sum)
               : activation == NN_RELU ? fmax(sum, 0)
                                       : 1 / (1 + exp(-sum));
    *slope = activation == NN_TANH ? 1 - y * y : activation == NN_RELU ? y > 0 : y * (1 - y);
    return y;
}

typedef struct {
    double values[LAYERS + 1][WIDEST], slopes[LAYERS + 1][WIDEST];
} trace;

static void plain_forward(const plain_net *net, size_t row, double dropout, uint64_t step, trace *t)
{
    const size_t *widths = net->design.widths;
    memcpy(t->values[0], net->inputs + row * widths[0], widths[0] * sizeof(double));
    for (size_t l = 0; l < LAYERS; l++) {
        const double *w = net->weights + layer_start(&net->design, l);
        for (size_t j = 0; j < widths[l + 1]; j++) {
            double sum = w[widths[l] * widths[l + 1] + j], kept = 1;
            for (size_t i = 0; i < widths[l]; i++)
                sum += w[j * widths[l] + i] * t->values[l][i];
            bool hidden = l + 1 < LAYERS;
            if (hidden && dropout > 0)
                net->kernels->drop(nn_dropout_key(SEED, step, l, row), dropout, j, 1, &kept);
            t->values[l + 1][j] =
                kept * unit(hidden ? net->design.activation : NN_TANH, sum, &t->slopes[l + 1][j]);
            t->slopes[l + 1][j] *= kept;
        }
    }
}

/* Adds a pattern's share of the gradient, and returns its mean squared error. */
static double plain_backward(plain_net *net, size_t row, const trace *t, double share)
{
    const size_t *widths = net->design.widths;
    double error = 0, deltas[LAYERS + 1][WIDEST] = {{0}};
    for (size_t j = 0; j < widths[LAYERS]; j++) {
        double miss = t->values[LAYERS][j] - net->targets[row * widths[LAYERS] + j];
        error += miss * miss / (double)widths[LAYERS];
        deltas[LAYERS][j] = 2 * miss * share / (double)widths[LAYERS];
    }
    for (size_t l = LAYERS; l-- > 0;) {
        size_t start = layer_start(&net->design, l);
        for (size_t j = 0; j < widths[l + 1]; j++) {
            double delta = deltas[l + 1][j] * t->slopes[l + 1][j];
            net->gradient[start + widths[l] * widths[l + 1] + j] += delta;
            for (size_t i = 0; i < widths[l]; i++) {
                net->gradient[start + j * widths[l] + i] += delta * t->values[l][i];
                deltas[l][i] += delta * net->weights[start + j * widths[l] + i];
            }
        }
    }
    return error;
}

static double plain_epoch(plain_net *net, const scenario *s, const spread_update *rule)
{
    size_t count = layer_start(&net->design, LAYERS);
    double error = 0;
    for (size_t first = 0, step = 1; first < s->patterns; first += s->batch, step++) {
        size_t rows = s->patterns - first < s->batch ? s->patterns - first : s->batch;
        memset(net->gradient, 0, count * sizeof(double));
        for (size_t i = first; i < first + rows; i++) {
            trace t;
            plain_forward(net, net->order[i], s->dropout, step, &t);
            error += plain_backward(net, net->order[i], &t, 1 / (double)rows);
        }
        for (size_t i = 0; i < count; i++) {
            net->velocity[i] = rule->momentum * net->velocity[i] - rule->rate * net->gradient[i];
            net->weights[i] += net->velocity[i];
        }
    }
    return error;
}

static plain_net plain_create(arch_node *node, const scenario *s)
{
    test_random random = {SEED};
    plain_net net = {.design = design_of(s), .kernels = spread_kernels_ranked(0, ARCH_DOUBLE)};
    size_t count = layer_start(&net.design, LAYERS);
    net.inputs = random_array(node, s->patterns * s->widths[0], 1, &random);
    net.targets = random_array(node, s->patterns * s->widths[LAYERS], 1, &random);
    net.weights = random_array(node, count, 0.15, &random);
    net.velocity = random_array(node, count, 0.01, &random);
    net.gradient = random_array(node, count, 0, &random);
    net.order = arch_alloc(node, s->patterns, sizeof *net.order);
    for (size_t i = 0; i < s->patterns * s->widths[0]; i++)
        if (test_random_uniform(&random, 0, 1) > s->density)
            net.inputs[i] = 0;
    for (size_t i = 0; i < s->patterns; i++)
        net.order[i] = s->shuffled ? test_random_below(&random, s->patterns) : i;
    return net;
}

/* Moves a whole plane, in parts that begin and end inside panels. */
static void move_plane(nn_layout *layout, int plane, double *values, bool writing)
{
    enum { UNITS = 37 };
    for (nn_design_tensor t = {0}; nn_design_next_tensor(layout->design, &t);) {
        for (size_t first = 0; first < t.units; first += UNITS) {
            size_t units = nn_least(t.units - first, UNITS);
            nn_part part = {t, first, units, first * t.columns, units * t.columns};
            EXPECT_OK(layout->ops->transfer(layout, plane, &part, values, writing));
            values += part.count;
        }
    }
}

static spread_matrix *spread_rows(const double *values, size_t rows, size_t columns)
{
    spread_matrix *matrix;
    EXPECT_OK(spread_matrix_create(arch_self(), ARCH_DOUBLE, rows, columns,
                                   &(spread_options){.distribution = SPREAD_ROWS}, &matrix));
    spread_matrix_scatter(matrix, 0, values, columns);
    return matrix;
}

static void expect_plane(arch_node *node, nn_layout *layout, int plane, const double *want,
                         double *room)
{
    move_plane(layout, plane, room, false);
    for (size_t i = 0; i < layer_start(layout->design, LAYERS) && arch_node_id(node) == 0; i++)
        EXPECT_NEAR(room[i], want[i], 1e-12);
}

/* An epoch by way of the gradient and update methods, as Vogl's method takes it. */
static double step_by_step(nn_layout *layout, const scenario *s, const nn_batch *run,
                           const spread_update *rule)
{
    bool lists_its_rows = s->shuffled || s->batch == s->patterns;
    return (lists_its_rows ? nn_layout_sweep : layout->ops->sweep)(layout, run, s->batch, rule);
}

static arch_status sweep_like_the_plain_net(arch_node *node, void *arg)
{
    const scenario *s = arg;
    const spread_update rule = {SPREAD_RULE_MOMENTUM, 0.05, 0.8, .step = 1};
    plain_net net = plain_create(node, s);
    nn_patterns patterns = {spread_rows(net.inputs, s->patterns, s->widths[0]),
                            spread_rows(net.targets, s->patterns, s->widths[LAYERS]),
                            .count = s->patterns};
    nn_layout *layout;
    EXPECT_OK(nn_layout_create(&net.design, &(nn_demand){0}, NN_LAYOUT_REPLICATED, &layout));
    move_plane(layout, NN_PLANE_WEIGHTS, net.weights, true);
    nn_plan plan = {patterns,
                    s->batch,
                    s->shuffled,
                    s->dropout > 0,
                    .states = 1,
                    .momentum_rule = true,
                    .forced_strategy = s->strategy,
                    .forced_learners = s->learners};
    if ((strcmp(s->strategy, "online") == 0 && s->batch > 1) ||
        (strcmp(s->strategy, "shared-batch") == 0 && s->dropout > 0)) {
        EXPECT_STATUS(layout->ops->prepare(layout, &plan), ARCH_EINVAL, "does not apply");
        return ARCH_OK;
    }
    EXPECT_OK(layout->ops->prepare(layout, &plan));
    EXPECT(strcmp(layout->strategy, s->strategy) == 0);
    move_plane(layout, NN_PLANE_STATE, net.velocity, true);

    nn_batch run = {s->shuffled ? net.order : NULL, s->patterns, NULL, s->dropout, SEED, .step = 1};
    double swept[EPOCHS], after, plain_after = 0;
    swept[0] = layout->ops->sweep(layout, &run, s->batch, &rule);
    swept[1] = step_by_step(layout, s, &run, &rule);
    /* Every node takes part in this, so it shows whether the weights reached every copy. */
    EXPECT_OK(layout->ops->forward(layout, &patterns, NULL, NULL, &after));
    if (arch_node_id(node) == 0) {
        for (size_t epoch = 0; epoch < EPOCHS; epoch++)
            EXPECT_NEAR(swept[epoch], plain_epoch(&net, s, &rule), 1e-10);
        for (size_t row = 0; row < s->patterns; row++) {
            trace t;
            plain_forward(&net, row, 0, 0, &t);
            plain_after += plain_backward(&net, row, &t, 0) / (double)s->patterns;
        }
        EXPECT_NEAR(after, plain_after, 1e-12);
    }
    expect_plane(node, layout, NN_PLANE_WEIGHTS, net.weights, net.gradient);
    expect_plane(node, layout, NN_PLANE_STATE, net.velocity, net.gradient);
    layout->ops->finish(layout);
    layout->ops->destroy(layout);
    return ARCH_OK;
}

TEST_OVER(every_strategy_matches_a_plain_serial_net, 2 * strategy_count() * COUNT_OF(scenarios))
{
    scenario s = scenarios[(size_t)_i / 2 / strategy_count()];
    s.strategy = nn_step_strategies[(size_t)_i / 2 % strategy_count()]->name;
    arch_options options = {.rows = 1, .columns = s.nodes};
    options.private_memory = _i % 2 ? ARCH_ON : ARCH_OFF;
    test_run(&options, sweep_like_the_plain_net, &s);
}

static arch_status name_the_strategy(arch_node *node, void *arg)
{
    const scenario *s = arg;
    plain_net net = plain_create(node, s);
    nn_patterns patterns = {spread_rows(net.inputs, s->patterns, s->widths[0]),
                            spread_rows(net.targets, s->patterns, s->widths[LAYERS]),
                            .count = s->patterns};
    nn_layout *layout;
    EXPECT_OK(nn_layout_create(&net.design, &(nn_demand){0}, NN_LAYOUT_REPLICATED, &layout));
    EXPECT_OK(layout->ops->prepare(layout, &(nn_plan){patterns, s->batch, .momentum_rule = true}));
    layout->ops->finish(layout);
    EXPECT(strcmp(layout->strategy, s->strategy) == 0);
    return ARCH_OK;
}

/* Each is far from any threshold. */
static const scenario clear_cases[] = {
    {2, 0, {8, 8, 8, 2}, 2000, 1, NN_TANH, 1, .strategy = "online"},
    {2, 0, {200, 8, 8, 2}, 200, 200, NN_TANH, 0.01, .strategy = "sparse"},
    {2, 0, {300, 300, 300, 2}, 64, 64, NN_TANH, 1, .strategy = "shared-batch"},
    {2, 0, {8, 8, 8, 2}, 2000, 2000, NN_TANH, 1, .strategy = "gradients"},
};

TEST_OVER(a_training_gets_the_strategy_that_suits_it, COUNT_OF(clear_cases))
{
    scenario s = clear_cases[_i];
    test_run_on(1, s.nodes, name_the_strategy, &s);
}

typedef struct {
    const nn_packing *packing;
    const void *plane;
    const plain_net *net;
    size_t rows;
    double *outputs;
} prediction;

static void *predict_row_by_row(void *arg)
{
    prediction *p = arg;
    size_t inputs = p->net->design.widths[0], outputs = p->net->design.widths[LAYERS];
    for (size_t i = 0; i < p->rows; i++)
        if (nn_forward_rows(p->packing, &(nn_nets){{{.plane = p->plane}}, 1}, SPREAD_UNIT_TANH, 1,
                            p->net->inputs + i * inputs, p->outputs + i * outputs) != ARCH_OK)
            return NULL;
    return p;
}

TEST_ALONE_OVER(a_row_gets_the_same_bits_alone_and_on_any_thread, COUNT_OF(scenarios))
{
    enum { THREADS = 2 };
    const scenario *s = &scenarios[_i];
    plain_net net = plain_create(NULL, s);
    size_t outputs = s->widths[LAYERS], count = s->patterns * outputs;
    double *results = arch_alloc(NULL, (THREADS + 1) * count, sizeof *results);
    nn_packing packing;
    ASSERT_OK(nn_packing_init(&packing, &net.design, net.kernels));
    double *plane = arch_alloc(NULL, packing.count, sizeof *plane);
    nn_pack_all(&packing, net.weights, plane);
    nn_unpack_all(&packing, plane, net.gradient);
    ck_assert_mem_eq(net.gradient, net.weights, layer_start(&net.design, LAYERS) * sizeof *plane);

    pthread_t threads[THREADS];
    prediction jobs[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = (prediction){&packing, plane, &net, s->patterns, results + (i + 1) * count};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, predict_row_by_row, &jobs[i]), 0);
    }
    ASSERT_OK(nn_forward_rows(&packing, &(nn_nets){{{.plane = plane}}, 1}, SPREAD_UNIT_TANH,
                              s->patterns, net.inputs, results));
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_mem_eq(jobs[i].outputs, results, count * sizeof *results);
    }
    double misses = 0;
    for (size_t row = 0; row < s->patterns; row++) {
        trace t;
        plain_forward(&net, row, 0, 0, &t);
        for (size_t j = 0; j < outputs; j++)
            misses += fabs(results[row * outputs + j] - t.values[LAYERS][j]);
    }
    ck_assert_double_le(misses, 1e-14 * (double)count);

    void *all[] = {plane,       results,      net.inputs,   net.targets,
                   net.weights, net.velocity, net.gradient, net.order};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        arch_free(all[i]);
}
