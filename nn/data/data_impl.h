/* Inside schemas, streams and datasets. A reader's cells are encoded by a schema (encoder.c), a
 * stream does that for each row of a file, and a dataset holds a stream's rows on all nodes. */
#ifndef NN_DATA_DATA_IMPL_H
#define NN_DATA_DATA_IMPL_H

#include "nn/data/dataset.h"
#include "nn/data/stream.h"
#include "nn/read/read_impl.h"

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

/* Counts a use of a value, adding it if it is new. index may be NULL. Fails with ARCH_ENOMEM. */
arch_status nn_levels_add(nn_levels *levels, double number, const char *text, size_t *index);

/* Adds the values of `from` to `sorted`: numbers by value, then words by their bytes. */
arch_status nn_levels_sort(const nn_levels *from, nn_levels *sorted);

/* Leaves the levels empty, as they are when zeroed. */
void nn_levels_release(nn_levels *levels);

/* ---- Schemas ---- */

struct nn_schema {
    nn_task task;
    size_t inputs, outputs;
    size_t file_columns;   /* of the training file, ignored ones included */
    bool counts_from_zero; /* its LIBSVM indices did */
    nn_notation notation;  /* its marks of missing values; the decimal mark is left open */

    size_t input_count, target_count;
    nn_column *columns; /* the inputs, then the targets */
    nn_levels *levels;  /* for each of those; empty for numbers */
    char **one_hot_labels;
};

/* To build a schema: allocate it, fill in the task, the columns and their levels, and finish it
 * with the status of all that. The columns start as unnamed, unscaled numbers, in order. Finishing
 * destroys the schema after any failure, and leaves NULL. */
arch_status nn_schema_allocate(size_t input_count, size_t target_count, nn_schema **schema);
arch_status nn_schema_set_name(nn_schema *schema, size_t index, const char *name);
arch_status nn_schema_take_marks(nn_schema *schema, const nn_notation *from);
arch_status nn_schema_finish(arch_status status, nn_schema **schema);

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

/* ---- The encoder ---- */

typedef enum {
    NN_CELL_KNOWN,
    NN_CELL_MISSING,
    NN_CELL_UNKNOWN /* a category that the column lacks, or a word among numbers */
} nn_cell_match;

/* Finds the value of a cell in a column of the schema: its number or the index of its category.
 * That is NaN if it is missing, and -1 for an unknown category. */
nn_cell_match nn_cell_value(const nn_schema *schema, size_t index, nn_cell cell, double *value);

/* Sets a column's units from such a value. */
static inline void nn_column_encode(const nn_column *column, double value, double *units)
{
    units += column->unit;
    value = isnan(value) ? column->fill : value;
    if (!column->categories) {
        *units = (value - column->mean) / column->scale;
        return;
    }
    memset(units, 0, column->category_count * sizeof *units);
    if (value >= 0 && value < (double)column->category_count)
        units[(size_t)value] = 1;
}

/* Both steps. They are inline for a number among numbers, which most cells of a large file are. */
static inline nn_cell_match nn_cell_encode(const nn_schema *schema, size_t index, nn_cell cell,
                                           double *units)
{
    const nn_column *column = &schema->columns[index];
    if (!column->categories && !isnan(cell.number)) {
        nn_column_encode(column, cell.number, units);
        return NN_CELL_KNOWN;
    }
    double value;
    nn_cell_match match = nn_cell_value(schema, index, cell, &value);
    nn_column_encode(column, value, units);
    return match;
}

/* The index of the largest value; the first of equals. */
size_t nn_largest(const double *values, size_t count);

/* ---- Finding the columns that a user lists, and those that a schema needs ---- */

typedef struct {
    uint64_t hash;
    size_t column;
} nn_name_entry;

/* The names of a run of a reader's columns, sorted for looking up. */
typedef struct {
    const nn_reader *reader;
    size_t first, end;
    nn_name_entry *entries;
    size_t count; /* of named columns */
} nn_name_index;

/* nn_name_index_release follows, also after a failure. */
arch_status nn_name_index_init(nn_name_index *names, const nn_reader *reader, size_t first,
                               size_t end);
