/* Tables of text: CSV, TSV and their kin. */
#include "nn/read/table/table_impl.h"

#include <stdlib.h>
#include <string.h>

/* Lines that were passed over, though they have the fields of a row. */
typedef struct {
    size_t count, first_line;
} omission;

typedef struct {
    nn_reader base;
    nn_fields fields;
    nn_table_plan plan;
    nn_decimal_watch decimals;
    nn_totals totals_wanted;
    nn_totals_watch totals_watch;
    size_t last_line; /* of the latest row of data */
    omission commented, empty, totals;
    size_t empty_within; /* those of the empty rows that data follows */
    bool told_end;
} table;

static arch_status go_above_line(nn_lines *lines, size_t number)
{
    ARCH_TRY(nn_lines_rewind(lines));
    for (size_t passed = lines->last_number; passed + 1 < number; passed++)
        ARCH_TRY(nn_lines_next(lines));
    return ARCH_OK;
}

static arch_status read_names(table *self)
{
    nn_reader *reader = &self->base;
    nn_lines *lines = &reader->lines;
    nn_fields *fields = &self->fields;
    ARCH_TRY(go_above_line(lines, self->plan.header_line));
    ARCH_TRY(nn_lines_next(lines));
    if (!lines->text)
        return ARCH_OK;
    ARCH_TRY(nn_fields_split(fields, lines));
    if (self->plan.header_in_doubt && self->plan.telling_column < fields->count)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_HEADER),
                       "%s: '%s' could be a name in a header or a value in the data",
                       nn_reader_place(reader, self->plan.telling_column).text,
                       nn_excerpt_of(fields->texts[self->plan.telling_column]).text);
    if (lines->last_number >= self->plan.first_line) /* a name had a line break */
        self->plan.first_line = lines->last_number + 1;
    if (self->plan.header_in_comment) {
        for (size_t i = 0; i < fields->count; i++)
            if (!fields->words[i] || fields->count != reader->columns)
                return ARCH_OK;
    }
    size_t shift = self->plan.header_is_short;
    for (size_t i = 0; i < fields->count && i + shift < reader->columns; i++) {
        const char *name = fields->texts[i];
        if (i == 0 && name[0] == '#' && name[1] != '\0')
            name += strspn(name, "# ");
        ARCH_TRY(nn_reader_set_name(reader, i + shift, name));
    }
    return ARCH_OK;
}

static void describe(table *self)
{
    nn_reader *reader = &self->base;
    char separator = self->fields.separator;
    if (reader->columns == 1)
        nn_buffer_add(&reader->about, "one column");
    else if (separator == '\t' || separator == ' ' || separator == ',' || separator == ';')
        nn_buffer_add(&reader->about, "%s-separated",
                      separator == '\t'  ? "tab"
                      : separator == ' ' ? "space"
                      : separator == ',' ? "comma"
                                         : "semicolon");
    else
        nn_buffer_add(&reader->about, "separated by '%c'", separator);
    nn_buffer_add(&reader->about, "%s, %s header",
                  reader->notation.decimal == ',' ? ", decimal commas" : "",
                  reader->names ? "with a" : "no");
    if (self->plan.passed_over > 0)
        nn_remarks_add(&reader->remarks, NN_NOTE, NN_NO_REMEDY,
                       "%s: passed over %zu line%s of titles or units, from line %zu; "
                       "the data starts at line %zu",
                       nn_reader_file(reader, 0), self->plan.passed_over,
                       nn_plural(self->plan.passed_over), self->plan.first_passed_line,
                       self->plan.first_line);
}

static arch_status table_open(nn_reader *reader, const nn_reader_options *options,
                              const nn_expectation *expected)
{
    table *self = (table *)reader;
    nn_sample *sample;
    arch_status status = nn_sample_take(reader, options, expected, &sample);
    if (status == ARCH_OK) {
        self->fields = (nn_fields){.separator = sample->separator,
                                   .notation = &reader->notation,
                                   .quotes = options->quotes};
        status = nn_table_plan_make(sample, nn_reader_file(reader, 0), options->header, expected,
                                    &self->plan);
    }
    if (status == ARCH_OK)
        status = nn_decimal_choose(&self->decimals, reader, sample, &self->plan, options->decimal,
                                   expected->decimal);
    nn_sample_destroy(sample);
    ARCH_TRY(status);
    ARCH_TRY(nn_reader_shape(reader, self->plan.width));
    self->fields.numeric = self->plan.numeric;
    self->fields.width = self->plan.width;
    self->totals_wanted = options->totals;
    if (self->plan.header_line > 0)
        ARCH_TRY(read_names(self));
    describe(self);
    return ARCH_OK;
}

static arch_status table_start(nn_reader *reader)
{
    table *self = (table *)reader;
    self->commented = self->empty = self->totals = (omission){0};
    nn_totals_watch_init(&self->totals_watch, self->plan.numeric, reader->columns);
    self->empty_within = 0;
    return go_above_line(&reader->lines, self->plan.first_line);
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const table *self)
{
    const nn_reader *reader = &self->base;
    for (size_t i = 0; reader->names && i < reader->columns; i++) {
        if (!self->fields.words[i] && reader->names[i])
            return false;
        if (strcmp(self->fields.texts[i], reader->names[i] ? reader->names[i] : "") != 0)
            return false;
    }
    return reader->names != NULL && reader->columns > 1;
}

