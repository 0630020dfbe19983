/* FANN's training format: the numbers of patterns, inputs and outputs, and then the values of each
 * pattern. The header is usually a line, and a pattern two, but FANN reads any layout. */
#include "nn/read/formats/formats_impl.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_LINES = 200 };

typedef struct {
    size_t patterns, inputs, outputs;
    size_t first_count; /* of the fields in the first line */
    size_t used;        /* of the fields in the last line that the header reaches */
    bool even;          /* all of its lines have as many fields */
} fann_header;

/* Goes on from the fields of the first line. Leaves no patterns if the file has no header. */
static arch_status read_header(nn_fields *fields, nn_lines *lines, fann_header *header)
{
    size_t sizes[3], used = 0;
    *header = (fann_header){.first_count = fields->count, .even = true};
    for (size_t i = 0; i < 3; i++, used++) {
        if (used == fields->count) {
            ARCH_TRY(nn_counted_split(fields, lines));
            header->even &= fields->count == header->first_count;
            used = 0;
        }
        if (fields->count == 0)
            return ARCH_OK;
        const char *text = fields->texts[used];
        if (text[strspn(text, "0123456789")] != '\0' ||
            !(fields->numbers[used] >= 1 && fields->numbers[used] < 0x1p53))
            return ARCH_OK;
        sizes[i] = (size_t)fields->numbers[used];
    }
    header->patterns = sizes[0];
    header->inputs = sizes[1];
    header->outputs = sizes[2];
    header->used = used;
    return ARCH_OK;
}

/* What follows three integers at the start of a file. */
typedef struct {
    double promised, values;
    size_t lines;    /* after those of the header */
    bool even;       /* all lines have as many fields, as in a table */
    bool stands_out; /* the number of patterns does not look like a value of the first column */
    bool ended;
} fann_body;

static arch_status add_line(nn_fields *fields, nn_lines *lines, const fann_header *header,
                            fann_body *body)
{
    ARCH_TRY(nn_counted_split(fields, lines));
    body->ended = !lines->text;
    if (fields->count == 0)
        return ARCH_OK;
    body->lines++;
    body->values += (double)fields->count;
    body->even &= fields->count == header->first_count;
    body->stands_out &= fabs(fields->numbers[0]) < (double)header->patterns;
    return ARCH_OK;
}

/* For a header on a line of its own. The usual layouts are known by their first lines, so a file
 * that breaks its header's promise is refused as FANN, and not taken for a table. */
static arch_status weigh_usual(nn_fields *fields, nn_lines *lines, const fann_header *header,
                               fann_body *body, bool *is_fann)
{
    bool three_each = header->inputs == 3 && header->outputs == 3;
    while (body->lines < SAMPLE_LINES && body->even && !body->ended) {
        bool stood_out = body->stands_out;
        ARCH_TRY(add_line(fields, lines, header, body));
        *is_fann = !body->even && (body->lines <= 2 || (three_each && stood_out));
    }
    if (!body->even)
        return ARCH_OK;
    bool suits_lines = header->inputs + header->outputs == 3 || three_each;
    bool plausible = body->ended || body->promised >= body->values;
    *is_fann = suits_lines && body->lines > 0 &&
               (body->promised == body->values || (body->stands_out && plausible));
    return ARCH_OK;
}

/* Any other layout must hold exactly the values promised. Where its lines are as even as a table's,
 * the number of patterns must also stand out; if only a header line of its own speaks for FANN, the
 * file can be either. */
static arch_status weigh_unusual(nn_fields *fields, nn_lines *lines, const fann_header *header,
                                 fann_body *body, bool *is_fann)
{
    uint64_t bytes = nn_source_bound(lines->source);
    if (header->inputs + header->outputs > NN_MAX_COLUMNS || 2 * body->promised > (double)bytes)
        return ARCH_OK;
    bool has_own_line = header->first_count == 3 && (body->ended || bytes != UINT64_MAX);
    while (!body->ended && body->values <= body->promised) {
        if (body->even && body->lines > 0 && !body->stands_out && !has_own_line)
            return ARCH_OK;
        ARCH_TRY(add_line(fields, lines, header, body));
    }
    if (body->values != body->promised)
        return ARCH_OK;
    *is_fann = !body->even || body->stands_out;
    if (*is_fann || !has_own_line)
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_FORMAT),
                   "%s starts with '%zu %zu %zu', which can be a row of a table or a FANN header",
                   nn_source_name(lines->source), header->patterns, header->inputs,
                   header->outputs);
}

static arch_status weigh(nn_fields *fields, nn_lines *lines, bool *is_fann)
{
    fann_header header;
    ARCH_TRY(nn_fields_split(fields, lines));
    ARCH_TRY(read_header(fields, lines, &header));
    if (header.patterns == 0)
        return ARCH_OK;
    fann_body body = {
        .promised = (double)header.patterns * (double)(header.inputs + header.outputs),
        .values = (double)(fields->count - header.used),
        .even = header.even,
        .stands_out = true,
    };
    for (size_t i = header.used; i < fields->count; i++)
        body.stands_out &= fabs(fields->numbers[i]) < (double)header.patterns;
    if (header.first_count == 3)
        ARCH_TRY(weigh_usual(fields, lines, &header, &body, is_fann));
    return *is_fann ? ARCH_OK : weigh_unusual(fields, lines, &header, &body, is_fann);
}

/* A table can start with three integers too, so the rest of the file must bear them out. */
static arch_status fann_recognise(nn_lines *lines, bool *recognised)
{
    ARCH_TRY(nn_lines_next_with_content(lines));
    if (!lines->text)
        return ARCH_OK;
    const char *at = lines->text;
    for (int i = 0; i < 3; i++) {
        at += strspn(at, " \t");
        at += strspn(at, "0123456789");
        if (*at && !nn_is_blank(*at))
            return ARCH_OK;
    }
    if (strchr(at, '"'))
        return ARCH_OK;
    nn_fields fields = {.separator = ' ', .notation = &(nn_notation){0}};
    arch_status status = weigh(&fields, lines, recognised);
    nn_fields_release(&fields);
    return status;
}

static arch_status pass_header(nn_counted *self, fann_header *header)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_lines_rewind(lines));
    ARCH_TRY(nn_counted_split(&self->fields, lines));
    ARCH_TRY(read_header(&self->fields, lines, header));
    self->used = header->used;
    if (header->patterns > 0)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s does not start with a FANN header: the numbers of patterns, inputs "
                     "and outputs",
                     nn_reader_file(&self->base, 0));
}

static arch_status fann_start(nn_reader *reader)
{
    return pass_header((nn_counted *)reader, &(fann_header){0});
}

static arch_status fann_open(nn_reader *reader, const nn_reader_options *options,
                             const nn_expectation *expected)
{
    (void)expected;
    nn_counted *self = (nn_counted *)reader;
    fann_header header;
    nn_counted_init(self, "FANN", options);
    ARCH_TRY(pass_header(self, &header));
    self->patterns = header.patterns;
    self->inputs = header.inputs;
    self->outputs = header.outputs;
    if ((header.inputs + header.outputs) % 3 == 0)
        self->if_miscounted = NN_REMEDY_FORMAT_TABLE;
    return nn_counted_shape(self);
}

const nn_reader_ops nn_fann_reader = {
    .size = sizeof(nn_counted),
    .recognise = fann_recognise,
    .open = fann_open,
    .start = fann_start,
    .next = nn_counted_next,
    .release = nn_counted_release,
};
