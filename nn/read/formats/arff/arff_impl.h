/* Weka's ARFF: "@relation", a line "@attribute name type" for each column, "@data", and the rows,
 * which are lists of values or sparse, as "{index value, ...}". KEEL's dialect is read too. */
#ifndef NN_READ_FORMATS_ARFF_ARFF_IMPL_H
#define NN_READ_FORMATS_ARFF_ARFF_IMPL_H

#include "nn/read/formats/formats_impl.h"

typedef struct {
    char text[40];
} nn_iso_date;

/* Respells a date that has a pattern such as dd/MM/yyyy HH:mm. Returns false if the text does not
 * follow the pattern, or if that has no year or has more than numbers, such as names or zones. */
bool nn_date_by_pattern(const char *text, const char *pattern, nn_iso_date *date);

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
    bool *given;      /* by the current sparse row */

    /* The place in the current line, and room for the texts that are taken from it. */
    const char *at;
    char *scratch, *free_space;
    size_t scratch_capacity;
} arff;

typedef struct {
    const char *text; /* without quotes and escapes; "" if the line has no value here */
    bool quoted;
} token;

static inline int compare_nominals(const void *left, const void *right)
{
    return strcmp(((const nominal *)left)->text, ((const nominal *)right)->text);
}

/* The methods that read the header. */
arch_status nn_arff_recognise(nn_lines *lines, bool *recognised);
arch_status nn_arff_open(nn_reader *reader, const nn_reader_options *options,
                         const nn_expectation *expected);

/* ---- Tokens ---- */

/* Moves to the next line with content. Leaves the text of the lines NULL at the end of the file. */
arch_status nn_arff_next_line(arff *self);

/* The texts that these give last until the next line. */
arch_status nn_arff_take_token(arff *self, token *taken);
const char *nn_arff_tidy(arff *self, const char *text);

/* Fails with the place of the current line. The subject, which is quoted, may be NULL. */
arch_status nn_arff_fail(const arff *self, const char *subject, const char *fault);

/* Moves past blanks, and returns the next character; NUL at the end of the line or at a comment. */
static inline char peek(arff *self)
{
    while (nn_is_blank(*self->at))
        self->at++;
    return *self->at == '%' ? '\0' : *self->at;
}

static inline bool take(arff *self, char wanted)
{
    bool is_there = peek(self) == wanted;
    self->at += is_there;
    return is_there;
}

static inline bool is_absent(token value)
{
    return !value.quoted && *value.text == '\0';
}

#endif
