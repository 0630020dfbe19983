/* Charging for another algorithm than the one that gives the results: compute with the clocks
 * stopped, then go through the other's motions with arch_charge, arch_charge_get and barriers.
 * Without a model these calls do nothing. */
#ifndef ARCH_COLLECTIVE_REHEARSAL_H
#define ARCH_COLLECTIVE_REHEARSAL_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* Each waits for all nodes, which leaves their clocks equal, and costs nothing more. In between,
 * work and transfers are free and stay out of the statistics, and the constants of
 * arch_node_model are zero; sleeps and seconds charged outright still pass, and a poll takes a
 * nanosecond.
 * Collective over all nodes. Calls that do not alternate are misuse. */
void arch_clock_stop(arch_node *node);
void arch_clock_start(arch_node *node);

/* Accounts for a blocking get of so many bytes from owner, and moves nothing. May yield. */
void arch_charge_get(arch_node *node, int owner, size_t bytes);

ARCH_END_API

#define arch_clock_stop(...) (ARCH_HERE, arch_clock_stop(__VA_ARGS__))
#define arch_clock_start(...) (ARCH_HERE, arch_clock_start(__VA_ARGS__))
#define arch_charge_get(...) (ARCH_HERE, arch_charge_get(__VA_ARGS__))

#endif
