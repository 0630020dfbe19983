/* The rows of ARFF, dense and sparse. */
#include "nn/read/formats/arff/arff_impl.h"

static arch_status arff_start(nn_reader *reader)
{
    nn_lines *lines = &reader->lines;
    ARCH_TRY(nn_lines_rewind(lines));
    do {
        ARCH_TRY(nn_lines_next(lines));
    } while (lines->text && lines->number < ((arff *)reader)->data_line);
    return ARCH_OK;
}

static arch_status set(arff *self, size_t column, nn_cell cell)
{
    self->base.numbers[column] = cell.number;
    self->base.words[column] = cell.word;
    self->base.texts[column] = cell.text;
    return ARCH_OK;
}

static nn_cell missing_cell(const char *text)
{
    return (nn_cell){.number = NAN, .text = text};
}

/* A declared value is a category, also if it is spelled like a missing one, as NA is. */
static nn_cell nominal_cell(const nominal *value)
{
    if (!value->text || value->is_mark)
        return missing_cell(value->text ? value->text : "");
    const char *word = isnan(value->number) && *value->text ? value->text : NULL;
    return (nn_cell){.number = value->number, .word = word, .text = value->text};
}

static const nominal *find_nominal(const attribute *column, const char *text)
{
    nominal key = {.text = (char *)text};
    return column->count
               ? bsearch(&key, column->values, column->count, sizeof key, compare_nominals)
               : NULL;
}

static arch_status store(arff *self, size_t j, token value)
{
    attribute *column = &self->attributes[j];
    double number;
    const char *end = column->type == NUMERIC ? nn_number_scan(value.text, '.', &number) : NULL;
    if (end && *end == '\0')
        return set(self, j, (nn_cell){.number = number, .text = value.text});
    if (is_absent(value) || (!value.quoted && strcmp(value.text, "?") == 0))
        return set(self, j, missing_cell(value.text));

    const nominal *declared = find_nominal(column, value.text);
    const char *text = declared ? declared->text : nn_arff_tidy(self, value.text);
    if (declared || (declared = find_nominal(column, text)))
        return set(self, j, nominal_cell(declared));
    if (column->type == DATE && nn_date_by_pattern(text, column->date_pattern, &column->date))
        text = column->date.text;
    nn_cell cell = strcmp(text, "<null>") == 0 ? missing_cell(text) /* in KEEL */
                                               : nn_cell_read(&self->base.notation, text, NULL);
    if (column->type == NUMERIC && nn_cell_is_missing_number(cell))
        cell = missing_cell(text);
    if (column->type == NUMERIC ? cell.word != NULL
                                : column->type == NOMINAL && !nn_cell_is_missing(cell))
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_MISSING), "%s: '%s' is not %s",
                       nn_reader_place(&self->base, j).text, nn_excerpt_of(text).text,
                       column->type == NUMERIC ? "a number" : "among the values declared for it");
    return set(self, j, cell);
}

/* What may follow the values: spare commas, and the row's weight in braces. */
static arch_status finish_row(arff *self)
{
    while (take(self, ','))
        ;
    if (take(self, '{')) {
        token weight;
        double value;
        ARCH_TRY(nn_arff_take_token(self, &weight));
        if (!nn_number_read(weight.text, '.', &value) || !take(self, '}'))
            return nn_arff_fail(self, weight.text, "is not the weight of a row");
        if (value != 1 && !self->warned)
            nn_remarks_add(&self->base.remarks, NN_WARNING, NN_NO_REMEDY,
                           "%s, line %zu gives its row a weight, but all rows count alike",
                           nn_reader_file(&self->base, 0), self->base.lines.number);
        self->warned |= value != 1;
    }
    if (!peek(self))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s, line %zu has more values than the %zu attributes; a value with blanks or "
                     "commas needs quotes",
                     nn_reader_file(&self->base, 0), self->base.lines.number, self->count);
}

static arch_status read_dense_row(arff *self)
{
    for (size_t j = 0; j < self->count; j++) {
        bool after_comma = j > 0 && take(self, ',');
        token value;
        ARCH_TRY(nn_arff_take_token(self, &value));
        if (is_absent(value) && peek(self) != ',' && (peek(self) || !after_comma))
            return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu has %zu value%s for %zu attributes",
                             nn_reader_file(&self->base, 0), self->base.lines.number, j,
                             nn_plural(j), self->count);
        ARCH_TRY(store(self, j, value));
    }
    return finish_row(self);
}

static arch_status read_sparse_value(arff *self)
{
    token index, value;
    ARCH_TRY(nn_arff_take_token(self, &index));
    if (is_absent(index))
        return nn_arff_fail(self, NULL, "a brace opens here and does not close");
    ARCH_TRY(nn_arff_take_token(self, &value));
    size_t j = 0;
    const char *digit = index.text;
    for (; nn_is_digit(*digit) && j < self->count; digit++)
        j = j * 10 + (size_t)(*digit - '0');
    if (*digit || digit == index.text || j >= self->count)
        return nn_arff_fail(self, index.text, "is not the index of an attribute, from 0");
    if (self->given[j] || is_absent(value))
        return nn_arff_fail(self, index.text, self->given[j] ? "repeats an index" : "has no value");
    self->given[j] = true;
    return store(self, j, value);
}

/* What is left out is 0, which for a nominal attribute is its first value. */
static arch_status read_sparse_row(arff *self)
{
    for (size_t j = 0; j < self->count; j++) {
        const attribute *column = &self->attributes[j];
        self->given[j] = false;
        set(self, j,
            column->type == NUMERIC ? (nn_cell){.text = "0"} : nominal_cell(&column->first));
    }
    while (!take(self, '}'))
        if (!take(self, ','))
            ARCH_TRY(read_sparse_value(self));
    return finish_row(self);
}

static arch_status arff_next(nn_reader *reader, bool *found)
{
    arff *self = (arff *)reader;
    ARCH_TRY(nn_arff_next_line(self));
    *found = reader->lines.text != NULL;
    if (!*found)
        return ARCH_OK;
    return take(self, '{') ? read_sparse_row(self) : read_dense_row(self);
}

static void arff_release(nn_reader *reader)
{
    arff *self = (arff *)reader;
    for (attribute *column = self->attributes; self->count > 0; self->count--, column++) {
        for (size_t i = 0; i < column->count; i++)
            free(column->values[i].text);
        free(column->values);
        free(column->name);
        free(column->date_pattern);
    }
    free(self->attributes);
    free(self->given);
    free(self->scratch);
}

const nn_reader_ops nn_arff_reader = {
    .size = sizeof(arff),
    .recognise = nn_arff_recognise,
    .is_unmistakable = true,
    .open = nn_arff_open,
    .start = arff_start,
    .next = arff_next,
    .release = arff_release,
};
