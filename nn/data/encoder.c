/* The one way from cells to a network's units, and back. Files, texts and numbers all take it. */
#include "nn/data/data_impl.h"

enum { LONGEST_TIDIED = 255 };

nn_cell_match nn_cell_value(const nn_schema *schema, size_t index, nn_cell cell, double *value)
{
    *value = cell.number;
    if (!schema->columns[index].categories)
        return nn_cell_is_missing_number(cell) ? NN_CELL_MISSING
               : cell.word                     ? NN_CELL_UNKNOWN
                                               : NN_CELL_KNOWN;
    if (nn_cell_is_missing(cell))
        return NN_CELL_MISSING;
    size_t category = nn_levels_find(&schema->levels[index], cell.number, cell.text);
    *value = category == NN_NOWHERE ? -1 : (double)category;
    return category == NN_NOWHERE ? NN_CELL_UNKNOWN : NN_CELL_KNOWN;
}

arch_status nn_schema_encode(const nn_schema *schema, const char *const *cells, double *inputs,
                             size_t *unknown)
{
    size_t unknown_count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *text = cells[i] ? cells[i] : "";
        char tidy[3 * LONGEST_TIDIED + 1];
        size_t size = strlen(text);
        if (size <= LONGEST_TIDIED) {
            nn_unicode_tidy(text, size, tidy, &(bool){false});
            text = tidy;
        }
        nn_cell cell = nn_cell_read(&schema->notation, text, NULL);
        nn_notation_blank_marks(&schema->notation, &cell.number, 1);
        if (nn_cell_encode(schema, i, cell, inputs) != NN_CELL_UNKNOWN)
            continue;
        if (!schema->columns[i].categories)
            return ARCH_FAIL(ARCH_EFORMAT, "input %s: '%s' is not a number",
                             nn_column_title(i, schema->columns[i].name).text,
                             nn_excerpt_of(text).text);
        unknown_count++;
    }
    if (unknown)
        *unknown = unknown_count;
    return ARCH_OK;
}

void nn_schema_encode_numbers(const nn_schema *schema, const double *values, double *inputs)
{
    for (size_t i = 0; i < schema->input_count; i++)
        nn_column_encode(&schema->columns[i], values[i], inputs);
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
