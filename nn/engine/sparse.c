#include "nn/engine/pass_impl.h"

enum { POOL_SHARE = 5 }; /* the pool holds one in so many of the kept tiles' inputs */

typedef struct {
    size_t first;
    spread_nonzeros nonzeros;
} kept_tile;

/* Tiles lie one after another in a pool, which always has room for one more of any density. */
struct nn_sparse_tiles {
    const nn_packing *packing;
    size_t rows;
    size_t kept, most_kept;
    size_t used, most_used; /* nonzeros of the kept tiles */
    size_t *starts;
    void *values;
    uint32_t *columns;
    kept_tile tile[];
};

nn_sparse_tiles *nn_sparse_tiles_create(const nn_packing *packing, size_t rows, size_t kept)
{
    size_t size = packing->kernels->element_size, dense = rows * packing->layer[0].inputs;
    size_t most_used = kept * dense / POOL_SHARE, pool = most_used + dense;
    size_t starts = (kept + 1) * (rows + 1);
    nn_sparse_tiles *tiles =
        arch_alloc(arch_self(), 1,
                   sizeof *tiles + kept * sizeof(kept_tile) + starts * sizeof(size_t) +
                       pool * (size + sizeof(uint32_t)));
    if (!tiles)
        return NULL;
    tiles->packing = packing;
    tiles->rows = rows;
    tiles->most_kept = kept;
    tiles->most_used = most_used;
    tiles->starts = (size_t *)(tiles->tile + kept);
    tiles->values = tiles->starts + starts;
    tiles->columns = nn_packing_at(packing, tiles->values, pool);
    return tiles;
}

spread_nonzeros nn_sparse_tiles_get(nn_sparse_tiles *tiles, size_t first, size_t count,
                                    nn_rows inputs)
{
    size_t index = tiles->kept ? (first - tiles->tile[0].first) / tiles->rows : 0;
    if (index < tiles->kept && tiles->tile[index].first == first &&
        tiles->tile[index].nonzeros.rows == count)
        return tiles->tile[index].nonzeros;

    const nn_packing *packing = tiles->packing;
    spread_nonzeros found = {
        .rows = count,
        .starts = tiles->starts + tiles->kept * (tiles->rows + 1),
        .columns = tiles->columns + tiles->used,
        .values = nn_packing_at(packing, tiles->values, tiles->used),
    };
    packing->kernels->compress(packing->layer[0].inputs, inputs.data, inputs.stride, &found);
    if (first != SIZE_MAX && index == tiles->kept && index < tiles->most_kept &&
        tiles->used + found.starts[count] <= tiles->most_used) {
        tiles->tile[tiles->kept++] = (kept_tile){first, found};
        tiles->used += found.starts[count];
    }
    return found;
}
