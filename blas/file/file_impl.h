/* What all who read and write files share, the networks too. It knows nothing of nodes or matrices,
 * and works inside and outside a run. */
#ifndef BLAS_FILE_FILE_IMPL_H
#define BLAS_FILE_FILE_IMPL_H

#include "arch/arch.h"
#include "arch/base/try_impl.h"
#include "arch/file/outfile_impl.h"

#include <locale.h>
#include <stdio.h>

/* ---- locale.c ----
 *
 * Numbers as text, whatever locale the caller has set. */

/* Puts the calling pthread in the "C" locale, so that strtod and printf use a decimal point, and
 * returns what spread_locale_leave needs to undo that. Nodes share pthreads: do not wait between
 * the two calls. */
locale_t spread_locale_enter(void);
void spread_locale_leave(locale_t previous);

/* ---- npy.c ----
 *
 * NumPy's .npy format, as bytes in memory. To read a file: read
 * SPREAD_NPY_PREFIX bytes, ask for the header's size, read the rest of it, parse it, and convert
 * the elements that follow. `name` is the file's name, for messages. */

enum {
    SPREAD_NPY_PREFIX = 12,          /* no valid file is shorter */
    SPREAD_NPY_MAX_HEADER = 1 << 16, /* the largest header that we read */
    SPREAD_NPY_MAX_DIMENSIONS = 32,
    SPREAD_NPY_WRITTEN_HEADER = 128, /* the size of those that we write */
};

typedef struct {
    char kind;          /* 'b' Boolean, 'i' signed, 'u' unsigned or 'f' floating point */
    size_t item_size;   /* 1, 2, 4 or 8 bytes */
    bool big_endian;    /* the order of an element's bytes */
    bool fortran_order; /* the first index runs fastest, not the last */
    int dimensions;
    size_t shape[SPREAD_NPY_MAX_DIMENSIONS];
    /* The first dimension and the product of the others (each 1 if there is none). Multiplying
     * these two and item_size does not overflow. */
    size_t rows, columns;
} spread_npy;

/* Whether a file that starts with these bytes claims to be .npy. */
bool spread_npy_recognise(const void *bytes, size_t size);

/* The size of the whole header, the prefix included. Fails with ARCH_EFORMAT. */
arch_status spread_npy_header_size(const char *name, const void *prefix, size_t *size);

/* Parses a whole header. Fails with ARCH_EFORMAT, also for pickles, records, text and complex
 * numbers. */
arch_status spread_npy_parse(const char *name, const void *header, size_t size, spread_npy *npy);

/* Converts `count` stored elements, at any alignment, to ARCH_FLOAT or ARCH_DOUBLE. The two arrays
 * must not overlap. */
void spread_npy_convert(const spread_npy *npy, const void *stored, size_t count, arch_type type,
                        void *values);

/* Formats the header of an array of ARCH_FLOAT or ARCH_DOUBLE, by rows and in this machine's byte
 * order. It has one or two dimensions. The result is not a string. */
void spread_npy_format(arch_type type, int dimensions, const size_t *shape,
                       char header[SPREAD_NPY_WRITTEN_HEADER]);

#endif
