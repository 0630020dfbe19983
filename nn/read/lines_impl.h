/* The lines of a source, whatever their ends. UTF-16 and UTF-32 arrive as UTF-8. */
#ifndef NN_READ_LINES_IMPL_H
#define NN_READ_LINES_IMPL_H

#include "nn/read/source_impl.h"

typedef struct {
    /* The current line, which ends in a NUL and which the caller may overwrite; NULL at the end. */
    char *text;
    size_t size;
    size_t number;        /* from 1 */
    const char *encoding; /* NULL for one that ASCII is part of */

    nn_source *source;
    size_t skip;
    char *buffer;
    size_t capacity, next, filled;
    size_t last_number; /* of the lines that nn_lines_extend has joined */
    unsigned unit, bom; /* bytes in a code unit, and in the byte-order mark */
    bool big_endian, after_cr, drained;
    uint32_t high_surrogate;
} nn_lines;

/* Prepares to read the source from line skip + 1. Refuses one that does not hold text.
 * nn_lines_release follows, also after a failure. */
arch_status nn_lines_init(nn_lines *lines, nn_source *source, size_t skip);
void nn_lines_release(nn_lines *lines);

arch_status nn_lines_rewind(nn_lines *lines);
arch_status nn_lines_next(nn_lines *lines);

/* The same when no line after number `used` has held data. Refuses an absurd run of those. */
arch_status nn_lines_next_since(nn_lines *lines, size_t used);

/* Appends a line feed and the next line to the current one, which may move. The text is NULL at the
 * end, or once absurdly many lines have been joined. */
arch_status nn_lines_extend(nn_lines *lines);

/* As nn_lines_next, past blank lines and comments that start with '#'. */
arch_status nn_lines_next_with_content(nn_lines *lines);

static inline bool nn_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char *nn_skip_blanks(char *text)
{
    while (nn_is_blank(*text))
        text++;
    return text;
}

#endif
