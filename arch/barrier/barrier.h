/* Barriers. What any member wrote or put before one is visible to all members after it. */
#ifndef ARCH_BARRIER_BARRIER_H
#define ARCH_BARRIER_BARRIER_H

#include "arch/barrier/team.h"

ARCH_BEGIN_API

/* Blocks until every member has arrived. */
void arch_barrier(arch_team *team);

/* A barrier in two phases, which may be mixed with arch_barrier on other members. Arriving does not
 * wait for them; the wait blocks until all have arrived. In between, the node may do anything but
 * another collective of this team. Between address spaces the barrier travels as messages, which a
 * member passes on only when it yields or waits. */
void arch_barrier_arrive(arch_team *team);
void arch_barrier_wait(arch_team *team);

ARCH_END_API

#define arch_barrier(...) (ARCH_HERE, arch_barrier(__VA_ARGS__))
#define arch_barrier_arrive(...) (ARCH_HERE, arch_barrier_arrive(__VA_ARGS__))
#define arch_barrier_wait(...) (ARCH_HERE, arch_barrier_wait(__VA_ARGS__))

#endif
