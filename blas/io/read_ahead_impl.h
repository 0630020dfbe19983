/* Looking ahead in a stream that cannot seek. */
#ifndef BLAS_IO_READ_AHEAD_IMPL_H
#define BLAS_IO_READ_AHEAD_IMPL_H

#include <stdio.h>

/* Takes up to `size` bytes from the stream, and sets *got to their number. Returns a stream that
 * owns the first and yields those bytes before its others, or NULL without memory. */
FILE *spread_read_ahead(FILE *stream, size_t size, size_t *got);

#endif