void nn_name_index_release(nn_name_index *names);

/* Returns how many columns have this name or, if none has, one like it; *column is one of them. */
size_t nn_name_index_find(const nn_name_index *names, const char *name, size_t *column);

/* The first few names, for a message. */
nn_place nn_name_index_listed(const nn_name_index *names);

/* Columns of a reader, each at most once. The caller frees `columns`, also after a failure. */
typedef struct {
    size_t *columns;
    size_t count;
} nn_selection;

/* Reads a list such as "id,3-5,9-", which may be NULL, given as that option. It chooses among
 * the columns from `first` on, which has the number 1. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_selection_parse(const nn_reader *reader, size_t first, nn_remedy_kind option,
                               const char *list, nn_selection *selection);

/* Sets sources[i] to the reader's column for column i of the schema; for the targets only if they
 * are wanted. The reader is at its start, before and after. Fails as reading does. */
arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             size_t *sources);

/* Fails with ARCH_EINVAL if the options ask for other columns, another task or less scaling than
 * the schema has. sources are as nn_columns_match sets them, with the targets. */
arch_status nn_columns_check_options(const nn_schema *schema, const nn_reader *reader,
                                     const size_t *sources, const nn_dataset_options *options);

/* ---- Streams ---- */

/* How often something happened, and its first case. */
typedef struct {
    size_t count;
    nn_place place;
    nn_excerpt value;
} nn_incident;

/* Starts as all zeros, and owns all that it points to except the schema. */
struct nn_stream {
    nn_reader *reader;
    const nn_schema *schema;
    size_t *sources; /* the reader's column for each of the schema's */

    nn_row row;     /* the last usable one */
    double *values; /* its inputs, then its targets */
    bool ended;

    nn_selection keep;
    struct nn_kept_column *kept;
    const char **kept_texts;

    /* What has been filled in or dropped, and the remarks on that once the stream has ended. */
    size_t rows, without_target;
    size_t *missing; /* for each input column */
    nn_incident unknown_categories, unknown_labels;
    nn_remarks remarks;
    nn_buffer remark_lines;
};

/* Opens a reader that knows what the schema expects of the file, and its marks of missing values.
 */
arch_status nn_reader_open_for(const nn_schema *schema, const char *path, const char *targets,
                               const nn_reader_options *options, nn_reader **reader);

/* Gives a stream that has its reader a schema. The sources start as the columns of the training
 * file, which nn_columns_match corrects for any other. */
arch_status nn_stream_bind(nn_stream *stream, const nn_schema *schema, bool with_targets);

/* Goes back to the first row, and forgets what it has counted. */
arch_status nn_stream_restart(nn_stream *stream);
void nn_stream_release(nn_stream *stream);

/* ---- Datasets ---- */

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
    size_t remark_count, unknown_labels;
};

/* What node 0 knows of a dataset in the making. */
typedef struct {
    const nn_schema *schema;
    size_t rows;
    bool targets_apart; /* from the inputs, so that a column's number would mean nothing */
    nn_buffer origin;   /* where the rows came from */
    nn_remarks remarks;

    /* These are freed with it, also when the run ends first. */
    nn_schema *own_schema;
    nn_stream stream;
    unsigned char *chunk;
} nn_draft;

/* Where the rows of a dataset come from. Neither step may wait for other nodes. */
typedef struct {
    /* On node 0: finds the schema and the number of rows. */
    arch_status (*plan)(nn_draft *draft, const void *arg);
    /* On every node, once the matrices are there. Only node 0 has a draft. */
    arch_status (*fill)(nn_dataset *dataset, nn_draft *draft, const void *arg);
} nn_dataset_source;

/* Collective, and fails alike on all nodes. */
arch_status nn_dataset_make(arch_node *node, arch_type type, const nn_dataset_source *source,
                            const void *arg, nn_dataset **dataset);

/* ARCH_EINVAL unless the type is float or double. */
arch_status nn_dataset_check_type(arch_type type);

/* Appends the lines that say what a dataset is. */
void nn_dataset_describe(const nn_dataset *dataset, const nn_draft *draft, nn_buffer *summary);

#endif
