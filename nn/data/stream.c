#include "nn/data/data_impl.h"

#include "nn/data/survey_impl.h"

#include <stdlib.h>

typedef struct {
    nn_numeral number;
    nn_place heading;
} kept_column;

struct nn_stream {
    nn_encoder encoder;
    nn_reader *reader;
    bool owns_reader, ended;
    nn_selection keep;
    kept_column *kept;
    const char **kept_texts;
    nn_remarks remarks;
    nn_buffer remark_lines;
};

static arch_status conclude(nn_stream *stream)
{
    ARCH_TRY(nn_encoder_conclude(&stream->encoder, &stream->remarks));
    nn_remarks_write(&stream->remarks, &stream->remark_lines);
    return nn_buffer_status(&stream->remark_lines);
}

arch_status nn_stream_next(nn_stream *stream, const nn_row **row)
{
    *row = NULL;
    const nn_record *record;
    for (bool usable = false; !usable;) {
        if (stream->ended)
            return ARCH_OK;
        arch_status status = nn_reader_next(stream->reader, &record);
        stream->ended = status == ARCH_OK && !record;
        if (status == ARCH_OK)
            status = record ? nn_encoder_take(&stream->encoder, record, &usable) : conclude(stream);
        if (status != ARCH_OK)
            return status;
    }
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept_texts[i] =
            nn_field_text(record, stream->keep.columns[i], &stream->kept[i].number);
    *row = &stream->encoder.row;
    return ARCH_OK;
}

arch_status nn_stream_restart(nn_stream *stream)
{
    stream->ended = false;
    nn_remarks_release(&stream->remarks);
    nn_buffer_release(&stream->remark_lines);
    nn_encoder_reset(&stream->encoder);
    return nn_reader_restart(stream->reader);
}

static arch_status create(const nn_schema *schema, nn_reader *reader, bool with_targets,
                          nn_stream **out)
{
    nn_stream *stream = *out = calloc(1, sizeof *stream);
    if (!stream)
        return NN_OUT_OF_MEMORY();
    stream->reader = reader;
    return nn_encoder_init(&stream->encoder, schema, reader, with_targets);
}

static arch_status close_on_failure(nn_stream **stream, arch_status status)
{
    if (status != ARCH_OK) {
        nn_stream_close(*stream);
        *stream = NULL;
    }
    return status;
}

arch_status nn_stream_borrow(const nn_schema *schema, nn_reader *reader,
                             const nn_dataset_options *given, nn_stream **stream)
{
    arch_status status = create(schema, reader, true, stream);
    if (status == ARCH_OK)
        status = nn_reader_restart(reader);
    if (status == ARCH_OK && given)
        status = nn_columns_match(schema, reader, true, (*stream)->encoder.sources);
    if (status == ARCH_OK && given)
        status = nn_columns_agree(schema, reader, (*stream)->encoder.sources, given);
    size_t count = schema->input_count + schema->target_count;
    for (size_t i = 0; status == ARCH_OK && !given && i < count; i++)
        (*stream)->encoder.sources[i] = schema->columns[i].position;
    return close_on_failure(stream, status);
}

arch_status nn_stream_open_reader(const nn_schema *schema, const char *path, const char *targets,
                                  const nn_reader_options *options, nn_reader **reader)
{
    *reader = NULL;
    size_t columns = schema->input_count + schema->target_count, given = 0;
    while (options->missing && options->missing[given])
        given++;
    const char **names = calloc(columns + given + schema->mark_count + 1, sizeof *names);
    if (!names)
        return NN_OUT_OF_MEMORY();
    nn_expectation expected = {.names = names,
                               .columns = schema->file_columns,
                               .inputs = schema->input_count,
                               .counts_from_zero = schema->counts_from_zero,
                               .header = NN_HEADER_NO};
    for (size_t i = 0; i < columns; i++)
        if (schema->columns[i].name)
            names[expected.name_count++] = schema->columns[i].name;
    const char **marks = names + columns;
    for (size_t i = 0; i < given + schema->mark_count; i++)
        marks[i] = i < given ? options->missing[i] : schema->marks[i - given];
    nn_reader_options with_marks = *options;
    with_marks.missing = marks;
    arch_status status = nn_reader_open_both(path, targets, &with_marks, &expected, reader);
    free(names);
    return status;
}

static arch_status choose_kept(nn_stream *stream, const char *list)
{
    arch_status status = nn_selection_parse(stream->reader, 0, NN_REMEDY_KEEP, list, &stream->keep);
    if (status != ARCH_OK || stream->keep.count == 0)
        return status;
    stream->kept = calloc(stream->keep.count, sizeof *stream->kept);
    stream->encoder.row.kept = stream->kept_texts =
        calloc(stream->keep.count, sizeof *stream->kept_texts);
    if (!stream->kept || !stream->kept_texts)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept[i].heading = nn_column_title(stream->keep.columns[i], NULL);
    return ARCH_OK;
}

arch_status nn_stream_open(const nn_schema *schema, const char *path,
                           const nn_stream_options *options, nn_stream **stream)
{
    static const nn_stream_options defaults;
    options = options ? options : &defaults;
    *stream = NULL;
    if (!schema)
        return ARCH_FAIL(ARCH_EINVAL, "nn_stream_open was given no schema");
    bool with_targets = options->with_targets || options->targets;
    nn_reader *reader;
    arch_status status =
        nn_stream_open_reader(schema, path, options->targets, &options->reader, &reader);
    if (status == ARCH_OK)
        status = create(schema, reader, with_targets, stream);
    if (!*stream) {
        nn_reader_close(reader);
        return status;
    }
    (*stream)->owns_reader = true;
    if (status == ARCH_OK)
        status = nn_columns_match(schema, reader, with_targets, (*stream)->encoder.sources);
    nn_reader_read_once(reader);
    return close_on_failure(stream,
                            status == ARCH_OK ? choose_kept(*stream, options->keep) : status);
}

void nn_stream_close(nn_stream *stream)
{
    if (!stream)
        return;
    if (stream->owns_reader)
        nn_reader_close(stream->reader);
    nn_encoder_release(&stream->encoder);
    free(stream->keep.columns);
    free(stream->kept);
    free(stream->kept_texts);
    nn_remarks_release(&stream->remarks);
    nn_buffer_release(&stream->remark_lines);
    free(stream);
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

const char *nn_stream_remarks(const nn_stream *stream)
{
    return nn_buffer_text(&stream->remark_lines);
}

const nn_remark *nn_stream_remark(const nn_stream *stream, size_t index)
{
    return index < stream->remarks.count ? &stream->remarks.at[index] : NULL;
}
