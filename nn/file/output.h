/* Output files. */
#ifndef NN_FILE_OUTPUT_H
#define NN_FILE_OUTPUT_H

#include "arch/arch.h"

#include <stdio.h>

ARCH_BEGIN_API

/* Fails as saving would if path, which may be NULL, cannot be written, and leaves no trace. So no
 * work need be lost to a wrong path. Needs no run. */
arch_status nn_path_probe(const char *path);

/* Fills a file. Where the file system needs a temporary name meanwhile, that is passed for a signal
 * handler to remove; otherwise it is NULL. Errors of writing may be left in the stream. */
typedef arch_status nn_file_filler(FILE *out, const char *temporary, void *arg);

/* Writes a file as the library writes its own: whole, or not at all. Fails with ARCH_EIO or
 * ARCH_ENOMEM, or as fill does. Needs no run. */
arch_status nn_file_write(const char *path, nn_file_filler *fill, void *arg);

/* The header of a .npy file of doubles: a matrix or, without columns, a vector. It always has the
 * same length, so it can be written again once the rows have been counted. */
void nn_npy_put_header(FILE *out, size_t rows, size_t columns);

ARCH_END_API

#endif
