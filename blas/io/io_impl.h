/* What loading and saving share. */
#ifndef BLAS_IO_IO_IMPL_H
#define BLAS_IO_IO_IMPL_H

#include "blas/file/file_impl.h"
#include "blas/io/io.h"
#include "blas/matrix/matrix_impl.h"

enum { SPREAD_CHUNK = 1 << 16 }; /* elements that node 0 holds at a time */

/* The chunk that starts `done` elements into a file of lines (rows or columns) of the given length:
 * some whole lines, or part of one. Its `rows` count the lines. */
static inline spread_patch spread_chunk_at(size_t lines, size_t length, size_t done)
{
    size_t line = done / length, at = done % length;
    size_t count = spread_min(lines - line, spread_max(1, SPREAD_CHUNK / length));
    return (spread_patch){spread_range(line, count),
                          spread_range(at, spread_min(length - at, SPREAD_CHUNK))};
}

/* ---- market.c ----
 *
 * Reads a Matrix Market file, entry by entry. Knows nothing of nodes. */

enum { SPREAD_MARKET_MAX_LINE = 1024 }; /* the format's own limit; comments may be longer */

typedef struct {
    size_t row, column; /* from 0 */
    double value;
} spread_entry;

typedef struct {
    FILE *stream;
    const char *name;
    size_t rows, columns;
    bool coordinate;       /* entries name their place, rather than fill the columns in turn */
    bool pattern;          /* entries have no value, and stand for 1 */
    int mirror;            /* (j, i) is this times (i, j); 0 if the file lists both */
    size_t promised, read; /* entries */
    size_t row, column;    /* the place of an array's next entry */
    bool has_lower, has_upper;
    bool has_nulls, is_wide; /* null bytes belong only in a file whose banner has them: UTF-16 */
    size_t line;
    char text[SPREAD_MARKET_MAX_LINE + 1];
} spread_market;

/* Reads the header. Fails with ARCH_EFORMAT or ARCH_EIO. */
arch_status spread_market_open(spread_market *market, FILE *stream, const char *name);

/* Reads up to `capacity` entries, two or more, with the mirror images that symmetry implies. A
 * count of zero marks the end. Entries for one place add up. Fails like spread_market_open. */
arch_status spread_market_read(spread_market *market, spread_entry *entries, size_t capacity,
                               size_t *count);

/* ---- read_ahead.c ----
 *
 * Looking ahead in a stream that cannot seek. */

/* Takes up to `size` bytes from the stream, and sets *got to their number. Returns a stream that
 * owns the first and yields those bytes before its others, or NULL without memory. */
FILE *spread_read_ahead(FILE *stream, size_t size, size_t *got);

#endif
