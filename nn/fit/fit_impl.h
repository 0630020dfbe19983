/* Inside the training job. */
#ifndef NN_FIT_FIT_IMPL_H
#define NN_FIT_FIT_IMPL_H

#include "nn/data/schema.h"
#include "nn/design/design.h"
#include "nn/fit/fit.h"

/* ---- Heritage ---- */

/* What a training takes from the file that it starts from. It is read outside a run, by every
 * process. */

/* Weights suit only the columns and the scaling that they were trained on, and a resumed training
 * gives the same bits only on its own layout and grid. */
typedef struct {
    arch_type type;
    nn_layout_kind layout; /* this and the grid are zero for a file without our metadata */
    int rows, columns;
    uint64_t seed;     /* of a checkpoint */
    nn_schema *schema; /* in node 0's process alone, if the file has one; the caller destroys it */
} nn_heritage;

/* Reads the model or checkpoint at path, which only node 0's host need have. Fails in every process
 * as nn_model_load does. */
arch_status nn_heritage_read(const char *path, const arch_options *machine, nn_heritage *heritage);

/* ---- Grid ---- */

/* The grid on which a net trains, and its workers. All of this is called outside a run, by every
 * process. */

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
