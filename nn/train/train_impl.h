/* Inside a training. */
#ifndef NN_TRAIN_TRAIN_IMPL_H
#define NN_TRAIN_TRAIN_IMPL_H

#include "nn/net/net_impl.h"
#include "nn/train/optimizer/optimizer_impl.h"

/* ---- Settings ---- */

/* The settings of a training: its options once every default is filled in. There, zero means zero,
 * batch may be NN_BATCH_ALL, and pointers are NULL. These functions are local. */

/* Fills in the defaults for data, and checks the result. */
arch_status nn_settings_choose(const nn_train_options *options, const nn_dataset *data,
                               nn_train_options *settings);

/* The same for timing steps, which needs no data. */
arch_status nn_settings_for_bench(const nn_bench_options *options, nn_train_options *settings);

/* Fails with ARCH_EINVAL for a value out of range or values that do not go together. */
arch_status nn_settings_check(const nn_train_options *settings, size_t patterns);

/* The class and the name of what takes the steps: the scheme, or else the optimizer. */
const nn_optimizer_ops *nn_settings_class(const nn_train_options *settings);
const char *nn_settings_method(const nn_train_options *settings);

/* What training so on all these patterns asks of a layout. Inside a run. */
nn_demand nn_settings_demand(const nn_train_options *settings, size_t patterns);

/* The learning rate for an epoch, counted from 0. */
double nn_settings_rate(const nn_train_options *settings, size_t epoch);

/* ---- Split ---- */

/* Holding patterns out for validation. */

typedef struct {
    nn_patterns training, validation;
    spread_matrix *copies[2][2]; /* behind those two: inputs and targets */
} nn_split;

/* How many of a class's members are held out: the nearest to their share that leaves some in both
 * parts. A class of one is trained on. */
size_t nn_split_quota(size_t members, double share);

/* Copies data into two parts, in its own order. Which rows are held out depends on the seed and
 * the classes alone. With a share of 0 nothing is copied. Collective; fails on every node with
 * ARCH_EINVAL or ARCH_ENOMEM. Release must follow, even after a failure. */
arch_status nn_split_init(nn_split *split, const nn_dataset *data, double share, uint64_t seed);
void nn_split_release(nn_split *split);

/* ---- Stepper ---- */

/* Takes an optimizer through the epochs, a run of batches at a time. Training and its timing both
 * use it, and do whatever else they must between runs. Every function is collective. */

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

/* ---- Snapshot ---- */

/* The scalars of a checkpoint, and their form in its metadata. These functions are local. */

typedef struct {
    nn_train_options settings;
    bool class_weights; /* whether there are any, given or derived */
    uint64_t seed;
    size_t patterns;
    size_t nodes;         /* under a scheme, whose nodes each have a state; otherwise 0 */
    uint64_t fingerprint; /* of the encoded data */

    nn_position position;
    size_t best_epoch;
    bool converged;
    double rate, memory[NN_OPTIMIZER_MEMORY]; /* the optimizer's */
} nn_snapshot;

/* A JSON object of strings, exact and the same in every locale. The caller frees it with free.
 * Fails with ARCH_ENOMEM. */
arch_status nn_snapshot_to_json(const nn_snapshot *snapshot, char **json);

/* The inverse, for the file at path. Fails with ARCH_EFORMAT. */
arch_status nn_snapshot_from_json(const char *json, const char *path, nn_snapshot *snapshot);

/* Fails with ARCH_EINVAL, naming it, if a setting that options give is not the snapshot's. */
arch_status nn_snapshot_match(const nn_snapshot *snapshot, const nn_train_options *options);

/* ---- Trainer ---- */

/* One call of nn_net_train. Every function is collective, and fails alike on every node. */

typedef struct {
    nn_net *net;
    const nn_dataset *data;
    const nn_train_options *options;
    nn_snapshot snapshot; /* its position and optimizer are current only in a checkpoint */
    nn_split split;
    nn_stepper stepper;
    double *class_weights;
    nn_origin *origin; /* the checkpoint being resumed, during set-up */
} nn_trainer;

/* Gets ready to train, from the start or from a checkpoint. Release must follow, even after a
 * failure. */
arch_status nn_trainer_init(nn_trainer *trainer, nn_net *net, const nn_dataset *data,
                            const nn_train_options *options);
void nn_trainer_release(nn_trainer *trainer);

/* Makes room in the net's histories for so many epochs. */
arch_status nn_trainer_reserve(nn_trainer *trainer, size_t epochs);

/* Opens the checkpoint to resume, checks it against the net, the data and the options, and takes
 * its snapshot. Once the layout is prepared, restore reads the rest. */
arch_status nn_checkpoint_open(nn_trainer *trainer);
arch_status nn_checkpoint_restore(nn_trainer *trainer);

arch_status nn_checkpoint_write(nn_trainer *trainer);

#endif
