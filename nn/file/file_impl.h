/* The safetensors container, which is a length, a JSON header and little-endian tensors, and the
 * versions of our formats in it. Nothing here needs a run. */
#ifndef NN_FILE_FILE_IMPL_H
#define NN_FILE_FILE_IMPL_H

#include "blas/file/file_impl.h"
#include "nn/base/base_impl.h"
#include "nn/base/text_impl.h"

/* Other programs stop at 100 MB, which the schema of a million columns exceeds. */
enum { NN_MAX_TENSOR_HEADER = 1 << 29 };

typedef enum { NN_F16, NN_BF16, NN_F32, NN_F64, NN_I16 } nn_dtype;

/* The format's names for these, ended by NULL, and their sizes in bytes. */
extern const char *const nn_dtype_names[];
extern const size_t nn_dtype_sizes[];

typedef struct {
    const char *name;
    nn_dtype dtype;
    size_t rank;     /* 1 or 2 */
    size_t shape[2]; /* the second is 1 for a vector */
    uint64_t offset; /* in the file */
} nn_tensor;

/* Each of our formats has a key of the metadata, which gives its version. A change that an older
 * release would misread raises that; see doc/model-format.md. */
typedef enum { NN_FORMAT_MODEL, NN_FORMAT_MEMORY, NN_FORMAT_RBF, NN_FORMATS } nn_format;

extern const struct nn_version {
    const char *key;
    int newest;
} nn_versions[NN_FORMATS];

/* ---- Reading ---- */

typedef struct nn_tensor_file nn_tensor_file;

/* Opens path and checks its header against its size. Fails with ARCH_EIO, ARCH_EFORMAT,
 * ARCH_ENOMEM or, for a newer version of one of our formats, ARCH_EUNSUPPORTED; the message names
 * path. */
arch_status nn_tensor_file_open(const char *path, nn_tensor_file **out);
void nn_tensor_file_close(nn_tensor_file *file);

/* The same for a store, which the file owns, also if it fails. */
arch_status nn_tensor_file_open_store(nn_store *store, nn_tensor_file **out);

/* What these return lives as long as the file. The last two give NULL for an unknown name. */
const char *nn_tensor_file_path(const nn_tensor_file *file);
const nn_tensor *nn_tensor_file_list(const nn_tensor_file *file, size_t *count);
const nn_tensor *nn_tensor_file_find(const nn_tensor_file *file, const char *name);
const char *nn_tensor_file_metadata(const nn_tensor_file *file, const char *key);

/* The file's version, or 0 if it does not claim to be of that format. */
int nn_version_of(const nn_tensor_file *file, nn_format format);

/* Whether there is such a tensor. Unlike finding it, this takes no longer in a large file. */
bool nn_tensor_file_has(const nn_tensor_file *file, const char *name);

/* Calls visit for each text of the metadata, and stops at its first failure. */
typedef arch_status nn_metadata_visitor(const char *key, const char *value, void *arg);
arch_status nn_tensor_file_visit_metadata(const nn_tensor_file *file, nn_metadata_visitor *visit,
                                          void *arg);

/* Reads count elements of tensor from element first on, as they lie. */
arch_status nn_tensor_file_read_raw(nn_tensor_file *file, const nn_tensor *tensor, size_t first,
                                    size_t count, void *values);

/* The same for a floating-point tensor, converted to type. */
arch_status nn_tensor_file_read(nn_tensor_file *file, const nn_tensor *tensor, size_t first,
                                size_t count, arch_type type, void *values);

/* The number of elements in a tensor. */
size_t nn_tensor_elements(const nn_tensor *tensor);

/* ---- Writing ---- */

/* A header under construction. Tensors lie in the file in the order of their adding. The adders
 * accept NULL, and a failure in any of these calls is reported when the header is written. */
typedef struct nn_tensor_header nn_tensor_header;

nn_tensor_header *nn_tensor_header_create(nn_format format);
void nn_tensor_header_add_metadata(nn_tensor_header *header, const char *key, const char *value);

/* Adds a matrix, or with columns = 0 a vector. */
void nn_tensor_header_add_tensor(nn_tensor_header *header, const char *name, nn_dtype dtype,
                                 size_t rows, size_t columns);

/* Starts a file with the header, which it frees. Fails with ARCH_ENOMEM or ARCH_EIO. */
arch_status nn_tensor_header_write(nn_tensor_header *header, arch_outfile *file);

#endif
