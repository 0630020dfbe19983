#include "tests/nn/serial.h"

#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"

#include <math.h>
#include <string.h>

void task_draw(task *t, uint64_t seed)
{
    test_random random = {seed};
    size_t inputs = t->design.widths[0], outputs = t->design.widths[t->design.layers];
    for (size_t i = 0; i < t->rows; i++)
        for (size_t j = 0; j < inputs || j < outputs; j++) {
            if (j < inputs)
                t->inputs[i * inputs + j] =
                    test_random_uniform(&random, -1, 1) + (j == i % outputs);
            if (j < outputs)
                t->targets[i * outputs + j] =
                    t->classes ? j == i % outputs : test_random_uniform(&random, 0.1, 0.9);
        }
    for (size_t i = 0; i < nn_design_parameters(&t->design); i++)
        t->start[i] = test_random_uniform(&random, -0.6, 0.6);
}

void task_small(task *t, size_t rows, bool classes)
{
    t->design = (nn_design){3,
                            {5, 7, 6, 3},
                            ARCH_DOUBLE,
                            NN_TANH,
                            classes ? NN_SOFTMAX : NN_TANH,
                            .loss = classes ? NN_CROSS_ENTROPY : NN_MSE};
    t->classes = classes;
    t->rows = rows;
    task_draw(t, 1);
}

void task_xor(task *t)
{
    *t = (task){.design = {2, {2, 3, 1}, ARCH_DOUBLE, NN_TANH, NN_TANH, .loss = NN_MSE}, .rows = 4};
    task_draw(t, 1);
    memcpy(t->inputs, (const double[]){-1, -1, -1, 1, 1, -1, 1, 1}, 8 * sizeof(double));
    memcpy(t->targets, (const double[]){-0.8, 0.8, 0.8, -0.8}, 4 * sizeof(double));
}

learner learner_create(const task *t, nn_layout_kind layout, uint64_t seed)
{
    const nn_design *d = &t->design;
    nn_arrays arrays = {.rows = t->rows,
                        .input_columns = d->widths[0],
                        .target_columns = d->widths[d->layers],
                        .inputs = t->inputs,
                        .targets = t->targets,
                        .type = ARCH_DOUBLE};
    nn_dataset_options as_they_are = {.type = d->type,
                                      .task = t->classes ? NN_TASK_CLASSIFY : NN_TASK_REGRESS,
                                      .scale = NN_SCALE_NONE};
    nn_net_options options = {.hidden = d->widths + 1,
                              .hidden_count = d->layers - 1,
                              .activation = d->activation,
                              .output_activation = d->output_activation,
                              .loss = d->loss,
                              .layout = layout,
                              .seed = seed};
    learner l;
    EXPECT_OK(nn_dataset_create(arch_self(), &arrays, &as_they_are, &l.data));
    EXPECT_OK(nn_net_create(l.data, &options, &l.net));
    EXPECT_OK(nn_net_set_parameters(l.net, t->start));
    return l;
}

void learner_destroy(learner l)
{
    nn_net_destroy(l.net);
    nn_dataset_destroy(l.data);
}

void net_parameters(nn_net *net, double *parameters)
{
    EXPECT_OK(nn_net_get_parameters(net, parameters));
    arch_broadcast(arch_world(arch_self()), parameters,
                   nn_design_parameters(nn_net_design(net)) * sizeof(double), 0);
}

static void activate(nn_activation kind, size_t n, double *x)
{
    double total = 0;
    for (size_t j = 0; j < n; j++) {
        x[j] = kind == NN_TANH       ? tanh(x[j])
               : kind == NN_LOGISTIC ? 1 / (1 + exp(-x[j]))
               : kind == NN_RELU     ? fmax(x[j], 0)
               : kind == NN_SOFTMAX  ? exp(x[j])
                                     : x[j];
        total += x[j];
    }
    for (size_t j = 0; kind == NN_SOFTMAX && j < n; j++)
        x[j] /= total;
}

