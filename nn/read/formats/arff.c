/* Weka's ARFF: "@relation", a line "@attribute name type" for each column, "@data", and the rows,
 * which are lists of values or sparse, as "{index value, ...}". KEEL's dialect is read too. */
#include "nn/read/formats/formats_impl.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NOMINAL_VALUES = 1 << 22 }; /* in the whole header */

typedef enum { NUMERIC, NOMINAL, STRING, DATE } attribute_type;

typedef struct {
    char *text;
    double number; /* NaN for a word */
    bool is_mark;  /* of a missing value, by the user's word */
} nominal;

typedef struct {
    attribute_type type;
    char *name;
    nominal *values; /* sorted by their texts */
    size_t count, capacity;
    nominal first; /* as declared, which is what a sparse row leaves out */
    char *date_pattern;
    nn_iso_date date; /* of the current row */
} attribute;

typedef struct {
    nn_reader base;
    attribute *attributes;
    size_t count, capacity, nominal_values;
    size_t data_line; /* the number of the line "@data" */
    bool warned;      /* of weights */
    const char **words, **texts;
    bool *given; /* by the current sparse row */

    /* The place in the current line, and room for the texts that are taken from it. */
    const char *at;
    char *scratch, *free_space;
    size_t scratch_capacity;
} arff;

typedef struct {
    const char *text; /* without quotes and escapes; "" if the line has no value here */
    bool quoted;
} token;

/* ---- Tokens ---- */

static arch_status fail_line(const arff *self, const char *subject, const char *fault)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: %s%s%s%s", nn_reader_file(&self->base, 0),
                     self->base.lines.number, subject ? "'" : "",
                     subject ? nn_excerpt_of(subject).text : "", subject ? "' " : "", fault);
}

/* Moves past blanks, and returns the next character; NUL at the end of the line or at a comment. */
static char peek(arff *self)
{
    while (nn_is_blank(*self->at))
        self->at++;
    return *self->at == '%' ? '\0' : *self->at;
}

static bool take(arff *self, char wanted)
{
    bool is_there = peek(self) == wanted;
    self->at += is_there;
    return is_there;
}

/* Leaves the text of the lines NULL at the end of the file. */
static arch_status next_line(arff *self)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_next_past_comments(lines));
    if (!lines->text)
        return ARCH_OK;
    if (memchr(lines->text, '\0', lines->size))
        return fail_line(self, NULL, "the text holds a zero byte");
    /* Each token is kept as it stands and, at up to three times the size, tidied. */
    size_t needed = 6 * (lines->size + 2);
    if (needed > self->scratch_capacity) {
        free(self->scratch);
        self->scratch = malloc(needed);
        self->scratch_capacity = self->scratch ? needed : 0;
    }
    self->at = lines->text;
    self->free_space = self->scratch;
    return self->scratch ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static char unescape(char c)
{
    return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
}

static inline bool ends_token(char c)
{
    return c > ',' ? c == '{' || c == '}' : c == ',' || c == '%' || c == '\0' || nn_is_blank(c);
}

static arch_status take_token(arff *self, token *taken)
{
    char quote = peek(self), *to = self->free_space;
    const char *at = self->at;
    *taken = (token){to, quote == '\'' || quote == '"'};
    if (taken->quoted) {
        for (at++; *at && *at != quote; at++)
            *to++ = *at == '\\' && at[1] ? unescape(*++at) : *at;
        if (*at++ != quote)
            return fail_line(self, NULL, "a quote opens here and does not close");
    } else {
        while (!ends_token(*at))
            *to++ = *at++;
    }
    *to = '\0';
    self->free_space = to + 1;
    self->at = at;
    return ARCH_OK;
}

static const char *tidy(arff *self, const char *text)
{
    char *tidied = self->free_space;
    self->free_space = nn_unicode_tidy(text, strlen(text), tidied) + 1;
    return tidied;
}

static bool is_absent(token value)
{
    return !value.quoted && *value.text == '\0';
}

/* ---- The header ---- */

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

static arch_status arff_recognise(nn_lines *lines, bool *recognised)
{
    return nn_find_opening(lines, opens_header, recognised, &(bool){false});
}

static int compare_nominals(const void *left, const void *right)
{
    return strcmp(((const nominal *)left)->text, ((const nominal *)right)->text);
}

