#include "nn/data/stream_impl.h"

#include "nn/data/columns_impl.h"
#include "nn/read/fields_impl.h"
#include "nn/read/unicode_impl.h"
#include "nn/report/text_impl.h"

#include <stdlib.h>

enum { COLUMNS_NAMED = 5 };

/* How often something happened, and its first case. */
typedef struct {
    size_t count;
    nn_place place;
    nn_excerpt value;
} incident;

typedef struct {
    nn_numeral number;
    nn_place heading;
} kept_column;

struct nn_stream {
    const nn_schema *schema;
    nn_reader *reader;
    bool owns_reader, with_targets, ended;
    size_t *sources; /* the reader's column for each of the schema's */

    nn_row row;
    double *values; /* the inputs, then the targets */
    nn_selection keep;
    kept_column *kept;
    const char **kept_texts;

    size_t rows, without_target;
    size_t *missing; /* for each input column */
    incident unknown_categories, unknown_labels;
    nn_log remarks;
};

static const char *word_at(const nn_record *record, size_t source)
{
    return record->words ? record->words[source] : NULL;
}

static const char *text_at(const nn_record *record, size_t source, nn_numeral *room)
{
    if (record->texts && record->texts[source])
        return record->texts[source];
    double value = record->numbers[source];
    if (isnan(value))
        return "";
    *room = nn_text_exact(value, value != floor(value) && value == (float)value);
    return room->text;
}

static void count_incident(const nn_stream *stream, incident *kind, const nn_record *record,
                           size_t source)
{
    if (kind->count++ > 0)
        return;
    nn_numeral room;
    kind->place = nn_reader_place(stream->reader, source);
    kind->value = nn_excerpt_of(text_at(record, source, &room));
}

static arch_status check_missing(const nn_stream *stream, const nn_record *record, size_t source)
{
    const char *word = word_at(record, source);
    if (!word || nn_is_missing_number(word))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s: '%s' is not a number; if it marks a missing value, use --missing",
                     nn_reader_place(stream->reader, source).text, nn_excerpt_of(word).text);
}

static void encode_category(nn_stream *stream, const nn_record *record, size_t index)
{
    const nn_column *column = &stream->schema->columns[index];
    size_t source = stream->sources[index], category = (size_t)column->fill;
    const char *word = word_at(record, source);
    if (word || !isnan(record->numbers[source]))
        category = nn_levels_find(&stream->schema->levels[index], record->numbers[source], word);
    else
        stream->missing[index]++;
    if (category == NN_NOWHERE)
        count_incident(stream, &stream->unknown_categories, record, source);
    nn_column_put_category(column, category, stream->values);
}

static arch_status encode_inputs(nn_stream *stream, const nn_record *record)
{
    const nn_column *columns = stream->schema->columns;
    const size_t *sources = stream->sources, count = stream->schema->input_count;
    const double *numbers = record->numbers;
    double *values = stream->values;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[sources[i]];
        if (columns[i].categories) {
            encode_category(stream, record, i);
            continue;
        }
        nn_column_put_number(&columns[i], number, values);
        if (!isnan(number))
            continue;
        arch_status status = check_missing(stream, record, sources[i]);
        if (status != ARCH_OK)
            return status;
        stream->missing[i]++;
    }
    return ARCH_OK;
}

/* Returns whether the row has a label that the schema knows. */
static bool find_label(nn_stream *stream, const nn_record *record)
{
    size_t index = stream->schema->input_count, source = stream->sources[index];
    const char *word = word_at(record, source);
    double number = record->numbers[source];
    stream->row.label = NN_NOWHERE;
    if (word || !isnan(number))
        stream->row.label = nn_levels_find(&stream->schema->levels[index], number, word);
    if (stream->row.label != NN_NOWHERE)
        return true;
    if (isnan(number) && (!word || nn_is_missing_number(word)))
        stream->without_target++;
    else
        count_incident(stream, &stream->unknown_labels, record, source);
    return false;
}

static arch_status encode_targets(nn_stream *stream, const nn_record *record, bool *usable)
{
    const nn_schema *schema = stream->schema;
    const nn_column *columns = schema->columns + schema->input_count;
    double *targets = stream->values + schema->inputs;
    *usable = !columns->categories || find_label(stream, record);
    for (size_t i = 0; !columns->categories && i < schema->target_count; i++) {
        size_t source = stream->sources[schema->input_count + i];
        if (isnan(record->numbers[source])) {
            stream->without_target++;
            *usable = false;
            return check_missing(stream, record, source);
        }
        nn_column_put_number(&columns[i], record->numbers[source], targets);
    }
    if (*usable && schema->task == NN_TASK_CLASSIFY) {
        if (!columns->categories)
            stream->row.label = nn_largest(targets, schema->outputs);
        for (size_t i = 0; i < schema->outputs; i++)
            targets[i] = i == stream->row.label;
    }
    return ARCH_OK;
}

static void remark_on_missing(nn_stream *stream)
{
    const nn_schema *schema = stream->schema;
    size_t total = 0, columns = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        total += stream->missing[i];
    if (total == 0)
        return;
    nn_log_add(&stream->remarks, "note: filled in %zu missing value%s", total, nn_plural(total));
    for (size_t i = 0; i < schema->input_count && columns <= COLUMNS_NAMED; i++) {
        if (stream->missing[i] == 0)
            continue;
        if (columns++ == COLUMNS_NAMED)
            nn_log_add(&stream->remarks, ", ...");
        else
            nn_log_add(&stream->remarks, "%s %zu in %s", columns == 1 ? ":" : ",",
                       stream->missing[i],
                       nn_column_title(stream->sources[i], schema->columns[i].name).text);
    }
    nn_log_add(&stream->remarks, "\n");
}

