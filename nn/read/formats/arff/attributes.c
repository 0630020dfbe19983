/* The header of ARFF: the names and the types of its columns. */
#include "nn/read/formats/arff/arff_impl.h"

enum { MOST_NOMINAL_VALUES = 1 << 22 }; /* in the whole header */

static bool starts_with_keyword(const char *line, const char *keyword)
{
    line += strspn(line, " \t");
    for (; *keyword; keyword++, line++)
        if ((nn_is_letter(*line) ? *line | 0x20 : *line) != *keyword)
            return false;
    return *line == '\0' || nn_is_blank(*line);
}

static bool opens_header(const char *line)
{
    return starts_with_keyword(line, "@relation") || starts_with_keyword(line, "@attribute");
}

arch_status nn_arff_recognise(nn_lines *lines, bool *recognised)
{
    return nn_find_opening(lines, opens_header, recognised, &(bool){false});
}

static arch_status add_nominal(arff *self, attribute *column, const char *text)
{
    if (self->nominal_values++ == MOST_NOMINAL_VALUES)
        return ARCH_FAIL(ARCH_EFORMAT, "%s declares more nominal values than the limit of %d",
                         nn_reader_file(&self->base, 0), MOST_NOMINAL_VALUES);
    if (column->count == column->capacity) {
        size_t capacity = column->capacity ? 2 * column->capacity : 2;
        nominal *values = realloc(column->values, capacity * sizeof *values);
        if (!values)
            return NN_OUT_OF_MEMORY();
        column->values = values;
        column->capacity = capacity;
    }
    nominal value = {strdup(text), nn_cell_read(&self->base.notation, text, NULL).number,
                     nn_reader_has_mark(&self->base, text)};
    if (!value.text)
        return NN_OUT_OF_MEMORY();
    column->values[column->count++] = value;
    return ARCH_OK;
}

static arch_status read_nominals(arff *self, attribute *column)
{
    column->type = NOMINAL;
    while (!take(self, '}')) {
        if (take(self, ','))
            continue;
        token value;
        ARCH_TRY(nn_arff_take_token(self, &value));
        if (is_absent(value))
            return nn_arff_fail(self, column->name, "has a list of values that does not close");
        ARCH_TRY(add_nominal(self, column, nn_arff_tidy(self, value.text)));
    }
    if (column->count > 0) {
        column->first = column->values[0];
        qsort(column->values, column->count, sizeof *column->values, compare_nominals);
    }
    return ARCH_OK;
}

static arch_status read_date_pattern(arff *self, attribute *column)
{
    token pattern;
    column->type = DATE;
    ARCH_TRY(nn_arff_take_token(self, &pattern));
    column->date_pattern = strdup(pattern.text);
    return column->date_pattern ? ARCH_OK : NN_OUT_OF_MEMORY();
}

/* As Weka does, this passes over what follows a type, such as a range. */
static arch_status read_type(arff *self, attribute *column)
{
    if (take(self, '{'))
        return read_nominals(self, column);
    char *word = self->free_space;
    token type;
    ARCH_TRY(nn_arff_take_token(self, &type));
    word[strcspn(word, "[(")] = '\0';
    if (nn_equal_ignoring_case(word, "date"))
        return read_date_pattern(self, column);
    if (nn_equal_ignoring_case(word, "relational"))
        return nn_arff_fail(self, column->name,
                            "is a relational attribute, which holds rows of its own; flatten it");
    column->type = nn_equal_ignoring_case(word, "string") ? STRING : NUMERIC;
    if (column->type == STRING || nn_equal_ignoring_case(word, "numeric") ||
        nn_equal_ignoring_case(word, "real") || nn_equal_ignoring_case(word, "integer"))
        return ARCH_OK;
    return *word ? nn_arff_fail(self, word, "is no type of ARFF; a name with blanks needs quotes")
                 : nn_arff_fail(self, column->name, "has no type");
}

