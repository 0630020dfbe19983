/* Reading a model file: a safetensors file of Linear layers, with or without our metadata.
 * A checkpoint is read as the model that it holds. Nothing here needs a run. */
#ifndef NN_FILE_MODEL_FILE_IMPL_H
#define NN_FILE_MODEL_FILE_IMPL_H

#include "nn/file/safetensors_impl.h"
#include "nn/net/design.h"

/* The keys of the metadata, and what the names of a checkpoint's own tensors start with. */
#define NN_KEY_ACTIVATION "arch.activation"
#define NN_KEY_OUTPUT_ACTIVATION "arch.output_activation"
#define NN_KEY_LOSS "arch.loss"
#define NN_KEY_LAYOUT "arch.layout"
#define NN_KEY_GRID "arch.grid"
#define NN_KEY_SCHEMA "arch.schema"
#define NN_KEY_CHECKPOINT "arch.checkpoint"
#define NN_CHECKPOINT_PREFIX "training."

typedef struct {
    nn_tensor_file *tensors;
    int version; /* 0 for a file without our metadata, where all but widths and type are zero */
    nn_design design;
    nn_layout_kind layout; /* as trained */
    int grid_rows, grid_columns;
    const char *schema;     /* JSON, or NULL */
    const char *checkpoint; /* JSON, or NULL for a finished model */
    /* weights[l] is units x inputs; biases[l] is NULL for a layer that was saved without. */
    const nn_tensor *weights[NN_MAX_LAYERS], *biases[NN_MAX_LAYERS];
} nn_model_file;

/* Opens path and checks that its tensors form a net and that the file holds them all.
 * Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_ENOMEM, or ARCH_EUNSUPPORTED for a newer format; the
 * message names path. */
arch_status nn_model_file_open(const char *path, nn_model_file **out);

/* Reads all nn_design_parameters() parameters, as elements of type.
 * Fails with ARCH_EIO, or ARCH_EFORMAT for one that is not finite. */
arch_status nn_model_file_read(nn_model_file *file, arch_type type, void *parameters);

/* The same for count elements of one tensor, from element first on. A NULL tensor reads as zeros.
 */
arch_status nn_model_file_read_tensor(nn_model_file *file, const nn_tensor *tensor, size_t first,
                                      size_t count, arch_type type, void *values);

/* Accepts NULL. The strings and tensors of file go with it. */
void nn_model_file_close(nn_model_file *file);

#endif
