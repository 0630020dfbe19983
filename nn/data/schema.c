#include "nn/data/data_impl.h"

#include "nn/base/text_impl.h"
#include "nn/read/read_impl.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_TIDIED = 255 };

arch_status nn_schema_allocate(size_t input_count, size_t target_count, nn_schema **schema)
{
    nn_schema *made = *schema = calloc(1, sizeof *made);
    if (!made)
        return NN_OUT_OF_MEMORY();
    size_t count = input_count + target_count;
    made->columns = calloc(count, sizeof *made->columns);
    made->levels = calloc(count, sizeof *made->levels);
    if (!made->columns || !made->levels)
        return NN_OUT_OF_MEMORY();
    made->input_count = input_count;
    made->target_count = target_count;
    made->file_columns = count;
    for (size_t i = 0; i < count; i++)
        made->columns[i] = (nn_column){.position = i, .scale = 1};
    return ARCH_OK;
}

arch_status nn_schema_set_name(nn_schema *schema, size_t index, const char *name)
{
    schema->columns[index].name = name ? strdup(name) : NULL;
    return name && !schema->columns[index].name ? NN_OUT_OF_MEMORY() : ARCH_OK;
}

arch_status nn_schema_add_mark(nn_schema *schema, const char *mark)
{
    char **marks = realloc(schema->marks, (schema->mark_count + 2) * sizeof *marks);
    if (!marks)
        return NN_OUT_OF_MEMORY();
    schema->marks = marks;
    marks[schema->mark_count] = strdup(mark);
    if (!marks[schema->mark_count])
        return NN_OUT_OF_MEMORY();
    marks[++schema->mark_count] = NULL;
    return ARCH_OK;
}

/* Gives the columns from first on their units, and returns how many those are. */
static size_t lay_out(nn_schema *schema, size_t first, size_t count)
{
    size_t units = 0;
    for (size_t i = first; i < first + count; i++) {
        nn_column *column = &schema->columns[i];
        column->unit = units;
        column->category_count = schema->levels[i].count;
        column->categories = (const char *const *)schema->levels[i].texts;
        units += column->category_count ? column->category_count : 1;
    }
    return units;
}

static arch_status name_one_hot_classes(nn_schema *schema)
{
    schema->one_hot_labels = calloc(schema->target_count, sizeof *schema->one_hot_labels);
    for (size_t i = 0; schema->one_hot_labels && i < schema->target_count; i++) {
        const char *name = nn_schema_target_column(schema, i)->name;
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        schema->one_hot_labels[i] = strdup(name ? name : number);
        if (!schema->one_hot_labels[i])
            return NN_OUT_OF_MEMORY();
    }
    return schema->one_hot_labels ? ARCH_OK : NN_OUT_OF_MEMORY();
}

arch_status nn_schema_finish(nn_schema *schema)
{
    schema->inputs = lay_out(schema, 0, schema->input_count);
    schema->outputs = lay_out(schema, schema->input_count, schema->target_count);
    if (schema->inputs > NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "the columns encode to %zu inputs, over the limit of %d",
                         schema->inputs, NN_MAX_COLUMNS);
    bool one_hot = schema->task == NN_TASK_CLASSIFY && schema->target_count > 1;
    return one_hot ? name_one_hot_classes(schema) : ARCH_OK;
}

arch_status nn_schema_create(size_t inputs, size_t outputs, nn_task task, nn_schema **schema)
{
    *schema = NULL;
    bool classes = task == NN_TASK_CLASSIFY;
    size_t least = classes ? 2 : 1, most = classes ? NN_MAX_CATEGORIES : NN_MAX_COLUMNS;
    if (inputs < 1 || inputs > NN_MAX_COLUMNS || outputs < least || outputs > most)
        return ARCH_FAIL(
            ARCH_EINVAL, "a %s takes 1 to %d inputs and %zu to %zu outputs, not %zu and %zu",
            classes ? "classifier" : "regression", NN_MAX_COLUMNS, least, most, inputs, outputs);
    nn_schema *made;
    arch_status status = nn_schema_allocate(inputs, classes ? 1 : outputs, &made);
    for (size_t i = 0, index; status == ARCH_OK && classes && i < outputs; i++)
        status = nn_levels_add(&made->levels[inputs], (double)i, NULL, &index);
    if (status == ARCH_OK) {
        made->task = classes ? NN_TASK_CLASSIFY : NN_TASK_REGRESS;
        status = nn_schema_finish(made);
    }
    if (status == ARCH_OK)
        *schema = made;
    else
        nn_schema_destroy(made);
    return status;
}

static arch_status copy_column(const nn_schema *from, size_t index, nn_schema *to)
{
    const nn_levels *levels = &from->levels[index];
    to->columns[index] = from->columns[index];
    arch_status status = nn_schema_set_name(to, index, from->columns[index].name);
    for (size_t i = 0, added; status == ARCH_OK && i < levels->count; i++)
        status = nn_levels_add(&to->levels[index], levels->numbers[i], levels->texts[i], &added);
    return status;
}

