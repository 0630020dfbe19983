/* The arithmetic of a net on one thread. */
#ifndef NN_ENGINE_ENGINE_IMPL_H
#define NN_ENGINE_ENGINE_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/design/design.h"

/* ---- Packing ---- */

/* A net's parameters in the order that the kernels read them.
 *
 * A plane holds the layers one after another. A layer is a matrix with a row for each input, a
 * last row of biases and a column for each unit, in packed panels; the padding is zero. Weights,
 * gradients and an optimizer's state all have this order, so an update needs no repacking. */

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

/* ---- Engine ---- */

/* The forward pass on one thread, from packed weights. It needs no run, and gives a row the same
 * bits alone or among others. */

typedef struct nn_engine nn_engine;

/* Packs parameters, which are in design's type and in the order of nn_design_parameters, and
 * retains neither. A NULL kernel leaves the choice to ARCH_KERNEL and the machine. Fails with
 * ARCH_ENOMEM, or with ARCH_EINVAL for a kernel that cannot run here. */
arch_status nn_engine_create(const nn_design *design, const void *parameters, const char *kernel,
                             nn_engine **out);

/* Computes the output units for count rows of inputs. Both arrays are in the design's type, with
 * rows so many elements apart. Any number of threads may share the engine. Works on the stack
 * unless a layer has thousands of units or the rows are many; then it may fail with ARCH_ENOMEM. */
arch_status nn_engine_forward(const nn_engine *engine, size_t count, const void *inputs,
                              size_t input_stride, void *outputs, size_t output_stride);

/* Accepts NULL. */
void nn_engine_destroy(nn_engine *engine);

#endif
