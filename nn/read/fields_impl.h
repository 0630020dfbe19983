/* Splits a row of text into fields, and tells numbers from words and from missing values. */
#ifndef NN_READ_FIELDS_IMPL_H
#define NN_READ_FIELDS_IMPL_H

#include "nn/read/lines_impl.h"

typedef struct {
    char separator;     /* ' ' stands for any run of blanks */
    char decimal;       /* 0 accepts either, and notes as doubtful what they would read apart */
    char *const *marks; /* the user's; NULL, or a list that ends in NULL */

    /* The last row, as in nn_record. */
    size_t count;
    double *numbers;
    const char **words, **texts;
    size_t doubtful; /* 1 + a field like 1,234, which the other decimal mark reads differently */
    bool legacy;     /* some row so far was not UTF-8 */

    size_t capacity;
    char *scratch;
    size_t scratch_capacity;
} nn_fields;

/* Splits the current line, overwriting it, and takes in more lines while a quote is open. */
arch_status nn_fields_split(nn_fields *fields, nn_lines *lines);
void nn_fields_release(nn_fields *fields);

/* The number of fields up to the last that is not empty. */
size_t nn_fields_filled(const nn_fields *fields);

/* The texts that always mean a missing value. Ends in NULL. */
extern const char *const nn_usual_marks[];
bool nn_is_missing_mark(const char *text, char *const *user_marks);

/* Whether a word such as "None" or "-" means missing among numbers. Among words it is a word. */
extern const char *const nn_number_marks[]; /* in lower case; ends in NULL */
bool nn_is_missing_number(const char *word);

#endif
