/* The one way from cells to a network's units, and back. Files, texts and numbers all take it. */
#include "nn/data/data_impl.h"

enum { SHORT_CELL = 255 };

/* C4.5's files, and so some of the best known test sets, end each row with a full stop. */
static size_t find_without_stop(const nn_levels *levels, const char *word)
{
    char label[SHORT_CELL];
    size_t size = strlen(word);
    if (size < 2 || size > sizeof label || word[size - 1] != '.')
        return NN_NOWHERE;
    memcpy(label, word, size - 1);
    label[size - 1] = '\0';
    return nn_levels_find(levels, NAN, label);
}

static nn_cell_match category_of(const nn_schema *schema, size_t index, nn_cell cell, double *value)
{
    const nn_levels *levels = &schema->levels[index];
    bool missing = nn_cell_is_missing(cell);
    if (missing && !nn_cell_is_na(cell))
        return NN_CELL_MISSING;
    size_t category = nn_levels_find(levels, cell.number, cell.text);
    if (category == NN_NOWHERE && missing)
        return NN_CELL_MISSING;
    if (category == NN_NOWHERE && cell.word && index >= schema->input_count)
        category = find_without_stop(levels, cell.word);
    *value = category == NN_NOWHERE ? -1 : (double)category;
    return category == NN_NOWHERE ? NN_CELL_UNKNOWN : NN_CELL_KNOWN;
}

nn_cell_match nn_cell_value(const nn_schema *schema, size_t index, nn_cell cell, double *value)
{
    const nn_column *column = &schema->columns[index];
    *value = cell.number;
    if (column->categories)
        return category_of(schema, index, cell, value);
    if (nn_cell_is_missing_number(cell))
        return NN_CELL_MISSING;
    nn_date date;
    if (column->time)
        *value = nn_time_of_word(column, cell.word, &date)
                     ? nn_date_seconds(&date, column->date_order)
                     : NAN;
    return isnan(*value) ? NN_CELL_UNKNOWN : NN_CELL_KNOWN;
}

static void encode_number(const nn_column *column, double value, double *units)
{
    if (column->marks_missing)
        units[column->units - 1] = isnan(value) != 0;
    value = nn_clamp(isnan(value) ? column->fill : value, column->least, column->most);
    double mean = column->mean, z = (value - mean) / column->scale;
    *units++ = column->squashed ? nn_squash(z) : z;
    for (size_t b = 0; b < column->bins; b++) {
        double low = column->edges[b], high = column->edges[b + 1];
        units[b] = (nn_clamp(value, low, high) - nn_clamp(mean, low, high)) / (high - low);
    }
}

void nn_column_units(const nn_column *column, double value, double *units)
{
    if (column->time)
        nn_time_encode_cycles(column->time, value, units + 1);
    if (!column->categories) {
        encode_number(column, value, units);
        return;
    }
    memset(units, 0, column->units * sizeof *units);
    size_t unit = nn_category_unit(column, value);
    if (unit != NN_NOWHERE)
        units[unit] = 1;
}

/* At -O2 compilers vectorise only a loop of fixed length. */
size_t nn_plain_encode(size_t count, const double *restrict numbers, const double *restrict means,
                       const double *restrict scales, double *restrict units)
{
    enum { RUN = 4 };
    double totals[RUN] = {0};
    size_t done = 0;
    for (; count - done >= RUN; done += RUN) {
#pragma GCC unroll 4
        for (size_t i = 0; i < RUN; i++) {
            units[done + i] = (numbers[done + i] - means[done + i]) / scales[done + i];
            totals[i] += numbers[done + i];
        }
    }
    for (size_t i = 0; i < RUN; i++)
        done = isnan(totals[i]) ? 0 : done;
    return done;
}

static arch_status fail_cell(const nn_schema *schema, size_t index, const char *text,
                             const char *fault)
{
    return ARCH_FAIL(ARCH_EFORMAT, "input %s: '%s' %s",
                     nn_column_title(index, schema->columns[index].name).text,
                     nn_excerpt_of(text).text, fault);
}

