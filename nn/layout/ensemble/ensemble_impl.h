/* The layout of an ensemble. Its members are dealt to the nodes, and each trains on one node alone,
 * so no bit depends on the grid. Every address space has all weights and all rows.
 *
 * To a method the members are one net, whose error is the mean of theirs. */
#ifndef NN_LAYOUT_ENSEMBLE_ENSEMBLE_IMPL_H
#define NN_LAYOUT_ENSEMBLE_ENSEMBLE_IMPL_H

#include "nn/engine/pass_impl.h"
#include "nn/layout/layout_impl.h"

/* What lasts from prepare to finish. Learner l has the members l, l + learners, and so on. */
typedef struct {
    nn_plan plan;
    size_t learners;
    arch_segment *segment; /* on a learner: for each of its members, the states and a gradient */

    size_t first; /* this node's first member; past the last if it rests */
    nn_pass *pass;
    nn_sparse_tiles *sparse; /* if the inputs are mostly zero */
    size_t *rows;            /* of a member's batch */
} nn_ensemble_training;

typedef struct {
    nn_layout base;
    nn_packing packing;
    nn_copies weights;
    nn_ensemble_training training;
} nn_ensemble;

static inline void *nn_member_weights(const nn_ensemble *self, size_t member)
{
    return nn_packing_at(&self->packing, self->weights.data, member * self->packing.count);
}

/* Adds up terms of which each is zero on all nodes but one, in an order that no grid changes. */
double nn_ensemble_total(double *terms, size_t count);

/* The method of that name. A held-out row is taken through the members that hold it out. */
arch_status nn_ensemble_forward(nn_layout *layout, const nn_patterns *patterns,
                                const double *class_weights, spread_matrix *outputs, double *error);

#endif
