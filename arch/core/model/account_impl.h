/* The runtime's own calls to the accounting hook. */
#ifndef ARCH_CORE_MODEL_ACCOUNT_IMPL_H
#define ARCH_CORE_MODEL_ACCOUNT_IMPL_H

#include "arch/core/machine/machine_impl.h"

typedef enum {
    ARCH_TRANSFER_MESSAGE,
    ARCH_TRANSFER_WRITE,
    ARCH_TRANSFER_READ,   /* there and back */
    ARCH_TRANSFER_DIRECT, /* a collective's copy through shared memory */
    /* These are not counted as messages. */
    ARCH_TRANSFER_NOTICE,  /* an acknowledgement: it takes time to arrive, but none to send */
    ARCH_TRANSFER_INSTANT, /* part of a barrier on a network of its own */
    ARCH_TRANSFER_CHECK    /* the runtime's comparison of calls, which a model does not see */
} arch_transfer;

/* Under a model, when a transfer is complete and for how long it keeps its receiver busy; otherwise
 * zero. */
typedef struct {
    double arrival, occupancy;
} arch_timing;

/* The node starts a transfer to or from peer. */
arch_timing arch_account_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes);

/* So many bytes, in so many rows of the owner's block. */
typedef struct {
    size_t bytes, rows, block_bytes;
} arch_extent;

/* The same for a get or a put, which the owner's host has to serve. May yield. */
arch_timing arch_account_access(arch_node *node, arch_transfer kind, int owner, arch_extent extent);

/* The node takes in a message, or has waited for some other transfer. The second may yield. */
void arch_account_receipt(arch_node *node, arch_timing timing);
void arch_account_completion(arch_node *node, double arrival);

/* The node has applied a reduction's operation to so many elements, has passed a barrier whose
 * messages were instant, or is about to yield. */
void arch_account_reduction(arch_node *node, size_t elements, size_t bytes);
void arch_account_barrier(arch_node *node);
void arch_account_yield(arch_node *node);

/* On a modelled core: the node acts for several members of a team on its host, who have all come.
 */
void arch_account_meeting(arch_node *node, double latest_arrival);

/* While the machine keeps time: the worker leaves a thread of node, or with NULL its home; and a
 * thread of node becomes ready. */
void arch_account_switch(arch_worker *worker, arch_node *node);
void arch_account_wake(arch_node *node);

/* The node's statistics up to its last switch. */
arch_stats arch_account_totals(const arch_node *node);

#endif
