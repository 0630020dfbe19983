/* A schema says how the columns of a data file become the inputs and targets of a network, and how
 * its outputs become labels or values again. It needs no run and never changes, so any number of
 * threads may share one. */
#ifndef NN_DATA_SCHEMA_H
#define NN_DATA_SCHEMA_H

#include "nn/design/design.h"
#include "nn/read/reader.h"

#include <stddef.h>

ARCH_BEGIN_API

typedef enum {
    NN_TASK_AUTO,
    NN_TASK_CLASSIFY,
    NN_TASK_REGRESS,
    NN_TASK_MULTILABEL /* each target is a label that a row has, 1, or lacks, 0 */
} nn_task;

/* The spellings of files and flags, indexed by those values and ended by NULL. */
extern const char *const nn_task_names[];

/* A row is predicted to have each label whose output is above this. */
#define NN_LABEL_THRESHOLD 0.5

/* What a column of times gives the network, in the order of its units. It has one of the first two,
 * which is scaled like a number. */
typedef enum {
    NN_TIME_DATE = 1,    /* the trend: seconds since 1970 */
    NN_TIME_CLOCK = 2,   /* for times without a date: seconds since midnight */
    NN_TIME_HOUR = 4,    /* the sine and the cosine of the time of day */
    NN_TIME_WEEKDAY = 8, /* a unit for each day, from Monday */
    NN_TIME_YEAR = 16    /* the sine and the cosine of the time of year */
} nn_time_part;

/* "date", "clock", "hour", "weekday", "year" and NULL: name i is that of the part 1 << i. */
extern const char *const nn_time_part_names[];

/* A column of numbers takes one unit of the network: (x - mean) / scale, with fill for a missing x,
 * and with x held between least and most. A column of times takes that unit, and those of its
 * cycles, which are 0 for a missing time.
 *
 * The default model describes a number more fully. Its unit z is squashed to z / sqrt(1 + z^2 / 9).
 * A unit for each bin follows: the share of the bin that lies between mean and x, negative below
 * the mean. A last unit may be 1 where x is missing.
 *
 * A column of categories takes a unit for each, which is 1 for the row's category and otherwise 0.
 * A missing value counts as category number fill, whose text is "". It sets no unit if fill is -1,
 * and neither does an unknown one, nor a rare one, which has no unit. */
typedef struct {
    const char *name; /* NULL if the training file gave none */
    size_t position;  /* in the training file, from 0 */
    size_t unit;      /* its first input or output of the network */
    size_t category_count;
    const char *const *categories; /* NULL for numbers and times */
    double fill, mean, scale;
    double least, most; /* infinite, unless they bound wild inputs or a target's predictions */
    unsigned time;      /* a sum of nn_time_part; 0 unless it holds times */
    nn_date_order date_order;     /* of the training file, if that showed one */
    bool plain;                   /* its one unit is (x - mean) / scale for every number x */
    size_t units;                 /* how many it takes */
    size_t rare;                  /* of its categories */
    const size_t *category_units; /* if any is rare: each one's among the units, or SIZE_MAX */
    bool squashed, marks_missing;
    size_t bins;
    const double *edges; /* bins + 1 rising numbers, or NULL */
} nn_column;

typedef struct nn_schema nn_schema;

/* The schema of a network that came without one: unnamed, unscaled columns of numbers with the
 * targets last. With NN_TASK_CLASSIFY the target is one column of labels from 0 to outputs - 1.
 * Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_schema_create(size_t inputs, size_t outputs, nn_task task, nn_schema **schema);

/* Makes a schema that is alike, for the caller to destroy. Fails with ARCH_ENOMEM. */
arch_status nn_schema_copy(const nn_schema *schema, nn_schema **copy);

/* Frees the schema. Accepts NULL. */
void nn_schema_destroy(nn_schema *schema);

/* The schema as one line of JSON, which the caller frees with free. The text is the same in every
 * locale and gives back every number exactly. Fails with ARCH_ENOMEM. */
arch_status nn_schema_to_json(const nn_schema *schema, char **json);

/* The inverse. Fails with ARCH_EFORMAT, ARCH_ENOMEM, or ARCH_EUNSUPPORTED for a newer format. */
arch_status nn_schema_from_json(const char *json, nn_schema **schema);

/* What kind of targets the schema has. Never NN_TASK_AUTO. */
nn_task nn_schema_task(const nn_schema *schema);

/* The quantiles that are predicted; most schemas have a count of 0. Each target column then takes
 * an output for each level. */
const nn_quantiles *nn_schema_quantiles(const nn_schema *schema);

/* The decimal mark of the training file: '.', ',', or 0 if it showed none. */
char nn_schema_decimal(const nn_schema *schema);

/* The widths of the network's first and last layer. A classifier has an output for each class. */
size_t nn_schema_inputs(const nn_schema *schema);
size_t nn_schema_outputs(const nn_schema *schema);

/* The columns that inputs come from, in the order of the training file; NULL past the last. */
size_t nn_schema_input_columns(const nn_schema *schema);
const nn_column *nn_schema_input_column(const nn_schema *schema, size_t index);

/* The target columns: one whose categories are the labels, or one of numbers for each output
 * (regression, labels, and classes that came as one-hot rows) or set of quantiles. NULL past the
 * last. */
size_t nn_schema_target_columns(const nn_schema *schema);
const nn_column *nn_schema_target_column(const nn_schema *schema, size_t index);

/* The one of them that an output belongs to. NULL past the last output. */
const nn_column *nn_schema_output_column(const nn_schema *schema, size_t output);

/* The label of a class, as the training file spelled it. One-hot columns give their names, or
 * their numbers from 0. NULL past the last class, and for other tasks. */
const char *nn_schema_label(const nn_schema *schema, size_t index);

/* Finds the class that a label means, which may be spelled otherwise, as +1 is for 1. Fails with
 * ARCH_EINVAL if there is none, or with ARCH_ENOMEM. */
arch_status nn_schema_find_label(const nn_schema *schema, const char *label, size_t *index);

/* The texts that mean a missing value in any column: the usual ones, the empty text among them,
 * then the user's. NULL past the last. */
const char *nn_schema_missing_mark(const nn_schema *schema, size_t index);

/* Encodes a row given as one text for each input column (NULL is missing too) into
 * nn_schema_inputs values. If unknown is not NULL, it gets the number of unknown categories.
 * A cell is read as in the training file, unless only another decimal mark or order of dates can
 * read it. Fails with ARCH_EFORMAT for a word where a number or a time belongs, and for a cell such
 * as 1,234 or 01/02/2024 if the training file did not show how to read it. Allocates only for a
 * cell of over 255 bytes, and may then fail with ARCH_ENOMEM. */
arch_status nn_schema_encode(const nn_schema *schema, const char *const *cells, double *inputs,
                             size_t *unknown);

/* The same for a row given as one number for each input column. NaN is missing, a category is
 * given by its index, and a time in seconds since 1970 or since midnight. */
void nn_schema_encode_numbers(const nn_schema *schema, const double *values, double *inputs);

/* Turns the network's outputs for one row, in place, into the units of the training file. Returns
 * the class with the largest output (the first of equals), or 0 for other tasks. A target's
 * quantiles are sorted, so that they never cross. */
size_t nn_schema_decode(const nn_schema *schema, double *outputs);

ARCH_END_API

#endif
