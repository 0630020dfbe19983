/* The nonzero inputs of tiles. Patterns do not change during training, so tiles that come round
 * again, as those of a full batch do, are compressed once. */
#ifndef NN_LAYOUT_REPLICATED_SPARSE_IMPL_H
#define NN_LAYOUT_REPLICATED_SPARSE_IMPL_H

#include "nn/infer/packing_impl.h"

typedef struct nn_sparse_tiles nn_sparse_tiles;

/* Makes room for tiles of at most `rows` rows, of which `kept` can be remembered. Returns NULL,
 * with ARCH_ENOMEM recorded, on failure. arch_free frees the result. */
nn_sparse_tiles *nn_sparse_tiles_create(const nn_packing *packing, size_t rows, size_t kept);

/* The nonzeros of count rows of inputs, valid until the next call. `first` is the number of the
 * first among all patterns if the rows are consecutive there, and otherwise SIZE_MAX. */
spread_nonzeros nn_sparse_tiles_get(nn_sparse_tiles *tiles, size_t first, size_t count,
                                    nn_rows inputs);

#endif
