/* Inside the training job. */
#ifndef NN_FIT_FIT_IMPL_H
#define NN_FIT_FIT_IMPL_H

#include "nn/fit/fit.h"
#include "nn/train/train_impl.h"

#include <stdatomic.h>

/* A job, as the nodes of one process share it. It outlasts their runs. */
typedef struct {
    const nn_fit_data *data;
    nn_fit_options options;

    /* Only node 0 writes these. */
    nn_model_file *start_file;
    nn_schema *start_schema;
    bool wants_model;
    nn_model *model;
    bool hosts_root;

    /* One node of the process fills the report: node 0 or, where that is not, the first to ask. */
    atomic_flag reporter_chosen;
    bool wants_scores;
    nn_fit_report report;
} nn_job;

/* How much of the default model a job takes. */
typedef struct {
    bool ensemble;
    bool whole; /* also its description of the columns, its layers and its settings */
} nn_recipe_use;

/* start may be NULL. Local. */
nn_recipe_use nn_recipe_use_of(const nn_fit_options *options, const nn_start_file *start);

/* Chooses the design, and fills in the options of the training where the job has other defaults
 * than a net. Collective; fails on every node as nn_design_choose does, or with ARCH_ENOMEM. */
arch_status nn_recipe_choose(const nn_dataset *data, const nn_fit_options *options,
                             const nn_start_file *start, nn_train_options *training,
                             nn_design *design);

/* Scores a training that has run, and test, which may be NULL, into a report, which may be too.
 * Collective; fails on every node with ARCH_ENOMEM. */
arch_status nn_fit_score(const nn_training *training, const nn_dataset *test,
                         nn_fit_report *report);

/* The body of the job's run. */
arch_status nn_job_run(arch_node *node, void *job);

/* Copies a training's report into the job's. Fails with ARCH_ENOMEM. Local. */
arch_status nn_fit_report_take(nn_fit_report *report, const nn_train_report *training);

/* Has the data read as the net's loss needs it. start is the design of a start file, or NULL. */
void nn_reading_suit_loss(nn_dataset_options *reading, const nn_net_options *net,
                          const nn_design *start);

#endif
