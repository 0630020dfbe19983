/* A net's parameters in the order that the kernels read them, and the forward pass over them.
 * Nothing here needs a run. */
#ifndef NN_ENGINE_ENGINE_IMPL_H
#define NN_ENGINE_ENGINE_IMPL_H

#include "nn/data/dataset_impl.h"
#include "nn/design/design_impl.h"

/* ---- Packing ---- */

/* A plane holds the layers one after another. A layer is a matrix with a row for each input, a
 * last row of biases and a column for each unit, in packed panels; the padding is zero. Weights,
 * gradients and an optimizer's state all have this order, so an update needs no repacking. An
 * ensemble has a plane for each member, one after another. */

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
    const nn_design *design; /* outlives the packing */
    const spread_kernels *kernels;
    const nn_precision *precision;
    size_t count;  /* elements in one net's plane */
    size_t widest; /* the largest stride */
    size_t layers;
    nn_packed_layer layer[NN_MAX_LAYERS];
} nn_packing;

/* Fails with ARCH_ENOMEM if a plane would not fit the address space. */
arch_status nn_packing_init(nn_packing *packing, const nn_design *design,
                            const spread_kernels *kernels);

/* The elements that the planes of all members would have, however many that is. */
double nn_packing_elements(const nn_design *design, const spread_kernels *kernels);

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

/* Copy between a plane, whose padding stays as it is, and values in the order of a file: those of
 * one part, or all nn_design_parameters(). */
void nn_pack(const nn_packing *packing, const nn_part *part, const void *values, void *plane);
void nn_unpack(const nn_packing *packing, const nn_part *part, const void *plane, void *values);
void nn_pack_all(const nn_packing *packing, const void *parameters, void *plane);
void nn_unpack_all(const nn_packing *packing, const void *plane, void *parameters);

/* Those take a strip at a time, as must one who has only pieces of a plane. A strip is the units of
 * a part that lie in one panel. */
typedef struct {
    size_t unit, units;
    size_t columns;      /* of the tensor, and so rows of the panel */
    size_t offset;       /* of its values in the part's */
    size_t first, count; /* the elements of a plane that hold those rows */
} nn_strip;

/* Moves on to the next strip, or to the first from a zeroed one. Returns false after the last. */
bool nn_packing_next_strip(const nn_packing *packing, const nn_part *part, nn_strip *strip);

/* values is the whole part's, and rows has the strip's elements of a plane. */
void nn_pack_strip(const nn_packing *packing, const nn_strip *strip, const void *values,
                   void *rows);
void nn_unpack_strip(const nn_packing *packing, const nn_strip *strip, const void *rows,
                     void *values);

/* ---- Fixed point. Only the factors of products are rounded; all else stays float. ---- */

/* Whether a layer is wide enough, on both sides, to be faster so. */
bool nn_fixed_gains(const nn_packed_layer *layer);

/* Rounded weights hold the layers that gain, one after another. This is the byte at which layer l
 * starts, or their size for l = layers. */
size_t nn_fixed_offset(const nn_packing *packing, size_t l);

/* Makes them from a plane, for as long as that does not change. */
void nn_fixed_round(const nn_packing *packing, const void *weights, void *rounded);

/* A product of layer l: in fixed point, if there is scratch memory for that and the layer gains. */
void nn_multiply(const nn_packing *packing, size_t l, const spread_product *job,
                 spread_fixed fixed);

/* ---- Batches ---- */

/* The rows that an ensemble's members hold out. Member m holds out fold m % count, which is the
 * rows from order[starts[f]] up to order[starts[f + 1]]. No member holds out those that follow. */
typedef struct {
    size_t rows, count;
    const size_t *order;
    size_t starts[NN_MAX_MEMBERS + 1];
} nn_folds;

/* Encoded patterns in the net's precision: whole rows, in blocks over the nodes. They do not
 * change while a layout or a pass knows them. */
typedef struct {
    const spread_matrix *inputs;
    const spread_matrix *targets; /* may be NULL for a forward pass */
    size_t count;
    const spread_matrix *weights; /* NULL, or a column that multiplies each pattern's loss */

    /* For an ensemble, whose passes read no matrix. */
    const nn_compact *compact;
    const nn_folds
        *folds;       /* or NULL: training leaves these out, and a forward pass takes just them */
    double smoothing; /* the share of a label that is dealt evenly to all */
} nn_patterns;

/* Below this share of nonzero inputs, skipping the zeros pays. */
#define NN_SPARSE_DENSITY 0.15

typedef struct {
    const size_t *rows; /* count row numbers, or NULL for every pattern in order */
    size_t count;
    /* NULL, or a weight for each output. A pattern's loss is multiplied by the weight of its
     * first largest target; the divisor of the mean stays what it was. */
    const double *class_weights;
    double dropout; /* the rate for the kernels' drop, on every hidden layer */
    uint64_t seed;
    uint64_t step;   /* counted from 1 over the whole training */
    bool error_only; /* the backward pass is left out, and the gradient is unspecified */
} nn_batch;

/* The key with which the units that layer feeds are dropped for a pattern, whose row is its number
 * among all patterns. */
static inline uint64_t nn_dropout_key(uint64_t seed, uint64_t step, size_t layer, size_t row)
{
    return spread_random_bits(spread_random_key(seed, step), row * NN_MAX_LAYERS + layer);
}

/* Some patterns of a batch, few enough for the cache and ready to be read. */
typedef struct {
    const nn_batch *batch;
    size_t first, count; /* positions in the batch */
    uint64_t step;
    nn_rows inputs, targets;
    const void *weights; /* of its patterns, or NULL */
    bool begun;          /* the first layer's sums are already where its outputs go */
    void *fixed_scratch; /* for products in fixed point; NULL keeps them in floating point */
} nn_tile;

/* ---- The forward pass. It gives a row the same bits alone or among others. ---- */

typedef struct {
    const void *plane;
    const void *rounded; /* NULL has each product in fixed point round what it needs */
} nn_weights;

/* Takes a tile through the net, with its batch's dropout. Layer l writes to outputs[l], with its
 * stride. The last layer applies last_unit, which is not softmax, in place of its own. Returns
 * where it wrote. */
void *nn_forward(const nn_packing *packing, nn_weights weights, const nn_tile *tile,
                 spread_unit last_unit, void *const *outputs);

/* Applies that dropout to rows of layer l's outputs or, on the way back, of its deltas. */
void nn_tile_drop(const nn_packing *packing, const nn_tile *tile, size_t l, void *rows);

/* Applies unit to count rows of the last layer's sums, which have its stride. */
void nn_activate_outputs(const nn_packing *packing, spread_unit unit, size_t count,
                         const void *sums, nn_rows outputs);

/* The weights of some members, of which there is one at least. */
typedef struct {
    nn_weights weights[NN_MAX_MEMBERS];
    size_t count;
} nn_nets;

/* Leaves the mean of the nets' last sums where the last layer's outputs go. With several nets,
 * total has as much room as those. */
void nn_forward_nets(const nn_packing *packing, const nn_nets *nets, const nn_tile *tile,
                     void *const *outputs, void *total);

/* Takes any number of dense rows through some nets, and applies `unit` to the mean of their last
 * sums. Rounded weights ask for fixed point. Without them it works on the stack, unless a layer has
 * thousands of units or the rows are many. It may fail with ARCH_ENOMEM. */
arch_status nn_forward_rows(const nn_packing *packing, const nn_nets *nets, spread_unit unit,
                            size_t count, const void *inputs, void *outputs);

#endif
