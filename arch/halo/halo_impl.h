/* A halo is a list of neighbours, with what goes to each and what comes from it.
 *
 * Both ends have the link, and each exchange sends one packet each way along it, even an empty one.
 * So no node gets more than one exchange ahead of a neighbour, which bounds the packets in flight.
 */
#ifndef ARCH_HALO_HALO_IMPL_H
#define ARCH_HALO_HALO_IMPL_H

#include "arch/collective/collective_impl.h"
#include "arch/halo/halo.h"

/* Rows of so many bytes, which start at offset and lie stride apart. */
typedef struct {
    size_t offset, rows, bytes, stride;
} arch_strip;

/* Some elements of a vector, in the order in which they travel. */
typedef struct {
    size_t bytes;
    size_t count; /* of strips, or else of single elements at offsets in bytes */
    arch_strip *strips;
    size_t *offsets;
} arch_selection;

typedef struct {
    int peer;
    arch_selection own;    /* that the peer's ghost cells mirror */
    arch_selection ghosts; /* that mirror the peer's elements */
} arch_halo_link;

struct arch_halo {
    arch_node *node;
    uint64_t id; /* the context of its packets */
    size_t element_size;
    arch_halo_link *links; /* by rising peer */
    size_t link_count, link_room;
    bool started;
    char *vector; /* of the exchange that has been started */

    /* Of a halo that was planned from a list. */
    size_t first, owned;
    size_t *ghost_indices; /* rising */
    size_t ghost_count;
};

typedef enum { ARCH_HALO_FILL, ARCH_HALO_ACCUMULATE, ARCH_HALO_PLAN } arch_halo_tag;

/* A halo without links; NULL with ARCH_ENOMEM. It takes its id from the latest collective of all
 * nodes, so they must make one before each halo. */
arch_halo *arch_halo_new(arch_node *node, size_t element_size);

/* Appends an empty link, which may move the others; NULL with ARCH_ENOMEM. */
arch_halo_link *arch_halo_add_link(arch_halo *halo, int peer);

/* Sends the selected elements of a vector to a peer. */
void arch_halo_send(const arch_halo *halo, int peer, arch_halo_tag tag, const char *vector,
                    const arch_selection *selection);

/* Blocks for a packet; see arch_mailbox_take. peer may be ARCH_ANY. */
arch_packet *arch_halo_take(const arch_halo *halo, int peer, arch_halo_tag tag);

#endif
