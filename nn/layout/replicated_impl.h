/* The replicated layout: patterns are spread, and weights are copied.
 *
 * Nodes that share memory share a copy, which the first of them holds. During training a crew of
 * nodes, as many as a batch can keep busy, divides the batch. Each member computes a gradient of
 * its own, and owns a slice of the parameters: it adds up that slice of the gradients, updates it,
 * and writes it to every copy. */
#ifndef NN_LAYOUT_REPLICATED_IMPL_H
#define NN_LAYOUT_REPLICATED_IMPL_H

#include "nn/layout/layout_impl.h"
#include "nn/layout/replicated_pass_impl.h"

/* What lasts from prepare to finish. */
typedef struct {
    nn_plan plan;
    size_t members;
    size_t share; /* elements in a member's slice; the last ones may be short or empty */
    /* On a member: a plane of gradient, and then its slice of each state. */
    arch_segment *segment;
    bool summed; /* the owners have added up the last gradient */

    /* The rest is zero on a node outside the crew. */
    nn_pass *pass;
    size_t member;
    size_t first, count; /* its slice */
    void *room;          /* for a chunk of another member's gradient */
} nn_crew;

typedef struct {
    nn_layout base;
    arch_node *node;
    nn_packing packing;
    arch_segment *copies; /* a plane on each holder, and nothing on other nodes */
    int holder;           /* of this node's copy */
    int copy_count;
    void *weights;
    nn_crew crew;
} nn_replicated;

/* Members lie evenly apart, so that they fall to different workers. */
static inline int nn_crew_node(const nn_replicated *self, size_t member)
{
    return (int)(member * (size_t)arch_node_count(self->node) / self->crew.members);
}

/* Sets copies, holder, copy_count and weights. Collective; fails with ARCH_ENOMEM. */
arch_status nn_replicated_create_copies(nn_replicated *self);

/* Sends some elements of this node's copy of the weights to all the others. */
void nn_replicated_publish(const nn_replicated *self, size_t first, size_t count);

/* The layout's methods of these names. */
arch_status nn_replicated_write(nn_layout *layout, int plane, const nn_part *part,
                                const void *values);
arch_status nn_replicated_read(nn_layout *layout, int plane, const nn_part *part, void *values);

/* About the most memory that one node needs to train such a net, patterns aside. */
size_t nn_replicated_bytes(const nn_design *design);

#endif
