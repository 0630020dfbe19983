/* The ELF file of a loaded program or library, read for its variables. */
#ifndef ARCH_HOST_IMAGE_IMPL_H
#define ARCH_HOST_IMAGE_IMPL_H

#include "arch/base/error.h"

typedef struct {
    const char *file; /* mapped; NULL if it cannot be read */
    size_t file_bytes;
    uintptr_t bias; /* what the loader added to its addresses */
} arch_image;

/* A section or a variable, where it lies in this process. */
typedef struct {
    const char *name;
    uintptr_t start;
    size_t bytes;
} arch_image_part;

/* Maps the file that code at this address was loaded from. A file that is gone, is not the one that
 * was loaded or holds the C library too counts as having no parts. Fails with ARCH_ENOMEM. */
arch_status arch_image_open(uintptr_t code, arch_image *image);
void arch_image_close(arch_image *image);

/* The section of this name. It has no bytes if there is none. */
arch_image_part arch_image_section(const arch_image *image, const char *name);

/* Steps through the variables, from a cursor of 0, and returns false after the last. A stripped
 * file has none. */
bool arch_image_next_variable(const arch_image *image, size_t *cursor, arch_image_part *variable);

#endif
