/* The versions of our formats in the safetensors container. Each format has a key of the metadata.
 * A change that an older release would misread raises the version; see doc/model-format.md. */
#ifndef NN_FILE_VERSION_IMPL_H
#define NN_FILE_VERSION_IMPL_H

#include "nn/file/safetensors_impl.h"

typedef enum { NN_FORMAT_MODEL, NN_FORMAT_MEMORY, NN_FORMAT_RBF } nn_format;

/* Marks a header with the version that this release writes. */
void nn_version_add(nn_tensor_header *header, nn_format format);

/* Looks at the metadata alone, since a newer format may have tensors of any kind. Fails with
 * ARCH_EUNSUPPORTED for a newer version of any format, and ARCH_EFORMAT for a damaged one. */
arch_status nn_version_check(const nn_tensor_file *file);

/* The version of an open file, or 0 if it does not claim to be of that format. */
int nn_version_of(const nn_tensor_file *file, nn_format format);

#endif