static arch_status read_attribute(arff *self)
{
    if (self->count == NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has more attributes than the limit of %d",
                         nn_reader_file(&self->base, 0), NN_MAX_COLUMNS);
    if (self->count == self->capacity) {
        size_t capacity = self->capacity ? 2 * self->capacity : 16;
        attribute *attributes = realloc(self->attributes, capacity * sizeof *attributes);
        if (!attributes)
            return NN_OUT_OF_MEMORY();
        self->attributes = attributes;
        self->capacity = capacity;
    }
    token name;
    ARCH_TRY(nn_arff_take_token(self, &name));
    attribute *column = &self->attributes[self->count++];
    *column = (attribute){.name = strdup(nn_arff_tidy(self, name.text))};
    return column->name ? read_type(self, column) : NN_OUT_OF_MEMORY();
}

/* KEEL lists its outputs, which its own files have last. */
static arch_status read_outputs(arff *self)
{
    const char *list = self->at;
    size_t count = 0;
    for (token name; peek(self); take(self, ','), count++) {
        ARCH_TRY(nn_arff_take_token(self, &name));
        if (is_absent(name))
            return nn_arff_fail(self, self->at, "is no list of outputs");
    }
    self->at = list;
    self->free_space = self->scratch;
    for (size_t left = count; left > 0; left--, take(self, ',')) {
        token name;
        ARCH_TRY(nn_arff_take_token(self, &name));
        if (left > self->count ||
            strcmp(nn_arff_tidy(self, name.text), self->attributes[self->count - left].name) != 0)
            return nn_arff_fail(self, name.text,
                                "is an output, so it must be among the last attributes");
    }
    self->base.targets = count > 1 ? count : 0;
    return ARCH_OK;
}

static arch_status read_declaration(arff *self)
{
    if (peek(self) == '#')
        return ARCH_OK;
    token word;
    ARCH_TRY(nn_arff_take_token(self, &word));
    if (nn_equal_ignoring_case(word.text, "@attribute"))
        return read_attribute(self);
    if (nn_equal_ignoring_case(word.text, "@data")) {
        self->data_line = self->base.lines.number;
        return peek(self) && peek(self) != ','
                   ? nn_arff_fail(self, self->at, "follows @data on its line")
                   : ARCH_OK;
    }
    if (nn_equal_ignoring_case(word.text, "@outputs") ||
        nn_equal_ignoring_case(word.text, "@output"))
        return read_outputs(self);
    if (nn_equal_ignoring_case(word.text, "@relation") ||
        nn_equal_ignoring_case(word.text, "@inputs") || nn_equal_ignoring_case(word.text, "@input"))
        return ARCH_OK;
    return nn_arff_fail(self, self->base.lines.text, "is neither an @attribute nor @data");
}

static arch_status read_header(arff *self)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_require_opening(lines, opens_header, "an ARFF header, such as @relation"));
    ARCH_TRY(nn_lines_rewind(lines));
    while (!self->data_line) {
        ARCH_TRY(nn_arff_next_line(self));
        if (!lines->text)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has an ARFF header, but no line @data",
                             nn_reader_file(&self->base, 0));
        ARCH_TRY(read_declaration(self));
    }
    return ARCH_OK;
}

arch_status nn_arff_open(nn_reader *reader, const nn_reader_options *options,
                         const nn_expectation *expected)
{
    static const nn_declared declared[] = {[NUMERIC] = NN_DECLARED_NUMBERS,
                                           [NOMINAL] = NN_DECLARED_CATEGORIES,
                                           [STRING] = NN_DECLARED_CATEGORIES,
                                           [DATE] = NN_DECLARED_NOTHING};
    (void)expected;
    arff *self = (arff *)reader;
    reader->notation.decimal = options->decimal ? options->decimal : '.';
    nn_buffer_add(&reader->about, "ARFF");
    ARCH_TRY(read_header(self));
    ARCH_TRY(nn_reader_shape(reader, self->count));
    for (size_t j = 0; j < self->count; j++) {
        ARCH_TRY(nn_reader_set_name(reader, j, self->attributes[j].name));
        ARCH_TRY(nn_reader_declare(reader, j, declared[self->attributes[j].type]));
    }
    ARCH_TRY(nn_reader_shape_texts(reader));
    self->given = calloc(self->count, sizeof *self->given);
    return self->given ? ARCH_OK : NN_OUT_OF_MEMORY();
}
