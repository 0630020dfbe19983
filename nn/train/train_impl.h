/* Inside a training. Unless it says that it is local, a function is collective and fails alike on
 * every node. */
#ifndef NN_TRAIN_TRAIN_IMPL_H
#define NN_TRAIN_TRAIN_IMPL_H

#include "nn/net/net_impl.h"
#include "nn/train/method_impl.h"

#include <sys/stat.h>

/* ---- Settings: a training's options once every default is filled in. There, zero means zero,
 * batch may be NN_BATCH_ALL, and pointers are NULL. All local. ---- */

/* Fills in the defaults for such data, and checks the result. */
arch_status nn_settings_choose(const nn_train_options *o, size_t patterns, nn_task task,
                               nn_train_options *settings);

/* Fails with ARCH_EINVAL for a value out of range or values that do not go together. */
arch_status nn_settings_check(const nn_train_options *s, size_t patterns);

/* The learning rate for an epoch, counted from 0. */
double nn_settings_rate(const nn_train_options *settings, size_t epoch);

/* What training on so many patterns asks of a layout and of memory. */
nn_demand nn_settings_demand(const nn_train_options *settings, size_t patterns);

/* The share of the data's own patterns that a net does not train on. */
static inline double nn_settings_held_share(const nn_train_options *settings)
{
    return settings->validation < 1 ? settings->validation : 0;
}

/* ---- The validation split ---- */

typedef struct nn_snapshot nn_snapshot;
typedef struct nn_training nn_training;

enum { NN_PATTERN_MATRICES = 3, NN_NEVER_HELD = UCHAR_MAX };

typedef struct {
    nn_patterns training, validation; /* the latter's matrices have its rows alone, fold by fold */
    nn_folds folds;
    nn_copies order;
    spread_matrix *copies[2][NN_PATTERN_MATRICES];
} nn_split;

/* How many of a class's members are held out: the nearest to their share that leaves some in both
 * parts. A class of one is trained on. Local. */
size_t nn_split_quota(size_t members, double share);

/* Fails with ARCH_EINVAL unless there can be so many folds; 0 asks for none. Local. */
arch_status nn_folds_check(size_t folds);

/* Give node 0 each row's fold, or NN_NEVER_HELD, in memory from arch_alloc. The first goes by the
 * settings, the seed and the rows alone. The second holds out the rows of `validation` that data
 * lacks. Both fail with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_folds_deal(const nn_dataset *data, const nn_snapshot *state, unsigned char **folds);
arch_status nn_folds_of_new_rows(const nn_dataset *data, const nn_dataset *validation,
                                 unsigned char **folds);

/* Fails in the same ways. Release must follow, even after a failure. */
arch_status nn_split_init(nn_split *split, const nn_training *training);
void nn_split_release(nn_split *split);

/* ---- The stepper takes a method through the epochs, a run of batches at a time. Training and
 * its timing both use it, and do whatever else they must between runs. ---- */

typedef struct {
    size_t epoch;     /* epochs done */
    size_t rows;      /* done in the next epoch, */
    double error_sum; /* and the sum of their E */
    uint64_t steps;
} nn_position;

typedef struct {
    nn_layout *layout;
    nn_method *method;
    nn_plan plan;
    nn_position position;
    const double *class_weights;
    size_t run_rows; /* whole batches; may be lowered */
    size_t *rows;
} nn_stepper;

typedef struct {
    nn_outcome outcome;
    size_t rows;
    bool ends_epoch;
    double error; /* of the epoch, if it has ended */
} nn_stride;

/* Prepares layout to train on patterns. settings must outlive the stepper. With a validation split,
 * one more state plane follows the method's. Release must follow, even after a failure. */
arch_status nn_stepper_init(nn_stepper *stepper, nn_layout *layout, const nn_patterns *patterns,
                            const nn_train_options *settings, uint64_t seed);
void nn_stepper_release(nn_stepper *stepper);

/* Does one run, which ends with the epoch at the latest. */
nn_stride nn_stepper_advance(nn_stepper *stepper);

/* ---- The scalars of a checkpoint, and their form in its metadata. All local. ---- */

struct nn_snapshot {
    nn_train_options settings;
    bool joins_repeats; /* in its split; a checkpoint of version 1 did not */
    bool class_weights; /* whether there are any, given or derived */
    uint64_t seed;
    size_t patterns;
    size_t nodes;         /* under a scheme, whose nodes each have a state; otherwise 0 */
    uint64_t fingerprint; /* of the encoded data; 0 until a checkpoint needs it */
    size_t best_epoch;
    bool converged;

