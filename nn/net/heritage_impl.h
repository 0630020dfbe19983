/* What a training takes from the file that it starts from. It is read outside a run, by every
 * process. */
#ifndef NN_NET_HERITAGE_IMPL_H
#define NN_NET_HERITAGE_IMPL_H

#include "nn/data/schema.h"
#include "nn/net/design.h"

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

#endif
