/* A dataset is the patterns of a task, encoded and scaled by its schema and spread over the nodes
 * of a run. Its bits depend on the data and the options alone.
 *
 * The calls that make or destroy one are collective over all nodes, and block. They fail alike on
 * every node, leaving NULL. */
#ifndef NN_DATA_DATASET_H
#define NN_DATA_DATASET_H

#include "blas/spread.h"
#include "nn/data/schema.h"
#include "nn/read/reader.h"

#include <stdint.h>

ARCH_BEGIN_API

typedef enum {
    NN_SCALE_DEFAULT,  /* standard, or as a given schema has it */
    NN_SCALE_STANDARD, /* numeric inputs and regression targets get mean 0 and deviation 1 */
    NN_SCALE_NONE
} nn_scale;

/* A list of columns holds names, numbers from 1 and ranges, as in "id,3-5,9-". */
typedef struct {
    arch_type type;           /* of the matrices: ARCH_FLOAT or ARCH_DOUBLE */
    const nn_schema *schema;  /* encode by this one, as for a test set; it is copied */
    nn_reader_options reader; /* how to read the file */
    const char *targets;      /* a file of its own that holds the targets */

    /* These guide the making of a schema. When one is given, they must not contradict it. */
    const char *target;      /* the list of target columns; by default the last column */
    const char *ignore;      /* the list of columns to leave out */
    const char *categorical; /* the list of columns that are categories, whatever they hold */
    nn_task task;
    nn_scale scale;
    /* With the default scale, numeric targets span this range instead of being standardised, for
     * output units that cannot reach every number. Both zero: there is no such range. */
    double lowest_target, highest_target;
    /* Describe the columns as the default model does: see doc/recipe.md. That leaves out those that
     * look like IDs, unless they are in the list `keep`. */
    bool detailed;
    const char *keep;

    /* Each of these names one column. The first and the last are then no inputs. */
    const char *group;       /* rows with the same value there are held out together */
    const char *split_by;    /* the rows with its largest numbers or latest dates are held out */
    const char *row_weights; /* it multiplies each row's loss, once it is scaled to the mean 1 */

    /* Either of these makes the task a regression. A job sets them as its loss needs. */
    bool counts;            /* no target is negative, and each is scaled by its mean alone */
    nn_quantiles quantiles; /* each target is repeated for each level */
} nn_dataset_options;

/* Patterns in memory, stored by rows. NaN is missing. As in a file, one-hot targets or one column
 * of at most 20 different integers mean classes, unless the options name the task. */
typedef struct {
    size_t rows, input_columns, target_columns;
    const void *inputs, *targets;
    arch_type type; /* of both arrays */
} nn_arrays;

typedef enum {
    NN_SYNTHETIC_NOISE,   /* regression; inputs and targets uniform in [-1, 1), for benchmarks */
    NN_SYNTHETIC_CLUSTERS /* classes that can be learned: each a cloud around a random centre */
} nn_synthetic_kind;

/* Generated patterns. A row depends on the seed and its number alone, so a test set for a task is
 * the same seed with first_row past the training set. */
typedef struct {
    nn_synthetic_kind kind;
    size_t rows, inputs, outputs;
    size_t first_row;
    uint64_t seed;
    arch_type type;
} nn_synthetic;

typedef struct nn_dataset nn_dataset;

/* Reads the file at path, or standard input for "-". Only node 0 reads, in bounded chunks.
 * Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_EINVAL (a bad option) or ARCH_ENOMEM. */
arch_status nn_dataset_load(arch_node *node, const char *path, const nn_dataset_options *options,
                            nn_dataset **dataset);

/* The same from the arrays of node 0, which are copied. Other nodes may pass NULL. */
arch_status nn_dataset_create(arch_node *node, const nn_arrays *arrays,
                              const nn_dataset_options *options, nn_dataset **dataset);

/* Each node makes its own rows, unscaled. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_dataset_generate(arch_node *node, const nn_synthetic *synthetic,
                                nn_dataset **dataset);

/* Frees the dataset, its matrices and its schema. Accepts NULL. */
void nn_dataset_destroy(nn_dataset *dataset);

/* The calls below are local and do not wait. What they return lives as long as the dataset. */

/* The number of patterns, at least 1. */
size_t nn_dataset_rows(const nn_dataset *dataset);

/* How the columns were encoded. */
const nn_schema *nn_dataset_schema(const nn_dataset *dataset);

/* rows x nn_schema_inputs and rows x nn_schema_outputs. Both are SPREAD_ROWS with one block a node.
 * Classes are one-hot rows of 0 and 1. The data that a job shows to its hooks has no matrix of
 * inputs if it is for an ensemble. */
spread_matrix *nn_dataset_inputs(const nn_dataset *dataset);
spread_matrix *nn_dataset_targets(const nn_dataset *dataset);

/* The number of rows on this node; *first gets the index of the first of them. */
size_t nn_dataset_local_rows(const nn_dataset *dataset, size_t *first);

/* The class of each row on this node, or NULL for regression. */
const uint32_t *nn_dataset_classes(const nn_dataset *dataset);

/* The number of rows in each class, over all nodes, or NULL for regression. */
const size_t *nn_dataset_class_counts(const nn_dataset *dataset);

/* The rows left out because a given schema lacks their label; see nn_stream_unknown_labels. */
size_t nn_dataset_unknown_labels(const nn_dataset *dataset);

/* A few whole lines that say what was understood. */
const char *nn_dataset_summary(const nn_dataset *dataset);

/* What the user should be told about the data; NULL past the last remark. */
const nn_remark *nn_dataset_remark(const nn_dataset *dataset, size_t index);

/* The remarks as lines that start with "note: " or "warning: ", or "" if there are none. */
const char *nn_dataset_remarks(const nn_dataset *dataset);

/* The summary, followed by those lines. */
const char *nn_dataset_account(const nn_dataset *dataset);

ARCH_END_API

#define nn_dataset_load(...) (ARCH_HERE, nn_dataset_load(__VA_ARGS__))
#define nn_dataset_create(...) (ARCH_HERE, nn_dataset_create(__VA_ARGS__))
#define nn_dataset_generate(...) (ARCH_HERE, nn_dataset_generate(__VA_ARGS__))
#define nn_dataset_destroy(...) (ARCH_HERE, nn_dataset_destroy(__VA_ARGS__))

#endif