/* Turns dE/dy into dE/dx, for y = activation(x). */
static void derive(nn_activation kind, size_t n, const double *y, double *d)
{
    double mean = 0;
    for (size_t j = 0; j < n; j++)
        mean += y[j] * d[j];
    for (size_t j = 0; j < n; j++)
        d[j] = kind == NN_TANH       ? d[j] * (1 - y[j] * y[j])
               : kind == NN_LOGISTIC ? d[j] * y[j] * (1 - y[j])
               : kind == NN_RELU     ? d[j] * (y[j] > 0)
               : kind == NN_SOFTMAX  ? y[j] * (d[j] - mean)
                                     : d[j];
}

/* One output's term of the loss, and its derivative by y. */
static double loss(const nn_design *design, double y, double target, double *slope)
{
    if (design->loss == NN_MSE) {
        double outputs = (double)design->widths[design->layers];
        *slope = 2 * (y - target) / outputs;
        return (y - target) * (y - target) / outputs;
    }
    bool both_sides = design->output_activation == NN_LOGISTIC;
    *slope = -target / y + (both_sides ? (1 - target) / (1 - y) : 0);
    return -target * log(y) - (both_sides ? (1 - target) * log(1 - y) : 0);
}

static nn_activation activation_of(const nn_design *design, size_t layer)
{
    return layer + 1 < design->layers ? design->activation : design->output_activation;
}

/* Returns one pattern's loss times scale, and adds its gradient to g. */
static double backpropagate(const task *t, const double *w, size_t row, double scale, double *g)
{
    const nn_design *design = &t->design;
    const size_t *n = design->widths, last = design->layers;
    double s[TASK_LAYERS + 1][TASK_WIDTH] = {0}, d[TASK_LAYERS + 1][TASK_WIDTH] = {0}, error = 0;
    memcpy(s[0], &t->inputs[row * n[0]], n[0] * sizeof(double));

    size_t at = 0;
    for (size_t l = 0; l < last; at += (n[l] + 1) * n[l + 1], l++) {
        for (size_t j = 0; j < n[l + 1]; j++) {
            s[l + 1][j] = w[at + n[l] * n[l + 1] + j];
            for (size_t i = 0; i < n[l]; i++)
                s[l + 1][j] += w[at + j * n[l] + i] * s[l][i];
        }
        activate(activation_of(design, l), n[l + 1], s[l + 1]);
    }
    for (size_t j = 0; j < n[last]; j++)
        error += loss(design, s[last][j], t->targets[row * n[last] + j], &d[last][j]);

    for (size_t l = last; g && l-- > 0;) {
        at -= (n[l] + 1) * n[l + 1];
        derive(activation_of(design, l), n[l + 1], s[l + 1], d[l + 1]);
        for (size_t j = 0; j < n[l + 1]; j++) {
            g[at + n[l] * n[l + 1] + j] += scale * d[l + 1][j];
            for (size_t i = 0; i < n[l]; i++) {
                g[at + j * n[l] + i] += scale * d[l + 1][j] * s[l][i];
                d[l][i] += d[l + 1][j] * w[at + j * n[l] + i];
            }
        }
    }
    return scale * error;
}

double serial_error(const task *t, const double *parameters, const size_t *rows, size_t count,
                    const double *class_weights, double *gradient)
{
    size_t outputs = t->design.widths[t->design.layers];
    if (gradient)
        memset(gradient, 0, nn_design_parameters(&t->design) * sizeof(double));
    double error = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        double weight = class_weights ? 0 : 1;
        for (size_t j = 0; class_weights && j < outputs; j++)
            weight += class_weights[j] * t->targets[row * outputs + j];
        error += backpropagate(t, parameters, row, weight / (double)count, gradient);
    }
    return error;
}

