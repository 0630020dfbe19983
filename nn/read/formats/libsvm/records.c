/* The rows of a LIBSVM file, as dense records. */
#include "nn/read/formats/libsvm/libsvm_impl.h"

static arch_status libsvm_start(nn_reader *reader)
{
    return nn_lines_rewind(&reader->lines);
}

static arch_status fail_token(const nn_reader *reader, nn_remedy remedy, const char *token,
                              const char *fault)
{
    return NN_FAIL(ARCH_EFORMAT, remedy, "%s, line %zu: '%s' %s", nn_reader_file(reader, 0),
                   reader->lines.number, nn_excerpt_of(token).text, fault);
}

/* A first row that makes no sense may be a title. */
static arch_status fail_form(const nn_reader *reader, const char *token, const char *fault)
{
    nn_remedy skip = {NN_REMEDY_SKIP, reader->lines.number};
    bool may_be_title = reader->row == 1 && !strchr(token, ':');
    return fail_token(reader, may_be_title ? skip : NN_NO_REMEDY, token, fault);
}

static arch_status read_value(const libsvm *self, const char *text, const char *token,
                              double *value)
{
    const nn_reader *reader = &self->base;
    if (is_number(text, '.', value))
        return ARCH_OK;
    if (is_number(text, ',', value))
        return self->point == ',' ? ARCH_OK
                                  : fail_token(reader, NN_REMEDY(NN_REMEDY_DECIMAL), token,
                                               "has a comma in its number");
    *value = NAN;
    if (*text && !nn_cell_of_word(&reader->notation, text).word)
        return ARCH_OK;
    return fail_form(reader, token, "does not hold a number");
}

/* Among rows with lists, one without a label has none of them, and one with ? is unknown. */
static arch_status store_list(libsvm *self, const char *list)
{
    double *numbers = self->base.numbers + self->inputs, value;
    const char **texts = self->base.texts + self->inputs, *at = list ? list : "";
    bool is_known =
        list ? nn_cell_of_word(&self->base.notation, list).word != NULL : self->labelled;
    for (size_t i = 0; i < self->label_count; i++) {
        numbers[i] = is_known ? 0 : NAN;
        texts[i] = is_known ? "0" : "";
    }
    while (is_known && next_label(&at, &value)) {
        bool is_there;
        size_t place = place_of(self, value, &is_there);
        if (is_there) {
            numbers[self->labels[place].target] = 1;
            texts[self->labels[place].target] = "1";
        }
    }
    return is_known && *at ? fail_form(&self->base, list, "is not a list of labels") : ARCH_OK;
}

static arch_status store_label(libsvm *self, const char *text)
{
    double *number = &self->base.numbers[self->inputs];
    *number = NAN;
    self->base.texts[self->inputs] = text ? text : "";
    return text ? read_value(self, text, text, number) : ARCH_OK;
}

static arch_status libsvm_next(nn_reader *reader, bool *found)
{
    libsvm *self = (libsvm *)reader;
    ARCH_TRY(nn_lines_next_with_content(&reader->lines));
    if (!reader->lines.text)
        return ARCH_OK;
    static const char omitted[] = "0";
    for (size_t i = 0, inputs = self->inputs; i < inputs; i++) {
        reader->numbers[i] = 0;
        reader->texts[i] = omitted;
    }
    char *at = reader->lines.text;
    const char *labels = take_labels(&at);
    ARCH_TRY(reader->several_labels ? store_list(self, labels) : store_label(self, labels));
    for (const char *token; (token = next_token(&at));) {
        size_t index;
        const char *text = split_feature(token, &index);
        if (!text && is_query(token))
            continue;
        if (!text)
            return fail_form(reader, token, "is not index:value");
        size_t column = column_of(self, index);
        double value;
        ARCH_TRY(read_value(self, text, token, &value));
        if (column == SIZE_MAX && value != 0 && reader->row > reader->known_rows)
            ARCH_TRY(nn_libsvm_meet_late_index(self, index));
        if (column == SIZE_MAX)
            continue;
        if (reader->texts[column] != omitted)
            return fail_form(reader, token, "repeats an index");
        reader->numbers[column] = value;
        reader->texts[column] = text;
    }
    *found = true;
    return ARCH_OK;
}

static void libsvm_release(nn_reader *reader)
{
    free(((libsvm *)reader)->labels);
}

const nn_reader_ops nn_libsvm_reader = {
    .size = sizeof(libsvm),
    .recognise = nn_libsvm_recognise,
    .open = nn_libsvm_open,
    .start = libsvm_start,
    .next = libsvm_next,
    .release = libsvm_release,
};
