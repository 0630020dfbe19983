/* Unpacking the gzip members in a store, one after another, with a watch for bombs. */
#ifndef NN_READ_GZIP_IMPL_H
#define NN_READ_GZIP_IMPL_H

#include "nn/read/store_impl.h"

typedef struct nn_gzip nn_gzip;

/* Leaves NULL if the store, which must outlive it, does not hold gzip. nn_gzip_close follows, also
 * after a failure. */
arch_status nn_gzip_open(nn_store *store, nn_gzip **out);
void nn_gzip_close(nn_gzip *gzip);

/* The most bytes that it can yield; UINT64_MAX if the store's size is unknown. */
uint64_t nn_gzip_bound(const nn_gzip *gzip);

/* Says that the first size bytes are no bomb, however tightly they are packed. */
void nn_gzip_trust(nn_gzip *gzip, uint64_t size);

/* Its self is an nn_gzip. */
nn_feed nn_gzip_read;

void nn_gzip_rewind(nn_gzip *gzip);

#endif
