/* The runtime's own calls to the accounting hook. */
#ifndef ARCH_MODEL_ACCOUNT_IMPL_H
#define ARCH_MODEL_ACCOUNT_IMPL_H

#include "arch/machine/machine_impl.h"

typedef enum {
    ARCH_TRANSFER_MESSAGE,
    ARCH_TRANSFER_WRITE,
    ARCH_TRANSFER_READ,  /* there and back */
    ARCH_TRANSFER_DIRECT /* a collective's copy through shared memory */
} arch_transfer;

/* The node starts a transfer to or from peer. */
void arch_account_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes);

/* With statistics on: the worker leaves a thread of node, or with NULL its home; and a node that
 * had no thread to run gets one. */
void arch_account_switch(arch_worker *worker, arch_node *node);
void arch_account_wake(arch_node *node);

/* Prints what ARCH_STATS asks for. All ranks call it, after their workers have stopped. */
void arch_stats_report(arch_machine *machine, double seconds);

#endif
