#ifndef NN_DATA_SCHEMA_IMPL_H
#define NN_DATA_SCHEMA_IMPL_H

#include "nn/data/levels_impl.h"
#include "nn/data/schema.h"

#include <math.h>
#include <string.h>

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

#endif
