/* A sum over tasks whose bits depend neither on the number of nodes nor on who did which task. */
#ifndef ARCH_BALANCE_ORDERED_SUM_H
#define ARCH_BALANCE_ORDERED_SUM_H

#include "arch/barrier/team.h"

ARCH_BEGIN_API

/* Each task has a term of width doubles. Gives every member ((0 + term 0) + term 1) + ..., just as
 * one loop over the tasks would.
 *
 * owners[t] is the member that has the term of task t, and is the same list on every member. terms
 * holds the caller's terms one after another, in ascending order of task; it may be NULL if there
 * are none, and must not overlap sum. Collective; blocks. Ends the run if memory runs out. */
void arch_ordered_sum(arch_team *team, size_t tasks, const int *owners, const double *terms,
                      size_t width, double *sum);

ARCH_END_API

#define arch_ordered_sum(...) (ARCH_HERE, arch_ordered_sum(__VA_ARGS__))

#endif
