/* The sparse format of LIBSVM and SVMlight: "label index:value index:value ... # comment". A record
 * holds the features in the order of their indices, and then the label. */
#include "nn/read/read_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_LINES = 50 };

typedef struct {
    nn_reader base;
    const char **words, **texts;
} libsvm;

/* Ends the token at *at with a NUL and moves on. Returns NULL at the end of the line. */
static char *next_token(char **at)
{
    char *token = nn_skip_blanks(*at);
    if (*token == '\0' || *token == '#')
        return NULL;
    *at = token + strcspn(token, " \t");
    if (**at != '\0')
        *(*at)++ = '\0';
    return token;
}

/* Returns the value's text, or NULL if the token is not index:value. */
static const char *split_feature(const char *token, size_t *index)
{
    const char *at = token;
    for (*index = 0; nn_is_digit(*at); at++)
        *index = *index > NN_MAX_COLUMNS ? *index : *index * 10 + (size_t)(*at - '0');
    return at > token && *at == ':' ? at + 1 : NULL;
}

static bool is_query(const char *token)
{
    return strncmp(token, "qid:", 4) == 0;
}

static arch_status libsvm_recognise(nn_lines *lines, bool *recognised)
{
    size_t features = 0, index;
    for (int i = 0; i < SAMPLE_LINES && features < SAMPLE_LINES; i++) {
        ARCH_TRY(nn_lines_next_with_content(lines));
        if (!lines->text)
            break;
        char *at = lines->text;
        const char *token = next_token(&at);
        if (token && strpbrk(token, ",;|"))
            return ARCH_OK;
        while ((token = next_token(&at))) {
            const char *text = split_feature(token, &index);
            double value;
            const char *end = text ? nn_number_scan(text, '.', &value) : NULL;
            if (end && *end == '\0')
                features++;
            else if (!is_query(token) && features < 2)
                return ARCH_OK;
        }
    }
    *recognised = features > 0;
    return ARCH_OK;
}

static arch_status fail_token(const nn_reader *reader, const char *token, const char *fault)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: '%s' %s", nn_reader_file(reader, 0),
                     reader->lines.number, nn_excerpt_of(token).text, fault);
}

/* Finds the range of the indices, which takes a pass over the whole file. */
static arch_status measure(nn_reader *reader, size_t *highest)
{
    for (;; reader->known_rows++) {
        ARCH_TRY(nn_lines_next_with_content(&reader->lines));
        if (!reader->lines.text)
            return ARCH_OK;
        char *at = reader->lines.text;
        for (const char *token; (token = next_token(&at));) {
            size_t index;
            if (!split_feature(token, &index))
                continue;
            if (index >= NN_MAX_COLUMNS)
                return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: '%s' is past the limit of %d columns",
                                 nn_reader_file(reader, 0), reader->lines.number,
                                 nn_excerpt_of(token).text, NN_MAX_COLUMNS);
            reader->counts_from_zero |= index == 0;
            *highest = index > *highest ? index : *highest;
        }
    }
}

static arch_status libsvm_open(nn_reader *reader, const nn_reader_options *options,
                               const nn_expectation *expected)
{
    (void)options;
    libsvm *self = (libsvm *)reader;
    size_t highest = 0;
    reader->counts_from_zero = expected->counts_from_zero;
    ARCH_TRY(measure(reader, &highest));
    if (expected->columns > 0 && reader->counts_from_zero && !expected->counts_from_zero)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has an index 0, but the model's data counted from 1",
                         nn_reader_file(reader, 0));
    size_t columns = highest + reader->counts_from_zero + 1;
    columns = columns > expected->columns ? columns : expected->columns;

    nn_buffer_add(&reader->about, "LIBSVM%s", reader->counts_from_zero ? ", indices from 0" : "");
    reader->targets = 1;
    reader->record.words = self->words = calloc(columns, sizeof *self->words);
    reader->record.texts = self->texts = calloc(columns, sizeof *self->texts);
    return self->words && self->texts ? nn_reader_shape(reader, columns) : NN_OUT_OF_MEMORY();
}

static arch_status libsvm_start(nn_reader *reader)
{
    return nn_lines_rewind(&reader->lines);
}

static arch_status store(libsvm *self, size_t column, const char *text, const char *token)
{
    nn_reader *reader = &self->base;
    self->texts[column] = text;
    const char *end = nn_number_scan(text, '.', &reader->numbers[column]);
    if (end && *end == '\0')
        return ARCH_OK;
    reader->numbers[column] = NAN;
    if (*text && !nn_cell_of_word(&reader->notation, text).word)
        return ARCH_OK;
    return fail_token(reader, token, "does not hold a number");
}

static arch_status libsvm_next(nn_reader *reader, bool *found)
{
    libsvm *self = (libsvm *)reader;
    ARCH_TRY(nn_lines_next_with_content(&reader->lines));
    if (!reader->lines.text)
        return ARCH_OK;
    static const char omitted[] = "0";
    size_t label = reader->columns - 1;
    for (size_t i = 0; i < label; i++) {
        reader->numbers[i] = 0;
        self->texts[i] = omitted;
    }
    reader->numbers[label] = NAN;
    self->texts[label] = "";

    char *at = reader->lines.text;
    const char *token = next_token(&at);
    if (token && !strchr(token, ':')) {
        ARCH_TRY(store(self, label, token, token));
        token = next_token(&at);
    }
    for (; token; token = next_token(&at)) {
        size_t index;
        const char *text = split_feature(token, &index);
        size_t column = index - !reader->counts_from_zero;
        if (text && column < label && self->texts[column] == omitted)
            ARCH_TRY(store(self, column, text, token));
        else if (!is_query(token))
            return fail_token(reader, token, text ? "repeats an index" : "is not index:value");
    }
    *found = true;
    return ARCH_OK;
}

static void libsvm_release(nn_reader *reader)
{
    libsvm *self = (libsvm *)reader;
    free(self->words);
    free(self->texts);
}

const nn_reader_ops nn_libsvm_reader = {
    .size = sizeof(libsvm),
    .recognise = libsvm_recognise,
    .open = libsvm_open,
    .start = libsvm_start,
    .next = libsvm_next,
    .release = libsvm_release,
};
