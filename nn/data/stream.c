/* The rows of a file under a schema, with a count of what had to be filled in or dropped. */
#include "nn/data/data_impl.h"

enum { COLUMNS_NAMED = 5 };

struct nn_kept_column {
    nn_numeral number;
    nn_place heading;
};

/* ---- Rows ---- */

/* The current cell for a column of the schema. */
static nn_cell cell_for(const nn_stream *stream, size_t index)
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

/* An unknown category is counted, and a word among numbers is a failure. */
static arch_status meet_unknown(nn_stream *stream, size_t index, nn_incident *incident)
{
    bool is_category = stream->schema->columns[index].categories != NULL;
    if (is_category && incident->count++ > 0)
        return ARCH_OK;
    nn_numeral numeral;
    nn_place place = nn_reader_place(stream->reader, stream->sources[index]);
    nn_excerpt value = nn_excerpt_of(text_of(cell_for(stream, index), &numeral));
    if (!is_category)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_MISSING), "%s: '%s' is not a number",
                       place.text, value.text);
    *incident = (nn_incident){1, place, value};
    return ARCH_OK;
}

static arch_status encode_inputs(nn_stream *stream)
{
    /* Local copies let the compiler keep these in registers while it stores the units. */
    const nn_schema *schema = stream->schema;
    const nn_record record = stream->reader->record;
    const size_t *sources = stream->sources, count = schema->input_count;
    double *units = stream->values;
    for (size_t i = 0; i < count; i++) {
        nn_cell_match match = nn_cell_encode(schema, i, nn_record_cell(&record, sources[i]), units);
        if (match == NN_CELL_MISSING)
            stream->missing[i]++;
        else if (match == NN_CELL_UNKNOWN)
            ARCH_TRY(meet_unknown(stream, i, &stream->unknown_categories));
    }
    return ARCH_OK;
}

