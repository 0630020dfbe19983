/* A net's parameters in the order that the kernels read them.
 *
 * A plane holds the layers one after another. A layer is a matrix with a row for each input, a
 * last row of biases and a column for each unit, in packed panels; the padding is zero. Weights,
 * gradients and an optimizer's state all have this order, so an update needs no repacking. */
#ifndef NN_INFER_PACKING_IMPL_H
#define NN_INFER_PACKING_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/net/design.h"

static inline size_t nn_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many pieces of this size hold count. */
static inline size_t nn_pieces(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

/* All in elements. */
typedef struct {
    size_t inputs, units;
    size_t offset; /* in a plane */
    size_t panel_size;
    size_t padded; /* units, rounded up to whole panels */
    size_t stride; /* between rows of its outputs or deltas */
    spread_unit unit;
} nn_packed_layer;

typedef struct {
    const spread_kernels *kernels;
    size_t count;  /* elements in a plane */
    size_t widest; /* the largest stride */
    size_t layers;
    nn_packed_layer layer[NN_MAX_LAYERS];
} nn_packing;

/* Rows of values, `stride` elements apart. */
typedef struct {
    void *data;
    size_t stride;
} nn_rows;

/* Fails with ARCH_ENOMEM if a plane would not fit the address space. */
arch_status nn_packing_init(nn_packing *packing, const nn_design *design,
                            const spread_kernels *kernels);

/* A stride for rows of width elements: whole panels, and such that the elements of a column do not
 * compete for a few sets of the cache. */
size_t nn_packing_stride(const spread_kernels *kernels, size_t width);

/* The address of an element of an array. Like strchr, it serves constant arrays too. */
static inline void *nn_packing_at(const nn_packing *packing, const void *array, size_t index)
{
    return (char *)array + index * packing->kernels->element_size;
}

/* Layer l of a plane. */
static inline spread_panels nn_packing_panels(const nn_packing *packing, const void *plane,
                                              size_t l)
{
    const nn_packed_layer *layer = &packing->layer[l];
    return (spread_panels){nn_packing_at(packing, plane, layer->offset), packing->kernels->panel,
                           layer->panel_size};
}

/* Takes count rows through layer l and then through `unit`, which is not softmax. outputs has the
 * layer's stride. */
void nn_packing_forward(const nn_packing *packing, const void *weights, size_t l, size_t count,
                        nn_rows inputs, spread_unit unit, void *outputs);

/* Applies the output units to count rows of the last layer's sums, which have its stride. */
void nn_packing_emit(const nn_packing *packing, size_t count, const void *sums, nn_rows outputs);

#endif
