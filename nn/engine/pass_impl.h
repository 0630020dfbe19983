/* Training passes on one node. */
#ifndef NN_ENGINE_PASS_IMPL_H
#define NN_ENGINE_PASS_IMPL_H

#include "nn/engine/engine_impl.h"
#include "nn/layout/layout_impl.h"

/* ---- Replicated gradient ---- */

/* Pieces of the gradient, from the inputs and deltas of a layer. Nothing here is collective. */

/* Some rows of a packed layer, whose last row is the biases, in some whole panels of units. */
typedef struct {
    size_t layer;
    size_t row, rows;
    size_t unit, units;
} nn_patch;

/* Sets or adds to the patch's gradient over count patterns. deltas has the layer's stride, and
 * `gradient` points to the patch's first element, in panels as far apart as the layer's. */
void nn_patch_gradient(const nn_packing *packing, const nn_patch *patch, size_t count,
                       nn_rows inputs, const void *deltas, bool accumulate, void *gradient);

/* Every layer's inputs and deltas for a whole batch. Where they are fewer than the weights, they
 * are cheaper to exchange than gradients: each node then computes only the gradient that it owns,
 * and applies it piece by piece without storing it. */
typedef struct {
    const nn_packing *packing;
    size_t rows;
    size_t count;   /* elements in all */
    size_t longest; /* the most elements that nn_journal_gradient writes */
    size_t inputs[NN_MAX_LAYERS], deltas[NN_MAX_LAYERS]; /* offsets */
    void *data;                                          /* for the caller to set */
    void *
        own_inputs; /* likewise, or NULL: the first layer's inputs are here instead, on each node */
} nn_journal;

void nn_journal_init(nn_journal *journal, const nn_packing *packing, size_t rows);

/* The inputs and the deltas of layer l, from a row on. */
nn_rows nn_journal_inputs(const nn_journal *journal, size_t l, size_t row);
void *nn_journal_deltas(const nn_journal *journal, size_t l, size_t row);

/* Computes the gradient over the journal's first `rows` rows for the elements of a plane from
 * `first` on: as many as make a good piece, at most `limit`. Returns their number. first and limit
 * are multiples of a panel's width. */
size_t nn_journal_gradient(const nn_journal *journal, size_t rows, size_t first, size_t limit,
                           void *gradient);

/* ---- Replicated sparse ---- */

/* The nonzero inputs of tiles. Patterns do not change during training, so tiles that come round
 * again, as those of a full batch do, are compressed once. */

typedef struct nn_sparse_tiles nn_sparse_tiles;

/* Makes room for tiles of at most `rows` rows, of which `kept` can be remembered. Returns NULL,
 * with ARCH_ENOMEM recorded, on failure. arch_free frees the result. */
nn_sparse_tiles *nn_sparse_tiles_create(const nn_packing *packing, size_t rows, size_t kept);

/* The nonzeros of count rows of inputs, valid until the next call. `first` is the number of the
 * first among all patterns if the rows are consecutive there, and otherwise SIZE_MAX. */
spread_nonzeros nn_sparse_tiles_get(nn_sparse_tiles *tiles, size_t first, size_t count,
                                    nn_rows inputs);

/* ---- Replicated pass ---- */

/* One node's work in the replicated layout: tiles of patterns, small enough for the cache, go
 * forward through every layer and straight back again. Nothing here is collective. */

typedef struct nn_pass nn_pass;

typedef struct {
    const nn_packing *packing; /* outlives the pass, as do the weights */
    void *weights;
    bool cross_entropy;
    nn_patterns patterns;
    size_t rows;               /* the most in one call, on-line steps aside */
    bool backward;             /* gradients are wanted */
    nn_sparse_tiles *sparse;   /* NULL unless most inputs are zero */
    const nn_journal *journal; /* allows nn_pass_record and nn_pass_lead, and no others */
} nn_pass_plan;

/* The most rows in a tile. */
size_t nn_pass_tile(const nn_pass_plan *plan);

/* Returns NULL, with ARCH_ENOMEM recorded, on failure. arch_free frees a pass. */
nn_pass *nn_pass_create(const nn_pass_plan *plan);

/* Each of these returns the sum of its patterns' losses, and `scale` turns such a sum into E. */

/* Sets the plane `gradient` to the share of positions first to first + count of the batch. */
double nn_pass_gradient(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                        double scale, void *gradient);

/* Instead writes those patterns' inputs and deltas to the journal, from `row` on. No dropout. */
double nn_pass_record(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                      double scale, size_t row);

/* If the journal has own_inputs, this comes first, for the whole batch: it fetches them, and writes
 * the outputs of some panels of the first layer. nn_pass_record then starts at the second. */
void nn_pass_lead(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                  size_t first_panel, size_t panels);

/* Applies the momentum rule after each of those patterns. velocity is a whole plane. */
double nn_pass_learn(nn_pass *pass, const nn_batch *run, size_t first, size_t count, double scale,
                     const spread_update *rule, void *velocity);

/* Takes this node's own patterns forward. Fills outputs unless its data is NULL. */
double nn_pass_forward(nn_pass *pass, const double *class_weights, nn_rows outputs);

#endif
