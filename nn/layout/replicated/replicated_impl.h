/* The replicated layout: patterns are spread, and weights are copied.
 *
 * During training a crew of nodes, as many as a batch can keep busy, divides the batch. Each member
 * also owns a slice of the parameters, which it updates and writes to every copy. It gets that
 * slice of the gradient by adding up the members' own gradients or, if the batch is small for the
 * net, from a journal that all members write. */
#ifndef NN_LAYOUT_REPLICATED_REPLICATED_IMPL_H
#define NN_LAYOUT_REPLICATED_REPLICATED_IMPL_H

#include "nn/engine/pass_impl.h"
#include "nn/layout/layout_impl.h"

/* Memory with one copy for each group of nodes that share an address space. The first node of a
 * group holds its copy. */
typedef struct {
    arch_segment *segment;
    void *data; /* this node's copy */
    int holder; /* of that copy */
    int count;  /* of copies */
} nn_copies;

/* Makes copies of zeros. Collective; fails on every node with ARCH_ENOMEM. */
arch_status nn_copies_create(nn_copies *copies, size_t bytes);

/* Sends some bytes of this node's copy to the others, which have them after the next barrier. */
void nn_copies_publish(const nn_copies *copies, const void *first, size_t bytes);

/* What lasts from prepare to finish. */
typedef struct {
    nn_plan plan;
    size_t members;
    size_t share; /* elements in a member's slice; the last ones may be short or empty */
    /* On a member: its slice of each state, and then its gradient: a plane, or with a journal only
     * its slice. */
    arch_segment *segment;
    bool journalled;
    bool led; /* members divide the first layer by units, and only the others by rows */
    nn_journal journal;
    nn_copies journal_copies;
    size_t pending; /* the rows of a batch whose gradient the owners have yet to collect, or 0 */

    /* The rest is zero on a node outside the crew. */
    nn_pass *pass;
    nn_sparse_tiles *sparse;
    size_t member;
    size_t first, count; /* its slice */
    void *piece;         /* room for a piece of gradient */
    void *fetched;       /* and for one from another address space */
} nn_crew;

typedef struct {
    nn_layout base;
    arch_node *node;
    nn_packing packing;
    nn_copies weights;
    nn_crew crew;
} nn_replicated;

/* The most members that a step of so many rows keeps busy. `whole`: they are all the patterns. */
size_t nn_crew_limit(size_t parameters, size_t batch, bool whole);

/* Members lie evenly apart, so that they fall to different workers. */
static inline int nn_crew_node(const nn_replicated *self, size_t member)
{
    return (int)(member * (size_t)arch_node_count(self->node) / self->crew.members);
}

/* The layout's methods of these names. */
arch_status nn_replicated_write(nn_layout *layout, int plane, const nn_part *part,
                                const void *values);
arch_status nn_replicated_read(nn_layout *layout, int plane, const nn_part *part, void *values);

/* About the most memory that one node needs to train such a net, patterns aside. */
size_t nn_replicated_bytes(const nn_design *design);

#endif
