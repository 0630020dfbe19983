/* The grid on which a net trains, and its workers. All of this is called outside a run, by every
 * process. */
#ifndef NN_NET_GRID_IMPL_H
#define NN_NET_GRID_IMPL_H

#include "nn/net/fit.h"
#include "nn/net/heritage_impl.h"

/* Gives a machine that names no grid the one of the checkpoint to resume, which may be NULL. Short
 * of that and of ARCH_GRID, the spread layout gets 4 by 8, and the others a node per core. */
void nn_grid_choose(arch_options *machine, nn_layout_kind layout, const nn_heritage *resumed);

/* Gives a machine that names no workers a single one, if a step has work for one node only: others
 * could only hold it up. batch may be 0 for all patterns. No result depends on this. */
void nn_workers_choose(arch_options *machine, nn_layout_kind layout, const nn_design *design,
                       size_t patterns, size_t batch);

/* The same for a new net on a file or on arrays; either or both may be NULL. Small data is read for
 * its shape, and any failure is left for the run to find. */
void nn_workers_choose_for_data(arch_options *machine, const char *path, const nn_arrays *arrays,
                                const nn_dataset_options *data, const nn_net_options *net,
                                const nn_train_options *training);

#endif
