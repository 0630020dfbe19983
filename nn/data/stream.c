/* The rows of a file under a schema, with a count of what had to be filled in or dropped. */
#include "nn/data/data_impl.h"

enum { COLUMNS_NAMED = 5 };

/* The current cell for a column of the schema. */
static inline nn_cell cell_for(const nn_stream *stream, size_t index)
{
    return nn_record_cell(&stream->reader->record, stream->sources[index]);
}

/* A cell as it was written. A binary number is spelled in *numeral. */
static const char *text_of(nn_cell cell, nn_numeral *numeral)
{
    double value = cell.number;
    if (cell.text || isnan(value))
        return cell.text ? cell.text : "";
    *numeral = nn_text_exact(value, value != floor(value) && value == (float)value);
    return numeral->text;
}

static arch_status fail_word(const nn_stream *stream, size_t index, nn_place place,
                             const char *text)
{
    const nn_column *column = &stream->schema->columns[index];
    double number;
    bool has_other_mark =
        !column->time && (nn_number_read(text, '.', &number) || nn_number_read(text, ',', &number));
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(has_other_mark ? NN_REMEDY_DECIMAL : NN_REMEDY_MISSING),
                   "%s: '%s' %s%s", place.text, nn_excerpt_of(text).text, nn_column_refusal(column),
                   has_other_mark ? " with the decimal mark that the file is read by" : "");
}

/* An unknown category is counted, and a word among numbers is a failure. */
static arch_status meet_unknown(nn_stream *stream, size_t index, nn_incident *incident)
{
    bool is_category = stream->schema->columns[index].categories != NULL;
    if (is_category && incident->count++ > 0)
        return ARCH_OK;
    nn_numeral numeral;
    nn_place place = nn_reader_place(stream->reader, stream->sources[index]);
    const char *text = text_of(cell_for(stream, index), &numeral);
    if (!is_category)
        return fail_word(stream, index, place, text);
    *incident = (nn_incident){1, place, nn_excerpt_of(text)};
    return ARCH_OK;
}

/* For any cell but a number among plain numbers. */
static arch_status read_input(nn_stream *stream, size_t index)
{
    const nn_column *column = &stream->schema->columns[index];
    double value = NAN;
    if (column->time)
        ARCH_TRY(nn_stream_read_time(stream, index, &value));
    nn_cell_match match =
        isnan(value) ? nn_cell_value(stream->schema, index, cell_for(stream, index), &value)
                     : NN_CELL_KNOWN;
    if (stream->cells)
        stream->cells[index] = value;
    else
        nn_column_encode(column, value, stream->values);
    stream->missing[index] += match == NN_CELL_MISSING;
    return match == NN_CELL_UNKNOWN ? meet_unknown(stream, index, &stream->unknown_categories)
                                    : ARCH_OK;
}

static arch_status read_cells(nn_stream *stream)
{
    const nn_column *columns = stream->schema->columns;
    for (size_t i = 0; i < stream->schema->input_count; i++) {
        stream->cells[i] = stream->reader->record.numbers[stream->sources[i]];
        if (columns[i].categories || isnan(stream->cells[i]) || columns[i].time)
            ARCH_TRY(read_input(stream, i));
    }
    return ARCH_OK;
}

static void find_plain_inputs(nn_stream *stream)
{
    const nn_column *columns = stream->schema->columns;
    size_t i = 0;
    for (; i < stream->schema->input_count && columns[i].plain &&
           stream->sources[i] == stream->sources[0] + i;
         i++) {
        stream->means[i] = columns[i].mean;
        stream->scales[i] = columns[i].scale;
    }
    stream->plain_count = i;
}

static arch_status encode_inputs(nn_stream *stream)
{
    if (stream->cells)
        return read_cells(stream);
    if (stream->rows == 1)
        find_plain_inputs(stream);
    /* Local copies let the compiler keep these in registers while it stores the units. */
    const nn_column *columns = stream->schema->columns;
    const double *numbers = stream->reader->record.numbers;
    const size_t *sources = stream->sources, count = stream->schema->input_count;
    double *units = stream->values;
    size_t done = nn_plain_encode(stream->plain_count, numbers + sources[0], stream->means,
                                  stream->scales, units);
    for (size_t i = done; i < count; i++) {
        if (!nn_column_encode_plain(&columns[i], numbers[sources[i]], units))
            ARCH_TRY(read_input(stream, i));
    }
    return ARCH_OK;
}

