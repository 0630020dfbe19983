/* The six schemes, against a simulation of all their nodes in plain serial loops. */
#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"
#include "tests/nn/serial.h"

#include <math.h>
#include <string.h>

enum { MAX_NODES = 16, EPOCHS = 4, SEED = 5 };

typedef double vector[TASK_PARAMETERS];

typedef struct {
    task task;
    nn_train_options options; /* with the rate, the epochs and any pipelining factor given */
    int nodes;
    double tolerance;
    size_t rows[TASK_ROWS]; /* in the order of the epoch */
    vector weights[MAX_NODES], changes[MAX_NODES], velocities[MAX_NODES], result;
    double history[EPOCHS];
} simulation;

static simulation sim;

/* ---- The simulation ---- */

typedef struct {
    size_t first, count;
} span;

static span part_of(span whole, size_t parts, size_t which)
{
    span part = {whole.first, 0};
    for (size_t k = 0; k <= which; k++) {
        part.first += part.count;
        part.count = whole.count / parts + (k < whole.count % parts);
    }
    return part;
}

/* One step down the gradient of the sum over some rows. Returns the sum of their E. */
static double step(simulation *s, size_t epoch, span rows, double *w, double *velocity)
{
    const nn_design *design = &s->task.design;
    const nn_train_options *o = &s->options;
    vector mean_gradient;
    double count = (double)rows.count;
    double error = serial_error(&s->task, w, s->rows + rows.first, rows.count, o->class_weights,
                                mean_gradient);
    double to_sum = design->loss == NN_MSE ? (double)design->widths[design->layers] / 2 : 1;
    double rate = o->rate * (o->schedule ? 1 - (double)epoch / EPOCHS : 1);
    for (size_t i = 0; i < nn_design_parameters(design); i++) {
        double gradient = count * (to_sum * mean_gradient[i] + o->weight_decay * w[i]);
        velocity[i] = o->momentum * velocity[i] - rate * gradient;
        w[i] += velocity[i];
    }
    return error * count;
}

static void learn(simulation *s, size_t epoch, int node, span rows)
{
    nn_scheme_kind kind = s->options.scheme;
    vector w;
    memcpy(w, s->weights[node], sizeof w);
    double errors = 0;
    if (kind == NN_PSBP || kind == NN_PPBP || kind == NN_PABP)
        for (size_t i = 0; i < rows.count; i++)
            errors += step(s, epoch, (span){rows.first + i, 1}, w, s->velocities[node]);
    else
        errors = step(s, epoch, rows, w, s->velocities[node]);
    s->history[epoch] += errors / (double)s->task.rows;
    for (size_t i = 0; i < TASK_PARAMETERS; i++)
        s->changes[node][i] = w[i] - s->weights[node][i];
}

/* A node hears itself and, under the standard rule, all others; under averaging, those whose
 * numbers differ from its own in one bit. */
static void simulate_exchange(simulation *s, size_t epoch)
{
    bool everyone = s->options.scheme <= NN_PSSD, mean = s->options.combine == NN_COMBINE_MEAN;
    for (int node = 0; node < s->nodes; node++)
        learn(s, epoch, node, part_of((span){0, s->task.rows}, (size_t)s->nodes, (size_t)node));
    for (size_t i = 0; i < TASK_PARAMETERS; i++) {
        double next[MAX_NODES];
        for (int node = 0; node < s->nodes; node++) {
            double heard = 0, weights = 0, changes = 0;
            for (int other = 0; other < s->nodes; other++)
                if (everyone || __builtin_popcount((unsigned)(node ^ other)) <= 1) {
                    heard++;
                    weights += s->weights[other][i];
                    changes += s->changes[other][i];
                }
            next[node] = weights / heard + changes / (mean ? heard : 1);
        }
        s->result[i] = 0;
        for (int node = 0; node < s->nodes; node++) {
            s->weights[node][i] = next[node];
            s->result[i] += next[node] / s->nodes;
        }
    }
}

