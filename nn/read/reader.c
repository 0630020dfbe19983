/* What all readers share: their shape, their records, and the places that messages name. */
#include "nn/read/read_impl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

arch_status nn_reader_allocate(const nn_reader_ops *ops, nn_reader **reader)
{
    *reader = calloc(1, ops->size);
    if (!*reader)
        return NN_OUT_OF_MEMORY();
    (*reader)->ops = ops;
    return ARCH_OK;
}

arch_status nn_reader_shape(nn_reader *reader, size_t columns)
{
    if (columns == 0 || columns > NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu columns; it needs from 1 to %d",
                         nn_reader_file(reader, 0), columns, NN_MAX_COLUMNS);
    reader->columns = columns;
    reader->record.numbers = reader->numbers = calloc(columns, sizeof *reader->numbers);
    return reader->numbers ? ARCH_OK : NN_OUT_OF_MEMORY();
}

arch_status nn_reader_shape_texts(nn_reader *reader)
{
    reader->record.words = reader->words = calloc(reader->columns, sizeof *reader->words);
    reader->record.texts = reader->texts = calloc(reader->columns, sizeof *reader->texts);
    return reader->words && reader->texts ? ARCH_OK : NN_OUT_OF_MEMORY();
}

arch_status nn_reader_set_name(nn_reader *reader, size_t column, const char *name)
{
    if (!name || !*name)
        return ARCH_OK;
    if (!reader->names)
        reader->names = calloc(reader->columns, sizeof *reader->names);
    if (reader->names)
        reader->names[column] = strdup(name);
    return reader->names && reader->names[column] ? ARCH_OK : NN_OUT_OF_MEMORY();
}

arch_status nn_reader_declare(nn_reader *reader, size_t column, nn_declared type)
{
    if (!reader->declared)
        reader->declared = calloc(reader->columns, sizeof *reader->declared);
    if (!reader->declared)
        return NN_OUT_OF_MEMORY();
    reader->declared[column] = type;
    return ARCH_OK;
}

void nn_reader_close(nn_reader *reader)
{
    if (!reader)
        return;
    if (reader->ops->release)
        reader->ops->release(reader);
    for (size_t i = 0; reader->names && i < reader->columns; i++)
        free(reader->names[i]);
    free(reader->names);
    free(reader->declared);
    free(reader->unseen);
    nn_notation_release(&reader->notation);
    free(reader->truths);
    free(reader->numbers);
    free(reader->words);
    free(reader->texts);
    nn_buffer_release(&reader->about);
    nn_remarks_release(&reader->remarks);
    nn_lines_release(&reader->lines);
    nn_source_close(reader->source);
    free(reader);
}

