/* The scalars of a checkpoint, and their form in its metadata. These functions are local. */
#ifndef NN_FILE_SNAPSHOT_IMPL_H
#define NN_FILE_SNAPSHOT_IMPL_H

#include "nn/net/stepper_impl.h"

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

#endif
