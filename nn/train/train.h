/* Training a net. */
#ifndef NN_TRAIN_TRAIN_H
#define NN_TRAIN_TRAIN_H

#include "nn/base/remark.h"
#include "nn/net/net.h"
#include "nn/train/scheme.h"

#include <signal.h>
#include <stdbool.h>

ARCH_BEGIN_API

typedef enum {
    NN_OPTIMIZER_DEFAULT, /* Vogl, or Adam with mini-batches, dropout or a schedule */
    NN_VOGL,
    NN_SGD,
    NN_ADAM,
    NN_ADAMW,
    NN_RPROP,
    NN_CG /* conjugate gradients */
} nn_optimizer_kind;

/* How the rate of SGD, Adam and AdamW falls over the epochs. */
typedef enum {
    NN_SCHEDULE_DEFAULT, /* constant */
    NN_SCHEDULE_CONSTANT,
    NN_SCHEDULE_LINEAR, /* to zero */
    NN_SCHEDULE_COSINE, /* to zero */
    NN_SCHEDULE_STEP    /* to a tenth after half the epochs, a hundredth after three quarters */
} nn_schedule;

/* Why training ended. */
typedef enum {
    NN_END_EPOCHS,
    NN_END_CONVERGED,  /* steps no longer change the weights */
    NN_END_EARLY_STOP, /* the validation error stopped falling */
    NN_END_CALLER,     /* keep_on_learning said so */
    NN_END_INTERRUPTED
} nn_ending;

/* Spellings, indexed by the values above and ended by NULL. */
extern const char *const nn_optimizer_names[];
extern const char *const nn_schedule_names[];
extern const char *const nn_ending_names[];

/* For the settings that are real numbers, where 0 asks for the default: really none. */
#define NN_NONE (-1.0)

/* For batch: every pattern in every step. */
#define NN_BATCH_ALL SIZE_MAX

/* Where training stands. */
typedef struct {
    size_t epoch;            /* epochs done, those before a resumed checkpoint included */
    size_t epochs;           /* the most that will be done */
    double error;            /* E as measured in the last epoch */
    double validation_error; /* after the last epoch; NaN without a validation split */
    double rate;             /* the learning rate now */
    double seconds;          /* since this call began to train */
    double seconds_left;     /* an estimate, should all epochs be needed */
    double mcups;
} nn_progress;

typedef struct {
    /* Naming one also turns off the default's weight decay or validation split. */
    nn_optimizer_kind optimizer;
    size_t epochs;   /* see doc/training.md for this and the other defaults */
    size_t batch;    /* patterns in a step; 1 is on-line training. Default: all */
    double rate;     /* default: Vogl 0.75, CG 0.1, SGD and RPROP 0.01, Adam and AdamW 0.001 */
    double momentum; /* of SGD and Vogl (default 0.9), or Adam's first beta */
    nn_schedule schedule;
    double weight_decay; /* adds decay * w to every gradient; decoupled for AdamW */
    double dropout;      /* the share of hidden units dropped in each step */

    /* The steps multiply in 16-bit fixed point, in the layers that are faster so. It needs a net in
     * float and the replicated layout. Weights, scores and the model stay float. */
    bool fixed16;

    /* These two are for an ensemble, and so for a job alone. */
    double lasso; /* of Adam and AdamW: each step moves the first layer rate * lasso to 0 */
    double label_smoothing; /* of cross-entropy; held-out rows then sharpen the outputs again */

    const double *class_weights; /* one for each output, or NULL */
    bool balance_classes;        /* weigh each class by the inverse of its frequency instead */

    /* One of the next three holds patterns out, to find the best epoch. Repeats of a pattern, and
     * those of one group or time, are held out together. */
    double validation; /* their share, class by class; in a report, 1 stands for validation_data */
    size_t folds;      /* for an ensemble: each member holds out one of so many parts */
    const nn_dataset *validation_data; /* its patterns that are not also trained on */
    size_t patience; /* epochs without a better validation error before training stops */

    /* A scheme takes the place of optimizer and batch, and needs the replicated layout. It adds
     * nothing unasked, not even momentum; doc/schemes.md gives its default rate. */
    nn_scheme_kind scheme;
    nn_combination combine;
    size_t pipelining; /* the rounds in an epoch of NN_PPBP or NN_PPSD; default: 1 */
    bool shuffle;      /* deal the patterns to the nodes afresh in each epoch, not once in order */

    /* A file to save to regularly, when interrupted and at the end. If it is the checkpoint of
     * another training, this one is refused. */
    const char *checkpoint;
    double checkpoint_seconds; /* default: 3 at first, and growing to 60 */
    /* A checkpoint to continue from. It supplies the weights, the seed and the settings above; one
     * given here must agree with it, except epochs. As nn_net_options.init it gives the net. */
    const char *resume;
    /* Training stops soon after this is nonzero in any process. For a signal handler to set. */
    const volatile sig_atomic_t *interrupt;

    /* Called on every node after each epoch, so it may evaluate or save the net. Training goes
     * on while all nodes return true. */
    bool (*keep_on_learning)(const nn_progress *progress, void *arg);
    /* Called on node 0 alone: once with no error yet (NaN), then after each epoch. */
    void (*progress)(const nn_progress *progress, void *arg);
    /* Called on node 0 alone, as when a checkpoint cannot be written. */
    void (*remark)(const nn_remark *remark, void *arg);
    void *arg;

    /* Vogl's method multiplies its rate by these after a step that lowers the error (default 1.05)
     * and after one that does not (default 0.7). */
    double acceleration, deceleration;
} nn_train_options;

/* What the last training did. */
typedef struct {
    nn_train_options settings; /* as used, defaults filled in; pointers are NULL */
    uint64_t seed;
    const char *strategy; /* the name of the way in which the steps were taken */
    nn_ending ending;
    size_t epochs, earlier_epochs; /* all, and those of them that a resumed checkpoint had done */
    const double *history;         /* E as measured in each epoch */
    const double *validation_history; /* NULL without a validation split */
    size_t best_epoch;                /* counted from 1; 0 without a validation split */
    size_t training_patterns, validation_patterns;
    double seconds, mcups; /* on node 0's clock */
    double model_seconds;  /* of this call's steps alone, under a machine model; otherwise 0 */
    double model_mcups;    /* likewise; of the steps that did full work, as mcups is */
    /* Where the latest checkpoint is, or NULL. That of an interrupted training goes elsewhere if
     * it cannot go to options.checkpoint. */
    const char *checkpoint;
    char checkpoint_failure[512]; /* why the last did not reach options.checkpoint, or "" */
} nn_train_report;

/* The name of the scheme or the optimizer in a report's settings. */
const char *nn_method_name(const nn_train_options *settings);

/* Trains net on data. Collective; every node passes the same options. Afterwards the net holds
 * the best weights by validation error, or else the optimizer's result.
 * Fails on every node with ARCH_EINVAL for settings that do not go together, ARCH_ENUMERIC when
 * the error diverges, ARCH_ENOMEM, or the errors of reading a checkpoint; one that was made on
 * other data is ARCH_EFORMAT. A checkpoint that cannot be written on the way only draws a remark.
 * If the last one cannot, the call fails, but the net is trained all the same. */
arch_status nn_net_train(nn_net *net, const nn_dataset *data, const nn_train_options *options);

/* The report of the training in progress (for its callbacks) or last done; NULL before any.
 * It belongs to the net, and is valid until training goes on. Local. */
const nn_train_report *nn_net_report(const nn_net *net);

ARCH_END_API

#define nn_net_train(...) (ARCH_HERE, nn_net_train(__VA_ARGS__))

#endif