static void remark_at_end(table *self)
{
    nn_reader *reader = &self->base;
    if (self->told_end)
        return;
    self->told_end = true;
    if (self->totals.count > 0)
        nn_remarks_add(&reader->remarks, NN_NOTE, NN_NO_REMEDY,
                       "%s: passed over %zu row%s of totals, from line %zu",
                       nn_reader_file(reader, 0), self->totals.count, nn_plural(self->totals.count),
                       self->totals.first_line);
    if (self->commented.count > 0)
        nn_remarks_add(&reader->remarks, NN_NOTE, NN_NO_REMEDY,
                       "%s: passed over %zu comment%s with the fields of a row, from line %zu; "
                       "quote the first field of a row that is data",
                       nn_reader_file(reader, 0), self->commented.count,
                       nn_plural(self->commented.count), self->commented.first_line);
    if (self->empty_within > 0 && !reader->keeps_gaps)
        nn_remarks_add(&reader->remarks, NN_NOTE, NN_NO_REMEDY,
                       "%s: passed over %zu empty row%s, from line %zu; "
                       "write NA in a row that is to count",
                       nn_reader_file(reader, 0), self->empty_within, nn_plural(self->empty_within),
                       self->empty.first_line);
}

static arch_status reach_end(table *self)
{
    nn_reader *reader = &self->base;
    if (nn_source_met_pause(reader->source))
        return ARCH_OK;
    if (self->totals_wanted == NN_TOTALS_AUTO && nn_totals_watch_doubts(&self->totals_watch))
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TOTALS),
                       "%s, line %zu could be a row of totals or of data",
                       nn_reader_file(reader, 0), self->last_line);
    remark_at_end(self);
    return ARCH_OK;
}

static arch_status fail_width(const table *self, size_t count)
{
    const nn_reader *reader = &self->base;
    bool may_be_title = reader->row == 1 && !reader->names;
    nn_remedy skip = {NN_REMEDY_SKIP, reader->lines.last_number};
    return NN_FAIL(
        ARCH_EFORMAT, may_be_title ? skip : NN_NO_REMEDY,
        "%s, line %zu has %zu field%s, but the table has %zu column%s%s", nn_reader_file(reader, 0),
        reader->lines.number, count, nn_plural(count), reader->columns, nn_plural(reader->columns),
        !may_be_title && count > reader->columns ? "; quote a field that holds the separator" : "");
}

static void omit(omission *kind, const nn_lines *lines)
{
    if (kind->count++ == 0)
        kind->first_line = lines->number;
}

/* Between blanks, any sentence could pass for a row. */
static bool comment_has_fields(const table *self)
{
    const nn_lines *lines = &self->base.lines;
    size_t fields = 1;
    for (size_t i = 0; i < lines->size; i++)
        fields += lines->text[i] == self->fields.separator;
    return fields == self->base.columns && fields > 1 && self->fields.separator != ' ' &&
           strpbrk(lines->text, "#%/");
}

/* Splits the current line, and says whether it is a row of data. */
static arch_status take_line(table *self, bool *found)
{
    nn_reader *reader = &self->base;
    nn_line_kind kind = nn_line_kind_of(&reader->lines);
    if (kind == NN_LINE_COMMENT || (kind == NN_LINE_MARKED && self->plan.numeric[0])) {
        if (comment_has_fields(self))
            omit(&self->commented, &reader->lines);
        return ARCH_OK;
    }
    /* So that it differs from a blank line, a lone missing value is written "". */
    bool lone_value = reader->columns == 1 && strcmp(reader->lines.text, "\"\"") == 0;
    bool has_point = self->decimals.count && memchr(reader->lines.text, '.', reader->lines.size);
    ARCH_TRY(nn_fields_split(&self->fields, &reader->lines));
    size_t filled = nn_fields_filled(&self->fields);
    if (filled == 0 && (!lone_value || reader->keeps_gaps)) {
        if (self->fields.count > 1 || lone_value) {
            omit(&self->empty, &reader->lines);
            reader->gap++;
        }
        return ARCH_OK;
    }
    if (self->fields.count < reader->columns || filled > reader->columns)
        return kind == NN_LINE_MARKED ? ARCH_OK : fail_width(self, self->fields.count);
    *found = !repeats_header(self);
    if (*found && nn_totals_watch_row(&self->totals_watch, self->totals_wanted, &self->fields)) {
        omit(&self->totals, &reader->lines);
        reader->gap++;
        *found = false;
        return ARCH_OK;
    }
    if (!has_point && !self->fields.doubtful)
        return ARCH_OK;
    return nn_decimal_check(&self->decimals, reader, &self->fields, has_point);
}

static arch_status table_next(nn_reader *reader, bool *found)
{
    table *self = (table *)reader;
    reader->gap = 0;
    for (size_t used = reader->lines.last_number; !*found;) {
        ARCH_TRY(nn_lines_next_since(&reader->lines, used));
        if (!reader->lines.text)
            return reach_end(self);
        ARCH_TRY(take_line(self, found));
    }
    self->empty_within = self->empty.count;
    self->last_line = reader->lines.number;
    reader->record = (nn_record){self->fields.numbers, self->fields.words, self->fields.texts};
    return ARCH_OK;
}

static void table_release(nn_reader *reader)
{
    table *self = (table *)reader;
    nn_fields_release(&self->fields);
    free(self->plan.numeric);
    free(self->decimals.columns);
}

const nn_reader_ops nn_table_reader = {
    .size = sizeof(table),
    .open = table_open,
    .start = table_start,
    .next = table_next,
    .release = table_release,
};
