/* What results call a model's targets. */
#ifndef NN_NNSIM_NAMES_IMPL_H
#define NN_NNSIM_NAMES_IMPL_H

#include "nn/data/schema.h"
#include "nn/nnsim/json_impl.h"

typedef struct {
    char text[32];
} cli_name;

/* The name of a numeric target or, with index 0, of a classifier's one. Where the training data
 * gave none, it is made up in spare. */
const char *cli_target_name(const nn_schema *schema, size_t index, cli_name *spare);

/* The label or the name of each output. */
json_t *cli_output_names(const nn_schema *schema);

#endif