arch_status nn_reader_close_on_failure(arch_status status, nn_reader **reader)
{
    if (status != ARCH_OK) {
        nn_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

size_t nn_reader_columns(const nn_reader *reader)
{
    return reader->columns;
}

const char *nn_reader_name(const nn_reader *reader, size_t column)
{
    return reader->names && column < reader->columns ? reader->names[column] : NULL;
}

arch_status nn_reader_restart(nn_reader *reader)
{
    reader->row = 0;
    return reader->ops->start(reader);
}

arch_status nn_reader_count_truths(nn_reader *reader, const size_t *columns, size_t count)
{
    size_t *truths = realloc(reader->truths, count * sizeof *truths);
    if (!truths)
        return NN_OUT_OF_MEMORY();
    reader->truths = memcpy(truths, columns, count * sizeof *truths);
    reader->truth_count = count;
    return ARCH_OK;
}

static void count_truths(const nn_reader *reader, double *numbers, const char **words)
{
    for (size_t i = 0; words && i < reader->truth_count; i++) {
        size_t column = reader->truths[i];
        double truth = nn_truth_value(words[column]);
        if (!isnan(truth)) {
            numbers[column] = truth;
            words[column] = NULL;
        }
    }
}

arch_status nn_reader_next(nn_reader *reader, const nn_record **record)
{
    *record = NULL;
    bool found = false;
    reader->row++;
    arch_status status = reader->ops->next(reader, &found);
    if (status != ARCH_OK || !found) {
        reader->row--;
        return status;
    }
    if (reader->most_rows && reader->row > reader->most_rows)
        return ARCH_FAIL(ARCH_ENOMEM, "%s has more rows than the %zu that fit in memory",
                         nn_reader_file(reader, 0), reader->most_rows);
    double *numbers = (double *)reader->record.numbers; /* constant for the caller only */
    nn_notation_blank_marks(&reader->notation, numbers, reader->columns);
    count_truths(reader, numbers, (const char **)reader->record.words);
    *record = &reader->record;
    return ARCH_OK;
}

static const nn_reader *origin(const nn_reader *reader, size_t *column)
{
    return reader->ops->origin ? reader->ops->origin(reader, column) : reader;
}

/* The readers of the files behind a reader; the second is NULL if there is only one. */
static void find_parts(const nn_reader *reader, const nn_reader *parts[2])
{
    size_t first = 0, last = reader->columns - 1;
    parts[0] = origin(reader, &first);
    parts[1] = parts[0] == reader ? NULL : origin(reader, &last);
}

void nn_reader_read_once(nn_reader *reader)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++)
        if (parts[i]->source)
            nn_source_read_once(parts[i]->source);
}

bool nn_reader_is_finite(const nn_reader *reader)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++)
        if (parts[i]->source && !nn_source_is_finite(parts[i]->source))
            return false;
    return true;
}

void nn_reader_describe(const nn_reader *reader, nn_buffer *text)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++) {
        nn_buffer_add(text, "%s", i > 0 ? " and " : "");
        if (parts[i]->source)
            nn_buffer_add(text, "%s (", nn_source_name(parts[i]->source));
        nn_buffer_append(text, &parts[i]->about);
        nn_buffer_add(text, "%s", parts[i]->source ? ")" : "");
    }
}

void nn_reader_add_remarks(const nn_reader *reader, nn_remarks *remarks)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++)
        nn_remarks_append(remarks, &parts[i]->remarks);
}

nn_declared nn_reader_declared(const nn_reader *reader, size_t column)
{
    reader = origin(reader, &column);
    return reader->declared ? reader->declared[column] : NN_DECLARED_NOTHING;
}

const nn_notation *nn_reader_notation(const nn_reader *reader)
{
    size_t column = 0;
    return &origin(reader, &column)->notation;
}

bool nn_reader_has_mark(const nn_reader *reader, const char *text)
{
    const nn_notation *notation = nn_reader_notation(reader);
    for (size_t i = 0; i < notation->mark_count; i++)
        if (strcmp(notation->marks[i], text) == 0)
            return true;
    return false;
}

const char *nn_reader_file(const nn_reader *reader, size_t column)
{
    reader = origin(reader, &column);
    return reader->source ? nn_source_name(reader->source) : nn_buffer_text(&reader->about);
}

nn_place nn_column_title(size_t column, const char *name)
{
    nn_place title;
    if (name)
        snprintf(title.text, sizeof title.text, "column %zu (%s)", column + 1,
                 nn_excerpt_of(name).text);
    else
        snprintf(title.text, sizeof title.text, "column %zu", column + 1);
    return title;
}

size_t nn_reader_line(const nn_reader *reader, size_t column)
{
    return origin(reader, &column)->lines.number;
}

nn_place nn_reader_place(const nn_reader *reader, size_t column)
{
    reader = origin(reader, &column);
    bool is_text = reader->lines.source != NULL;
    nn_place place;
    snprintf(place.text, sizeof place.text, "%.256s, %s %zu, %.100s", nn_reader_file(reader, 0),
             is_text ? "line" : "row", is_text ? reader->lines.number : reader->row,
             nn_column_title(column, nn_reader_name(reader, column)).text);
    return place;
}