/* result has every change so far. The workers get it as it was before their last round. */
static void simulate_pipeline(simulation *s, size_t epoch)
{
    size_t workers = (size_t)s->nodes - 1, rounds = s->options.pipelining;
    double share = s->options.combine == NN_COMBINE_MEAN ? 1 / (double)workers : 1;
    for (size_t round = 0; round < rounds; round++) {
        for (int node = 1; node < s->nodes; node++) {
            span own = part_of((span){0, s->task.rows}, workers, (size_t)node - 1);
            learn(s, epoch, node, part_of(own, rounds, round));
            memcpy(s->weights[node], s->result, sizeof(vector));
        }
        for (int node = 1; node < s->nodes; node++)
            for (size_t i = 0; i < TASK_PARAMETERS; i++)
                s->result[i] += share * s->changes[node][i];
    }
}

static void simulate(simulation *s)
{
    memcpy(s->result, s->task.start, sizeof(vector));
    for (int node = 0; node < s->nodes; node++)
        memcpy(s->weights[node], s->task.start, sizeof(vector));
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        uint64_t order = spread_random_key(spread_random_key(SEED, NN_STREAM_ORDER), epoch);
        for (size_t i = 0; i < s->task.rows; i++)
            s->rows[i] = s->options.shuffle ? nn_shuffle(order, s->task.rows, i) : i;
        (s->options.pipelining ? simulate_pipeline : simulate_exchange)(s, epoch);
    }
}

/* ---- Comparing with it ---- */

static simulation *begin(int scheme, int nodes, size_t rows, bool classes)
{
    nn_scheme_kind kind = NN_PSBP + scheme;
    sim = (simulation){.options = {.scheme = kind, .rate = 0.02, .epochs = EPOCHS},
                       .nodes = nodes,
                       .tolerance = 1e-11};
    sim.options.pipelining = kind == NN_PPBP || kind == NN_PPSD ? 3 : 0;
    task_small(&sim.task, rows, classes);
    return &sim;
}

static arch_status train_and_compare(arch_node *node, void *arg)
{
    (void)node;
    const simulation *s = arg;
    learner l = learner_create(&s->task, NN_LAYOUT_AUTO, SEED);
    EXPECT_OK(nn_net_train(l.net, l.data, &s->options));
    vector got;
    net_parameters(l.net, got);
    for (size_t i = 0; i < nn_design_parameters(&s->task.design); i++)
        EXPECT_NEAR(got[i], s->result[i], s->tolerance);
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        EXPECT_NEAR(nn_net_report(l.net)->history[epoch], s->history[epoch], s->tolerance);
    learner_destroy(l);
    return ARCH_OK;
}

static void compare(simulation *s, arch_options machine)
{
    simulate(s);
    machine.rows = s->nodes;
    test_run(&machine, train_and_compare, s);
}

TEST_OVER(each_scheme_matches_its_simulation, 6)
{
    static const int cubes[] = {1, 2, 4, 8, 16}, any[] = {2, 3, 4, 7, 16};
    bool pipelining = _i / 2 == 1;
    for (size_t k = 0; k < COUNT_OF(cubes); k++) {
        simulation *s = begin(_i, pipelining ? any[k] : cubes[k], 29, k % 2);
        compare(s, (arch_options){.private_memory = k == 2 ? ARCH_ON : ARCH_OFF});
    }
}

TEST_OVER(options_change_it_as_they_do_the_simulation, 6)
{
    static const double class_weights[] = {1, 3, 0.1};
    simulation *s = begin(_i, 4, 37, true);
    s->options.combine = NN_COMBINE_MEAN;
    s->options.momentum = 0.5;
    s->options.weight_decay = 0.01;
    s->options.schedule = NN_SCHEDULE_LINEAR;
    s->options.class_weights = class_weights;
    s->options.shuffle = true;
    compare(s, (arch_options){.private_memory = ARCH_ON});
}

TEST_OVER(nodes_and_rounds_may_go_without_patterns, 6)
{
    compare(begin(_i, 8, 5, false), (arch_options){0});
}

/* Several tiles of patterns, and several panels of units. */
TEST_OVER(floats_match_on_every_kernel, 6)
{
    for (size_t k = 0; spread_kernels_ranked(k, ARCH_FLOAT); k++) {
        simulation *s = begin(_i, _i / 2 == 1 ? 2 : 1 + _i / 2 * 3 / 2, TASK_ROWS, false);
        s->task.design =
            (nn_design){2, {4, 19, 18}, ARCH_FLOAT, NN_LOGISTIC, NN_LOGISTIC, .loss = NN_MSE};
        task_draw(&s->task, 2);
        s->options.pipelining = s->options.pipelining > 0;
        s->options.rate = 0.005;
        s->tolerance = 2e-5;
        compare(s, (arch_options){.kernel = spread_kernels_ranked(k, ARCH_FLOAT)->name});
    }
}

