#ifndef NN_DATA_DATASET_IMPL_H
#define NN_DATA_DATASET_IMPL_H

#include "nn/data/dataset.h"
#include "nn/read/log_impl.h"

struct nn_dataset {
    arch_node *node;
    size_t rows;
    spread_matrix *inputs, *targets;
    uint32_t *classes;
    size_t *class_counts;

    /* The nodes of one address space share a schema, which the first of them owns. */
    const nn_schema *schema;
    nn_schema *owned_schema;

    char *account;
    const char *remarks; /* the end of the account */
};

/* What node 0 knows of a dataset in the making. The other nodes' are not read. */
typedef struct {
    const nn_schema *schema;
    size_t rows;
    bool targets_apart; /* from the inputs, so that a column's number would mean nothing */
    nn_log origin;      /* where the rows came from */
    nn_log remarks;     /* complete by the time of nn_dataset_finish */
} nn_draft;

/* The steps of making a dataset, between which its matrices are filled. Both are collective. Each
 * takes this node's status so far, and leaves NULL on all nodes if any has failed. */
arch_status nn_dataset_begin(arch_status status, arch_type type, const nn_draft *draft,
                             nn_dataset **dataset);
arch_status nn_dataset_finish(arch_status status, const nn_draft *draft, nn_dataset **dataset);

typedef struct {
    size_t rows, inputs, outputs;
} nn_dataset_shape;

/* The shape that a dataset would have, from the file at path or, if that is NULL, from arrays.
 * Local, and needs no run. */
arch_status nn_dataset_preview(const char *path, const nn_arrays *arrays,
                               const nn_dataset_options *options, nn_dataset_shape *shape);

/* ARCH_EINVAL unless the type is float or double. */
arch_status nn_dataset_check_type(arch_type type);

/* Appends the lines that say what a dataset is. */
void nn_dataset_describe(const nn_dataset *dataset, const nn_draft *draft, nn_log *account);

#endif
