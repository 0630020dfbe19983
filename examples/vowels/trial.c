#include "trial.h"

#include "../export.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const trial *t;
    size_t most;
    bool timing;
    outcome result;
    double milliseconds;
} job;

/* What each node keeps. */
typedef struct {
    nn_dataset *data;
    nn_net *net;
    bool reached;
    double accuracy;
} learner;

/* A vowel is right when its output is the largest. */
static bool falls_short(const nn_progress *progress, void *arg)
{
    (void)progress;
    learner *self = arg;
    nn_score score;
    if (nn_net_evaluate(self->net, self->data, &score) != ARCH_OK)
        arch_abort(arch_error_status(), "%s", arch_error_message());
    self->accuracy = score.accuracy;
    self->reached = 100 * score.accuracy >= GOAL_PERCENT;
    return !self->reached;
}

static nn_arrays arrays_of(const frames *patterns)
{
    return (nn_arrays){PATTERNS,           INPUTS, VOWELS, patterns->inputs, patterns->targets,
                       .type = ARCH_DOUBLE};
}

/* As in the paper: logistic units, and weights from 0 to 1. */
static arch_status set_up(const trial *t, learner *self)
{
    double parameters[(INPUTS + 1) * MAX_HIDDEN + (MAX_HIDDEN + 1) * VOWELS];
    unsigned short random[3] = {0x330E, (unsigned short)t->seed, (unsigned short)(t->seed >> 16)};
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++)
        parameters[i] = erand48(random);

    const nn_arrays arrays = arrays_of(t->patterns);
    const nn_net_options shape = {&t->hidden, 1, NN_LOGISTIC, NN_LOGISTIC, .loss = NN_MSE};
    arch_status status = nn_dataset_create(arch_self(), &arrays, NULL, &self->data);
    if (status == ARCH_OK)
        status = nn_net_create(self->data, &shape, &self->net);
    return status == ARCH_OK ? nn_net_set_parameters(self->net, parameters) : status;
}

/* The end of the run frees what the nodes hold. */
static arch_status train(arch_node *node, void *arg)
{
    job *work = arg;
    learner self = {0};
    const nn_train_options training = {.scheme = work->t->scheme,
                                       .pipelining = work->t->pipelining,
                                       .rate = work->t->rate,
                                       .epochs = work->most,
                                       .keep_on_learning = work->timing ? NULL : falls_short,
                                       .arg = &self};
    arch_status status = set_up(work->t, &self);
    if (status == ARCH_OK)
        status = nn_net_train(self.net, self.data, &training);
    if (status == ARCH_OK && arch_node_id(node) == 0) {
        const nn_train_report *report = nn_net_report(self.net);
        work->result = (outcome){self.reached ? (double)report->epochs : NAN,
                                 round(PATTERNS * (1 - self.accuracy))};
        work->milliseconds = 1000 * report->model_seconds / (double)report->epochs;
    }
    return status;
}

/* The net is too small for a second worker to pay. */
static arch_status run(job *work)
{
    const arch_options machine = {.rows = 1 << work->t->cube,
                                  .workers = 1,
                                  .model = work->timing ? "ipsc2" : NULL,
                                  .mpi = ARCH_OFF};
    return arch_run(&machine, train, work);
}

arch_status trial_learn(const trial *t, size_t most, outcome *result)
{
    arch_progress("training by %s on a %d-cube, with %zu hidden units at rate %g",
                  nn_scheme_names[t->scheme], t->cube, t->hidden, t->rate);
    job work = {.t = t, .most = most};
    arch_status status = run(&work);
    *result = work.result;
    return status;
}

arch_status trial_time_epoch(const trial *t, double *milliseconds)
{
    job work = {.t = t, .most = 10, .timing = true}; /* the nodes start a little apart */
    arch_status status = run(&work);
    *milliseconds = work.milliseconds;
    return status;
}

arch_status trial_export(const frames *patterns, const char *path)
{
    const nn_arrays arrays = arrays_of(patterns);
    return export_patterns(path, &arrays, NULL);
}
