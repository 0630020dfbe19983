#include "nn/data/data_impl.h"

#include <stdio.h>
#include <stdlib.h>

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
    made->version = NN_SCHEMA_VERSION;
    made->input_count = input_count;
    made->target_count = target_count;
    made->file_columns = count;
    for (size_t i = 0; i < count; i++)
        made->columns[i] =
            (nn_column){.position = i, .scale = 1, .least = -INFINITY, .most = INFINITY};
    return ARCH_OK;
}

arch_status nn_schema_set_name(nn_schema *schema, size_t index, const char *name)
{
    schema->columns[index].name = name ? strdup(name) : NULL;
    return name && !schema->columns[index].name ? NN_OUT_OF_MEMORY() : ARCH_OK;
}

arch_status nn_schema_set_edges(nn_schema *schema, size_t index, const double *edges, size_t bins)
{
    double *copy = bins ? malloc((bins + 1) * sizeof *copy) : NULL;
    if (bins && !copy)
        return NN_OUT_OF_MEMORY();
    schema->columns[index].edges = copy ? memcpy(copy, edges, (bins + 1) * sizeof *copy) : NULL;
    schema->columns[index].bins = bins;
    return ARCH_OK;
}

arch_status nn_schema_set_rare(nn_schema *schema, size_t index, size_t category)
{
    nn_column *column = &schema->columns[index];
    size_t *units = (size_t *)column->category_units;
    if (!units &&
        !(column->category_units = units = calloc(schema->levels[index].count, sizeof *units)))
        return NN_OUT_OF_MEMORY();
    units[category] = NN_NOWHERE;
    return ARCH_OK;
}

arch_status nn_schema_take_notation(nn_schema *schema, const nn_notation *from)
{
    schema->notation.decimal = from->decimal;
    for (size_t i = 0; i < from->mark_count; i++)
        ARCH_TRY(nn_notation_add_mark(&schema->notation, from->marks[i]));
    return ARCH_OK;
}

arch_status nn_schema_take_unseen(nn_schema *schema, const bool *from)
{
    if (!from)
        return ARCH_OK;
    schema->unseen = malloc(schema->file_columns * sizeof *from);
    if (!schema->unseen)
        return NN_OUT_OF_MEMORY();
    memcpy(schema->unseen, from, schema->file_columns * sizeof *from);
    return ARCH_OK;
}

