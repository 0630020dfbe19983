/* Opens a file or a live pipe for a schema, and finds its columns. */
#include "nn/data/data_impl.h"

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
                               .decimal = schema->notation.decimal,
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
    stream->means = calloc(schema->input_count, 2 * sizeof *stream->means);
    if (!stream->sources || !stream->missing || !stream->values || !stream->means)
        return NN_OUT_OF_MEMORY();
    stream->scales = stream->means + schema->input_count;
    for (size_t i = 0; i < columns; i++)
        stream->sources[i] = schema->columns[i].position;
    for (size_t i = 0; i < schema->input_count && !stream->dated; i++)
        if (schema->columns[i].time &&
            !(stream->dated = calloc(schema->input_count, sizeof *stream->dated)))
            return NN_OUT_OF_MEMORY();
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
    ARCH_TRY(nn_stream_look_at_dates(stream));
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
    const nn_row *row;
    do
        ARCH_TRY(nn_stream_next(stream, &row));
    while (row && row->empty);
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

/* Dates would pass for very large numbers. */
static arch_status refuse_stray_dates(const nn_stream *stream)
{
    for (size_t i = 0; i < stream->schema->input_count; i++) {
        const nn_column *column = &stream->schema->columns[i];
        size_t source = stream->sources[i];
        if (nn_reader_declared(stream->reader, source) == NN_DECLARED_DATES && !column->time &&
            !column->categories)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: %s holds dates, but the model takes numbers there",
                             nn_reader_file(stream->reader, source),
                             nn_column_title(source, column->name).text);
    }
    return ARCH_OK;
}

static arch_status prepare_frame(nn_stream *stream, const nn_schema *schema, const nn_frame *frame,
                                 bool with_targets)
{
    ARCH_TRY(nn_reader_open_frame(frame, &stream->reader));
    for (size_t i = 0; i < schema->notation.mark_count; i++)
        ARCH_TRY(nn_notation_add_mark(&stream->reader->notation, schema->notation.marks[i]));
    ARCH_TRY(match(stream, schema, &(nn_stream_options){.with_targets = with_targets}));
    return refuse_stray_dates(stream);
}

arch_status nn_stream_open_frame(const nn_schema *schema, const nn_frame *frame, bool with_targets,
                                 nn_stream **stream)
{
    *stream = NULL;
    if (!schema)
        return ARCH_FAIL(ARCH_EINVAL, "nn_stream_open_frame was given no schema");
    nn_stream *made = calloc(1, sizeof *made);
    if (!made)
        return NN_OUT_OF_MEMORY();
    arch_status status = prepare_frame(made, schema, frame, with_targets);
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
    free(stream->means);
    free(stream->dated);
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
