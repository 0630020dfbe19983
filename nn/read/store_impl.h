/* A store holds bytes that can be read at any offset: those of a file or of a block of memory, or
 * those of a feed such as a pipe, which it keeps as they are asked for. */
#ifndef NN_READ_STORE_IMPL_H
#define NN_READ_STORE_IMPL_H

#include "arch/arch.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct nn_store nn_store;

/* Yields the next size bytes, or fewer at the end. */
typedef arch_status nn_feed(void *self, void *bytes, size_t size, size_t *got);

/* A NULL path is standard input. */
arch_status nn_store_open(const char *path, nn_store **store);
arch_status nn_store_open_memory(const void *bytes, size_t size, nn_store **store);
/* Keeps the first in_memory bytes in memory, and the others in a nameless file in TMPDIR. */
arch_status nn_store_open_feed(const char *name, nn_feed *feed, void *self, size_t in_memory,
                               nn_store **store);
void nn_store_close(nn_store *store);

/* What messages call it. */
const char *nn_store_name(const nn_store *store);

/* UINT64_MAX for a feed that has not ended yet. */
uint64_t nn_store_size(const nn_store *store);

/* Reads size bytes, or fewer at the end. */
arch_status nn_store_read(nn_store *store, uint64_t offset, void *bytes, size_t size, size_t *got);

/* Has a feed yield its first size bytes now, so that nn_store_size tells if there are fewer. */
arch_status nn_store_reach(nn_store *store, uint64_t size);

/* Promises to read in order from now on, so that a feed's further bytes need not be kept. */
void nn_store_read_once(nn_store *store);

#endif
