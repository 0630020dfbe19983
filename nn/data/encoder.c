#include "nn/data/data_impl.h"

#include "nn/read/read_impl.h"

#include <stdlib.h>

enum { COLUMNS_NAMED = 5 };

arch_status nn_encoder_init(nn_encoder *encoder, const nn_schema *schema, const nn_reader *reader,
                            bool with_targets)
{
    *encoder = (nn_encoder){.schema = schema, .reader = reader};
    encoder->sources = calloc(schema->input_count + schema->target_count, sizeof *encoder->sources);
    encoder->missing = calloc(schema->input_count, sizeof *encoder->missing);
    encoder->values = calloc(schema->inputs + schema->outputs, sizeof *encoder->values);
    if (!encoder->sources || !encoder->missing || !encoder->values)
        return NN_OUT_OF_MEMORY();
    encoder->row.inputs = encoder->values;
    encoder->row.targets = with_targets ? encoder->values + schema->inputs : NULL;
    return ARCH_OK;
}

void nn_encoder_release(nn_encoder *encoder)
{
    free(encoder->sources);
    free(encoder->missing);
    free(encoder->values);
}

void nn_encoder_reset(nn_encoder *encoder)
{
    encoder->rows = encoder->without_target = 0;
    encoder->unknown_categories.count = encoder->unknown_labels.count = 0;
    memset(encoder->missing, 0, encoder->schema->input_count * sizeof *encoder->missing);
}

const char *nn_field_text(const nn_record *record, size_t source, nn_numeral *room)
{
    if (nn_record_text(record, source))
        return record->texts[source];
    double value = record->numbers[source];
    if (isnan(value))
        return "";
    *room = nn_text_exact(value, value != floor(value) && value == (float)value);
    return room->text;
}

static void count_incident(const nn_encoder *encoder, nn_incident *kind, const nn_record *record,
                           size_t source)
{
    if (kind->count++ > 0)
        return;
    nn_numeral room;
    kind->place = nn_reader_place(encoder->reader, source);
    kind->value = nn_excerpt_of(nn_field_text(record, source, &room));
}

static arch_status check_missing(const nn_encoder *encoder, const nn_record *record, size_t source)
{
    const char *word = nn_record_word(record, source);
    if (!word || nn_is_missing_number(word))
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_MISSING), "%s: '%s' is not a number",
                   nn_reader_place(encoder->reader, source).text, nn_excerpt_of(word).text);
}

static void encode_category(nn_encoder *encoder, const nn_record *record, size_t index)
{
    const nn_column *column = &encoder->schema->columns[index];
    size_t source = encoder->sources[index], category = (size_t)column->fill;
    const char *word = nn_record_word(record, source);
    if (word || !isnan(record->numbers[source]))
        category = nn_levels_find(&encoder->schema->levels[index], record->numbers[source],
                                  nn_record_text(record, source));
    else
        encoder->missing[index]++;
    if (category == NN_NOWHERE)
        count_incident(encoder, &encoder->unknown_categories, record, source);
    nn_column_put_category(column, category, encoder->values);
}

static arch_status encode_inputs(nn_encoder *encoder, const nn_record *record)
{
    const nn_column *columns = encoder->schema->columns;
    const size_t *sources = encoder->sources, count = encoder->schema->input_count;
    const double *numbers = record->numbers;
    double *values = encoder->values;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[sources[i]];
        if (columns[i].categories) {
            encode_category(encoder, record, i);
            continue;
        }
        nn_column_put_number(&columns[i], number, values);
        if (!isnan(number))
            continue;
        arch_status status = check_missing(encoder, record, sources[i]);
        if (status != ARCH_OK)
            return status;
        encoder->missing[i]++;
    }
    return ARCH_OK;
}

