/* Training in one call, for a program that is not itself parallel. */
#ifndef NN_FIT_FIT_H
#define NN_FIT_FIT_H

#include "nn/model/model.h"
#include "nn/train/train.h"

ARCH_BEGIN_API

typedef struct {
    nn_dataset_options data;
    nn_net_options net;
    nn_train_options training; /* here both callbacks are called by one node alone */
    const char *save;          /* a model file to write, or NULL */
    /* Unless it names one, the grid is a resumed checkpoint's, ARCH_GRID, 4 by 8 for the spread
     * layout, and otherwise a node per core, or the nearest to that which a scheme can use. Unless
     * it names its workers, a small net whose steps have work for one node only gets one. */
    arch_options machine;
    ARCH_RESERVED;
} nn_fit_options;

/* Trains a net on arrays, on all cores, and makes a model of it for the caller to destroy. A net
 * that starts from one of our files keeps its columns, labels, scaling and double precision.
 * options and model may be NULL. Called outside a run; under a launcher, by every process, of which
 * the one that hosts node 0 supplies the arrays and gets the model, and the others get NULL. Fails
 * as nn_dataset_create, nn_net_create, nn_net_train and nn_net_save do, and with ARCH_EINTERRUPTED
 * if options->training.interrupt stopped it. */
arch_status nn_fit(const nn_arrays *arrays, const nn_fit_options *options, nn_model **model);

/* The same for a data file. */
arch_status nn_fit_file(const char *path, const nn_fit_options *options, nn_model **model);

ARCH_END_API

#endif