/* A target's bounds hold its predictions. The target itself is scored and learnt as it is. */
static void encode_target(nn_stream *stream, size_t index, double value, double *targets)
{
    const nn_column *column = &stream->schema->columns[index];
    if (column->categories) {
        nn_column_encode(column, value, targets);
        return;
    }
    targets[column->unit] = (value - column->mean) / column->scale;
    nn_numeral numeral;
    if ((value < column->least || value > column->most) && stream->beyond_bounds.count++ == 0)
        stream->beyond_bounds =
            (nn_incident){1, nn_reader_place(stream->reader, stream->sources[index]),
                          nn_excerpt_of(text_of(cell_for(stream, index), &numeral))};
}

static arch_status encode_targets(nn_stream *stream, bool *usable)
{
    const nn_schema *schema = stream->schema;
    double *targets = stream->values + schema->inputs, value = 0;
    for (size_t i = schema->input_count; i < schema->input_count + schema->target_count; i++) {
        nn_cell cell = cell_for(stream, i);
        *usable = nn_cell_value(schema, i, cell, &value) == NN_CELL_KNOWN;
        if (*usable) {
            encode_target(stream, i, value, targets);
            continue;
        }
        if (!nn_cell_is_missing_number(cell))
            return meet_unknown(stream, i, &stream->unknown_labels);
        stream->without_target++;
        return ARCH_OK;
    }
    if (schema->task == NN_TASK_CLASSIFY && !schema->one_hot_labels) {
        stream->row.label = (size_t)value;
        return ARCH_OK;
    }
    return nn_stream_settle_targets(stream);
}

static void remark_on_missing(nn_stream *stream)
{
    nn_remarks *remarks = &stream->remarks;
    const nn_schema *schema = stream->schema;
    size_t total = 0, columns = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        total += stream->missing[i];
    if (total == 0)
        return;
    nn_buffer list = {0};
    for (size_t i = 0; i < schema->input_count && columns <= COLUMNS_NAMED; i++) {
        if (stream->missing[i] == 0)
            continue;
        if (columns++ == COLUMNS_NAMED)
            nn_buffer_add(&list, ", ...");
        else
            nn_buffer_add(&list, "%s %zu in %s", columns == 1 ? ":" : ",", stream->missing[i],
                          nn_column_title(stream->sources[i], schema->columns[i].name).text);
    }
    nn_remarks_add(remarks, NN_NOTE, NN_NO_REMEDY, "filled in %zu missing value%s%s", total,
                   nn_plural(total), nn_buffer_text(&list));
    remarks->failed |= list.failed;
    nn_buffer_release(&list);
}

static void remark_on_bounds(nn_stream *stream)
{
    const nn_incident *beyond = &stream->beyond_bounds;
    if (beyond->count > 0)
        nn_remarks_add(&stream->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s: the target '%s' is beyond a limit that the model's first data showed, "
                       "so the model cannot give it (%zu such value%s in all)",
                       beyond->place.text, beyond->value.text, beyond->count,
                       nn_plural(beyond->count));
}

/* The model's label that is most like one that it lacks, or its first. */
static nn_excerpt label_beside(const nn_schema *schema, const char *unknown)
{
    for (size_t i = 0; nn_schema_label(schema, i); i++)
        if (nn_names_alike(nn_schema_label(schema, i), unknown))
            return nn_excerpt_of(nn_schema_label(schema, i));
    return nn_excerpt_of(nn_schema_label(schema, 0));
}

