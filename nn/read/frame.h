/* A frame is a table in memory whose columns have types. It stands where a data file would, and
 * means what a file with the same values means. Nothing is copied, so all that it points to must
 * last as long as it is in use. */
#ifndef NN_READ_FRAME_H
#define NN_READ_FRAME_H

#include "nn/read/reader.h"

#include <signal.h>
#include <stdint.h>

ARCH_BEGIN_API

typedef enum {
    /* These hold floats or doubles, of which NaN is missing. */
    NN_FRAME_NUMBERS,
    NN_FRAME_DATES,  /* seconds since 1970 */
    NN_FRAME_SPARSE, /* numbers in compressed rows; those that are left out are 0 */

    /* These hold an int32_t for each cell: the index of its text, or -1 if it is missing. */
    NN_FRAME_TEXTS,      /* read like the cells of a file, so they may prove numbers or dates */
    NN_FRAME_CATEGORIES, /* whatever they look like; but "?" and its like are still missing */
    NN_FRAME_LABELS      /* categories of which only the empty text is missing */
} nn_frame_kind;

/* One column, or several of one kind side by side. */
typedef struct {
    nn_frame_kind kind;
    size_t columns;           /* default: 1 */
    const char *const *names; /* NULL, or one for each column */

    const void *values;
    arch_type type; /* of numbers and dates: ARCH_FLOAT or ARCH_DOUBLE */
    /* In bytes. If both are 0, the values lie by rows without gaps. */
    ptrdiff_t row_stride, column_stride;

    const char *const *texts; /* UTF-8 */
    size_t text_count;

    /* Sparse row i has values[k] in column indices[k], from k = starts[i] up to starts[i + 1].
     * Values in one place add up. */
    const int64_t *starts;
    const int32_t *indices;
} nn_frame_series;

typedef struct {
    size_t rows;
    const nn_frame_series *series;
    size_t series_count;

    const char *name; /* for messages; default: "the frame" */
    size_t first_row; /* the rows are those of the series from this one on */
    /* Reading fails with ARCH_EINTERRUPTED once this is nonzero. May be NULL. */
    const volatile sig_atomic_t *interrupt;
} nn_frame;

/* Opens a reader of a frame's rows. Fails with ARCH_EINVAL, ARCH_EFORMAT or ARCH_ENOMEM. */
arch_status nn_reader_open_frame(const nn_frame *frame, nn_reader **reader);

ARCH_END_API

#endif
