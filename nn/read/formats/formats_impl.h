/* What the readers of text formats other than tables share. */
#ifndef NN_READ_FORMATS_FORMATS_IMPL_H
#define NN_READ_FORMATS_FORMATS_IMPL_H

#include "nn/read/read_impl.h"

/* ---- Recognising ---- */

typedef bool nn_line_test(const char *line);

/* As nn_lines_next, past blank lines, code fences and comments that start with '%'. */
arch_status nn_next_past_comments(nn_lines *lines);

/* Moves to the line that opens a format, past comments and a few titles. Sets *found, and
 * *titled if there were titles. It stops at the first line that could be a row of a table. */
arch_status nn_find_opening(nn_lines *lines, nn_line_test *opens, bool *found, bool *titled);

/* Rewinds, and moves to that line. Fails if there is none, naming what was wanted, or if titles
 * precede it. */
arch_status nn_require_opening(nn_lines *lines, nn_line_test *opens, const char *wanted);

/* Whether the text from start to end is a time of day, such as 9:30 or 12:30:05.5. */
bool nn_is_clock_time(const char *start, const char *end);

/* Fails with ARCH_EFORMAT, and the name of the format, for text that would pass for a table but is
 * none. If the user has described a table, only what can never be one is refused. */
arch_status nn_refuse_foreign_text(nn_lines *lines, bool is_described);

/* ---- Counted patterns ---- */

/* The base class of FANN and Proben1: a header gives the sizes, and the numbers follow it between
 * blanks, with line breaks anywhere. */
typedef struct {
    nn_reader base;
    const char *format; /* its name */
    nn_remedy_kind if_miscounted;
    size_t patterns, inputs, outputs;

    nn_fields fields;
    size_t used; /* of the fields */

    /* The first line that runs from the middle of a pattern's inputs or outputs past their end. */
    size_t odd_line, odd_values, odd_pattern;
    bool warned;
} nn_counted;

/* The first step of opening, and the last, once the sizes are set. */
void nn_counted_init(nn_counted *self, const char *format, const nn_reader_options *options);
arch_status nn_counted_shape(nn_counted *self);

/* Splits the next line that has content, and leaves no fields at the end of the file. */
arch_status nn_counted_split(nn_fields *fields, nn_lines *lines);

/* Methods for the subclasses. */
arch_status nn_counted_next(nn_reader *reader, bool *found);
void nn_counted_release(nn_reader *reader);

#endif