static void number_categories(nn_column *column)
{
    size_t *units = (size_t *)column->category_units;
    column->rare = 0;
    for (size_t k = 0; units && k < column->category_count; k++) {
        column->rare += units[k] == NN_NOWHERE;
        units[k] = units[k] == NN_NOWHERE ? NN_NOWHERE : k - column->rare;
    }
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
        number_categories(column);
        column->units = column->categories
                            ? column->category_count - column->rare
                            : nn_time_units(column->time) + column->bins + column->marks_missing;
        bool bounded = first == 0 && (isfinite(column->least) || isfinite(column->most));
        column->plain = !column->categories && !column->time && column->units == 1 &&
                        !column->squashed && !bounded;
        if (first > 0 && schema->quantiles.count)
            column->units = schema->quantiles.count;
        units += column->units;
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

arch_status nn_schema_lay_out(nn_schema *schema)
{
    schema->inputs = lay_out(schema, 0, schema->input_count);
    schema->outputs = lay_out(schema, schema->input_count, schema->target_count);
    if (schema->inputs > NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "the columns encode to %zu inputs, over the limit of %d",
                         schema->inputs, NN_MAX_COLUMNS);
    bool one_hot =
        schema->task == NN_TASK_CLASSIFY && schema->target_count > 1 && !schema->one_hot_labels;
    return one_hot ? name_one_hot_classes(schema) : ARCH_OK;
}

arch_status nn_schema_finish(arch_status status, nn_schema **schema)
{
    if (status == ARCH_OK)
        status = nn_schema_lay_out(*schema);
    if (status != ARCH_OK) {
        nn_schema_destroy(*schema);
        *schema = NULL;
    }
    return status;
}

static arch_status build_plain(size_t inputs, size_t outputs, nn_task task, nn_schema **schema)
{
    bool classes = task == NN_TASK_CLASSIFY;
    size_t least = classes ? 2 : 1, most = classes ? NN_MAX_CATEGORIES : NN_MAX_COLUMNS;
    if (inputs < 1 || inputs > NN_MAX_COLUMNS || outputs < least || outputs > most)
        return ARCH_FAIL(
            ARCH_EINVAL, "a %s takes 1 to %d inputs and %zu to %zu outputs, not %zu and %zu",
            classes ? "classifier" : "regression", NN_MAX_COLUMNS, least, most, inputs, outputs);
    ARCH_TRY(nn_schema_allocate(inputs, classes ? 1 : outputs, schema));
    (*schema)->task = classes || task == NN_TASK_MULTILABEL ? task : NN_TASK_REGRESS;
    for (size_t i = 0; classes && i < outputs; i++)
        ARCH_TRY(nn_levels_add(&(*schema)->levels[inputs], (double)i, NULL, NULL));
    return ARCH_OK;
}

arch_status nn_schema_create(size_t inputs, size_t outputs, nn_task task, nn_schema **schema)
{
    *schema = NULL;
    return nn_schema_finish(build_plain(inputs, outputs, task, schema), schema);
}

static arch_status build_copy(const nn_schema *from, nn_schema **copy)
{
    ARCH_TRY(nn_schema_allocate(from->input_count, from->target_count, copy));
    nn_schema *to = *copy;
    to->version = from->version;
    to->task = from->task;
    to->counts = from->counts;
    to->quantiles = from->quantiles;
    to->file_columns = from->file_columns;
    to->counts_from_zero = from->counts_from_zero;
    ARCH_TRY(nn_schema_take_unseen(to, from->unseen));
    for (size_t i = 0; i < from->input_count + from->target_count; i++) {
        const nn_levels *levels = &from->levels[i];
        to->levels[i].rounds_ids = levels->rounds_ids;
        to->columns[i] = from->columns[i];
        to->columns[i].edges = NULL;
        to->columns[i].category_units = NULL;
        ARCH_TRY(nn_schema_set_name(to, i, from->columns[i].name));
        ARCH_TRY(nn_schema_set_edges(to, i, from->columns[i].edges, from->columns[i].bins));
        for (size_t k = 0; k < levels->count; k++)
            ARCH_TRY(nn_levels_add(&to->levels[i], levels->numbers[k], levels->texts[k], NULL));
        for (size_t k = 0; from->columns[i].rare && k < levels->count; k++)
            if (from->columns[i].category_units[k] == NN_NOWHERE)
                ARCH_TRY(nn_schema_set_rare(to, i, k));
    }
    return nn_schema_take_notation(to, &from->notation);
}

arch_status nn_schema_copy(const nn_schema *schema, nn_schema **copy)
{
    return nn_schema_finish(build_copy(schema, copy), copy);
}

void nn_schema_destroy(nn_schema *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++) {
        free((char *)schema->columns[i].name);
        free((double *)schema->columns[i].edges);
        free((size_t *)schema->columns[i].category_units);
        nn_levels_release(&schema->levels[i]);
    }
    for (size_t i = 0; schema->one_hot_labels && i < schema->target_count; i++)
        free(schema->one_hot_labels[i]);
    nn_notation_release(&schema->notation);
    free(schema->unseen);
    free(schema->columns);
    free(schema->levels);
    free(schema->one_hot_labels);
    free(schema);
}

nn_task nn_schema_task(const nn_schema *schema)
{
    return schema->task;
}

const nn_quantiles *nn_schema_quantiles(const nn_schema *schema)
{
    return &schema->quantiles;
}

char nn_schema_decimal(const nn_schema *schema)
{
    return schema->notation.decimal;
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

const nn_column *nn_schema_output_column(const nn_schema *schema, size_t output)
{
    return nn_schema_target_column(schema, output / schema->columns[schema->input_count].units);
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
    return index < schema->notation.mark_count ? schema->notation.marks[index] : NULL;
}
