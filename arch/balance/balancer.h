/* Dealing tasks of unequal cost to the members of a team, round after round.
 *
 * Every member keeps a balancer of its own. Balancers that were made alike and told the same costs
 * deal alike, so nobody has to be told what to do. All but arch_balancer_share are local, and work
 * outside a run too. */
#ifndef ARCH_BALANCE_BALANCER_H
#define ARCH_BALANCE_BALANCER_H

#include "arch/barrier/team.h"

ARCH_BEGIN_API

typedef struct arch_balancer arch_balancer;

typedef enum {
    /* Bin packing. A task is expected to cost its mean over the last few rounds, and the dearest
     * goes first, to the least loaded member; ties go to lower numbers. Cyclic in round one,
     * and for the tasks that have cost nothing. */
    ARCH_BALANCE_PREDICTIVE,
    ARCH_BALANCE_BLOCK, /* task t goes to member t * members / tasks */
    ARCH_BALANCE_CYCLIC /* task t goes to member t % members */
} arch_balance_kind;

/* Spellings, indexed by the kinds and ended by NULL. */
extern const char *const arch_balance_names[];

typedef struct {
    arch_balance_kind scheme;
    size_t window; /* the rounds that a prediction averages; 5 */
} arch_balancer_options;

/* Makes a balancer and deals the first round. There may be fewer tasks than members, or none.
 * Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status arch_balancer_create(size_t tasks, int members, const arch_balancer_options *options,
                                 arch_balancer **balancer);

/* Frees the balancer and its lists. Accepts NULL. */
void arch_balancer_destroy(arch_balancer *balancer);

/* This round's member for each task, and the *count tasks of one member in ascending order. Both
 * lists belong to the balancer and change when a round ends. */
const int *arch_balancer_owners(const arch_balancer *balancer);
const size_t *arch_balancer_tasks(const arch_balancer *balancer, int member, size_t *count);

/* Ends the round and deals the next, given what every task has cost, in any one unit. A cost that
 * is negative or not finite is misuse. */
void arch_balancer_record(arch_balancer *balancer, const double *costs);

/* The same when each member knows the costs of its own tasks alone, in their order. The team must
 * have the balancer's number of members. Collective; blocks. */
void arch_balancer_share(arch_balancer *balancer, arch_team *team, const double *own_costs);

/* The busiest member's load over the mean load, each summed over the rounds that have ended: 1 is
 * perfect, and is also the answer while nothing has cost anything. */
double arch_balancer_imbalance(const arch_balancer *balancer);

ARCH_END_API

#define arch_balancer_share(...) (ARCH_HERE, arch_balancer_share(__VA_ARGS__))

#endif
