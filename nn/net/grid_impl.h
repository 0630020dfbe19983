/* The grid on which a net trains. All of this is called outside a run, by every process. */
#ifndef NN_NET_GRID_IMPL_H
#define NN_NET_GRID_IMPL_H

#include "nn/net/fit.h"
#include "nn/net/heritage_impl.h"

/* Gives a machine that names no grid the one of the checkpoint to resume, which may be NULL. Short
 * of that and of ARCH_GRID, the spread layout gets 4 by 8, and the others a node per core. Returns
 * whether it came to that last case, which may then be narrowed. */
bool nn_grid_choose(arch_options *machine, nn_layout_kind layout, const nn_heritage *resumed);

/* Makes the grid a single node if a step of `batch` rows, or of all if that is 0, has work for no
 * more, since the others could only hold it up. Leaves it alone under a launcher or a machine
 * model. */
void nn_grid_narrow(arch_options *machine, const nn_design *design, size_t patterns, size_t batch);

/* The same for a training on a file or on arrays; either or both may be NULL. If the batch does not
 * settle the matter, small data is read for its shape. Failures are left for the run to find. */
void nn_grid_narrow_for_data(arch_options *machine, const char *path, const nn_arrays *arrays,
                             const nn_dataset_options *data, const nn_net_options *net,
                             const nn_train_options *training);

#endif
