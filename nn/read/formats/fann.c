/* FANN's training format: a line "patterns inputs outputs", then the values of each pattern,
 * usually as a line of inputs and a line of outputs. */
#include "nn/read/read_impl.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_LINES = 200 };

typedef struct {
    size_t patterns, inputs, outputs;
} fann_header;

typedef struct {
    nn_reader base;
    nn_fields fields;
    fann_header header;
} fann;

/* Leaves no fields at the end of the file. */
static arch_status split_next(nn_fields *fields, nn_lines *lines)
{
    fields->count = 0;
    ARCH_TRY(nn_lines_next_with_content(lines));
    return lines->text ? nn_fields_split(fields, lines) : ARCH_OK;
}

static bool parse_header(const nn_fields *fields, fann_header *header)
{
    size_t sizes[3];
    if (fields->count != 3)
        return false;
    for (size_t i = 0; i < 3; i++) {
        const char *text = fields->texts[i];
        if (text[strspn(text, "0123456789")] != '\0' ||
            !(fields->numbers[i] >= 1 && fields->numbers[i] < 0x1p53))
            return false;
        sizes[i] = (size_t)fields->numbers[i];
    }
    *header = (fann_header){sizes[0], sizes[1], sizes[2]};
    return true;
}

/* A table of three columns can start with three integers too. It is taken for FANN only if these
 * describe the lines that follow, and the first of them does not look like a value. */
static arch_status weigh_body(nn_fields *fields, nn_lines *lines, fann_header header, bool *is_fann)
{
    size_t count = 0, width = header.inputs + header.outputs;
    bool stands_out = true;
    for (; count < SAMPLE_LINES; count++) {
        ARCH_TRY(split_next(fields, lines));
        if (fields->count == 0)
            break;
        if (fields->count != 3) {
            *is_fann = count < 2 || (header.inputs == 3 && header.outputs == 3 && stands_out);
            return ARCH_OK;
        }
        stands_out &= fabs(fields->numbers[0]) < (double)header.patterns;
    }
    size_t lines_each = width == 3 ? 1 : header.inputs == 3 && header.outputs == 3 ? 2 : 0;
    bool plausible = count < SAMPLE_LINES || lines_each * header.patterns >= count;
    *is_fann = lines_each > 0 && count > 0 &&
               (count == lines_each * header.patterns || (stands_out && plausible));
    return ARCH_OK;
}

static arch_status fann_recognise(nn_lines *lines, bool *recognised)
{
    ARCH_TRY(nn_lines_next_with_content(lines));
    if (!lines->text || strspn(lines->text, "0123456789 \t") < lines->size)
        return ARCH_OK;
    nn_fields fields = {.separator = ' ', .notation = &(nn_notation){0}};
    fann_header header;
    arch_status status = nn_fields_split(&fields, lines);
    if (status == ARCH_OK && parse_header(&fields, &header))
        status = weigh_body(&fields, lines, header, recognised);
    nn_fields_release(&fields);
    return status;
}

static arch_status fann_start(nn_reader *reader)
{
    ARCH_TRY(nn_lines_rewind(&reader->lines));
    return split_next(&((fann *)reader)->fields, &reader->lines);
}

static arch_status fann_open(nn_reader *reader, const nn_reader_options *options,
                             const nn_expectation *expected)
{
    (void)expected;
    fann *self = (fann *)reader;
    reader->notation.decimal = options->decimal;
    self->fields = (nn_fields){.separator = ' ', .notation = &reader->notation};
    ARCH_TRY(fann_start(reader));
    if (!parse_header(&self->fields, &self->header))
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s does not start with a FANN header: the numbers of patterns, inputs "
                         "and outputs",
                         nn_reader_file(reader, 0));
    nn_buffer_add(&reader->about, "FANN");
    reader->targets = self->header.outputs;
    return nn_reader_shape(reader, self->header.inputs + self->header.outputs);
}

/* Reads one pattern, which may take any number of lines as long as no line runs past its end, or
 * from the middle of its inputs into its outputs. *have stays below its size at the end of the
 * file. */
static arch_status read_pattern(fann *self, size_t *have)
{
    nn_reader *reader = &self->base;
    const nn_fields *fields = &self->fields;
    size_t inputs = self->header.inputs, first_count = 0;
    for (*have = 0; *have < reader->columns; *have += fields->count) {
        ARCH_TRY(split_next(&self->fields, &reader->lines));
        if (fields->count == 0)
            return ARCH_OK;
        size_t reach = *have + fields->count;
        bool whole = *have == 0 && reach == reader->columns;
        if (!whole && reach > (*have < inputs ? inputs : reader->columns))
            return ARCH_FAIL(ARCH_EFORMAT,
                             "%s, line %zu: the FANN header promises %zu input%s and %zu output%s, "
                             "but pattern %zu has a line of %zu values",
                             nn_reader_file(reader, 0), reader->lines.number, inputs,
                             nn_plural(inputs), self->header.outputs,
                             nn_plural(self->header.outputs), reader->row,
                             *have > 0 && *have < inputs ? first_count : fields->count);
        first_count = *have == 0 ? fields->count : first_count;
        for (size_t i = 0; i < fields->count; i++) {
            reader->numbers[*have + i] = fields->numbers[i];
            if (fields->words[i] || (fields->doubtful == i + 1 && !reader->notation.decimal))
                return NN_FAIL(
                    ARCH_EFORMAT, NN_REMEDY(fields->words[i] ? NN_REMEDY_NONE : NN_REMEDY_DECIMAL),
                    "%s: '%s' %s", nn_reader_place(reader, i).text,
                    nn_excerpt_of(fields->texts[i]).text,
                    fields->words[i] ? "is not a number" : "can be read as two different numbers");
        }
    }
    return ARCH_OK;
}

static arch_status fann_next(nn_reader *reader, bool *found)
{
    fann *self = (fann *)reader;
    size_t have, held = reader->row - 1;
    ARCH_TRY(read_pattern(self, &have));
    while (have == reader->columns && ++held > self->header.patterns)
        ARCH_TRY(read_pattern(self, &have)); /* too many: count them for the message */
    *found = have == reader->columns;
    if (*found || (held == self->header.patterns && have == 0))
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT,
                   NN_REMEDY(reader->columns % 3 == 0 ? NN_REMEDY_FORMAT_TABLE : NN_REMEDY_NONE),
                   "%s: the FANN header promises %zu pattern%s, but the file holds %zu%s",
                   nn_reader_file(reader, 0), self->header.patterns,
                   nn_plural(self->header.patterns), held, have > 0 ? " and part of another" : "");
}

static void fann_release(nn_reader *reader)
{
    nn_fields_release(&((fann *)reader)->fields);
}

const nn_reader_ops nn_fann_reader = {
    .size = sizeof(fann),
    .recognise = fann_recognise,
    .open = fann_open,
    .start = fann_start,
    .next = fann_next,
    .release = fann_release,
};