static bool is_users_mark(const nn_notation *notation, const char *text)
{
    for (size_t i = 0; i < notation->mark_count; i++)
        if (strcmp(notation->marks[i], text) == 0)
            return true;
    return false;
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
    const nn_notation *notation = &self->base.notation;
    nominal value = {strdup(text), nn_cell_read(notation, text, NULL).number,
                     is_users_mark(notation, text)};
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
        ARCH_TRY(take_token(self, &value));
        if (is_absent(value))
            return fail_line(self, column->name, "has a list of values that does not close");
        ARCH_TRY(add_nominal(self, column, tidy(self, value.text)));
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
    ARCH_TRY(take_token(self, &pattern));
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
    ARCH_TRY(take_token(self, &type));
    word[strcspn(word, "[(")] = '\0';
    if (nn_equal_ignoring_case(word, "date"))
        return read_date_pattern(self, column);
    if (nn_equal_ignoring_case(word, "relational"))
        return fail_line(self, column->name,
                         "is a relational attribute, which holds rows of its own; flatten it");
    column->type = nn_equal_ignoring_case(word, "string") ? STRING : NUMERIC;
    if (column->type == STRING || nn_equal_ignoring_case(word, "numeric") ||
        nn_equal_ignoring_case(word, "real") || nn_equal_ignoring_case(word, "integer"))
        return ARCH_OK;
    return *word ? fail_line(self, word, "is no type of ARFF; a name with blanks needs quotes")
                 : fail_line(self, column->name, "has no type");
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
    ARCH_TRY(take_token(self, &name));
    attribute *column = &self->attributes[self->count++];
    *column = (attribute){.name = strdup(tidy(self, name.text))};
    return column->name ? read_type(self, column) : NN_OUT_OF_MEMORY();
}

/* KEEL lists its outputs, which its own files have last. */
static arch_status read_outputs(arff *self)
{
    const char *list = self->at;
    size_t count = 0;
    for (token name; peek(self); take(self, ','), count++) {
        ARCH_TRY(take_token(self, &name));
        if (is_absent(name))
            return fail_line(self, self->at, "is no list of outputs");
    }
    self->at = list;
    self->free_space = self->scratch;
    for (size_t left = count; left > 0; left--, take(self, ',')) {
        token name;
        ARCH_TRY(take_token(self, &name));
        if (left > self->count ||
            strcmp(tidy(self, name.text), self->attributes[self->count - left].name) != 0)
            return fail_line(self, name.text,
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
    ARCH_TRY(take_token(self, &word));
    if (nn_equal_ignoring_case(word.text, "@attribute"))
        return read_attribute(self);
    if (nn_equal_ignoring_case(word.text, "@data")) {
        self->data_line = self->base.lines.number;
        return peek(self) && peek(self) != ','
                   ? fail_line(self, self->at, "follows @data on its line")
                   : ARCH_OK;
    }
    if (nn_equal_ignoring_case(word.text, "@outputs") ||
        nn_equal_ignoring_case(word.text, "@output"))
        return read_outputs(self);
    if (nn_equal_ignoring_case(word.text, "@relation") ||
        nn_equal_ignoring_case(word.text, "@inputs") || nn_equal_ignoring_case(word.text, "@input"))
        return ARCH_OK;
    return fail_line(self, self->base.lines.text, "is neither an @attribute nor @data");
}

static arch_status read_header(arff *self)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_require_opening(lines, opens_header, "an ARFF header, such as @relation"));
    ARCH_TRY(nn_lines_rewind(lines));
    while (!self->data_line) {
        ARCH_TRY(next_line(self));
        if (!lines->text)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has an ARFF header, but no line @data",
                             nn_reader_file(&self->base, 0));
        ARCH_TRY(read_declaration(self));
    }
    return ARCH_OK;
}

static arch_status arff_open(nn_reader *reader, const nn_reader_options *options,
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
    reader->record.words = self->words = calloc(self->count, sizeof *self->words);
    reader->record.texts = self->texts = calloc(self->count, sizeof *self->texts);
    self->given = calloc(self->count, sizeof *self->given);
    return self->words && self->texts && self->given ? ARCH_OK : NN_OUT_OF_MEMORY();
}

/* ---- Rows ---- */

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
    self->words[column] = cell.word;
    self->texts[column] = cell.text;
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
    const char *text = declared ? declared->text : tidy(self, value.text);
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
        ARCH_TRY(take_token(self, &weight));
        if (!nn_number_read(weight.text, '.', &value) || !take(self, '}'))
            return fail_line(self, weight.text, "is not the weight of a row");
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
        ARCH_TRY(take_token(self, &value));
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
    ARCH_TRY(take_token(self, &index));
    if (is_absent(index))
        return fail_line(self, NULL, "a brace opens here and does not close");
    ARCH_TRY(take_token(self, &value));
    size_t j = 0;
    const char *digit = index.text;
    for (; nn_is_digit(*digit) && j < self->count; digit++)
        j = j * 10 + (size_t)(*digit - '0');
    if (*digit || digit == index.text || j >= self->count)
        return fail_line(self, index.text, "is not the index of an attribute, from 0");
    if (self->given[j] || is_absent(value))
        return fail_line(self, index.text, self->given[j] ? "repeats an index" : "has no value");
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
    ARCH_TRY(next_line(self));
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
    free(self->words);
    free(self->texts);
    free(self->given);
    free(self->scratch);
}

const nn_reader_ops nn_arff_reader = {
    .size = sizeof(arff),
    .recognise = arff_recognise,
    .is_unmistakable = true,
    .open = arff_open,
    .start = arff_start,
    .next = arff_next,
    .release = arff_release,
};
