/* A source is the bytes of a file, a pipe or a block of memory, unpacked if they are gzip. */
#ifndef NN_READ_SOURCE_IMPL_H
#define NN_READ_SOURCE_IMPL_H

#include "arch/arch.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct nn_source nn_source;

/* The path "-" is standard input. */
arch_status nn_source_open(const char *path, nn_source **source);
arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source);
void nn_source_close(nn_source *source);

/* What messages call it. */
const char *nn_source_name(const nn_source *source);
bool nn_source_is_gzip(const nn_source *source);

/* The most bytes that it can yield: exact for a plain file, UINT64_MAX for a long pipe. */
uint64_t nn_source_bound(const nn_source *source);

/* Reads size bytes, or fewer at the end. */
arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got);

/* Goes back to the start. For that a long pipe is copied to a temporary file, unless
 * nn_source_read_once has promised that there will be no going back. */
void nn_source_rewind(nn_source *source);
void nn_source_read_once(nn_source *source);

/* Tells the size that a header declares, and goes back to the start. With any_order, so many bytes
 * are fetched now, which makes the bound exact if there are fewer and allows nn_source_seek. */
arch_status nn_source_expect(nn_source *source, uint64_t size, bool any_order);
void nn_source_seek(nn_source *source, uint64_t offset);

#endif
