/* The reader of frames. Each kind of series has its way to fill its part of a record. */
#include "nn/read/frame.h"

#include "blas/element_impl.h"
#include "nn/read/read_impl.h"

typedef struct {
    nn_frame_series series; /* with no default left open */
    size_t first;           /* its first column in the record */
    nn_cell *cells;         /* for each text, once a row has had it; each owns its text */
} part;

typedef struct {
    nn_reader base;
    nn_frame frame;
    part *parts;
} frame_reader;

/* ---- The kinds of series ---- */

static const char *value_at(const nn_frame_series *series, size_t row, size_t column)
{
    return (const char *)series->values + (ptrdiff_t)row * series->row_stride +
           (ptrdiff_t)column * series->column_stride;
}

static arch_status refuse_infinite(const frame_reader *self, size_t column)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s: the value is infinite",
                     nn_reader_place(&self->base, column).text);
}

static arch_status read_numbers(frame_reader *self, part *from, size_t row)
{
    const nn_frame_series *series = &from->series;
    double *numbers = self->base.numbers + from->first;
    for (size_t j = 0; j < series->columns; j++) {
        numbers[j] = spread_load(series->type, value_at(series, row, j), 0);
        if (isinf(numbers[j]))
            return refuse_infinite(self, from->first + j);
    }
    return ARCH_OK;
}

static arch_status read_sparse(frame_reader *self, part *from, size_t row)
{
    const nn_frame_series *series = &from->series;
    double *numbers = memset(self->base.numbers + from->first, 0, series->columns * sizeof(double));
    for (int64_t k = series->starts[row]; k < series->starts[row + 1]; k++) {
        int32_t j = series->indices[k];
        if (j < 0 || (size_t)j >= series->columns)
            return ARCH_FAIL(ARCH_EFORMAT, "%s, row %zu has the index %d, but %zu sparse columns",
                             nn_reader_file(&self->base, 0), row + 1, (int)j, series->columns);
        numbers[j] += spread_load(series->type, series->values, (size_t)k);
        if (isinf(numbers[j]))
            return refuse_infinite(self, from->first + (size_t)j);
    }
    return ARCH_OK;
}

static arch_status read_text(const frame_reader *self, const nn_frame_series *series, size_t index,
                             nn_cell *cell)
{
    const char *text = series->texts[index] ? series->texts[index] : "";
    char *tidy = nn_unicode_tidy_copy(text, strlen(text));
    if (!tidy)
        return NN_OUT_OF_MEMORY();
    nn_notation notation = self->base.notation;
    notation.decimal = '.';
    *cell = nn_cell_read(&notation, tidy, NULL);
    if (series->kind == NN_FRAME_LABELS && *tidy && nn_cell_is_missing(*cell))
        cell->word = tidy;
    return ARCH_OK;
}

static arch_status read_texts(frame_reader *self, part *from, size_t row)
{
    const nn_frame_series *series = &from->series;
    for (size_t j = 0, column = from->first; j < series->columns; j++, column++) {
        int32_t index = *(const int32_t *)value_at(series, row, j);
        if (index < -1 || index >= (int64_t)series->text_count)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has the index %d, but there are %zu texts",
                             nn_reader_place(&self->base, column).text, (int)index,
                             series->text_count);
        if (index >= 0 && !from->cells[index].text)
            ARCH_TRY(read_text(self, series, (size_t)index, &from->cells[index]));
        nn_cell cell = index < 0 ? (nn_cell){NAN, NULL, ""} : from->cells[index];
        self->base.numbers[column] = cell.number;
        self->base.words[column] = cell.word;
        self->base.texts[column] = cell.text;
    }
    return ARCH_OK;
}

static const struct {
    arch_status (*read)(frame_reader *self, part *from, size_t row);
    nn_declared declared;
} kinds[] = {
    [NN_FRAME_NUMBERS] = {read_numbers, NN_DECLARED_NOTHING},
    [NN_FRAME_DATES] = {read_numbers, NN_DECLARED_DATES},
    [NN_FRAME_SPARSE] = {read_sparse, NN_DECLARED_NOTHING},
    [NN_FRAME_TEXTS] = {read_texts, NN_DECLARED_NOTHING},
    [NN_FRAME_CATEGORIES] = {read_texts, NN_DECLARED_CATEGORIES},
    [NN_FRAME_LABELS] = {read_texts, NN_DECLARED_CATEGORIES},
};

static bool holds_texts(const nn_frame_series *series)
{
    return kinds[series->kind].read == read_texts;
}

/* ---- The reader ---- */

static arch_status frame_start(nn_reader *reader)
{
    reader->row = ((frame_reader *)reader)->frame.first_row;
    return ARCH_OK;
}

