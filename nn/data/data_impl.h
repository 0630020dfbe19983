/* Inside schemas, streams and datasets. */
#ifndef NN_DATA_DATA_IMPL_H
#define NN_DATA_DATA_IMPL_H

#include "arch/arch.h"
#include "nn/base/text_impl.h"
#include "nn/data/dataset.h"
#include "nn/data/schema.h"
#include "nn/data/stream.h"
#include "nn/read/read_impl.h"

#include <math.h>
#include <string.h>

/* ---- Levels ---- */

/* The different values of a column, each with an index. Numbers are the same if their values are,
 * so that +1, 1 and 1.0 are one label; the first spelling is kept. But fractions that end in
 * different numbers of zeros stay apart, since 3.1 and 3.10 are two versions or sections. */

#define NN_NOWHERE SIZE_MAX

typedef struct {
    size_t count, capacity;
    char **texts;
    double *numbers; /* NaN for a word */
    size_t *uses;
    uint32_t *slots; /* a hash table of 1 + index, twice the capacity in size */
} nn_levels;

/* A value is a number, with its text if it has one, or NaN and a word. */

/* Returns the index of a value; failing that, of the first with its number; or NN_NOWHERE. */
size_t nn_levels_find(const nn_levels *levels, double number, const char *text);

/* Counts a use of a value, adding it if it is new. Fails with ARCH_ENOMEM. */
arch_status nn_levels_add(nn_levels *levels, double number, const char *text, size_t *index);

/* Adds the values of `from` to `sorted`: numbers by value, then words by their bytes. */
arch_status nn_levels_sort(const nn_levels *from, nn_levels *sorted);

/* Leaves the levels empty, as they are when zeroed. */
void nn_levels_release(nn_levels *levels);

/* ---- Schema ---- */

struct nn_schema {
    nn_task task;
    size_t inputs, outputs;
    size_t file_columns;   /* of the training file, ignored ones included */
    bool counts_from_zero; /* its LIBSVM indices did */

    size_t input_count, target_count;
    nn_column *columns; /* the inputs, then the targets */
    nn_levels *levels;  /* for each of those; empty for numbers */

    char **one_hot_labels;
    char **marks; /* the user's; ends in NULL */
    size_t mark_count;
};

/* To build a schema: allocate it, fill in the task, the columns and their levels, and finish it.
 * The columns start as unnamed, unscaled numbers, in order. After a failure it can be destroyed. */
arch_status nn_schema_allocate(size_t input_count, size_t target_count, nn_schema **schema);
arch_status nn_schema_set_name(nn_schema *schema, size_t index, const char *name);
arch_status nn_schema_add_mark(nn_schema *schema, const char *mark);
arch_status nn_schema_finish(nn_schema *schema);

static inline void nn_column_put_number(const nn_column *column, double value, double *units)
{
    units[column->unit] = ((isnan(value) ? column->fill : value) - column->mean) / column->scale;
}

/* The category NN_NOWHERE sets no unit. */
static inline void nn_column_put_category(const nn_column *column, size_t category, double *units)
{
    memset(units + column->unit, 0, column->category_count * sizeof *units);
    if (category != NN_NOWHERE)
        units[column->unit + category] = 1;
}

/* The index of the largest value; the first of equals. */
size_t nn_largest(const double *values, size_t count);

/* The texts that mean "missing" in any column: the usual ones, the empty text among them, then the
 * user's. NULL past the last. */
const char *nn_schema_missing_mark(const nn_schema *schema, size_t index);

static inline bool nn_columns_scaled(const nn_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i].mean != 0 || columns[i].scale != 1)
            return true;
    return false;
}

/* ---- Encoder ---- */

/* An encoder turns a reader's records into a network's inputs and targets, by a schema, and counts
 * what it had to fill in or drop. */

/* How often something happened, and its first case. */
typedef struct {
    size_t count;
    nn_place place;
    nn_excerpt value;
} nn_incident;

typedef struct {
    const nn_schema *schema;
    const nn_reader *reader;
    size_t *sources; /* the reader's column for each of the schema's; the owner fills them in */

    nn_row row;     /* the last usable one */
    double *values; /* its inputs, then its targets */

    size_t rows, without_target;
    size_t *missing; /* for each input column */
    nn_incident unknown_categories, unknown_labels;
} nn_encoder;

/* nn_encoder_release follows, also after a failure. */
arch_status nn_encoder_init(nn_encoder *encoder, const nn_schema *schema, const nn_reader *reader,
                            bool with_targets);
void nn_encoder_release(nn_encoder *encoder);

/* Forgets what it has counted. */
void nn_encoder_reset(nn_encoder *encoder);

/* Encodes the reader's current record, unless that lacks a target which is wanted. Fails with
 * ARCH_EFORMAT for a word where a number belongs. */
arch_status nn_encoder_take(nn_encoder *encoder, const nn_record *record, bool *usable);

/* After the last record: adds the remarks, or fails with ARCH_EFORMAT if none was usable. */
arch_status nn_encoder_conclude(const nn_encoder *encoder, nn_remarks *remarks);

/* A field as it was written; a binary number is spelled in room. */
const char *nn_field_text(const nn_record *record, size_t source, nn_numeral *room);

/* ---- Stream ---- */

/* What a dataset needs of a stream, beyond its public calls. */

/* Opens a reader that knows what the schema expects of the file, and its marks of missing values.
 */
arch_status nn_stream_open_reader(const nn_schema *schema, const char *path, const char *targets,
                                  const nn_reader_options *options, nn_reader **reader);

/* A stream with targets, from the first row of a reader that stays the caller's. `given` is NULL if
 * the schema was made from this very reader, and otherwise holds options that must agree with it.
 */
arch_status nn_stream_borrow(const nn_schema *schema, nn_reader *reader,
                             const nn_dataset_options *given, nn_stream **stream);

/* Goes back to the first row of such a stream, and forgets what it has counted. */
arch_status nn_stream_restart(nn_stream *stream);

/* ---- Dataset ---- */

struct nn_dataset {
    arch_node *node;
    size_t rows;
    spread_matrix *inputs, *targets;
    uint32_t *classes;
    size_t *class_counts;

    /* The nodes of one address space share a schema, which the first of them owns. */
    const nn_schema *schema;
    nn_schema *owned_schema;

    char *summary, *account; /* the account is the summary, then the remarks as lines */
    nn_remark *remarks;
    size_t remark_count;
};

/* What node 0 knows of a dataset in the making. The other nodes' are not read. */
typedef struct {
    const nn_schema *schema;
    size_t rows;
    bool targets_apart; /* from the inputs, so that a column's number would mean nothing */
    nn_buffer origin;   /* where the rows came from */
    nn_remarks remarks; /* complete by the time of nn_dataset_finish */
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
void nn_dataset_describe(const nn_dataset *dataset, const nn_draft *draft, nn_buffer *account);

#endif
