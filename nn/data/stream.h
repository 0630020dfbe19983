/* A stream reads a data file under a stored schema, a row at a time and in constant memory, as
 * prediction does. It needs no run, and belongs to one thread at a time.
 *
 * Columns are matched by name where both the schema and the file have names, and otherwise by
 * position: the file then has all the columns of the training file, or lacks its targets, its
 * ignored columns or both. A file that fits in two ways is refused unless its values tell.
 *
 * Without targets, the rows of a pipe are yielded as they arrive. */
#ifndef NN_DATA_STREAM_H
#define NN_DATA_STREAM_H

#include "nn/data/schema.h"
#include "nn/read/frame.h"

ARCH_BEGIN_API

typedef struct {
    nn_reader_options reader;
    bool with_targets;   /* require the targets, and pass over rows without one that is known */
    const char *targets; /* a file of its own that holds them */
    const char *keep;    /* columns to copy as text: names, numbers from 1, ranges ("id,3-5") */
    const char *ignore;  /* columns that do not count in matching by position; such a list too */
    /* Optional: called before the stream waits for a pipe, which is the time to flush. */
    void (*on_wait)(void *arg);
    void *on_wait_arg;
} nn_stream_options;

/* One row, valid until the stream's next call. */
typedef struct {
    const double *inputs;    /* nn_schema_inputs values, encoded and scaled */
    const double *targets;   /* nn_schema_outputs values, likewise; NULL unless with_targets */
    size_t label;            /* its class, with the targets of a classifier */
    const char *const *kept; /* the text of each copied column */
    /* All of its cells are empty, and its inputs are NaN. Such a row only keeps its place, so there
     * is none with targets or at the end of a file. */
    bool empty;
} nn_row;

typedef struct nn_stream nn_stream;

/* Opens the file at path, or standard input for "-". The schema must outlive the stream.
 * Fails as nn_reader_open does, and with ARCH_EFORMAT if the columns do not fit the schema. */
arch_status nn_stream_open(const nn_schema *schema, const char *path,
                           const nn_stream_options *options, nn_stream **stream);

/* The same for a frame, which must outlive the stream too. */
arch_status nn_stream_open_frame(const nn_schema *schema, const nn_frame *frame, bool with_targets,
                                 nn_stream **stream);

/* Closes the stream. Accepts NULL. */
void nn_stream_close(nn_stream *stream);

/* Points *row at the next row, or at NULL after the last. Fails as nn_reader_next does, and with
 * ARCH_EFORMAT for a word where a number belongs or for a file without a usable row. */
arch_status nn_stream_next(nn_stream *stream, const nn_row **row);

/* The schema that it was opened with. */
const nn_schema *nn_stream_schema(const nn_stream *stream);

/* The number of copied columns, and a heading for each ("column 3" if the file gives none). */
size_t nn_stream_kept(const nn_stream *stream);
const char *nn_stream_kept_name(const nn_stream *stream, size_t index);

/* The rows passed over so far because the schema lacks their label. No model can get those right,
 * so an accuracy should count them as wrong. */
size_t nn_stream_unknown_labels(const nn_stream *stream);

/* What the user should be told: missing values, unknown categories, dropped rows. Complete after
 * the last row. NULL past the last remark. */
const nn_remark *nn_stream_remark(const nn_stream *stream, size_t index);

/* The same as lines that start with "note: " or "warning: "; "" if there are none. */
const char *nn_stream_remarks(const nn_stream *stream);

ARCH_END_API

#endif
