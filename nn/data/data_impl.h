/* Inside schemas and streams. A reader's cells are encoded by a schema (encoder.c), a
 * stream does that for each row of a file, and a dataset holds a stream's rows on all nodes. */
#ifndef NN_DATA_DATA_IMPL_H
#define NN_DATA_DATA_IMPL_H

#include "nn/data/dataset.h"
#include "nn/data/stream.h"
#include "nn/read/read_impl.h"

/* ---- Levels ---- */

/* The different values of a column, each with an index. Two numerals are one value where nobody
 * could mean two, as with +1, 1 and 1.0; the first spelling is kept. But 3.1 and 3.10 are two
 * versions, 007 and 7 two codes, and $5 and €5 two prices. A whole number with more digits than a
 * double holds is an ID, and counts as a word. */

#define NN_NOWHERE SIZE_MAX

typedef struct {
    size_t count, capacity;
    char **texts;
    double *numbers; /* NaN for a word */
    size_t *uses;
    uint32_t *slots; /* a hash table of 1 + index, twice the capacity in size */
    bool rounds_ids; /* as schemas of version 1 do, for which an ID is the nearest double */
} nn_levels;

/* Whether a number is such an ID. */
bool nn_is_long_id(double number, const char *text);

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

enum { NN_SCHEMA_VERSION = 2, NN_MAX_BINS = 64 };

struct nn_schema {
    int version; /* of the rules by which it reads cells */
    nn_task task;
    bool counts; /* as in nn_dataset_options, like the next */
    nn_quantiles quantiles;
    size_t inputs, outputs;
    size_t file_columns;   /* of the training file, ignored ones included */
    bool counts_from_zero; /* its LIBSVM indices did */
    bool *unseen;          /* NULL, or for each of its columns whether no row had that index */
    nn_notation notation;  /* its decimal mark, if it showed one, and its marks of missing values */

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
arch_status nn_schema_set_edges(nn_schema *schema, size_t index, const double *edges, size_t bins);
arch_status nn_schema_set_rare(nn_schema *schema, size_t index, size_t category);
arch_status nn_schema_take_notation(nn_schema *schema, const nn_notation *from);
arch_status nn_schema_take_unseen(nn_schema *schema, const bool *from);
arch_status nn_schema_finish(arch_status status, nn_schema **schema);

/* Gives the columns their units, as finishing does, after some have changed. */
arch_status nn_schema_lay_out(nn_schema *schema);

/* Times do not count, since they always are. */
static inline bool nn_columns_scaled(const nn_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!columns[i].time && (columns[i].mean != 0 || columns[i].scale != 1))
            return true;
    return false;
}

/* Fails with ARCH_EINVAL if the options for targets make no sense, or contradict their schema. */
arch_status nn_target_options_check(const nn_dataset_options *options);

/* The task that the options ask for, by name or by what only a regression can have. */
static inline nn_task nn_task_asked(const nn_dataset_options *options)
{
    return options->counts || options->quantiles.count ? NN_TASK_REGRESS : options->task;
}

/* ---- Times ---- */

#define NN_YEAR_IN_DAYS 365.2425

/* The units of a column with these parts. */
size_t nn_time_units(unsigned parts);

/* Sets those of them that follow the first. seconds is NaN for a missing time. */
void nn_time_encode_cycles(unsigned parts, double seconds, double *units);

/* Whether a word, which may be NULL, is a time of the kind that the column holds. */
bool nn_time_of_word(const nn_column *column, const char *word, nn_date *date);

/* The failure for a date that does not fit an order or, for NN_DATES_AUTO, that fits several.
 * conflict says that no order fits all of its column. */
arch_status nn_fail_date_order(nn_place place, nn_excerpt date, nn_date_order order, bool conflict);

/* ---- The encoder ---- */

typedef enum {
    NN_CELL_KNOWN,
    NN_CELL_MISSING,
    NN_CELL_UNKNOWN /* a category that the column lacks, or a word among numbers or times */
} nn_cell_match;

/* Finds the value of a cell in a column of the schema: its number, its time or its category.
 * That is NaN if it is missing, and -1 for an unknown category. */
nn_cell_match nn_cell_value(const nn_schema *schema, size_t index, nn_cell cell, double *value);

/* Keeps a standardised number between -3 and 3, and hardly changes a small one. */
static inline double nn_squash(double z)
{
    z = nn_clamp(z, -1e9, 1e9); /* or its square could overflow */
    return z / sqrt(1 + z * z * (1.0 / 9));
}

/* Sets a column's units from such a value: in an array of its own, or among those of a row. */
void nn_column_units(const nn_column *column, double value, double *units);

static inline void nn_column_encode(const nn_column *column, double value, double *units)
{
    nn_column_units(column, value, units + column->unit);
}

