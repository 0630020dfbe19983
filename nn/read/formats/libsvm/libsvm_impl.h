/* The sparse format of LIBSVM and SVMlight: "label index:value index:value ... # comment". A record
 * holds the features in the order of their indices, and then the label. Where rows have lists of
 * labels, such as 1,3, it ends with a 0 or 1 for each label. */
#ifndef NN_READ_FORMATS_LIBSVM_LIBSVM_IMPL_H
#define NN_READ_FORMATS_LIBSVM_LIBSVM_IMPL_H

#include "nn/read/formats/formats_impl.h"

typedef struct {
    double value;
    size_t target; /* from 0 */
} label;

typedef struct {
    nn_reader base;
    size_t inputs;
    char point;    /* the decimal mark */
    bool labelled; /* some row is */
    label *labels; /* by value, if rows may have several */
    size_t label_count;
    bool origin_is_open; /* nothing has shown that the file counts as the model does */
    bool warned;         /* of an index that training never saw */
} libsvm;

arch_status nn_libsvm_recognise(nn_lines *lines, bool *recognised);
arch_status nn_libsvm_open(nn_reader *reader, const nn_reader_options *options,
                           const nn_expectation *expected);

/* For a value at an index without a column, in a row that a live pipe has brought since opening.
 * Warns of it, or fails if the file may count from the other origin. */
arch_status nn_libsvm_meet_late_index(libsvm *self, size_t index);

/* The column of an index, or SIZE_MAX if it has none or training never saw it. */
static inline size_t column_of(const libsvm *self, size_t index)
{
    size_t column = index - !self->base.counts_from_zero;
    bool counts = column < self->inputs && !(self->base.unseen && self->base.unseen[column]);
    return counts ? column : SIZE_MAX;
}

/* The place of a label among the sorted ones, or where it belongs. */
static inline size_t place_of(const libsvm *self, double value, bool *is_there)
{
    size_t low = 0, high = self->label_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->labels[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    *is_there = low < self->label_count && self->labels[low].value == value;
    return low;
}

/* ---- Tokens ---- */

/* Ends the token at *at with a NUL and moves on. Returns NULL at the end of the line. */
static inline char *next_token(char **at)
{
    char *token = nn_skip_blanks(*at), *end = token;
    if (*token == '\0' || *token == '#')
        return NULL;
    while (*end > '#' || (*end && *end != '#' && !nn_is_blank(*end)))
        end++;
    *at = end + nn_is_blank(*end);
    *end = '\0';
    return token;
}

/* The same for the label or labels that start a line. Returns NULL if it starts with a feature. */
static inline char *take_labels(char **at)
{
    const char *end = nn_skip_blanks(*at);
    while (*end && *end != ':' && *end != '#' && !nn_is_blank(*end))
        end++;
    return *end == ':' ? NULL : next_token(at);
}

/* Returns the value's text, or NULL if the token is not index:value. */
static inline const char *split_feature(const char *token, size_t *index)
{
    const char *at = token;
    for (*index = 0; nn_is_digit(*at); at++)
        *index = *index > NN_MAX_COLUMNS ? *index : *index * 10 + (size_t)(*at - '0');
    return at > token && *at == ':' ? at + 1 : NULL;
}

static inline bool is_query(const char *token)
{
    return strncmp(token, "qid:", 4) == 0;
}

static inline bool is_number(const char *text, char point, double *value)
{
    const char *end = nn_number_scan(text, point, value);
    return end && *end == '\0';
}

/* Reads a label of a list and moves on. Returns false at the end, or at what is no label. */
static inline bool next_label(const char **at, double *value)
{
    const char *end = nn_number_scan(*at, '.', value);
    if (!end || (*end != ',' && *end != '\0'))
        return false;
    *at = end + (*end == ',');
    return true;
}

#endif