static size_t train_vogl(const task *t, const nn_train_options *s, double *kept, double *history)
{
    size_t count = nn_design_parameters(&t->design), rejected = 0;
    double w[TASK_PARAMETERS], g[TASK_PARAMETERS], best_g[TASK_PARAMETERS] = {0};
    double delta[TASK_PARAMETERS] = {0}, best = INFINITY, eta = s->rate;
    memcpy(w, t->start, sizeof w);

    for (size_t epoch = 0; epoch < s->epochs; epoch++) {
        double e = history[epoch] = serial_error(t, w, NULL, t->rows, s->class_weights, g);
        for (size_t i = 0; i < count; i++)
            e += s->weight_decay / 2 * w[i] * w[i];
        bool accepted = e < best;
        rejected += !accepted;
        best = accepted ? e : best;
        double up = s->acceleration ? s->acceleration : 1.05;
        double down = s->deceleration ? s->deceleration : 0.7;
        eta *= accepted ? up : down;
        for (size_t i = 0; i < count; i++) {
            if (accepted) {
                kept[i] = w[i];
                best_g[i] = g[i] + s->weight_decay * w[i];
            }
            delta[i] = (accepted ? s->momentum : 0) * delta[i] - eta * best_g[i];
            w[i] = kept[i] + delta[i];
        }
    }
    return rejected;
}

/* The change of one weight, whose state is m and v. */
static double change(const nn_train_options *s, double rate, double step, double w, double g,
                     double *m, double *v)
{
    bool decoupled = s->optimizer == NN_ADAMW;
    g += decoupled ? 0 : s->weight_decay * w;
    if (s->optimizer == NN_SGD)
        return *m = s->momentum * *m - rate * g;
    if (s->optimizer == NN_RPROP) {
        double turn = *m * g;
        *v = step == 1 ? rate : turn > 0 ? fmin(*v * 1.2, 50) : turn < 0 ? fmax(*v / 2, 1e-6) : *v;
        *m = turn < 0 ? 0 : g;
        return *m > 0 ? -*v : *m < 0 ? *v : 0;
    }
    *m = s->momentum * *m + (1 - s->momentum) * g;
    *v = 0.999 * *v + 0.001 * g * g;
    double mean = *m / (1 - pow(s->momentum, step)), square = *v / (1 - pow(0.999, step));
    return -rate * (mean / (sqrt(square) + 1e-8) + (decoupled ? s->weight_decay * w : 0));
}

static double scheduled_rate(const nn_train_options *s, size_t epoch)
{
    double x = (double)epoch / (double)s->epochs;
    const double factors[] = {1, 1, 1 - x, pow(cos(x * atan(1) * 2), 2),
                              pow(0.1, (x >= 0.5) + (x >= 0.75))};
    return s->rate * factors[s->schedule];
}

size_t serial_train(const task *t, const nn_train_options *s, uint64_t seed, double *w,
                    double *history)
{
    if (s->optimizer == NN_VOGL)
        return train_vogl(t, s, w, history);

    double g[TASK_PARAMETERS], m[TASK_PARAMETERS] = {0}, v[TASK_PARAMETERS] = {0}, step = 0;
    size_t size = s->batch < t->rows ? s->batch : t->rows, rows[TASK_ROWS];
    memcpy(w, t->start, sizeof t->start);
    for (size_t epoch = 0; epoch < s->epochs; epoch++) {
        uint64_t order = spread_random_key(spread_random_key(seed, NN_STREAM_ORDER), epoch);
        for (size_t i = 0; i < t->rows; i++)
            rows[i] = nn_shuffle(order, t->rows, i);
        history[epoch] = 0;
        for (size_t first = 0; first < t->rows; first += size) {
            size_t count = t->rows - first < size ? t->rows - first : size;
            double error = serial_error(t, w, rows + first, count, s->class_weights, g);
            history[epoch] += error * (double)count / (double)t->rows;
            step++;
            for (size_t i = 0; i < nn_design_parameters(&t->design); i++)
                w[i] += change(s, scheduled_rate(s, epoch), step, w[i], g[i], &m[i], &v[i]);
        }
    }
    return 0;
}
