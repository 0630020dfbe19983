/* What Python sees of a job while it runs. Nodes run on stacks of their own, where the interpreter
 * must not, so the job's callbacks only leave their news here. */
#ifndef NN_PYTHON_WATCH_IMPL_H
#define NN_PYTHON_WATCH_IMPL_H

#include "nn/nn.h"

enum { ARCHNN_MOST_REMARKS = 64 };

/* Starts as all zeros. */
typedef struct {
    sig_atomic_t interrupt;

    /* A class that is not among these has the weight 1. */
    const char *const *labels;
    const double *label_weights;
    size_t label_count;

    nn_progress progress; /* the latest; only for display, since it changes while it is read */

    /* To be read once the job has ended. */
    nn_remark remarks[ARCHNN_MOST_REMARKS];
    size_t remark_count;
} archnn_watch;

/* Hooks the watch into a job's options. */
void archnn_watch_job(archnn_watch *watch, nn_fit_options *options);

#endif
