/* Matrices in files. Node 0 alone opens the file and passes it on in bounded chunks, so no node
 * ever holds a whole matrix. Numbers are read and written alike in every locale. */
#ifndef BLAS_IO_IO_H
#define BLAS_IO_IO_H

#include "blas/matrix/matrix.h"

ARCH_BEGIN_API

/* Creates a matrix from a NumPy (.npy) or Matrix Market file, recognised by its content, and
 * converts the elements to `type`. An array of one dimension becomes a vector. Collective. Fails
 * on every node with ARCH_EIO, ARCH_ENOMEM or ARCH_EFORMAT, which includes an element that is too
 * large for the type. */
arch_status spread_matrix_load(arch_node *node, const char *path, arch_type type,
                               const spread_options *options, spread_matrix **out);

typedef enum {
    SPREAD_FORMAT_BY_NAME, /* Matrix Market if the path ends in .mtx or .mm, otherwise NumPy */
    SPREAD_FORMAT_NPY,
    SPREAD_FORMAT_MATRIX_MARKET,
} spread_format;

/* Writes `a` so that it reads back exactly. An earlier file is replaced only once the new one is
 * complete. Collective. Fails on every node with ARCH_EIO or ARCH_ENOMEM; or with ARCH_EINVAL if
 * the format goes by a name that ends like another format's, such as .csv. */
arch_status spread_matrix_save(const spread_matrix *a, const char *path, spread_format format);

ARCH_END_API

#define spread_matrix_load(...) (ARCH_HERE, spread_matrix_load(__VA_ARGS__))
#define spread_matrix_save(...) (ARCH_HERE, spread_matrix_save(__VA_ARGS__))

#endif
