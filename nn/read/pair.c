/* A file of inputs and a file of targets, read as one. */
#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nn_reader base;
    nn_reader *parts[2];
    size_t gaps[2]; /* the empty rows of each so far */
} pair;

static arch_status pair_start(nn_reader *reader)
{
    pair *self = (pair *)reader;
    self->gaps[0] = self->gaps[1] = 0;
    ARCH_TRY(nn_reader_restart(self->parts[0]));
    return nn_reader_restart(self->parts[1]);
}

static arch_status fail_lengths(pair *self, nn_reader *longer)
{
    const nn_record *record;
    do {
        ARCH_TRY(nn_reader_next(longer, &record));
    } while (record);
    return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu rows, but %s has %zu",
                     nn_reader_file(self->parts[0], 0), self->parts[0]->row,
                     nn_reader_file(self->parts[1], 0), self->parts[1]->row);
}

/* Empty rows in one file alone either mean nothing or make the lengths differ. In both files they
 * could cancel out, and pair the rows between them wrongly. */
static arch_status check_gaps(pair *self)
{
    for (int i = 0; i < 2; i++)
        self->gaps[i] += self->parts[i]->gap;
    if (self->gaps[0] == 0 || self->gaps[1] == 0 || self->parts[0]->gap == self->parts[1]->gap)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s and %s have empty rows in different places, by their lines %zu and %zu; "
                     "write NA in a row that is to count",
                     nn_reader_file(self->parts[0], 0), nn_reader_file(self->parts[1], 0),
                     self->parts[0]->lines.number, self->parts[1]->lines.number);
}

static arch_status pair_next(nn_reader *reader, bool *found)
{
    pair *self = (pair *)reader;
    const nn_record *records[2];
    for (int i = 0; i < 2; i++) {
        ARCH_TRY(nn_reader_next(self->parts[i], &records[i]));
    }
    if (!records[0] || !records[1])
        return records[0] == records[1] ? ARCH_OK : fail_lengths(self, self->parts[!records[0]]);
    if (self->parts[0]->gap > 0 || self->parts[1]->gap > 0)
        ARCH_TRY(check_gaps(self));
    for (size_t i = 0, at = 0; i < 2; at += self->parts[i++]->columns) {
        size_t count = self->parts[i]->columns;
        memcpy(reader->numbers + at, records[i]->numbers, count * sizeof *reader->numbers);
        if (records[i]->words) {
            memcpy(reader->words + at, records[i]->words, count * sizeof *reader->words);
            memcpy(reader->texts + at, records[i]->texts, count * sizeof *reader->texts);
        }
    }
    *found = true;
    return ARCH_OK;
}

static const nn_reader *pair_origin(const nn_reader *reader, size_t *column)
{
    const pair *self = (const pair *)reader;
    if (*column < self->parts[0]->columns)
        return self->parts[0];
    *column -= self->parts[0]->columns;
    return self->parts[1];
}

static void pair_release(nn_reader *reader)
{
    pair *self = (pair *)reader;
    nn_reader_close(self->parts[0]);
    nn_reader_close(self->parts[1]);
}

static const nn_reader_ops pair_ops = {
    .size = sizeof(pair),
    .start = pair_start,
    .next = pair_next,
    .origin = pair_origin,
    .release = pair_release,
};

static arch_status shape(pair *self)
{
    nn_reader *reader = &self->base, *inputs = self->parts[0], *targets = self->parts[1];
    if (inputs->targets > 0)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_NO_TARGETS), "%s holds its own targets",
                       nn_reader_file(inputs, 0));
    reader->targets = targets->columns;
    reader->is_image = inputs->is_image;
    reader->is_sparse = inputs->is_sparse;
    reader->known_rows = inputs->known_rows;
    reader->date_order = inputs->date_order;
    ARCH_TRY(nn_reader_shape(reader, inputs->columns + targets->columns));
    for (size_t i = 0; i < reader->columns; i++) {
        size_t column = i;
        const nn_reader *part = pair_origin(reader, &column);
        ARCH_TRY(nn_reader_set_name(reader, i, nn_reader_name(part, column)));
    }
    if (!inputs->lines.source && !targets->lines.source)
        return ARCH_OK;
    return nn_reader_shape_texts(reader);
}

arch_status nn_reader_pair(nn_reader *inputs, nn_reader *targets, nn_reader **reader)
{
    arch_status status = nn_reader_allocate(&pair_ops, reader);
    if (status != ARCH_OK) {
        nn_reader_close(inputs);
        nn_reader_close(targets);
        return status;
    }
    pair *self = (pair *)*reader;
    self->parts[0] = inputs;
    self->parts[1] = targets;
    return nn_reader_close_on_failure(shape(self), reader);
}