static arch_status conclude(nn_stream *stream)
{
    nn_remarks *remarks = &stream->remarks;
    const nn_incident *categories = &stream->unknown_categories, *labels = &stream->unknown_labels;
    if (stream->rows == 0 && labels->count > 0)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: the model knows neither the label '%s' nor any other "
                         "in the file; its own are spelled like '%s'",
                         labels->place.text, labels->value.text,
                         label_beside(stream->schema, labels->value.text).text);
    if (stream->rows == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows %s", nn_reader_file(stream->reader, 0),
                         stream->without_target ? "with a target" : "of data");
    nn_reader_add_remarks(stream->reader, remarks);
    remark_on_missing(stream);
    if (stream->without_target > 0)
        nn_remarks_add(remarks, NN_NOTE, NN_NO_REMEDY, "dropped %zu row%s without a target",
                       stream->without_target, nn_plural(stream->without_target));
    if (stream->empty_rows > 0)
        nn_remarks_add(remarks, NN_NOTE, NN_NO_REMEDY,
                       "left %zu row%s empty; write NA in a row that is to get an answer",
                       stream->empty_rows, nn_plural(stream->empty_rows));
    if (categories->count > 0)
        nn_remarks_add(remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s: the category '%s' was unseen in training, so it counts as none "
                       "(%zu such value%s in all)",
                       categories->place.text, categories->value.text, categories->count,
                       nn_plural(categories->count));
    if (labels->count > 0)
        nn_remarks_add(remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s: the label '%s' was unseen in training, so the model cannot give it "
                       "(%zu such row%s in all)",
                       labels->place.text, labels->value.text, labels->count,
                       nn_plural(labels->count));
    remark_on_bounds(stream);
    nn_remarks_write(remarks, &stream->remark_lines);
    return nn_buffer_status(&stream->remark_lines);
}

/* Moves to the next record that is usable, or ends the stream. */
static arch_status advance(nn_stream *stream)
{
    for (bool usable = false; !usable;) {
        const nn_record *record;
        ARCH_TRY(nn_reader_next(stream->reader, &record));
        stream->ended = !record;
        if (!record)
            return conclude(stream);
        usable = true;
        if (stream->row.targets)
            ARCH_TRY(encode_targets(stream, &usable));
    }
    stream->gap = stream->reader->keeps_gaps ? stream->reader->gap : 0;
    return ARCH_OK;
}

static const nn_row *empty_row(nn_stream *stream)
{
    stream->gap--;
    stream->empty_rows++;
    for (size_t i = 0; i < stream->schema->inputs; i++)
        stream->values[i] = NAN;
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept_texts[i] = "";
    return &stream->row;
}

arch_status nn_stream_next(nn_stream *stream, const nn_row **row)
{
    *row = NULL;
    if (!stream->ended && !stream->holds)
        ARCH_TRY(advance(stream));
    if (stream->ended)
        return ARCH_OK;
    stream->holds = stream->row.empty = stream->gap > 0;
    if (stream->holds) {
        *row = empty_row(stream);
        return ARCH_OK;
    }
    const nn_record *record = &stream->reader->record;
    stream->rows++;
    ARCH_TRY(encode_inputs(stream));
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept_texts[i] =
            text_of(nn_record_cell(record, stream->keep.columns[i]), &stream->kept[i].number);
    *row = &stream->row;
    return ARCH_OK;
}

arch_status nn_stream_give_cells(nn_stream *stream, bool cells)
{
    const nn_schema *schema = stream->schema;
    size_t units = schema->inputs + schema->outputs;
    free(stream->values);
    stream->row.inputs = stream->values = calloc(units + schema->input_count, sizeof(double));
    if (!stream->values)
        return NN_OUT_OF_MEMORY();
    stream->row.targets = stream->values + schema->inputs;
    stream->cells = cells ? stream->values + units : NULL;
    return ARCH_OK;
}

arch_status nn_stream_restart(nn_stream *stream)
{
    stream->ended = stream->holds = false;
    stream->rows = stream->without_target = stream->empty_rows = 0;
    stream->unknown_categories.count = stream->unknown_labels.count = 0;
    stream->beyond_bounds.count = 0;
    memset(stream->missing, 0, stream->schema->input_count * sizeof *stream->missing);
    nn_remarks_release(&stream->remarks);
    nn_buffer_release(&stream->remark_lines);
    return nn_reader_restart(stream->reader);
}