    /* These are current only when a checkpoint is written or read. */
    nn_position position;
    double rate, memory[NN_METHOD_MEMORY];
};

/* A JSON object of strings, exact and the same in every locale. The caller frees it with free.
 * Fails with ARCH_ENOMEM. */
arch_status nn_snapshot_to_json(const nn_snapshot *snapshot, char **json);

/* The inverse, for the file at path. Fails with ARCH_EFORMAT. */
arch_status nn_snapshot_from_json(const char *json, const char *path, nn_snapshot *snapshot);

/* Fails with ARCH_EINVAL, naming it, if a setting that options give is not the snapshot's. */
arch_status nn_snapshot_match(const nn_snapshot *snapshot, const nn_train_options *options);

/* Makes it misuse unless every node has the same snapshot. */
void nn_snapshot_require_same(const nn_snapshot *snapshot);

/* ---- A training ---- */

/* Where checkpoints go, and how that has gone. */
typedef struct {
    bool enabled;
    const char *model; /* the file that the training is for, or NULL */
    nn_path path;      /* "" until an automatic one has a place */
    bool automatic;    /* the caller did not name path, and it goes once the model is saved */
    bool written;
    arch_status failure;         /* of the latest attempt */
    struct stat own;             /* on node 0: the file that this training last wrote or resumed */
    double tried_at, write_time; /* in seconds */
} nn_checkpoint_keeper;

struct nn_training {
    const nn_train_options *options;
    const nn_dataset *data;
    const nn_start_file *resumed; /* or NULL */
    nn_snapshot state;
    nn_checkpoint_keeper keeper;

    nn_net *net;
    nn_split split;
    nn_stepper stepper;
    double *class_weights;
};

/* What a net keeps of its last training. */
struct nn_history {
    nn_train_report report;
    nn_path checkpoint; /* the report's */
    size_t capacity;
    double errors[]; /* so many of the training patterns, and then of the validation patterns */
};

/* A training takes these steps in turn. Release must follow the first, even after a failure. */

/* Settles state from the options and the seed, or from the checkpoint to resume, and finds the
 * faults that need no net. If model names the file that the result is for, checkpoints are kept
 * beside it even though the options name none. */
arch_status nn_training_plan(nn_training *training, const nn_dataset *data,
                             const nn_train_options *options, uint64_t seed,
                             const nn_start_file *resumed, const char *model);
/* Gets net ready for the first step, and starts its history. */
arch_status nn_training_prepare(nn_training *t, nn_net *net);
arch_status nn_training_run(nn_training *training);
void nn_training_release(nn_training *training);

/* What a training that has been planned asks of a layout and of memory. Local. */
nn_demand nn_training_demand(const nn_training *training);

/* After smoothed labels, scales the last layer to suit the held-out patterns. */
arch_status nn_training_calibrate(nn_training *training);

/* Makes room in the net's history for so many epochs. */
arch_status nn_training_reserve(nn_training *training, size_t epochs);

/* Passes a remark to the caller's hook, on node 0. Local. */
void nn_training_remark(const nn_train_options *options, nn_severity severity, nn_remedy remedy,
                        const char *format, ...) ARCH_PRINTF(4);

/* check is local. make follows the split. */
arch_status nn_class_weights_check(const nn_training *training);
arch_status nn_class_weights_make(nn_training *training);

/* ---- Checkpoints ---- */

/* Takes state from the checkpoint to resume, after checking it against the data and the options.
 * Once the layout is prepared, restore reads all else but the weights. */
arch_status nn_checkpoint_read_state(nn_training *training);
arch_status nn_checkpoint_restore(nn_training *training);
arch_status nn_checkpoint_write(nn_training *training, const char *path);

/* Fails if path, which may be NULL, cannot be written, or if it is a checkpoint other than the
 * start file, which may be NULL too. Local. */
arch_status nn_output_check(const char *path, const char *start);

arch_status nn_keeper_init(nn_checkpoint_keeper *keeper, const nn_train_options *options,
                           const char *model);

/* Whether a regular checkpoint is due, after so many seconds of training. Local. */
bool nn_keeper_is_due(const nn_training *training, double seconds);

/* Writes a checkpoint, or warns. An urgent one that cannot go to its place goes elsewhere. */
arch_status nn_keeper_save(nn_training *training, double seconds, bool urgent);

/* Removes an automatic checkpoint. Local. */
void nn_keeper_tidy(const nn_checkpoint_keeper *keeper);

#endif
