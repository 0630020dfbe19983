/* The parts of nnsim train: its arguments (train_flags.c), its job (train.c), and what it says and
 * draws (train_report.c). */
#ifndef NN_NNSIM_NETWORK_TRAIN_IMPL_H
#define NN_NNSIM_NETWORK_TRAIN_IMPL_H

#include "nn/nnsim/cli/cli_impl.h"

/* All that the arguments ask for. */
typedef struct {
    nn_fit_data data;
    nn_fit_options options;
    const char *plot;
    const char *machine;       /* to model, or NULL */
    const char *class_weights; /* as typed */
} cli_train_request;

/* Does the job, and returns the exit status. */
int cli_train_run(const cli_train_request *request);

/* Reads "1,5" or "yes=5,no=1" into one weight for each class. Fails with ARCH_EINVAL. */
arch_status cli_class_weights_parse(const char *text, const nn_schema *schema, double *weights);

/* Say what is about to be trained, and how far it has come. */
void cli_training_announce(const nn_fit_report *job);
void cli_training_progress(const nn_progress *progress, void *arg);

/* Prints the results, as text or as JSON. */
arch_status cli_training_print(const cli_train_request *request, const nn_fit_report *job);

/* Draws the learning curves. */
arch_status cli_training_plot(const nn_fit_report *job, const char *path);

#endif
