/* Inside a dataset: how it is made, how an ensemble's is stored, and what tells its rows apart. */
#ifndef NN_DATA_DATASET_IMPL_H
#define NN_DATA_DATASET_IMPL_H

#include "nn/data/data_impl.h"
#include "nn/design/design_impl.h"

/* Rows of values, `stride` elements apart. */
typedef struct {
    void *data;
    size_t stride;
} nn_rows;

/* ---- Compact rows ---- */

/* All rows of a dataset, once in each address space, with one value for a column however many units
 * it takes. A row that is mostly zeros lists only its other cells. */
typedef struct {
    const nn_schema *schema;
    arch_type type;   /* of the units */
    arch_type stored; /* the same, unless a column holds times, which need doubles */
    bool direct;      /* the stored values are the units */
    nn_copies memory;
    size_t *starts; /* there: of each row's values, and their end */
    void *values;
    const spread_kernels *kernels;
    void *zeros;         /* the units of a row of zeros */
    spread_ramps *ramps; /* for each column: its bins, in terms of its stored value */
    void *ramp_values;
    double weight_scale;
} nn_compact;

/* The values that a row takes, given the value of each input column as nn_cell_value finds it. */
size_t nn_compact_length(const nn_schema *schema, const double *cells);

/* Makes room for rows that take so many values in all. Collective; fails on every node with
 * ARCH_ENOMEM. Release must follow, even after a failure. */
arch_status nn_compact_init(nn_compact *self, const nn_schema *schema, arch_type type, size_t rows,
                            size_t values);
void nn_compact_release(nn_compact *self);

/* Node 0 adds the rows in order, and publishes them, so that all have them after a barrier. Adding
 * returns false if a unit is too large for the type. */
bool nn_compact_add(nn_compact *self, size_t row, const double *cells, const double *targets,
                    double weight);
void nn_compact_publish(const nn_compact *self, size_t rows);

/* Encodes the listed rows. weights gets one for each, unless it is NULL. Local. */
void nn_compact_fetch(const nn_compact *self, const size_t *rows, size_t count, nn_rows inputs,
                      nn_rows targets, void *weights);

/* The stored bytes of a row's inputs. */
const void *nn_compact_inputs(const nn_compact *self, size_t row, size_t *bytes);

/* ---- Datasets ---- */

struct nn_dataset {
    arch_node *node;
    size_t rows;
    spread_matrix *inputs;  /* NULL if it is compact */
    nn_compact compact;     /* otherwise zeros */
    spread_matrix *targets; /* in either case */
    spread_matrix *weights; /* NULL, or a column with the mean 1 */
    uint32_t *classes;
    size_t *class_counts;

    /* On node 0, if a column gives them: each row's group, or a number that rises with its time. */
    uint64_t *keys;
    bool grouped, timed;

    /* The nodes of one address space share a schema, which the first of them owns. */
    const nn_schema *schema;
    nn_schema *owned_schema;

    char *summary, *account; /* the account is the summary, then the remarks as lines */
    nn_remark *remarks;
    size_t remark_count, unknown_labels;
};

/* The reader's columns that say something about a row, or NN_NOWHERE. */
typedef struct {
    size_t group, time, weight;
} nn_side_columns;

/* What node 0 knows of a dataset in the making. */
typedef struct {
    const nn_schema *schema;
    struct nn_dataset_shape {
        size_t rows;
        size_t compact_values; /* 0 unless it is to be compact */
        bool grouped, timed, weighted;
    } shape;
    nn_side_columns side;
    double total_weight;
    bool targets_apart; /* from the inputs, so that a column's number would mean nothing */
    nn_buffer origin;   /* where the rows came from */
    nn_remarks remarks;

    /* These are freed with it, also when the run ends first. */
    nn_schema *own_schema;
    nn_stream stream;
    const spread_kernels *kernels; /* for doubles */
    char *chunk;
} nn_draft;

/* Where the rows of a dataset come from. Neither step may wait for other nodes. */
typedef struct {
    /* On node 0: finds the schema and the shape. */
    arch_status (*plan)(nn_draft *draft, const void *arg);
    /* On every node, once the matrices are there. Only node 0 has a draft. */
    arch_status (*fill)(nn_dataset *dataset, nn_draft *draft, const void *arg);
} nn_dataset_source;

/* Collective, and fails alike on all nodes. So do the next two. */
arch_status nn_dataset_make(arch_node *node, arch_type type, const nn_dataset_source *source,
                            const void *arg, nn_dataset **dataset);

typedef struct {
    const nn_arrays *arrays;
    const char *path;
    bool from_file;
    bool compact;
    nn_dataset_options options;
    const nn_frame *frame; /* unless NULL, it goes before the arrays and the path */
} nn_load_request;

/* As nn_dataset_load or nn_dataset_create, and as nn_dataset_generate, but compact if so asked. */
arch_status nn_dataset_read(const nn_load_request *wanted, nn_dataset **dataset);
arch_status nn_dataset_synthesise(const nn_synthetic *task, bool compact, nn_dataset **dataset);

/* ARCH_EINVAL unless the type is float or double. */
arch_status nn_dataset_check_type(arch_type type);

/* Appends the lines that say what a dataset is. */
void nn_dataset_describe(const nn_dataset *dataset, const nn_draft *draft, nn_buffer *summary);

/* ---- Steps of reading ---- */

/* Fails with ARCH_EINVAL unless each of the options that is given names one column. */
arch_status nn_side_columns_find(const nn_reader *reader, const nn_dataset_options *options,
                                 nn_side_columns *side);

/* Reads those of the stream's current row. Fails with ARCH_EFORMAT. */
arch_status nn_side_columns_read(const nn_side_columns *side, nn_stream *stream, uint64_t *key,
                                 double *weight);

/* Reads a stream that gives cells, and adds its rows' compact lengths to *values unless that is
 * NULL. Unless schema is NULL, it is the stream's own, made from so many rows, and its columns get
 * their detailed description; numeric inputs do so only with `scales`. Fails as reading does. */
arch_status nn_census_take(nn_stream *stream, size_t rows, nn_schema *schema, bool scales,
                           size_t *values);

/* ---- Telling rows apart. These are collective. ---- */

/* Rows with one key belong together: they repeat one another, or have one group or time. */
typedef struct {
    uint64_t key;
    size_t row, class;
} nn_row_key;

/* Gives node 0 the rows, sorted by key and then by number, in memory from arch_alloc. With
 * by_content, groups and times do not count. Fails on every node with ARCH_ENOMEM. */
arch_status nn_dataset_keys(const nn_dataset *data, bool by_content, nn_row_key **out);

/* Counts the different keys, and fails in the same way. */
arch_status nn_dataset_count_keys(const nn_dataset *data, size_t *count);

/* A hash of all that training reads, which does not depend on the nodes. */
uint64_t nn_dataset_fingerprint(const nn_dataset *data);

#endif
