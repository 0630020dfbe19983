/* Layouts. */
#ifndef NN_LAYOUT_LAYOUT_IMPL_H
#define NN_LAYOUT_LAYOUT_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "blas/random_impl.h"
#include "blas/spread.h"
#include "nn/design/design.h"

#include <stdbool.h>
#include <stdint.h>

/* ---- Layout ---- */

/* The layout class: where a net's parameters live, and how a batch is taken through it.
 *
 * A layout owns the weights, the gradient and the optimizer's state, in whatever order and with
 * whatever zero padding suits it. Each parameter has one owning node, which updates it.
 * Every method is collective over all nodes and gets the same arguments on each; results are
 * the same on each. A method that returns a status has agreed on it. */

/* Encoded patterns in the net's precision: whole rows, in blocks over the nodes. They do not
 * change while a layout knows them. */
typedef struct {
    const spread_matrix *inputs;
    const spread_matrix *targets; /* may be NULL for the outputs method */
    size_t count;
} nn_patterns;

typedef struct {
    const size_t *rows; /* count row numbers, or NULL for every pattern in order */
    size_t count;
    /* NULL, or a weight for each output. A pattern's loss is multiplied by the weight of its
     * first largest target; the divisor of the mean stays what it was. */
    const double *class_weights;
    double dropout; /* the rate for the kernels' drop, on every hidden layer */
    uint64_t seed;
    uint64_t step; /* counted from 1 over the whole training */
} nn_batch;

/* The key with which the units that layer feeds are dropped for a pattern, whose row is its number
 * among all patterns. */
static inline uint64_t nn_dropout_key(uint64_t seed, uint64_t step, size_t layer, size_t row)
{
    return spread_random_bits(spread_random_key(seed, step), row * NN_MAX_LAYERS + layer);
}

/* The kernels' name for an activation. */
spread_unit nn_activation_unit(nn_activation activation);

/* A plane is one value for each parameter: the weights, or one of the state planes, which
 * start as zeros. */
enum { NN_MAX_STATES = 4, NN_MAX_SUMS = 4 };
enum { NN_PLANE_WEIGHTS = 0, NN_PLANE_STATE = 1 /* + k for state k */ };

/* A run of parameters that the calling node owns, weights and biases alike. Padding has a zero
 * weight and gradient, and every update leaves that weight zero. */
typedef struct {
    size_t count;
    void *weights;
    const void *gradient; /* summed over the nodes: dE/dw for the last batch */
    void *state[NN_MAX_STATES];
} nn_slice;

/* An element-wise update. A layout hands each parameter to apply once, in slices of any length
 * but in a fixed order, and then adds up the nodes' sums. */
typedef struct nn_update nn_update;
struct nn_update {
    void (*apply)(const nn_update *update, const nn_slice *slice, double *sums);
    size_t sum_count;   /* at most NN_MAX_SUMS; apply adds to them */
    bool keeps_weights; /* apply changes no weight, so there is nothing to pass on */
};

/* Some units of one layer: their rows of weights (units x inputs, dense), or their biases. */
typedef struct {
    size_t layer;
    bool biases;
    size_t first, units;
} nn_part;

/* The training that a layout is to get ready for. */
typedef struct {
    nn_patterns patterns;
    size_t batch;  /* the most rows in a batch */
    bool shuffled; /* batches list their rows; otherwise each is all patterns */
    bool dropout;
    size_t states; /* state planes */
} nn_plan;

typedef struct nn_layout nn_layout;

typedef struct {
    nn_layout_kind kind;

    /* Allocates all that gradient, update and sweep need, with zeroed states, and keeps the
     * weights. Called once before each training. */
    arch_status (*prepare)(nn_layout *layout, const nn_plan *plan);

    /* Returns E for the batch and, if E < limit, leaves its gradient for update. Otherwise the
     * backward pass may be skipped, and update then sees an unspecified gradient. *complete
     * says whether the backward pass was done. */
    double (*gradient)(nn_layout *layout, const nn_batch *batch, double limit, bool *complete);

    /* Applies update. sums receives update->sum_count totals. May be called any number of
     * times after one gradient, or before the first. */
    void (*update)(nn_layout *layout, const nn_update *update, double *sums);

    /* Cuts run into batches of size rows, the last perhaps fewer, and for each takes
     * the gradient and applies rule to states 0 and 1. The steps of run and rule are those of
     * the first batch, and count up. Returns the sum over the batches of E times their rows. */
    double (*sweep)(nn_layout *layout, const nn_batch *run, size_t size, const spread_update *rule);

    /* Frees what prepare allocated, even if that failed or was not called. */
    void (*finish)(nn_layout *layout);

    /* The forward pass alone, without dropout, over any patterns at any time. Sets *error to E
     * if the patterns have targets (class_weights as in a batch), and fills outputs unless it is
     * NULL. That matrix is spread as the inputs are. */
    arch_status (*forward)(nn_layout *layout, const nn_patterns *patterns,
                           const double *class_weights, spread_matrix *outputs, double *error);

    /* Copy a part of a plane from or to values, which only node 0 has (NULL elsewhere), in the
     * net's precision. A part is at most NN_PART_BYTES, or one unit. */
    arch_status (*write)(nn_layout *layout, int plane, const nn_part *part, const void *values);
    arch_status (*read)(nn_layout *layout, int plane, const nn_part *part, void *values);

    void (*destroy)(nn_layout *layout);
} nn_layout_ops;

enum { NN_PART_BYTES = 1 << 20 };

struct nn_layout {
    const nn_layout_ops *ops;
    const nn_design *design; /* outlives the layout */
    const spread_kernels *kernels;
    bool resting; /* set by prepare: this node reads no batch's list of rows */
};

/* The update that applies one of the kernels' rules, with states 0 and 1. */
typedef struct {
    nn_update base;
    const spread_kernels *kernels;
    spread_update rule;
} nn_rule_update;

nn_rule_update nn_rule_update_make(const nn_layout *layout, const spread_update *rule);

/* The sweep method of a layout that fuses nothing: gradient and update, batch after batch. */
double nn_layout_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                       const spread_update *rule);

/* Make a layout whose weights are zero. Collective; fail on every node with ARCH_ENOMEM. */
arch_status nn_spread_layout_create(const nn_design *design, const spread_kernels *kernels,
                                    nn_layout **out);
arch_status nn_replicated_layout_create(const nn_design *design, const spread_kernels *kernels,
                                        nn_layout **out);

/* ---- Parts ---- */

/* Taking a whole plane to or from node 0, in parts of bounded size and in the order of an array of
 * parameters. */

typedef struct {
    const nn_design *design;
    nn_part part;
    size_t count;  /* of values */
    size_t offset; /* of the first, in its tensor */
    size_t index;  /* of the first, among all parameters */
    void *values;  /* in the net's precision */
} nn_parcel;

/* Makes or takes the values of a parcel. Runs on node 0 alone. */
typedef arch_status nn_parcel_handler(const nn_parcel *parcel, void *arg);

/* Collective. Fail on every node with ARCH_ENOMEM or with the handler's first failure. */
arch_status nn_plane_fill(nn_layout *layout, int plane, nn_parcel_handler *make, void *arg);
arch_status nn_plane_drain(nn_layout *layout, int plane, nn_parcel_handler *take, void *arg);

#endif