static arch_status encode_targets(nn_stream *stream, bool *usable)
{
    const nn_schema *schema = stream->schema;
    double *targets = stream->values + schema->inputs;
    for (size_t i = schema->input_count; i < schema->input_count + schema->target_count; i++) {
        nn_cell cell = cell_for(stream, i);
        *usable = nn_cell_encode(schema, i, cell, targets) == NN_CELL_KNOWN;
        if (*usable)
            continue;
        if (!nn_cell_is_missing_number(cell))
            return meet_unknown(stream, i, &stream->unknown_labels);
        stream->without_target++;
        return ARCH_OK;
    }
    /* Classes that came as several columns need not be exactly 0 and 1. */
    if (schema->task == NN_TASK_CLASSIFY)
        stream->row.label = nn_largest(targets, schema->outputs);
    for (size_t i = 0; schema->one_hot_labels && i < schema->outputs; i++)
        targets[i] = i == stream->row.label;
    return ARCH_OK;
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

static arch_status conclude(nn_stream *stream)
{
    nn_remarks *remarks = &stream->remarks;
    const nn_incident *categories = &stream->unknown_categories, *labels = &stream->unknown_labels;
    if (stream->rows == 0 && labels->count > 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the model knows neither the label '%s' nor any other",
                         labels->place.text, labels->value.text);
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

arch_status nn_stream_restart(nn_stream *stream)
{
    stream->ended = stream->holds = false;
    stream->rows = stream->without_target = stream->empty_rows = 0;
    stream->unknown_categories.count = stream->unknown_labels.count = 0;
    memset(stream->missing, 0, stream->schema->input_count * sizeof *stream->missing);
    nn_remarks_release(&stream->remarks);
    nn_buffer_release(&stream->remark_lines);
    return nn_reader_restart(stream->reader);
}

/* ---- Opening and closing ---- */

/* Reads a share of the source, or without one the files at the paths. */
static arch_status open_for(const nn_schema *schema, nn_source *source, const char *path,
                            const char *targets, const nn_reader_options *options,
                            nn_reader **reader)
{
    *reader = NULL;
    size_t columns = schema->input_count + schema->target_count, given = 0;
    while (options->missing && options->missing[given])
        given++;
    const char **names = calloc(columns + given + schema->notation.mark_count + 1, sizeof *names);
    if (!names)
        return NN_OUT_OF_MEMORY();
    nn_expectation expected = {.names = names,
                               .columns = schema->file_columns,
                               .inputs = schema->input_count,
                               .targets = schema->target_count,
                               .only_targets_named = true,
                               .counts_from_zero = schema->counts_from_zero,
                               .unseen = schema->unseen,
                               .header = NN_HEADER_NO};
    for (size_t i = 0; i < columns; i++) {
        if (schema->columns[i].name)
            names[expected.name_count++] = schema->columns[i].name;
        expected.only_targets_named &= !schema->columns[i].name == (i < schema->input_count);
    }
    const char **marks = names + columns;
    for (size_t i = 0; i < given + schema->notation.mark_count; i++)
        marks[i] = i < given ? options->missing[i] : schema->notation.marks[i - given];
    nn_reader_options with_marks = *options;
    with_marks.missing = marks;
    arch_status status =
        source ? nn_reader_open_source(nn_source_share(source), &with_marks, &expected, reader)
               : nn_reader_open_both(path, targets, &with_marks, &expected, reader);
    free(names);
    return status;
}

arch_status nn_reader_open_for(const nn_schema *schema, const char *path, const char *targets,
                               const nn_reader_options *options, nn_reader **reader)
{
    return open_for(schema, NULL, path, targets, options, reader);
}

arch_status nn_stream_bind(nn_stream *stream, const nn_schema *schema, bool with_targets)
{
    size_t columns = schema->input_count + schema->target_count;
    stream->schema = schema;
    stream->sources = calloc(columns, sizeof *stream->sources);
    stream->missing = calloc(schema->input_count, sizeof *stream->missing);
    stream->values = calloc(schema->inputs + schema->outputs, sizeof *stream->values);
    if (!stream->sources || !stream->missing || !stream->values)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < columns; i++)
        stream->sources[i] = schema->columns[i].position;
    stream->row.inputs = stream->values;
    stream->row.targets = with_targets ? stream->values + schema->inputs : NULL;
    return ARCH_OK;
}

static arch_status choose_kept(nn_stream *stream, const char *list)
{
    ARCH_TRY(nn_selection_parse(stream->reader, 0, NN_REMEDY_KEEP, list, &stream->keep));
    if (stream->keep.count == 0)
        return ARCH_OK;
    stream->kept = calloc(stream->keep.count, sizeof *stream->kept);
    stream->row.kept = stream->kept_texts = calloc(stream->keep.count, sizeof *stream->kept_texts);
    if (!stream->kept || !stream->kept_texts)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept[i].heading = nn_column_title(stream->keep.columns[i], NULL);
    return ARCH_OK;
}

static arch_status match(nn_stream *stream, const nn_schema *schema,
                         const nn_stream_options *options)
{
    bool with_targets = options->with_targets || options->targets;
    stream->reader->keeps_gaps = !with_targets;
    ARCH_TRY(nn_stream_bind(stream, schema, with_targets));
    ARCH_TRY(
        nn_columns_match(schema, stream->reader, with_targets, options->ignore, stream->sources));
    return choose_kept(stream, options->keep);
}

/* Succeeds if what a source shows fits the schema. Up to a pause, that takes a row of data. */
static arch_status try_source(nn_stream *stream, const nn_schema *schema, nn_source *source,
                              const nn_stream_options *options)
{
    ARCH_TRY(open_for(schema, source, NULL, NULL, &options->reader, &stream->reader));
    ARCH_TRY(match(stream, schema, options));
    if (!nn_source_met_pause(source))
        return ARCH_OK;
    ARCH_TRY(advance(stream));
    ARCH_TRY(encode_inputs(stream));
    return nn_stream_restart(stream);
}

/* A refusal that more rows might have averted waits for them, so none depends on a pipe's pace. */
static arch_status open_live(nn_stream *stream, const nn_schema *schema, nn_source *source,
                             const nn_stream_options *options)
{
    for (;;) {
        arch_status status = try_source(stream, schema, source, options);
        if (status != ARCH_EFORMAT || !nn_source_met_pause(source))
            return status;
        nn_stream_release(stream);
        *stream = (nn_stream){0};
        ARCH_TRY(nn_source_await(source));
    }
}

static arch_status before_waiting(void *arg)
{
    nn_stream *stream = arg;
    if (stream->catch_up)
        ARCH_TRY(stream->catch_up(stream->catch_up_arg));
    if (stream->on_wait)
        stream->on_wait(stream->on_wait_arg);
    return ARCH_OK;
}

static arch_status prepare(nn_stream *stream, const nn_schema *schema, const char *path,
                           const nn_stream_options *options)
{
    if (options->with_targets || options->targets || !path) {
        ARCH_TRY(
            nn_reader_open_for(schema, path, options->targets, &options->reader, &stream->reader));
        ARCH_TRY(match(stream, schema, options));
    } else {
        nn_source *source;
        ARCH_TRY(nn_source_open_live(path, &source));
        arch_status status = open_live(stream, schema, source, options);
        nn_source_close(source);
        ARCH_TRY(status);
        nn_source_follow(stream->reader->source,
                         stream->reader->lines.source ? before_waiting : NULL, stream);
        stream->on_wait = options->on_wait;
        stream->on_wait_arg = options->on_wait_arg;
    }
    nn_reader_read_once(stream->reader);
    return ARCH_OK;
}

arch_status nn_stream_open(const nn_schema *schema, const char *path,
                           const nn_stream_options *options, nn_stream **stream)
{
    *stream = NULL;
    if (!schema)
        return ARCH_FAIL(ARCH_EINVAL, "nn_stream_open was given no schema");
    nn_stream *made = calloc(1, sizeof *made);
    if (!made)
        return NN_OUT_OF_MEMORY();
    arch_status status = prepare(made, schema, path, options ? options : &(nn_stream_options){0});
    if (status == ARCH_OK)
        *stream = made;
    else
        nn_stream_close(made);
    return status;
}

void nn_stream_release(nn_stream *stream)
{
    nn_reader_close(stream->reader);
    free(stream->sources);
    free(stream->missing);
    free(stream->values);
    free(stream->keep.columns);
    free(stream->kept);
    free(stream->kept_texts);
    nn_remarks_release(&stream->remarks);
    nn_buffer_release(&stream->remark_lines);
}

void nn_stream_close(nn_stream *stream)
{
    if (stream)
        nn_stream_release(stream);
    free(stream);
}

const nn_schema *nn_stream_schema(const nn_stream *stream)
{
    return stream->schema;
}

size_t nn_stream_kept(const nn_stream *stream)
{
    return stream->keep.count;
}

const char *nn_stream_kept_name(const nn_stream *stream, size_t index)
{
    if (index >= stream->keep.count)
        return NULL;
    const char *name = nn_reader_name(stream->reader, stream->keep.columns[index]);
    return name ? name : stream->kept[index].heading.text;
}

size_t nn_stream_unknown_labels(const nn_stream *stream)
{
    return stream->unknown_labels.count;
}

const char *nn_stream_remarks(const nn_stream *stream)
{
    return nn_buffer_text(&stream->remark_lines);
}

const nn_remark *nn_stream_remark(const nn_stream *stream, size_t index)
{
    return index < stream->remarks.count ? &stream->remarks.at[index] : NULL;
}
