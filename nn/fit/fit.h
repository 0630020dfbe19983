/* The training job, for a program that is not itself parallel: it reads the data, chooses the
 * machine, trains a net in a run of its own, and saves and scores the result. */
#ifndef NN_FIT_FIT_H
#define NN_FIT_FIT_H

#include "nn/model/model.h"
#include "nn/train/train.h"

ARCH_BEGIN_API

/* Gives options that name no grid the default for a layout: ARCH_GRID, or else 4 by 8 for the
 * spread layout and a node per core for the others. Needs no run. */
void nn_machine_choose(arch_options *options, nn_layout_kind layout);

/* What a run computes on. */
typedef struct {
    int rows, columns;
    int workers, ranks; /* the workers are those of the caller's rank */
    const char *kernel; /* the name of the SIMD kernels */
    bool modelled;
    arch_model model; /* if modelled */
} nn_machine;

/* Describes the node's run. Local. */
nn_machine nn_machine_of(const arch_node *node);

/* The patterns of a job. Only the process that hosts node 0 needs the files or the arrays. */
typedef struct {
    /* The first of these that is not NULL gives the patterns to train on. */
    const nn_arrays *arrays;
    const nn_synthetic *synthetic; /* a fifth as many more are made to test on */
    const char *path;

    const char *test;                            /* a file to score the result on, or NULL */
    const char *test_targets;                    /* a file of its own that holds its targets */
    const char *validation, *validation_targets; /* likewise, for training.validation_data */

    /* Typed columns, in place of the patterns to train on and of the file to validate on. The
     * options choose among their columns as among a file's. */
    const nn_frame *frame, *validation_frame;
} nn_fit_data;

/* What a job has settled and done. */
typedef struct {
    nn_design design;
    nn_schema *schema;
    nn_layout_kind layout;
    nn_machine machine;
    nn_train_report training;
    size_t rows, test_rows; /* of the data, and of the test data if there is any */
    nn_score score, test_score;
    /* On the validation patterns, if there are any: of the nets that did not train on them, and of
     * always answering the mean target of the training patterns. */
    nn_score held_out_score, guess_score;
} nn_fit_report;

/* Calls from a job to its caller. Each may be NULL, and gets training.arg. A status other than
 * ARCH_OK ends the job. */
typedef struct {
    /* On node 0, when the data has been read, or with `test` the test or validation data. */
    void (*loaded)(const nn_dataset *data, bool test, void *arg);
    /* On node 0: fills in a weight for each class, in place of training.class_weights. */
    arch_status (*weigh_classes)(const nn_schema *schema, double *weights, void *arg);
    /* Once in every process, just before the first step. The report has no results yet. */
    arch_status (*begin)(const nn_fit_report *report, void *arg);
} nn_fit_hooks;

/* A job trains the default model of doc/recipe.md, an ensemble, and each option changes one thing
 * about that. But an optimizer, a scheme, the spread layout or a machine model asks for one plain
 * net, unless members or folds are given too. A start file says which of the two it holds. */
typedef struct {
    nn_dataset_options data;
    nn_net_options net;
    nn_train_options training; /* here every callback is called by one node alone */
    size_t members;            /* of an ensemble; default: as many as the folds, or 6 */

    /* A model file to write, or NULL. Unless training names a checkpoint, one is kept in
     * SAVE.autosave after a few seconds or when interrupted, and removed once the model is saved.
     * If that fails, the model is written elsewhere, and the message says where. */
    const char *save;

    /* Unless it names one, the grid is a resumed checkpoint's, or else nn_machine_choose's, or the
     * nearest to that which a scheme can use. */
    arch_options machine;

    /* A net that starts from one of our files keeps its columns, labels and scaling, and its
     * precision unless data.type is double. These two take them from the data and data.type. */
    bool weights_only, convert;

    nn_fit_hooks hooks;
} nn_fit_options;

/* Does a job on all cores. It makes a model for the caller to destroy and a report to release; like
 * options, each may be NULL. Called outside a run. Under a launcher every process calls it and gets
 * the report, and all but the one that hosts node 0 get NULL for the model.
 * Fails as nn_dataset_load, nn_net_create, nn_net_train and nn_net_save do, and with
 * ARCH_EINTERRUPTED if training.interrupt stopped it. There is then no model, but the report says
 * how far the job came. A checkpoint that cannot be written costs neither: it is a failure only if
 * both are NULL, and then after the model has been saved. */
arch_status nn_fit_job(const nn_fit_data *data, const nn_fit_options *options, nn_model **model,
                       nn_fit_report *report);

/* Frees what a report holds, and zeroes it. */
void nn_fit_report_release(nn_fit_report *report);

/* Do the job of nn_fit_job for arrays and for a file, without a report, and fail as it does. */
arch_status nn_fit(const nn_arrays *arrays, const nn_fit_options *options, nn_model **model);
arch_status nn_fit_file(const char *path, const nn_fit_options *options, nn_model **model);

ARCH_END_API

#endif
