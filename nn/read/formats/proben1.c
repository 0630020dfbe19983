/* The .dt files of Prechelt's Proben1: seven lines such as "real_in=9", and then the inputs and
 * outputs of each pattern. */
#include "nn/read/formats/formats_impl.h"

#include <string.h>

enum { BOOL_IN, REAL_IN, BOOL_OUT, REAL_OUT, TRAINING, VALIDATION, TEST, KEYS };

static const char *const keys[KEYS] = {"bool_in",      "real_in",           "bool_out",
                                       "real_out",     "training_examples", "validation_examples",
                                       "test_examples"};

/* Returns the key of a line "key=count", or KEYS for any other line. */
static int parse_line(const char *line, size_t *count)
{
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t=");
    int key = 0;
    while (key < KEYS && (strlen(keys[key]) != length || memcmp(keys[key], line, length) != 0))
        key++;
    line += length + strspn(line + length, " \t");
    if (key == KEYS || *line++ != '=')
        return KEYS;
    line += strspn(line, " \t");
    size_t digits = strspn(line, "0123456789");
    if (digits == 0 || digits > 15 || line[digits + strspn(line + digits, " \t")] != '\0')
        return KEYS;
    for (*count = 0; digits > 0; digits--)
        *count = *count * 10 + (size_t)(*line++ - '0');
    return key;
}

static bool opens_header(const char *line)
{
    return parse_line(line, &(size_t){0}) != KEYS;
}

static arch_status proben1_recognise(nn_lines *lines, bool *recognised)
{
    return nn_find_opening(lines, opens_header, recognised, &(bool){false});
}

static arch_status read_header(nn_counted *self, size_t counts[KEYS])
{
    nn_lines *lines = &self->base.lines;
    bool seen[KEYS] = {false};
    self->used = self->fields.count = 0;
    ARCH_TRY(nn_require_opening(lines, opens_header, "a Proben1 header, such as bool_in=0"));
    for (int i = 0; i < KEYS; i++) {
        if (i > 0)
            ARCH_TRY(nn_lines_next_with_content(lines));
        size_t count = 0;
        int key = lines->text ? parse_line(lines->text, &count) : KEYS;
        if (key == KEYS || seen[key]) {
            for (key = 0; key + 1 < KEYS && seen[key];)
                key++;
            return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: the Proben1 header lacks %s=NUMBER",
                             nn_reader_file(&self->base, 0), lines->number, keys[key]);
        }
        seen[key] = true;
        counts[key] = count;
    }
    return ARCH_OK;
}

static arch_status proben1_start(nn_reader *reader)
{
    return read_header((nn_counted *)reader, (size_t[KEYS]){0});
}

static arch_status proben1_open(nn_reader *reader, const nn_reader_options *options,
                                const nn_expectation *expected)
{
    (void)expected;
    nn_counted *self = (nn_counted *)reader;
    size_t counts[KEYS] = {0};
    nn_counted_init(self, "Proben1", options);
    ARCH_TRY(read_header(self, counts));
    self->inputs = counts[BOOL_IN] + counts[REAL_IN];
    self->outputs = counts[BOOL_OUT] + counts[REAL_OUT];
    self->patterns = counts[TRAINING] + counts[VALIDATION] + counts[TEST];
    if (self->inputs == 0 || self->outputs == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the Proben1 header gives no %s",
                         nn_reader_file(reader, 0), self->inputs ? "outputs" : "inputs");
    ARCH_TRY(nn_counted_shape(self));

    /* Boolean outputs are left to the survey, which finds whether they are one-hot. */
    for (size_t j = self->inputs; counts[REAL_OUT] > 0 && j < reader->columns; j++)
        ARCH_TRY(nn_reader_declare(reader, j, NN_DECLARED_NUMBERS));
    if (counts[TRAINING] < self->patterns)
        nn_remarks_add(&reader->remarks, NN_NOTE, NN_NO_REMEDY,
                       "all rows of %s are read as one set: %zu for training, %zu for validation "
                       "and %zu for testing",
                       nn_reader_file(reader, 0), counts[TRAINING], counts[VALIDATION],
                       counts[TEST]);
    return ARCH_OK;
}

const nn_reader_ops nn_proben1_reader = {
    .size = sizeof(nn_counted),
    .recognise = proben1_recognise,
    .is_unmistakable = true,
    .open = proben1_open,
    .start = proben1_start,
    .next = nn_counted_next,
    .release = nn_counted_release,
};