/* Returns whether the row has a label that the schema knows. */
static bool find_label(nn_encoder *encoder, const nn_record *record)
{
    size_t index = encoder->schema->input_count, source = encoder->sources[index];
    const char *word = nn_record_word(record, source);
    double number = record->numbers[source];
    encoder->row.label = NN_NOWHERE;
    if (word || !isnan(number))
        encoder->row.label =
            nn_levels_find(&encoder->schema->levels[index], number, nn_record_text(record, source));
    if (encoder->row.label != NN_NOWHERE)
        return true;
    if (isnan(number) && (!word || nn_is_missing_number(word)))
        encoder->without_target++;
    else
        count_incident(encoder, &encoder->unknown_labels, record, source);
    return false;
}

static arch_status encode_targets(nn_encoder *encoder, const nn_record *record, bool *usable)
{
    const nn_schema *schema = encoder->schema;
    const nn_column *columns = schema->columns + schema->input_count;
    double *targets = encoder->values + schema->inputs;
    *usable = !columns->categories || find_label(encoder, record);
    for (size_t i = 0; !columns->categories && i < schema->target_count; i++) {
        size_t source = encoder->sources[schema->input_count + i];
        if (isnan(record->numbers[source])) {
            encoder->without_target++;
            *usable = false;
            return check_missing(encoder, record, source);
        }
        nn_column_put_number(&columns[i], record->numbers[source], targets);
    }
    if (*usable && schema->task == NN_TASK_CLASSIFY) {
        if (!columns->categories)
            encoder->row.label = nn_largest(targets, schema->outputs);
        for (size_t i = 0; i < schema->outputs; i++)
            targets[i] = i == encoder->row.label;
    }
    return ARCH_OK;
}

arch_status nn_encoder_take(nn_encoder *encoder, const nn_record *record, bool *usable)
{
    *usable = true;
    arch_status status = encoder->row.targets ? encode_targets(encoder, record, usable) : ARCH_OK;
    if (status != ARCH_OK || !*usable)
        return status;
    encoder->rows++;
    return encode_inputs(encoder, record);
}

static void remark_on_missing(const nn_encoder *encoder, nn_remarks *remarks)
{
    const nn_schema *schema = encoder->schema;
    size_t total = 0, columns = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        total += encoder->missing[i];
    if (total == 0)
        return;
    nn_buffer list = {0};
    for (size_t i = 0; i < schema->input_count && columns <= COLUMNS_NAMED; i++) {
        if (encoder->missing[i] == 0)
            continue;
        if (columns++ == COLUMNS_NAMED)
            nn_buffer_add(&list, ", ...");
        else
            nn_buffer_add(&list, "%s %zu in %s", columns == 1 ? ":" : ",", encoder->missing[i],
                          nn_column_title(encoder->sources[i], schema->columns[i].name).text);
    }
    nn_remarks_add(remarks, NN_NOTE, NN_NO_REMEDY, "filled in %zu missing value%s%s", total,
                   nn_plural(total), nn_buffer_text(&list));
    remarks->failed |= list.failed;
    nn_buffer_release(&list);
}

arch_status nn_encoder_conclude(const nn_encoder *encoder, nn_remarks *remarks)
{
    const nn_incident *categories = &encoder->unknown_categories,
                      *labels = &encoder->unknown_labels;
    if (encoder->rows == 0 && labels->count > 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the model knows neither the label '%s' nor any other",
                         labels->place.text, labels->value.text);
    if (encoder->rows == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows %s", nn_reader_file(encoder->reader, 0),
                         encoder->without_target ? "with a target" : "of data");
    nn_reader_add_remarks(encoder->reader, remarks);
    remark_on_missing(encoder, remarks);
    if (encoder->without_target > 0)
        nn_remarks_add(remarks, NN_NOTE, NN_NO_REMEDY, "dropped %zu row%s without a target",
                       encoder->without_target, nn_plural(encoder->without_target));
    if (categories->count > 0)
        nn_remarks_add(remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s: the category '%s' was unseen in training, so it counts as none "
                       "(%zu such value%s in all)",
                       categories->place.text, categories->value.text, categories->count,
                       nn_plural(categories->count));
    if (labels->count > 0)
        nn_remarks_add(remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s: the label '%s' was unseen in training; dropped %zu such row%s",
                       labels->place.text, labels->value.text, labels->count,
                       nn_plural(labels->count));
    return ARCH_OK;
}
