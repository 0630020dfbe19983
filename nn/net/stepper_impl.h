/* Takes an optimizer through the epochs, a run of batches at a time. Training and its timing both
 * use it, and do whatever else they must between runs. Every function is collective. */
#ifndef NN_NET_STEPPER_IMPL_H
#define NN_NET_STEPPER_IMPL_H

#include "nn/optimizer/optimizer_impl.h"

typedef struct {
    size_t epoch;     /* epochs done */
    size_t rows;      /* done in the next epoch, */
    double error_sum; /* and the sum of their E */
    uint64_t steps;
} nn_position;

typedef struct {
    nn_optimizer optimizer;
    nn_plan plan;
    nn_position position;
    uint64_t seed;
    const double *class_weights;
    double dropout;
    size_t run_rows; /* whole batches; may be lowered */
    size_t *rows;
} nn_stepper;

typedef struct {
    nn_outcome outcome;
    size_t rows;
    bool ends_epoch;
    double error; /* of the epoch, if it has ended */
} nn_stride;

/* Prepares layout to train on patterns with settings that leave nothing open, and spare state
 * planes after the optimizer's. Release must follow, even after a failure. */
arch_status nn_stepper_init(nn_stepper *stepper, nn_layout *layout, const nn_patterns *patterns,
                            const nn_train_options *settings, uint64_t seed, size_t spare_states);
void nn_stepper_release(nn_stepper *stepper);

/* Does one run, which ends with the epoch at the latest. */
nn_stride nn_stepper_advance(nn_stepper *stepper);

#endif
