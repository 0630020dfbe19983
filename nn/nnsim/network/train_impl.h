/* The parts of nnsim train: its arguments (train_flags.c), its work (train.c), and what it says
 * (train_report.c) and draws (train_plot.c). */
#ifndef NN_NNSIM_NETWORK_TRAIN_IMPL_H
#define NN_NNSIM_NETWORK_TRAIN_IMPL_H

#include "nn/data/dataset.h"
#include "nn/fit/fit_impl.h"
#include "nn/nnsim/cli/cli_impl.h"
#include "nn/train/train.h"

/* All that the arguments ask for. Nodes share it, and only read it. */
typedef struct {
    const char *data, *test, *test_targets;
    const char *model, *plot;
    const char *machine;       /* to model, or NULL */
    const char *class_weights; /* as typed */
    bool weights_only;         /* take no schema from net.init */
    nn_heritage heritage;      /* of net.init */
    nn_synthetic synthetic;    /* instead of data, if it has rows */
    nn_dataset_options reading;
    nn_net_options net;
    nn_train_options training;
} cli_train_job;

/* Does the job, which writes these outputs, and returns the exit status. */
int cli_train_run(cli_train_job *job, const cli_file *outputs);

/* Reads "1,5" or "yes=5,no=1" into one weight for each class. Fails with ARCH_EINVAL. */
arch_status cli_class_weights_parse(const char *text, const nn_schema *schema, double *weights);

/* A net in training, as node 0 reports it. */
typedef struct {
    const cli_train_job *job;
    arch_node *node;
    nn_dataset *data, *test;
    nn_net *net;
    nn_score data_score, test_score;
    bool announced;
    size_t earlier_epochs; /* those of a resumed checkpoint */
} cli_training;

/* The progress callback. arg is the cli_training. */
void cli_training_progress(const nn_progress *progress, void *arg);

/* Prints the results, as text or as JSON. */
arch_status cli_training_print(const cli_training *training);

/* Draws the learning curves. */
arch_status cli_training_plot(const cli_training *training, const char *path);

#endif
