/* The replicated layout: patterns are spread, and weights are copied.
 *
 * During training the learners, as many nodes as a batch can keep busy, divide the batch. Each also
 * owns a slice of the parameters, which it updates and writes to every copy. How it comes by that
 * slice of the gradient is up to a step strategy. */
#ifndef NN_LAYOUT_REPLICATED_REPLICATED_IMPL_H
#define NN_LAYOUT_REPLICATED_REPLICATED_IMPL_H

#include "nn/engine/pass_impl.h"
#include "nn/layout/layout_impl.h"

typedef struct nn_step_strategy nn_step_strategy;

/* What lasts from prepare to finish. */
typedef struct {
    nn_plan plan;
    const nn_step_strategy *strategy;
    bool mostly_zero; /* the inputs are */
    size_t learners;
    size_t share;          /* elements in a learner's slice; the last ones may be short or empty */
    arch_segment *segment; /* on a learner: its slice of each state, and then its gradient */
    size_t pending; /* the rows of a batch whose gradient the owners have yet to collect, or 0 */

    /* These are zero on a node that rests. */
    size_t learner;
    size_t first, count; /* its slice */
    nn_pass *pass;
    void *gradient; /* its slice of that, in the segment */
    void *piece;    /* for a piece of gradient that need not be kept */

    /* For the strategy to use. Finish frees both. */
    void *own; /* from arch_alloc */
    nn_copies shared;
} nn_replicated_training;

typedef struct {
    nn_layout base;
    arch_node *node;
    nn_packing packing;
    nn_copies weights;
    nn_replicated_training training;
} nn_replicated;

enum {
    NN_LEARNER_ROWS = 16,       /* a node with fewer rows of a batch costs more than it saves */
    NN_PIECE_BYTES = 64 * 1024, /* of gradient: it stays in the cache until it is applied */
};

/* Learners lie evenly apart, so that they fall to different workers. */
static inline int nn_learner_node(const nn_replicated *self, size_t learner)
{
    return (int)(learner * (size_t)arch_node_count(self->node) / self->training.learners);
}

/* The bytes in so many elements. */
static inline size_t nn_replicated_size(const nn_replicated *self, size_t elements)
{
    return elements * self->base.kernels->element_size;
}

/* An element of this learner's slice of state k. Its gradient comes after the last state. */
static inline void *nn_replicated_state(const nn_replicated *self, size_t k, size_t index)
{
    return nn_packing_at(&self->packing, arch_segment_local(self->training.segment),
                         k * self->training.share + index);
}

/* The methods of these names, of the layout and of its class. */
arch_status nn_replicated_transfer(nn_layout *layout, int plane, const nn_part *part, void *values,
                                   bool writing);
arch_status nn_replicated_prepare(nn_layout *layout, const nn_plan *plan);
void nn_replicated_finish(nn_layout *layout);
double nn_replicated_bytes(const nn_design *design, const spread_kernels *kernels,
                           const nn_demand *demand, int processes);
bool nn_replicated_preferred(const nn_design *design, const spread_kernels *kernels,
                             size_t patterns, double memory);

/* ---- Step strategies ---- */

/* A learner's part of one step: positions first to first + count of a run, of which the first is
 * row `row` of the step. scale turns a sum of losses into E. */
typedef struct {
    const nn_batch *run;
    size_t first, count, row;
    double scale;
} nn_step_rows;

struct nn_step_strategy {
    const char *name;
    /* Whether it gives the right result for the plan, and whether it is then faster than those
     * further down the table. NULL means always. Every node gets the same answers. */
    bool (*applicable)(const nn_replicated *self);
    bool (*pays)(const nn_replicated *self);

    bool keeps_plane;  /* a learner's gradient is a whole plane, and not only its slice */
    bool borrows_rows; /* see nn_pass_plan */

    /* Makes `piece`, and what else it needs, once the learners have their passes. Collective; the
     * caller agrees on the status. */
    arch_status (*prepare)(nn_replicated *self);

    /* On a learner, takes its rows forward and back. Returns the sum of their losses. */
    double (*learn)(nn_replicated *self, const nn_step_rows *rows);

    /* When all have done so, finds the gradient of the plane's elements from `first` on: as many as
     * make a good piece, at most limit. Sets piece's count and gradient, which come as they would
     * be for the learner's own gradient, and may write the result to buffer. */
    void (*collect)(const nn_replicated *self, size_t first, size_t limit, void *buffer,
                    nn_slice *piece);

    /* Optional. Takes the place of a sweep's loop over learn and collect on the only learner, and
     * returns the sum of the losses. */
    double (*sweep)(nn_replicated *self, const nn_batch *run, double scale,
                    const spread_update *rule);
};

/* The first that is applicable and pays is taken. Ends with NULL. */
extern const nn_step_strategy *const nn_step_strategies[];
extern const nn_step_strategy nn_step_online, nn_step_sparse, nn_step_shared_batch,
    nn_step_gradients;

/* The methods of nn_step_gradients, on which others build. */
arch_status nn_gradients_prepare(nn_replicated *self);
double nn_gradients_learn(nn_replicated *self, const nn_step_rows *rows);
void nn_gradients_collect(const nn_replicated *self, size_t first, size_t limit, void *buffer,
                          nn_slice *piece);

#endif
