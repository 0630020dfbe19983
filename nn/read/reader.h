/* Readers turn a data file into records, one for each row. They need no run.
 *
 * The format and the compression are recognised by content; doc/data.md gives the rules. A reader
 * belongs to one thread at a time. */
#ifndef NN_READ_READER_H
#define NN_READ_READER_H

#include "nn/base/remark.h"

#include <stdbool.h>
#include <stddef.h>

ARCH_BEGIN_API

/* A file beyond these limits is refused with ARCH_EFORMAT. */
enum {
    NN_MAX_COLUMNS = 1 << 20, /* in a file, and after encoding */
    NN_MAX_LINE = 1 << 25,    /* bytes in one row of text */
    NN_MAX_CATEGORIES = 10000 /* different values in one text column, and classes */
};

typedef enum { NN_HEADER_AUTO, NN_HEADER_YES, NN_HEADER_NO } nn_header;

typedef enum { NN_FIRST_INDEX_AUTO, NN_FIRST_INDEX_ZERO, NN_FIRST_INDEX_ONE } nn_first_index;
/* Whether a double quote at the start of a field quotes it. By default it does, but a file in which
 * it could as well be a stray that takes in other rows is refused. */
typedef enum { NN_QUOTES_AUTO, NN_QUOTES_YES, NN_QUOTES_NO } nn_quotes;

/* What becomes of a table's rows of totals. By default one that is labelled so and holds the sums
 * is dropped, and a last row that shows only one of these signs is refused. */
typedef enum { NN_TOTALS_AUTO, NN_TOTALS_DROP, NN_TOTALS_KEEP } nn_totals;
/* The order of day, month and year in a date such as 01/02/03. By default a column shows it. */
typedef enum { NN_DATES_AUTO, NN_DATES_DMY, NN_DATES_MDY, NN_DATES_YMD } nn_date_order;

/* "auto", "dmy", "mdy", "ymd" and NULL. */
extern const char *const nn_date_order_names[];

/* "auto", then the name of each format, such as "table", and NULL. */
extern const char *const nn_reader_formats[];

/* Settles what the content of a file leaves open. */
typedef struct {
    const char *format;         /* one of nn_reader_formats */
    nn_header header;           /* whether the first row of a table names its columns */
    size_t skip;                /* lines to pass over at the top of a text file */
    char separator;             /* between fields; ' ' stands for any run of blanks */
    char decimal;               /* '.' or ',' */
    const char *const *missing; /* further marks of a missing value; the list ends in NULL */
    const char *encoding; /* as iconv names it, of text without a byte-order mark; NULL is UTF-8 */
    nn_first_index first_index; /* that a LIBSVM file has for the first input */
    nn_quotes quotes;
    nn_totals totals;
    nn_date_order dates; /* for the schema or the stream that the records go to */
} nn_reader_options;

/* One row, valid until the reader's next call. A field is a number, a word or missing:
 *
 *              numbers[i]   words[i]
 *     number   finite       NULL
 *     word     NaN          the text
 *     missing  NaN          NULL
 *
 * Text is UTF-8, without its quotes and the blanks around it. */
typedef struct {
    const double *numbers;
    const char *const *words; /* NULL itself in a format that holds only numbers */
    const char *const *texts; /* every field as it was written; NULL as words is */
} nn_record;

typedef struct nn_reader nn_reader;

/* Opens the file at path, or standard input for "-". Keeps neither path nor options.
 * Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_EINVAL (a bad option) or ARCH_ENOMEM. */
arch_status nn_reader_open(const char *path, const nn_reader_options *options, nn_reader **reader);

/* The same for the contents of a file, which must outlive the reader. */
arch_status nn_reader_open_memory(const void *bytes, size_t size, const nn_reader_options *options,
                                  nn_reader **reader);

/* Closes the reader. Accepts NULL. */
void nn_reader_close(nn_reader *reader);

/* The number of fields in every record. */
size_t nn_reader_columns(const nn_reader *reader);

/* The name of a column, counted from 0, or NULL if it has none. */
const char *nn_reader_name(const nn_reader *reader, size_t column);

/* Points *record at the next row, or at NULL after the last.
 * Fails with ARCH_EIO, ARCH_EFORMAT or ARCH_ENOMEM; the reader can then only be closed. */
arch_status nn_reader_next(nn_reader *reader, const nn_record **record);

ARCH_END_API

#endif