/* Which of a column's own units such a value of a category sets, or NN_NOWHERE. */
static inline size_t nn_category_unit(const nn_column *column, double value)
{
    value = isnan(value) ? column->fill : value;
    if (!(value >= 0 && value < (double)column->category_count))
        return NN_NOWHERE;
    return column->category_units ? column->category_units[(size_t)value] : (size_t)value;
}

/* nn_column_encode inline, for a number among plain numbers, which most cells of a large file are.
 * Returns false for any other. */
static inline bool nn_column_encode_plain(const nn_column *column, double number, double *units)
{
    if (!column->plain || isnan(number))
        return false;
    units[column->unit] = (number - column->mean) / column->scale;
    return true;
}

/* The same for numbers side by side. Returns how many it has encoded, which is none if one is NaN,
 * and otherwise all but the last few. */
size_t nn_plain_encode(size_t count, const double *numbers, const double *means,
                       const double *scales, double *units);

/* Both steps. */
static inline nn_cell_match nn_cell_encode(const nn_schema *schema, size_t index, nn_cell cell,
                                           double *units)
{
    const nn_column *column = &schema->columns[index];
    if (nn_column_encode_plain(column, cell.number, units))
        return NN_CELL_KNOWN;
    double value;
    nn_cell_match match = nn_cell_value(schema, index, cell, &value);
    nn_column_encode(column, value, units);
    return match;
}

/* What to say of a word that a column of numbers or times cannot take. */
static inline const char *nn_column_refusal(const nn_column *column)
{
    return !column->time                 ? "is not a number"
           : column->time & NN_TIME_DATE ? "is not a date"
                                         : "is not a time of day";
}

/* As nn_schema_decode, for targets: they are not held to the bounds of predictions. */
size_t nn_schema_decode_targets(const nn_schema *schema, double *targets);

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
 * are wanted. ignore is NULL, or lists columns that take no part. The reader is at its start,
 * before and after. Fails as reading does. */
arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             const char *ignore, size_t *sources);

/* The same without names, among the columns before those that the reader calls targets. */
arch_status nn_columns_match_positions(const nn_schema *schema, nn_reader *reader,
                                       bool needs_targets, const nn_selection *ignored,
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

/* What a stream knows of the dates in one of its columns. */
typedef struct {
    nn_order_clues clues;
    bool settled;       /* further clues could not change the order */
    nn_date_order used; /* for an earlier row, so that it cannot change now */
} nn_dated_column;

typedef struct {
    nn_numeral number;
    nn_place heading;
} nn_kept_column;

/* Starts as all zeros, and owns all that it points to except the schema. */
struct nn_stream {
    nn_reader *reader;
    const nn_schema *schema;
    size_t *sources; /* the reader's column for each of the schema's */
    /* The first so many inputs are plain numbers that lie side by side in the reader's record. This
     * is found at the first row, and their scaling is copied for nn_plain_encode. */
    size_t plain_count;
    double *means, *scales; /* parts of one block */
    nn_dated_column *dated; /* for each input column; NULL if none holds times */

    nn_row row;     /* the last usable one */
    double *values; /* its inputs, then its targets */
    double *cells;  /* unless NULL, this gets each input column's value, which is not encoded */
    bool ended;
    size_t gap; /* empty rows that have yet to be yielded */
    bool holds; /* the reader's record, which comes after those */

    /* Before it waits for a pipe, it calls both of these that are set. */
    nn_wait_hook *catch_up;
    void (*on_wait)(void *arg);
    void *catch_up_arg, *on_wait_arg;

    nn_selection keep;
    nn_kept_column *kept;
    const char **kept_texts;

    /* What has been filled in or dropped, and the remarks on that once the stream has ended. */
    size_t rows, without_target, empty_rows;
    size_t *missing; /* for each input column */
    nn_incident unknown_categories, unknown_labels, beyond_bounds;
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

/* Reads ahead until the dates show their order, but not far into a pipe. The stream has its
 * sources, and its reader is at the start before and after. */
arch_status nn_stream_look_at_dates(nn_stream *stream);

/* The current cell of a column of times, or NaN if it is no time. Fails with ARCH_EFORMAT if the
 * order of its day and month is in doubt. */
arch_status nn_stream_read_time(nn_stream *stream, size_t index, double *seconds);

/* Has a stream that is bound give cells, or stop that, also after its schema has changed. */
arch_status nn_stream_give_cells(nn_stream *stream, bool cells);

/* Completes the current row's targets, once each column is encoded, and finds its class. They are
 * numbers, not a column of categories. Fails with ARCH_EFORMAT if the task cannot have them. */
arch_status nn_stream_settle_targets(nn_stream *stream);

/* Goes back to the first row, and forgets what it has counted. */
arch_status nn_stream_restart(nn_stream *stream);
void nn_stream_release(nn_stream *stream);

#endif
