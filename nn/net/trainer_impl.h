/* One call of nn_net_train. Every function is collective, and fails alike on every node. */
#ifndef NN_NET_TRAINER_IMPL_H
#define NN_NET_TRAINER_IMPL_H

#include "nn/file/net_file_impl.h"
#include "nn/file/snapshot_impl.h"
#include "nn/net/split_impl.h"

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
