/* One node's work in training: tiles of patterns, small enough for the cache, go forward through
 * every layer and straight back again. Nothing here is collective. */
#ifndef NN_ENGINE_PASS_IMPL_H
#define NN_ENGINE_PASS_IMPL_H

#include "nn/engine/engine_impl.h"

typedef struct {
    const nn_packing *packing; /* outlives the pass, as do the weights */
    void *weights;
    nn_patterns patterns;
    size_t rows;   /* the most in one call, on-line steps aside */
    bool backward; /* gradients are wanted */
    bool fixed16;  /* products are in fixed point, where that gains */
    /* Before each tile, the caller points inputs, outputs and deltas to memory of its own. */
    bool borrows;
} nn_pass_plan;

typedef struct {
    nn_pass_plan plan;
    const nn_packing *packing;
    const spread_kernels *kernels;
    size_t capacity; /* rows in a tile */
    spread_loss_kernel *loss;
    spread_unit last_unit; /* what the last product applies; linear leaves the rest to the loss */

    nn_rows inputs, targets;             /* for patterns that cannot be read where they are */
    void *pattern_weights, *row_weights; /* the latter are those times the weights of the classes */
    void *outputs[NN_MAX_LAYERS]; /* the last layer's are its deltas: the loss works in place */
    void *deltas[NN_MAX_LAYERS];

    /* The backward pass reads each layer's weights transposed, and fixed point reads them rounded.
     * If several tiles will need those forms, all are kept for the step. Otherwise a band at a time
     * passes through the cache. */
    bool keeps_forms;
    void *transposed[NN_MAX_LAYERS];
    size_t band[NN_MAX_LAYERS];                        /* the inputs in a band: whole panels */
    void *rounded, *rounded_transposed[NN_MAX_LAYERS]; /* NULL unless they are kept */
    void *fixed_scratch;                               /* NULL in floating point */
} nn_pass;

/* Returns NULL, with ARCH_ENOMEM recorded, on failure. arch_free frees a pass. */
nn_pass *nn_pass_create(const nn_pass_plan *plan);

/* ---- Whole passes. Each returns the sum of its patterns' losses, and `scale` turns such a sum
 * into E. ---- */

/* Takes this node's own patterns forward. Fills outputs unless its data is NULL. */
double nn_pass_forward(nn_pass *pass, const double *class_weights, nn_rows outputs);

/* Sets the plane `gradient` to the share of positions first to first + count of the batch. */
double nn_pass_gradient(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                        double scale, void *gradient);

/* Instead applies the momentum rule after each of those patterns. velocity is a whole plane. */
double nn_pass_learn(nn_pass *pass, const nn_batch *run, size_t first, size_t count, double scale,
                     const spread_update *rule, void *velocity);

/* The nonzero inputs of a pass's tiles. Patterns do not change during training, so tiles that come
 * round again, as those of a full batch do, are compressed once. */
typedef struct nn_sparse_tiles nn_sparse_tiles;

/* Returns NULL, with ARCH_ENOMEM recorded, on failure. arch_free frees the result. */
nn_sparse_tiles *nn_sparse_tiles_create(nn_pass *pass, bool come_round);

/* As nn_pass_gradient, but the first layer skips the inputs that are zero. */
double nn_sparse_gradient(nn_sparse_tiles *tiles, const nn_batch *batch, size_t first, size_t count,
                          double scale, void *gradient);

/* ---- The stages of a tile, in order ---- */

/* Before the first tile of a step, makes the forms of the weights that the pass keeps. */
void nn_pass_begin(const nn_pass *pass);

/* Fetches the next tile of positions first to end of the batch. */
nn_tile nn_pass_load(const nn_pass *pass, const nn_batch *batch, size_t first, size_t end);

/* Takes it forward, and leaves the last layer's deltas. Returns the sum of its losses. */
double nn_pass_loss(const nn_pass *pass, const nn_tile *tile, double scale);

/* In place of that, for a tile that has gone forward as far as the last sums: fills outputs unless
 * its data is NULL, and returns the sum of the losses if there are targets. */
double nn_pass_score(const nn_pass *pass, const nn_tile *tile, nn_rows outputs);

/* Finds the deltas of the other layers. Unless it is NULL, the plane `gradient` gets the gradient
 * of all layers but the first: the first tile of a step sets it, and the others add to it. */
void nn_pass_backward(const nn_pass *pass, const nn_tile *tile, bool first_tile, void *gradient);

/* Tells the accounting hook about count patterns, once all tiles are done. */
void nn_pass_charge(const nn_pass *pass, size_t count, bool backward);

static inline nn_rows nn_pass_inputs(const nn_pass *pass, const nn_tile *tile, size_t l)
{
    return l ? (nn_rows){pass->outputs[l - 1], pass->packing->layer[l - 1].stride} : tile->inputs;
}

/* One more than the units, so that the panels of a band do not fall on the same cache sets. */
static inline size_t nn_pass_band_rows(const nn_pass *pass, size_t l)
{
    return pass->packing->layer[l].padded + 1;
}

/* Dropout scaled up the outputs of layer l, whose slopes follow from their true values. */
void nn_pass_unscale(const nn_pass *pass, const nn_tile *tile, size_t l);

/* Some rows of a packed layer, whose last row is the biases, in some whole panels of units. */
typedef struct {
    size_t layer;
    size_t row, rows;
    size_t unit, units;
} nn_patch;

/* Sets or adds to the patch's gradient over count patterns. deltas has the layer's stride, and
 * `gradient` points to the patch's first element, in panels as far apart as the layer's. */
void nn_patch_gradient(const nn_pass *pass, const nn_patch *patch, size_t count, nn_rows inputs,
                       const void *deltas, bool accumulate, void *gradient);

#endif
