/* Small tasks for the tests of training, and backpropagation on them in plain serial loops. */
#ifndef TESTS_NN_SERIAL_H
#define TESTS_NN_SERIAL_H

#include "nn/nn.h"
#include "tests/support/test.h"

enum { TASK_ROWS = 160, TASK_WIDTH = 20, TASK_LAYERS = 4, TASK_PARAMETERS = 600 };

typedef struct {
    nn_design design;
    bool classes; /* one-hot targets */
    size_t rows;
    double inputs[TASK_ROWS * TASK_WIDTH], targets[TASK_ROWS * TASK_WIDTH];
    double start[TASK_PARAMETERS]; /* the parameters to begin with */
} task;

/* Fills in random patterns and parameters, given design, classes and rows. */
void task_draw(task *t, uint64_t seed);

/* 5-7-6-3, or 2-3-1 on the four patterns of XOR, in double precision. Both have tanh units. */
void task_small(task *t, size_t rows, bool classes);
void task_xor(task *t);

/* Inside a run: the task's patterns as they are, and a net at its starting parameters. */
typedef struct {
    nn_dataset *data;
    nn_net *net;
} learner;

learner learner_create(const task *t, nn_layout_kind layout, uint64_t seed);
void learner_destroy(learner l);

/* The net's parameters, on every node. */
void net_parameters(nn_net *net, double *parameters);

/* E over the listed rows (NULL: the first count) and, unless gradient is NULL, dE/dw. */
double serial_error(const task *t, const double *parameters, const size_t *rows, size_t count,
                    const double *class_weights, double *gradient);

/* Trains from t->start to w, with settings s in which nothing is left open, and without dropout or
 * validation. Returns the number of steps that Vogl's method rejected. */
size_t serial_train(const task *t, const nn_train_options *s, uint64_t seed, double *w,
                    double *history);

#endif