/* Reads a tidy text as a file with that one cell would be read. */
static arch_status encode_text(const nn_schema *schema, size_t index, const char *text,
                               double *inputs, size_t *unknown)
{
    const nn_column *column = &schema->columns[index];
    nn_notation notation = schema->notation;
    bool doubtful = false;
    nn_cell cell = nn_cell_read(&notation, text, &doubtful);
    if (doubtful && !notation.decimal && schema->version > 1)
        return fail_cell(schema, index, text,
                         "has a comma that could mark decimals or thousands, and the training "
                         "file did not show which");
    if (isnan(cell.number) && notation.decimal) {
        notation.decimal = 0;
        cell = nn_cell_read(&notation, text, NULL);
    }
    nn_notation_blank_marks(&notation, &cell.number, 1);
    if (nn_cell_encode(schema, index, cell, inputs) != NN_CELL_UNKNOWN)
        return ARCH_OK;
    nn_date date;
    if (column->time && nn_time_of_word(column, text, &date))
        return fail_cell(schema, index, text,
                         "could be read in more than one order of day, month and year, and the "
                         "training file did not show which");
    if (!column->categories)
        return fail_cell(schema, index, text, nn_column_refusal(column));
    ++*unknown;
    return ARCH_OK;
}

arch_status nn_schema_encode(const nn_schema *schema, const char *const *cells, double *inputs,
                             size_t *unknown)
{
    size_t unknown_count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *text = cells[i] ? cells[i] : "";
        size_t size = strlen(text);
        char room[3 * SHORT_CELL + 1], *tidy = size <= SHORT_CELL ? room : malloc(3 * size + 1);
        if (!tidy)
            return NN_OUT_OF_MEMORY();
        nn_unicode_tidy(text, size, tidy);
        arch_status status = encode_text(schema, i, tidy, inputs, &unknown_count);
        if (tidy != room)
            free(tidy);
        ARCH_TRY(status);
    }
    if (unknown)
        *unknown = unknown_count;
    return ARCH_OK;
}

void nn_schema_encode_numbers(const nn_schema *schema, const double *values, double *inputs)
{
    for (size_t i = 0; i < schema->input_count; i++)
        if (!nn_column_encode_plain(&schema->columns[i], values[i], inputs))
            nn_column_encode(&schema->columns[i], values[i], inputs);
}

arch_status nn_schema_find_label(const nn_schema *schema, const char *label, size_t *index)
{
    char *tidy = nn_unicode_tidy_copy(label, strlen(label));
    if (!tidy)
        return NN_OUT_OF_MEMORY();
    *index = nn_levels_find(&schema->levels[schema->input_count], NAN, tidy);
    for (size_t i = 0; schema->one_hot_labels && i < schema->outputs; i++)
        *index = strcmp(schema->one_hot_labels[i], tidy) == 0 ? i : *index;
    free(tidy);
    if (*index == NN_NOWHERE)
        return ARCH_FAIL(ARCH_EINVAL, "there is no class '%s'", nn_excerpt_of(label).text);
    return ARCH_OK;
}

size_t nn_largest(const double *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

size_t nn_schema_decode_targets(const nn_schema *schema, double *targets)
{
    if (schema->task == NN_TASK_CLASSIFY)
        return nn_largest(targets, schema->outputs);
    for (size_t i = 0; i < schema->target_count; i++) {
        const nn_column *column = &schema->columns[schema->input_count + i];
        for (size_t k = column->unit; k < column->unit + column->units; k++)
            targets[k] = targets[k] * column->scale + column->mean;
    }
    return 0;
}

/* Sorting quantiles that cross never raises their pinball loss. */
static void bound_and_sort(const nn_column *column, double *units)
{
    for (size_t i = 0; i < column->units; i++) {
        double value = nn_clamp(units[i], column->least, column->most);
        size_t place = i;
        for (; place > 0 && units[place - 1] > value; place--)
            units[place] = units[place - 1];
        units[place] = value;
    }
}

size_t nn_schema_decode(const nn_schema *schema, double *outputs)
{
    size_t index = nn_schema_decode_targets(schema, outputs);
    const nn_column *columns = schema->columns + schema->input_count;
    for (size_t i = 0; schema->task == NN_TASK_REGRESS && i < schema->target_count; i++)
        bound_and_sort(&columns[i], outputs + columns[i].unit);
    return index;
}
