/* Patterns of numbers whose sizes a header gives, in any layout of lines. */
#include "nn/read/formats/formats_impl.h"

void nn_counted_init(nn_counted *self, const char *format, const nn_reader_options *options)
{
    self->format = format;
    self->base.notation.decimal = options->decimal;
    self->fields = (nn_fields){.separator = ' ', .notation = &self->base.notation};
    nn_buffer_add(&self->base.about, "%s", format);
}

arch_status nn_counted_shape(nn_counted *self)
{
    self->base.targets = self->outputs;
    return nn_reader_shape(&self->base, self->inputs + self->outputs);
}

arch_status nn_counted_split(nn_fields *fields, nn_lines *lines)
{
    fields->count = 0;
    ARCH_TRY(nn_lines_next_with_content(lines));
    return lines->text ? nn_fields_split(fields, lines) : ARCH_OK;
}

/* For a new line, when the pattern has so many values already. */
static void watch_layout(nn_counted *self, size_t have)
{
    size_t columns = self->base.columns, reach = have + self->fields.count;
    bool whole = have == 0 && reach == columns;
    if (self->odd_line || whole || reach <= (have < self->inputs ? self->inputs : columns))
        return;
    self->odd_line = self->base.lines.number;
    self->odd_values = self->fields.count;
    self->odd_pattern = self->base.row;
}

static arch_status fail_value(const nn_counted *self, size_t field, size_t column)
{
    bool is_word = self->fields.words[field] != NULL;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(is_word ? NN_REMEDY_NONE : NN_REMEDY_DECIMAL),
                   "%s: '%s' %s", nn_reader_place(&self->base, column).text,
                   nn_excerpt_of(self->fields.texts[field]).text,
                   is_word ? "is not a number" : "can be read as two different numbers");
}

/* *have stays below the size of a pattern at the end of the file. */
static arch_status read_pattern(nn_counted *self, size_t *have)
{
    nn_reader *reader = &self->base;
    const nn_fields *fields = &self->fields;
    for (*have = 0; *have < reader->columns;) {
        if (self->used == fields->count) {
            self->used = 0;
            ARCH_TRY(nn_counted_split(&self->fields, &reader->lines));
            if (!reader->lines.text)
                return ARCH_OK;
            watch_layout(self, *have);
        }
        size_t doubtful = reader->notation.decimal ? 0 : fields->doubtful;
        size_t field = self->used, column = *have;
        for (; field < fields->count && column < reader->columns; field++, column++) {
            if (fields->words[field] || doubtful == field + 1)
                return fail_value(self, field, column);
            reader->numbers[column] = fields->numbers[field];
        }
        self->used = field;
        *have = column;
    }
    return ARCH_OK;
}

static nn_place describe_odd_line(const nn_counted *self)
{
    nn_place words;
    snprintf(words.text, sizeof words.text,
             "line %zu, with %zu values, is out of step with %zu input%s and %zu output%s",
             self->odd_line, self->odd_values, self->inputs, nn_plural(self->inputs), self->outputs,
             nn_plural(self->outputs));
    return words;
}

/* Lines that keep step with the patterns and then lose it suggest that a value is out of place. */
static void warn_of_layout(nn_counted *self)
{
    if (self->odd_pattern <= 2 || self->warned)
        return;
    self->warned = true;
    nn_remarks_add(&self->base.remarks, NN_WARNING, NN_NO_REMEDY,
                   "%s: %s, unlike the lines before it", nn_reader_file(&self->base, 0),
                   describe_odd_line(self).text);
}

arch_status nn_counted_next(nn_reader *reader, bool *found)
{
    nn_counted *self = (nn_counted *)reader;
    size_t have, held = reader->row - 1;
    ARCH_TRY(read_pattern(self, &have));
    while (have == reader->columns && ++held > self->patterns)
        ARCH_TRY(read_pattern(self, &have)); /* too many: count them for the message */
    *found = have == reader->columns;
    if (*found)
        return ARCH_OK;
    if (held == self->patterns && have == 0) {
        warn_of_layout(self);
        return ARCH_OK;
    }
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(self->if_miscounted),
                   "%s: the %s header promises %zu pattern%s, but the file holds %zu%s%s%s",
                   nn_reader_file(reader, 0), self->format, self->patterns,
                   nn_plural(self->patterns), held, have > 0 ? " and part of another" : "",
                   self->odd_line ? "; " : "", self->odd_line ? describe_odd_line(self).text : "");
}

void nn_counted_release(nn_reader *reader)
{
    nn_fields_release(&((nn_counted *)reader)->fields);
}
