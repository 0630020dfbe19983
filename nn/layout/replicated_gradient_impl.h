/* Pieces of the gradient, from the inputs and deltas of a layer. Nothing here is collective. */
#ifndef NN_LAYOUT_REPLICATED_GRADIENT_IMPL_H
#define NN_LAYOUT_REPLICATED_GRADIENT_IMPL_H

#include "nn/infer/packing_impl.h"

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

#endif