TEST(pssd_is_steepest_descent_on_any_cube)
{
    for (int nodes = 1; nodes <= MAX_NODES; nodes *= 4) {
        simulation *s = begin(NN_PSSD - NN_PSBP, nodes, 29, false);
        s->options.momentum = nodes == 4 ? 0.7 : 0;
        nn_train_options descent = {NN_SGD, EPOCHS, NN_BATCH_ALL, s->options.rate * 29 * 3 / 2,
                                    .momentum = s->options.momentum};
        serial_train(&s->task, &descent, SEED, s->result, s->history);
        test_run_on(nodes, 1, train_and_compare, s);
    }
}

static bool look_at_net(const nn_progress *progress, void *arg)
{
    const learner *l = arg;
    nn_score score;
    EXPECT_OK(nn_net_evaluate(l->net, l->data, &score));
    if (progress->epoch == EPOCHS)
        EXPECT_NEAR(score.loss, serial_error(&sim.task, sim.result, NULL, 29, NULL, NULL), 1e-11);
    return true;
}

static arch_status train_watched(arch_node *node, void *arg)
{
    (void)node;
    const simulation *s = arg;
    learner l = learner_create(&s->task, NN_LAYOUT_AUTO, SEED);
    nn_train_options options = s->options;
    options.keep_on_learning = look_at_net;
    options.arg = &l;
    EXPECT_OK(nn_net_train(l.net, l.data, &options));
    learner_destroy(l);
    return ARCH_OK;
}

TEST_OVER(a_callback_sees_the_result_and_disturbs_nothing, 6)
{
    simulation *s = begin(_i, 4, 29, false);
    simulate(s);
    test_run_on(2, 2, train_watched, s);
}

/* ---- Under a model ---- */

typedef struct {
    const simulation *s;
    double seconds;
} timing;

static arch_status time_epoch(arch_node *node, void *arg)
{
    timing *t = arg;
    learner l = learner_create(&t->s->task, NN_LAYOUT_AUTO, SEED);
    EXPECT_OK(nn_net_train(l.net, l.data, &t->s->options));
    if (arch_node_id(node) == 0)
        t->seconds = nn_net_report(l.net)->model_seconds / EPOCHS;
    learner_destroy(l);
    return ARCH_OK;
}

static double epoch_seconds(nn_scheme_kind kind, int nodes, arch_options machine)
{
    timing t = {begin((int)kind - NN_PSBP, nodes, 48, false), 0};
    machine.rows = nodes;
    test_run(&machine, time_epoch, &t);
    return t.seconds;
}

TEST_ALONE(modelled_time_is_the_work_and_the_messages)
{
    const double parameters = 6 * 7 + 8 * 6 + 7 * 3, pass = 4 * 5 * 7 + 6 * (7 * 6 + 6 * 3);
    const arch_options flops = {.machine = &(arch_model){.scalar_rate = 1}};
    /* The passes, the step, two dimensions of sums, the update and the sums of the error. */
    ck_assert_double_eq_tol(epoch_seconds(NN_PSSD, 4, flops),
                            12 * pass + (2 + 2 + 1) * parameters + 2, 3);
    /* The worker's three steps. All the manager's work hides behind them, but for the last sum. */
    ck_assert_double_eq_tol(epoch_seconds(NN_PPSD, 2, flops), 48 * pass + (3 * 2 + 1) * parameters,
                            3);

    /* Messages have no padding, and averaging's are twice as long. */
    const arch_options bytes = {.machine = &(arch_model){.byte_time = 1}};
    double standard = epoch_seconds(NN_PSSD, 2, bytes), sent = parameters * sizeof(double);
    ck_assert_double_eq_tol(epoch_seconds(NN_PASD, 2, bytes) / standard, 2, 0.1);
    ck_assert(standard >= sent && standard < 2.2 * sent);

    const arch_options narrow_panels = {.model = "ipsc2", .kernel = "portable"};
    ck_assert_double_eq_tol(epoch_seconds(NN_PABP, 8, (arch_options){.model = "ipsc2"}),
                            epoch_seconds(NN_PABP, 8, narrow_panels), 1e-9);
    ck_assert(epoch_seconds(NN_PABP, 8, (arch_options){0}) == 0);
}
