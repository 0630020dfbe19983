/* What loading and saving share. */
#ifndef BLAS_IO_FILE_IMPL_H
#define BLAS_IO_FILE_IMPL_H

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

#endif
