/* Inside a model and its file. */
#ifndef NN_MODEL_MODEL_IMPL_H
#define NN_MODEL_MODEL_IMPL_H

#include "nn/engine/engine_impl.h"
#include "nn/model/model.h"
#include "nn/report/report_impl.h"

/* ---- Model files ---- */

/* A model file is a safetensors file of Linear layers, with or without our metadata. A checkpoint
 * is read as the model that it holds. Nothing here needs a run. */

/* The keys of the metadata, and what the names of a checkpoint's own tensors start with. */
#define NN_KEY_ACTIVATION "arch.activation"
#define NN_KEY_OUTPUT_ACTIVATION "arch.output_activation"
#define NN_KEY_LOSS "arch.loss"
#define NN_KEY_LAYOUT "arch.layout"
#define NN_KEY_GRID "arch.grid"
#define NN_KEY_MEMBERS "arch.members"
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
    /* weights[l] is units x inputs; biases[l] is NULL for a layer that was saved without. In an
     * ensemble they are the first member's. */
    const nn_tensor *weights[NN_MAX_LAYERS], *biases[NN_MAX_LAYERS];
    /* The further names that the metadata gives to tensors, for layers that are tied. */
    nn_tensor aliases[2 * NN_MAX_LAYERS];
    size_t alias_count;
} nn_model_file;

/* Opens path and checks that its tensors form a net and that the file holds them all. layer_order
 * is as in nn_model_options. Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_ENOMEM, ARCH_EUNSUPPORTED for
 * a newer format, or ARCH_EINVAL for an order that is lacking or wrong; the message names path. */
arch_status nn_model_file_open(const char *path, const char *layer_order, nn_model_file **out);

/* The same for a store, which the file owns, also if it fails. */
arch_status nn_model_file_open_store(nn_store *store, const char *layer_order, nn_model_file **out);

/* A step of that: puts the weights in the order in which they run, and fails in the same ways.
 * Layers that chain in no way are left in the order of their names. */
arch_status nn_model_file_order(nn_model_file *file, const char *layer_order);

/* Reads a part of a design with the file's widths, in that design's type. Fails with ARCH_EIO, or
 * with ARCH_EFORMAT for a value that is not finite. */
arch_status nn_model_file_read(nn_model_file *file, const nn_part *part, void *values);

/* Reads the schema that a file has. Fails with ARCH_EFORMAT if it is damaged or does not fit the
 * layers, or with ARCH_ENOMEM. */
arch_status nn_model_read_schema(const nn_model_file *file, nn_schema **schema);

/* Accepts NULL. The strings and tensors of file go with it. */
void nn_model_file_close(nn_model_file *file);

/* Starts the header of a file with the metadata of info's design, layout and grid, and a schema as
 * JSON. A failure is reported when the header is written. */
nn_tensor_header *nn_model_header_create(const nn_model_info *info, const char *schema);

/* Adds the design's tensors, with a prefix before their names: "" for the weights themselves. */
void nn_model_header_add_plane(nn_tensor_header *header, const nn_design *design,
                               const char *prefix);

/* The handler that appends a part to a arch_outfile. */
nn_part_handler nn_model_write_part;

/* ---- Models ---- */

struct nn_model {
    nn_model_info info;
    nn_packing packing;
    void *weights; /* a plane for each of the nets */
    void *rounded; /* likewise, if it predicts in fixed point */
    nn_nets nets;
    const spread_kernels *double_kernels;
};

/* Makes a model whose weights are zero, for the caller to pack. info has a complete design, and a
 * schema that fits it, which this takes over even if it fails. Fails with ARCH_ENOMEM, or with
 * ARCH_EINVAL if ARCH_KERNEL cannot run here. */
arch_status nn_model_create(const nn_model_info *info, nn_model **out);

/* Hands the parameters to take, part by part. Fails with ARCH_ENOMEM, or as take does. */
arch_status nn_model_drain(const nn_model *model, nn_part_handler *take, void *arg);

/* Is the same for schemas that give a row the same inputs and targets: their scaling, categories
 * and labels count, but not their columns' names and places, nor what fills a gap. */
uint64_t nn_encoding_hash(const nn_schema *schema);

/* Gives a design the quantiles of its schema. Fails with ARCH_EINVAL unless its loss and its
 * outputs suit the schema's targets. */
arch_status nn_design_follow_targets(nn_design *design, const nn_schema *schema);

/* Sees each encoded row of a stream before it is predicted. */
typedef struct {
    arch_status (*see)(const nn_row *row, void *arg);
    void *arg;
} nn_row_watch;

/* nn_model_predict_stream and nn_model_evaluate with a watch, which may be NULL. */
arch_status nn_model_predict_watched(const nn_model *model, nn_stream *stream,
                                     const nn_row_watch *watch, nn_prediction_visitor *visit,
                                     void *arg);
arch_status nn_model_evaluate_watched(const nn_model *model, nn_stream *stream,
                                      const nn_row_watch *watch, nn_evaluation *evaluation);

/* A row's term of E, from its encoded targets and the last layer's sums, which it overwrites. */
double nn_model_row_loss(const nn_model *model, double *sums, const double *targets);

/* ---- Scoring, for models and nets alike ---- */

typedef struct {
    const nn_schema *schema;
    nn_evaluation sums; /* its means are still sums; it has a confusion matrix only if given one */
    size_t numbers;     /* numeric target columns, or 0 for classes and labels */
    size_t correct;     /* rows whose class, or every label, was predicted */
    nn_label_tally *tallies; /* for each class or label, only if given them; it keeps the counts */
} nn_scorer;

/* owner is as for arch_alloc. Fails with ARCH_ENOMEM. nn_evaluation_release frees the sums. */
arch_status nn_scorer_init(nn_scorer *scorer, arch_node *owner, const nn_schema *schema);
void nn_scorer_add(nn_scorer *scorer, const nn_prediction *prediction);

/* ---- Export ---- */

/* The fixed parts of an exported model, in the order of the file. In them, $ stands for the prefix
 * and @ for the prefix in capitals. */

/* The rest of the opening comment, and what callers need once the sizes are declared. */
extern const char nn_export_usage[], nn_export_declarations[];

/* The types of the tables. */
extern const char nn_export_types[];

/* The code that follows the tables. The last is a list of parts, which ends in NULL. */
extern const char nn_export_network[], nn_export_encoder[];
extern const char *const nn_export_cells[];

#endif
