/* A pass whose first layer skips the inputs that are zero. */
#include "nn/engine/pass_impl.h"

enum { POOL_SHARE = 5 }; /* the pool holds one in so many of the kept tiles' inputs */

typedef struct {
    size_t first;
    spread_nonzeros nonzeros;
} kept_tile;

/* Tiles lie one after another in a pool, which always has room for one more of any density. */
struct nn_sparse_tiles {
    const nn_pass *pass;
    size_t kept, most_kept;
    size_t used, most_used; /* nonzeros of the kept tiles */
    size_t *starts;
    void *values;
    uint32_t *columns;
    kept_tile tile[];
};

nn_sparse_tiles *nn_sparse_tiles_create(nn_pass *pass, bool come_round)
{
    const nn_packing *packing = pass->packing;
    size_t rows = pass->capacity, kept = come_round ? nn_pieces(pass->plan.rows, rows) : 0;
    size_t size = packing->kernels->element_size, dense = rows * packing->layer[0].inputs;
    size_t most_used = kept * dense / POOL_SHARE, pool = most_used + dense;
    size_t starts = (kept + 1) * (rows + 1);
    nn_sparse_tiles *tiles =
        arch_alloc(arch_self(), 1,
                   sizeof *tiles + kept * sizeof(kept_tile) + starts * sizeof(size_t) +
                       pool * (size + sizeof(uint32_t)));
    if (!tiles)
        return NULL;
    tiles->pass = pass;
    tiles->most_kept = kept;
    tiles->most_used = most_used;
    tiles->starts = (size_t *)(tiles->tile + kept);
    tiles->values = tiles->starts + starts;
    tiles->columns = nn_packing_at(packing, tiles->values, pool);
    return tiles;
}

/* The result is valid until the next call. */
static spread_nonzeros find_nonzeros(nn_sparse_tiles *tiles, const nn_tile *t)
{
    size_t first = t->first, count = t->count, rows = tiles->pass->capacity;
    bool consecutive = !t->batch->rows;
    size_t index = tiles->kept ? (first - tiles->tile[0].first) / rows : 0;
    if (consecutive && index < tiles->kept && tiles->tile[index].first == first &&
        tiles->tile[index].nonzeros.rows == count)
        return tiles->tile[index].nonzeros;

    const nn_packing *packing = tiles->pass->packing;
    spread_nonzeros found = {
        .rows = count,
        .starts = tiles->starts + tiles->kept * (rows + 1),
        .columns = tiles->columns + tiles->used,
        .values = nn_packing_at(packing, tiles->values, tiles->used),
    };
    packing->kernels->compress(packing->layer[0].inputs, t->inputs.data, t->inputs.stride, &found);
    if (consecutive && index == tiles->kept && index < tiles->most_kept &&
        tiles->used + found.starts[count] <= tiles->most_used) {
        tiles->tile[tiles->kept++] = (kept_tile){first, found};
        tiles->used += found.starts[count];
    }
    return found;
}

double nn_sparse_gradient(nn_sparse_tiles *tiles, const nn_batch *batch, size_t first, size_t count,
                          double scale, void *gradient)
{
    const nn_pass *pass = tiles->pass;
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[0];
    const spread_kernels *kernels = pass->kernels;
    spread_panels weights = nn_packing_panels(packing, pass->plan.weights, 0);
    spread_panels slopes = nn_packing_panels(packing, gradient, 0);
    spread_panels sums = {pass->outputs[0], layer->stride, kernels->panel};
    spread_panels deltas = {pass->deltas[0], layer->stride, kernels->panel};
    const nn_patch biases = {0, layer->inputs, 1, 0, layer->padded};

    /* The first layer's gradient is only ever added to. Without patterns, the rest is zero too. */
    size_t zeros = count ? (layer->inputs + 1) * layer->padded : packing->count;
    double loss = 0;
    memset(gradient, 0, zeros * kernels->element_size);
    nn_pass_begin(pass);
    for (size_t done = 0; done < count; done += pass->capacity) {
        nn_tile t = nn_pass_load(pass, batch, first + done, first + count);
        spread_nonzeros nonzeros = find_nonzeros(tiles, &t);
        kernels->gather(&nonzeros, layer->units, layer->inputs, &weights, &sums);
        t.begun = true;
        loss += nn_pass_loss(pass, &t, scale);
        if (batch->error_only)
            continue;
        nn_pass_backward(pass, &t, done == 0, gradient);
        kernels->scatter(&nonzeros, layer->units, &deltas, &slopes);
        nn_patch_gradient(pass, &biases, t.count, t.inputs, deltas.data, done > 0,
                          nn_packing_at(packing, gradient, layer->inputs * kernels->panel));
    }
    nn_pass_charge(pass, count, !batch->error_only);
    return loss;
}