static arch_status frame_next(nn_reader *reader, bool *found)
{
    frame_reader *self = (frame_reader *)reader;
    const nn_frame *frame = &self->frame;
    if (frame->interrupt && __atomic_load_n(frame->interrupt, __ATOMIC_RELAXED))
        return ARCH_FAIL(ARCH_EINTERRUPTED, "interrupted while reading %s",
                         nn_reader_file(reader, 0));
    *found = reader->row - frame->first_row <= frame->rows;
    for (size_t i = 0; *found && i < frame->series_count; i++)
        ARCH_TRY(kinds[self->parts[i].series.kind].read(self, &self->parts[i], reader->row - 1));
    return ARCH_OK;
}

static void frame_release(nn_reader *reader)
{
    frame_reader *self = (frame_reader *)reader;
    for (size_t i = 0; self->parts && i < self->frame.series_count; i++) {
        part *each = &self->parts[i];
        for (size_t k = 0; each->cells && k < each->series.text_count; k++)
            free((char *)each->cells[k].text);
        free(each->cells);
    }
    free(self->parts);
}

static const nn_reader_ops frame_ops = {
    .size = sizeof(frame_reader),
    .start = frame_start,
    .next = frame_next,
    .release = frame_release,
};

/* ---- Opening ---- */

/* What a series lacks, or NULL. */
static const char *lack_of(const nn_frame_series *series)
{
    if ((size_t)series->kind >= sizeof kinds / sizeof *kinds)
        return "a known kind";
    if (!series->values)
        return "values";
    if (holds_texts(series))
        return series->texts || series->text_count == 0 ? NULL : "texts";
    if (series->kind == NN_FRAME_SPARSE && !(series->starts && series->indices))
        return "starts and indices";
    return series->type == ARCH_FLOAT || series->type == ARCH_DOUBLE ? NULL
                                                                     : "the type float or double";
}

static arch_status take_series(frame_reader *self, size_t index, size_t first)
{
    part *to = &self->parts[index];
    const char *lack = lack_of(&self->frame.series[index]);
    if (lack)
        return ARCH_FAIL(ARCH_EINVAL, "series %zu of %s needs %s", index + 1,
                         nn_reader_file(&self->base, 0), lack);
    *to = (part){.series = self->frame.series[index], .first = first};
    nn_frame_series *series = &to->series;
    series->columns += series->columns == 0;
    if (series->row_stride == 0 && series->column_stride == 0) {
        size_t size = holds_texts(series) ? sizeof(int32_t) : arch_type_size(series->type);
        series->column_stride = (ptrdiff_t)size;
        series->row_stride = (ptrdiff_t)(size * series->columns);
    }
    if (!holds_texts(series))
        return ARCH_OK;
    to->cells = calloc(series->text_count + 1, sizeof *to->cells);
    return to->cells ? ARCH_OK : NN_OUT_OF_MEMORY();
}

/* Names are spelled as a file's would be, so that a model of either can read the other. */
static arch_status name_column(nn_reader *reader, size_t column, const char *name)
{
    char *tidy = nn_unicode_tidy_copy(name, strlen(name));
    if (!tidy)
        return NN_OUT_OF_MEMORY();
    arch_status status = nn_reader_set_name(reader, column, tidy);
    free(tidy);
    return status;
}

static arch_status describe_columns(nn_reader *reader, const part *of)
{
    const nn_frame_series *series = &of->series;
    nn_declared declared = kinds[series->kind].declared;
    for (size_t j = 0; series->names && j < series->columns; j++)
        ARCH_TRY(name_column(reader, of->first + j, series->names[j] ? series->names[j] : ""));
    for (size_t j = 0; declared && j < series->columns; j++)
        ARCH_TRY(nn_reader_declare(reader, of->first + j, declared));
    return ARCH_OK;
}

static arch_status prepare(frame_reader *self)
{
    nn_reader *reader = &self->base;
    const nn_frame *frame = &self->frame;
    nn_buffer_add(&reader->about, "%s", frame->name ? frame->name : "the frame");
    if (!(self->parts = calloc(frame->series_count, sizeof *self->parts)))
        return NN_OUT_OF_MEMORY();
    size_t columns = 0;
    bool has_texts = false;
    for (size_t i = 0; i < frame->series_count; i++) {
        ARCH_TRY(take_series(self, i, columns));
        columns += self->parts[i].series.columns;
        has_texts |= holds_texts(&frame->series[i]);
        reader->is_sparse |= frame->series[i].kind == NN_FRAME_SPARSE;
    }
    ARCH_TRY(nn_reader_shape(reader, columns));
    for (size_t i = 0; i < frame->series_count; i++)
        ARCH_TRY(describe_columns(reader, &self->parts[i]));
    reader->known_rows = frame->rows;
    reader->row = frame->first_row;
    return has_texts ? nn_reader_shape_texts(reader) : ARCH_OK;
}

arch_status nn_reader_open_frame(const nn_frame *frame, nn_reader **reader)
{
    *reader = NULL;
    if (!frame || !frame->series || frame->series_count == 0)
        return ARCH_FAIL(ARCH_EINVAL, "a frame needs a series, at least");
    ARCH_TRY(nn_reader_allocate(&frame_ops, reader));
    frame_reader *self = (frame_reader *)*reader;
    self->frame = *frame;
    return nn_reader_close_on_failure(prepare(self), reader);
}
