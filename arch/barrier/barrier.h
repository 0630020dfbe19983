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

/* A barrier that returns the time, the same on every member: a moment after the last has arrived
 * and before the first goes on. So the difference of two calls covers all the work between them. A
 * member's own reading after a barrier does not, since others on its core may have run first. The
 * seconds are those of arch_clock. */
double arch_team_time(arch_team *team);

/* Makes it misuse unless every node makes this call with the same bytes. It does not wait: the
 * nodes are compared in their next collective of arch_world, or when the run ends. For a library
 * whose collective calls need not communicate. Keeps what, which names the call in the message. */
void arch_require_same(arch_node *node, const char *what, const void *data, size_t bytes);

ARCH_END_API

#define arch_team_time(...) (ARCH_HERE, arch_team_time(__VA_ARGS__))
#define arch_require_same(...) (ARCH_HERE, arch_require_same(__VA_ARGS__))
#define arch_barrier(...) (ARCH_HERE, arch_barrier(__VA_ARGS__))
#define arch_barrier_arrive(...) (ARCH_HERE, arch_barrier_arrive(__VA_ARGS__))
#define arch_barrier_wait(...) (ARCH_HERE, arch_barrier_wait(__VA_ARGS__))

#endif