static arch_status finish(nn_stream *stream)
{
    nn_log *remarks = &stream->remarks;
    const incident *categories = &stream->unknown_categories, *labels = &stream->unknown_labels;
    if (stream->rows == 0 && labels->count > 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the model knows neither the label '%s' nor any other",
                         labels->place.text, labels->value.text);
    if (stream->rows == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows %s", nn_reader_file(stream->reader, 0),
                         stream->without_target ? "with a target" : "of data");
    stream->ended = true;
    nn_reader_add_remarks(stream->reader, remarks);
    remark_on_missing(stream);
    if (stream->without_target > 0)
        nn_log_add(remarks, "note: dropped %zu row%s without a target\n", stream->without_target,
                   nn_plural(stream->without_target));
    if (categories->count > 0)
        nn_log_add(remarks,
                   "warning: %s: the category '%s' was unseen in training, so it counts as none "
                   "(%zu such value%s in all)\n",
                   categories->place.text, categories->value.text, categories->count,
                   nn_plural(categories->count));
    if (labels->count > 0)
        nn_log_add(remarks,
                   "warning: %s: the label '%s' was unseen in training; dropped %zu such row%s\n",
                   labels->place.text, labels->value.text, labels->count, nn_plural(labels->count));
    return nn_log_status(remarks);
}

arch_status nn_stream_next(nn_stream *stream, const nn_row **row)
{
    *row = NULL;
    if (stream->ended)
        return ARCH_OK;
    const nn_record *record;
    arch_status status;
    for (bool usable = false; !usable;) {
        status = nn_reader_next(stream->reader, &record);
        if (status == ARCH_OK && !record)
            return finish(stream);
        usable = true;
        if (status == ARCH_OK && stream->with_targets)
            status = encode_targets(stream, record, &usable);
        if (status != ARCH_OK)
            return status;
    }
    status = encode_inputs(stream, record);
    if (status != ARCH_OK)
        return status;
    for (size_t i = 0; i < stream->keep.count; i++)
        stream->kept_texts[i] = text_at(record, stream->keep.columns[i], &stream->kept[i].number);
    stream->rows++;
    *row = &stream->row;
    return ARCH_OK;
}

arch_status nn_stream_restart(nn_stream *stream)
{
    stream->ended = false;
    stream->rows = stream->without_target = 0;
    nn_log_release(&stream->remarks);
    stream->unknown_categories.count = stream->unknown_labels.count = 0;
    memset(stream->missing, 0, stream->schema->input_count * sizeof *stream->missing);
    return nn_reader_restart(stream->reader);
}

static arch_status create(const nn_schema *schema, nn_reader *reader, bool with_targets,
                          nn_stream **out)
{
    nn_stream *stream = *out = calloc(1, sizeof *stream);
    if (!stream)
        return NN_OUT_OF_MEMORY();
    *stream = (nn_stream){.schema = schema, .reader = reader, .with_targets = with_targets};
    stream->sources = calloc(schema->input_count + schema->target_count, sizeof *stream->sources);
    stream->missing = calloc(schema->input_count, sizeof *stream->missing);
    stream->values = calloc(schema->inputs + schema->outputs, sizeof *stream->values);
    if (!stream->sources || !stream->missing || !stream->values)
        return NN_OUT_OF_MEMORY();
    stream->row.inputs = stream->values;
    stream->row.targets = with_targets ? stream->values + schema->inputs : NULL;
    return ARCH_OK;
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
        status = nn_columns_match(schema, reader, true, (*stream)->sources);
    if (status == ARCH_OK && given)
        status = nn_columns_agree(schema, reader, (*stream)->sources, given);
    size_t count = schema->input_count + schema->target_count;
    for (size_t i = 0; status == ARCH_OK && !given && i < count; i++)
        (*stream)->sources[i] = schema->columns[i].position;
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
    arch_status status = nn_selection_parse(stream->reader, 0, "--keep", list, &stream->keep);
    if (status != ARCH_OK || stream->keep.count == 0)
        return status;
    stream->kept = calloc(stream->keep.count, sizeof *stream->kept);
    stream->row.kept = stream->kept_texts = calloc(stream->keep.count, sizeof *stream->kept_texts);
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
    nn_reader *reader;
    arch_status status =
        nn_stream_open_reader(schema, path, options->targets, &options->reader, &reader);
    if (status == ARCH_OK)
        status = create(schema, reader, options->with_targets || options->targets, stream);
    if (!*stream) {
        nn_reader_close(reader);
        return status;
    }
    (*stream)->owns_reader = true;
    if (status == ARCH_OK)
        status = nn_columns_match(schema, reader, (*stream)->with_targets, (*stream)->sources);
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
    free(stream->sources);
    free(stream->values);
    free(stream->keep.columns);
    free(stream->kept);
    free(stream->kept_texts);
    free(stream->missing);
    nn_log_release(&stream->remarks);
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
    return nn_log_text(&stream->remarks);
}