arch_status nn_schema_copy(const nn_schema *schema, nn_schema **copy)
{
    arch_status status = nn_schema_allocate(schema->input_count, schema->target_count, copy);
    for (size_t i = 0; status == ARCH_OK && i < schema->input_count + schema->target_count; i++)
        status = copy_column(schema, i, *copy);
    for (size_t i = 0; status == ARCH_OK && i < schema->mark_count; i++)
        status = nn_schema_add_mark(*copy, schema->marks[i]);
    if (status == ARCH_OK) {
        (*copy)->task = schema->task;
        (*copy)->file_columns = schema->file_columns;
        (*copy)->counts_from_zero = schema->counts_from_zero;
        status = nn_schema_finish(*copy);
    }
    if (status != ARCH_OK) {
        nn_schema_destroy(*copy);
        *copy = NULL;
    }
    return status;
}

void nn_schema_destroy(nn_schema *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++) {
        free((char *)schema->columns[i].name);
        nn_levels_release(&schema->levels[i]);
    }
    for (size_t i = 0; schema->one_hot_labels && i < schema->target_count; i++)
        free(schema->one_hot_labels[i]);
    for (size_t i = 0; i < schema->mark_count; i++)
        free(schema->marks[i]);
    free(schema->columns);
    free(schema->levels);
    free(schema->one_hot_labels);
    free(schema->marks);
    free(schema);
}

nn_task nn_schema_task(const nn_schema *schema)
{
    return schema->task;
}

size_t nn_schema_inputs(const nn_schema *schema)
{
    return schema->inputs;
}

size_t nn_schema_outputs(const nn_schema *schema)
{
    return schema->outputs;
}

size_t nn_schema_input_columns(const nn_schema *schema)
{
    return schema->input_count;
}

const nn_column *nn_schema_input_column(const nn_schema *schema, size_t index)
{
    return index < schema->input_count ? &schema->columns[index] : NULL;
}

size_t nn_schema_target_columns(const nn_schema *schema)
{
    return schema->target_count;
}

const nn_column *nn_schema_target_column(const nn_schema *schema, size_t index)
{
    return index < schema->target_count ? &schema->columns[schema->input_count + index] : NULL;
}

const char *nn_schema_label(const nn_schema *schema, size_t index)
{
    if (schema->task != NN_TASK_CLASSIFY || index >= schema->outputs)
        return NULL;
    if (schema->one_hot_labels)
        return schema->one_hot_labels[index];
    return schema->columns[schema->input_count].categories[index];
}

const char *nn_schema_missing_mark(const nn_schema *schema, size_t index)
{
    for (const char *const *mark = nn_usual_marks; *mark; mark++)
        if (index-- == 0)
            return *mark;
    return index < schema->mark_count ? schema->marks[index] : NULL;
}

static bool read_either_way(const char *text, double *value)
{
    return nn_number_read(text, '.', value) || nn_number_read(text, ',', value);
}

/* Returns the cell if it is a word. Otherwise *number is its value, or NaN if it is missing. */
static const char *classify(const nn_schema *schema, const char *cell, double *number)
{
    if (!read_either_way(cell, number)) {
        *number = NAN;
        return nn_is_missing_mark(cell, schema->marks) ? NULL : cell;
    }
    double mark;
    for (size_t i = 0; i < schema->mark_count; i++)
        if (read_either_way(schema->marks[i], &mark) && mark == *number)
            *number = NAN;
    return NULL;
}

arch_status nn_schema_encode(const nn_schema *schema, const char *const *cells, double *inputs,
                             size_t *unknown)
{
    size_t unknown_count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const nn_column *column = &schema->columns[i];
        const char *cell = cells[i] ? cells[i] : "";
        char tidy[3 * LONGEST_TIDIED + 1];
        size_t size = strlen(cell);
        bool legacy = false;
        if (size <= LONGEST_TIDIED) {
            nn_unicode_tidy(cell, size, tidy, &legacy);
            cell = tidy;
        }
        double number;
        const char *word = classify(schema, cell, &number);
        if (column->categories) {
            size_t category = word || !isnan(number)
                                  ? nn_levels_find(&schema->levels[i], number, cell)
                                  : (size_t)column->fill;
            unknown_count += category == NN_NOWHERE;
            nn_column_put_category(column, category, inputs);
        } else if (!word || nn_is_missing_number(word)) {
            nn_column_put_number(column, number, inputs);
        } else {
            return ARCH_FAIL(ARCH_EFORMAT, "input %s: '%s' is not a number",
                             nn_column_title(i, column->name).text, nn_excerpt_of(word).text);
        }
    }
    if (unknown)
        *unknown = unknown_count;
    return ARCH_OK;
}

void nn_schema_encode_numbers(const nn_schema *schema, const double *values, double *inputs)
{
    for (size_t i = 0; i < schema->input_count; i++) {
        const nn_column *column = &schema->columns[i];
        if (!column->categories) {
            nn_column_put_number(column, values[i], inputs);
            continue;
        }
        double category = isnan(values[i]) ? column->fill : values[i];
        bool known = category >= 0 && category < (double)column->category_count;
        nn_column_put_category(column, known ? (size_t)category : NN_NOWHERE, inputs);
    }
}

size_t nn_largest(const double *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

size_t nn_schema_decode(const nn_schema *schema, double *outputs)
{
    if (schema->task == NN_TASK_CLASSIFY)
        return nn_largest(outputs, schema->outputs);
    const nn_column *targets = schema->columns + schema->input_count;
    for (size_t i = 0; i < schema->outputs; i++)
        outputs[i] = outputs[i] * targets[i].scale + targets[i].mean;
    return 0;
}
