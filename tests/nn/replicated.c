/* The replicated layout and the forward engine against a plain serial net, on shapes that reach
 * each of their paths: crews, tiles, bands, skipped zeros and on-line steps. */
#include "nn/infer/engine_impl.h"
#include "nn/layout/layout_impl.h"
#include "tests/support/test.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    int rows, columns; /* of the grid */
    size_t widths[4];
    size_t patterns, batch;
    nn_activation activation;
    double density; /* of the inputs */
    bool shuffled;
    double dropout;
} scenario;

static const scenario scenarios[] = {
    {1, 3, {2, 3, 2, 1}, 4, 4, NN_TANH, 1, false, 0},            /* one member, rows elsewhere */
    {1, 3, {32, 40, 33, 5}, 590, 590, NN_TANH, 1, false, 0},     /* several tiles each */
    {3, 5, {32, 70, 50, 3}, 170, 84, NN_LOGISTIC, 1, true, 0.3}, /* idle nodes and members */
    {1, 3, {3, 230, 300, 2}, 8, 5, NN_RELU, 1, true, 0},         /* several bands */
    {1, 3, {150, 260, 250, 5}, 70, 48, NN_TANH, 1, true, 0},     /* a journal, cut inside panels */
    {1, 3, {150, 260, 70, 5}, 70, 64, NN_RELU, 1, true, 0}, /* the same, with zero deltas skipped */
    {1, 2, {64, 64, 9, 3}, 200, 200, NN_RELU, 1, false, 0.3},  /* and without a journal */
    {2, 2, {300, 96, 9, 3}, 70, 48, NN_RELU, 1, true, 0},      /* a first layer divided by units */
    {1, 3, {90, 45, 9, 4}, 590, 590, NN_TANH, 0.05, false, 0}, /* zeros skipped */
    {1, 3, {21, 19, 9, 3}, 200, 1, NN_LOGISTIC, 1, true, 0.2}, /* on-line */
    {1, 3, {60, 10, 8, 3}, 30, 1, NN_TANH, 0.05, false, 0},    /* both of those */
    {1, 2, {400, 400, 400, 400}, 530, 530, NN_TANH, 1, false, 0}, /* a journal of several tiles */
};

/* The plain net takes seconds over the last. */
static size_t scenario_count(void)
{
    return COUNT_OF(scenarios) - !test_full();
}

enum { LAYERS = 3, WIDEST = 400, SEED = 7, EPOCHS = 2 };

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
    const size_t *widths = layout->design->widths;
    for (size_t i = 0; i < 2 * LAYERS; i++) {
        nn_part part = {i / 2, i % 2, 0, 0};
        for (; part.first < widths[part.layer + 1]; part.first += part.units) {
            size_t left = widths[part.layer + 1] - part.first;
            part.units = left < UNITS ? left : UNITS;
            EXPECT_OK(writing ? layout->ops->write(layout, plane, &part, values)
                              : layout->ops->read(layout, plane, &part, values));
            values += part.units * (part.biases ? 1 : widths[part.layer]);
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

static arch_status sweep_like_the_plain_net(arch_node *node, void *arg)
{
    const scenario *s = arg;
    const spread_update rule = {SPREAD_RULE_MOMENTUM, 0.05, 0.8, .step = 1};
    plain_net net = plain_create(node, s);
    nn_patterns patterns = {spread_rows(net.inputs, s->patterns, s->widths[0]),
                            spread_rows(net.targets, s->patterns, s->widths[LAYERS]), s->patterns};
    nn_layout *layout;
    EXPECT_OK(nn_replicated_layout_create(&net.design, net.kernels, &layout));
    move_plane(layout, NN_PLANE_WEIGHTS, net.weights, true);
    EXPECT_OK(layout->ops->prepare(layout,
                                   &(nn_plan){patterns, s->batch, s->shuffled, s->dropout > 0, 1}));
    move_plane(layout, NN_PLANE_STATE, net.velocity, true);

    nn_batch run = {s->shuffled ? net.order : NULL, s->patterns, NULL, s->dropout, SEED, 1};
    double swept[EPOCHS], after, plain_after = 0;
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        swept[epoch] = layout->ops->sweep(layout, &run, s->batch, &rule);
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

TEST_OVER(epochs_match_a_plain_serial_net, 2 * scenario_count())
{
    scenario s = scenarios[_i / 2];
    arch_options options = {.rows = s.rows, .columns = s.columns};
    options.private_memory = _i % 2 ? ARCH_ON : ARCH_OFF;
    test_run(&options, sweep_like_the_plain_net, &s);
}

typedef struct {
    const nn_engine *engine;
    const plain_net *net;
    size_t rows;
    double *outputs;
} prediction;

static void *predict_row_by_row(void *arg)
{
    prediction *p = arg;
    size_t inputs = p->net->design.widths[0], outputs = p->net->design.widths[LAYERS];
    for (size_t i = 0; i < p->rows; i++)
        if (nn_engine_forward(p->engine, 1, p->net->inputs + i * inputs, inputs,
                              p->outputs + i * outputs, outputs) != ARCH_OK)
            return NULL;
    return p;
}

TEST_ALONE_OVER(the_engine_gives_a_row_the_same_bits_alone_and_on_any_thread, scenario_count())
{
    enum { THREADS = 2 };
    const scenario *s = &scenarios[_i];
    plain_net net = plain_create(NULL, s);
    size_t outputs = s->widths[LAYERS], count = s->patterns * outputs;
    double *results = arch_alloc(NULL, (THREADS + 1) * count, sizeof *results);
    nn_engine *engine;
    ASSERT_OK(nn_engine_create(&net.design, net.weights, NULL, &engine));

    pthread_t threads[THREADS];
    prediction jobs[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = (prediction){engine, &net, s->patterns, results + (i + 1) * count};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, predict_row_by_row, &jobs[i]), 0);
    }
    ASSERT_OK(nn_engine_forward(engine, s->patterns, net.inputs, s->widths[0], results, outputs));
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

    nn_engine_destroy(engine);
    void *all[] = {results,      net.inputs,   net.targets, net.weights,
                   net.velocity, net.gradient, net.order};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        arch_free(all[i]);
}
