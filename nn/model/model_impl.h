/* Inside a model and its file. */
#ifndef NN_MODEL_MODEL_IMPL_H
#define NN_MODEL_MODEL_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/design/design.h"
#include "nn/engine/engine_impl.h"
#include "nn/file/file_impl.h"
#include "nn/model/model.h"

/* ---- Model file ---- */

/* Reading a model file: a safetensors file of Linear layers, with or without our metadata.
 * A checkpoint is read as the model that it holds. Nothing here needs a run. */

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

/* ---- Model ---- */

/* The inside of a model, and the ways to make one. */

struct nn_model {
    nn_design design;
    nn_schema *schema;
    void *parameters;
    /* Stops short of the output activation, since only the sums give a loss that stays finite. */
    nn_engine *engine;
    const spread_kernels *kernels, *double_kernels;
};

/* Makes a model from copies of its parts. parameters are of design->type, and in the order that
 * nn_design_parameters describes. Fails with ARCH_EINVAL if the sizes differ, or ARCH_ENOMEM. */
arch_status nn_model_assemble(const nn_design *design, const nn_schema *schema,
                              const void *parameters, nn_model **out);

/* Reads the schema that a file has. Fails with ARCH_EFORMAT if it is damaged or does not fit the
 * layers, or with ARCH_ENOMEM. */
arch_status nn_model_read_schema(const nn_model_file *file, nn_schema **schema);

/* ---- Export ---- */

/* The fixed parts of an exported model, in the order of the file. In them, $ stands for the prefix
 * and @ for the prefix in capitals. */

/* The rest of the opening comment, and what callers need once the sizes are declared. */
extern const char nn_export_usage[], nn_export_declarations[];

/* The types of the tables. */
extern const char nn_export_types[];

/* The code that follows the tables. */
extern const char nn_export_network[], nn_export_text[];

#endif
