/* One node's work in the replicated layout: tiles of patterns, small enough for the cache, go
 * forward through every layer and straight back again. Nothing here is collective. */
#ifndef NN_LAYOUT_REPLICATED_PASS_IMPL_H
#define NN_LAYOUT_REPLICATED_PASS_IMPL_H

#include "nn/infer/packing_impl.h"
#include "nn/layout/layout_impl.h"
#include "nn/layout/replicated_gradient_impl.h"
#include "nn/layout/replicated_sparse_impl.h"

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
