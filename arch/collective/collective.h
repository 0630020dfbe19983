/* Collectives. Each blocks, and is also a barrier of its team. Calls that differ between members in
 * kind, root, size, operation or algorithm are misuse. root is a member's number in the team. A
 * buffer that only the root uses may be NULL elsewhere. One that the call writes must be the node's
 * own: it is misuse if another node passes it too, as happens with a static variable.
 *
 * Reductions combine the members pairwise along one fixed tree, ((0 1) (2 3)) ((4 5) ...), so their
 * bits depend on the team alone: not on workers, ranks, timing or the algorithm. */
#ifndef ARCH_COLLECTIVE_COLLECTIVE_H
#define ARCH_COLLECTIVE_COLLECTIVE_H

#include "arch/barrier/team.h"
#include "arch/base/op.h"
#include "arch/core/transport/transfer.h"

ARCH_BEGIN_API

/* Returns ARCH_OK if every member passed that. Otherwise all get the status and the message of the
 * first member that failed. */
arch_status arch_agree(arch_team *team, arch_status status);

/* Copies the root's data to every member. */
void arch_broadcast(arch_team *team, void *data, size_t bytes, int root);

/* Combine count elements of every member, for the root or for all. out may be in. */
void arch_reduce(arch_team *team, const void *in, void *out, size_t count, const arch_op *op,
                 int root);
void arch_allreduce(arch_team *team, const void *in, void *out, size_t count, const arch_op *op);

/* The same in two phases, with the same bits. Starting yields but does not wait, and the buffers
 * and op belong to the runtime until request is complete. Any number may be under way, among the
 * team's other collectives. The members start them in one order, and they do not match blocking
 * calls. Between address spaces they travel as messages, which a member passes on only when it
 * yields or waits. */
void arch_reduce_start(arch_team *team, const void *in, void *out, size_t count, const arch_op *op,
                       int root, arch_request *request);
void arch_allreduce_start(arch_team *team, const void *in, void *out, size_t count,
                          const arch_op *op, arch_request *request);

/* Gives member i the combination of members 0 to i, from left to right. The exclusive form stops at
 * i - 1, and leaves member 0's out alone. out may be in. */
void arch_scan(arch_team *team, const void *in, void *out, size_t count, const arch_op *op);
void arch_scan_exclusive(arch_team *team, const void *in, void *out, size_t count,
                         const arch_op *op);

/* Move one piece of bytes per member. The long buffer holds the pieces in the members' order; the
 * short one may be the member's own piece of it. */
void arch_gather(arch_team *team, const void *in, void *out, size_t bytes, int root);
void arch_scatter(arch_team *team, const void *in, void *out, size_t bytes, int root);
void arch_allgather(arch_team *team, const void *in, void *out, size_t bytes);

/* The same with sizes[i] bytes for member i. Every member passes the same sizes. */
void arch_gather_varying(arch_team *team, const void *in, void *out, const size_t *sizes, int root);
void arch_scatter_varying(arch_team *team, const void *in, void *out, const size_t *sizes,
                          int root);
void arch_allgather_varying(arch_team *team, const void *in, void *out, const size_t *sizes);

/* Piece j of member i's in becomes piece i of member j's out. The buffers must not overlap. In the
 * varying form, in_sizes[j] on member i must equal out_sizes[i] on member j. */
void arch_alltoall(arch_team *team, const void *in, void *out, size_t bytes);
void arch_alltoall_varying(arch_team *team, const void *in, const size_t *in_sizes, void *out,
                           const size_t *out_sizes);

/* Nearest-neighbour exchange on a hypercube of 2^d members: piece k of out, for k below d, comes
 * from the member whose number differs from the caller's in bit k. */
void arch_exchange_neighbors(arch_team *team, const void *in, void *out, size_t bytes);

/* Makes a team of the members that give the same color, ordered by key and then as in parent. Those
 * that give a negative color get NULL. Fails with ARCH_ENOMEM. */
arch_status arch_team_split(arch_team *parent, int color, int key, arch_team **team);

/* A way to carry out some of the collectives. */
typedef enum {
    /* The default, for every collective: through memory within a rank, and by trees or, for long
     * data, in slices between ranks. */
    ARCH_ALGORITHM_HIERARCHICAL,
    /* Broadcast down the hypercube's spanning tree. */
    ARCH_ALGORITHM_SPANNING_TREE,
    /* Broadcast from the root to each member in turn. */
    ARCH_ALGORITHM_SEQUENTIAL,
    /* Reduce and gather up the spanning tree; all-reduce and all-gather then broadcast. */
    ARCH_ALGORITHM_HYPERCUBE_GATHERING,
    /* All-reduce and all-gather by exchanges along each dimension. Needs 2^d members. */
    ARCH_ALGORITHM_ALTERNATE_DIRECTION,
    /* Reduce and gather by a message from each member; all-reduce and all-gather then broadcast. */
    ARCH_ALGORITHM_DIRECT_COLLECTING
} arch_algorithm;

/* Spellings, such as "spanning tree", indexed by the algorithms and ended by NULL. */
extern const char *const arch_algorithm_names[];

/* Has the team use algorithm from now on for the collectives that it offers. All members must
 * choose alike. Does not wait. Fails with ARCH_EINVAL if there is no such algorithm, or if the
 * team's size does not suit it. */
arch_status arch_team_use(arch_team *team, arch_algorithm algorithm);

ARCH_END_API

#define arch_agree(...) (ARCH_HERE, arch_agree(__VA_ARGS__))
#define arch_broadcast(...) (ARCH_HERE, arch_broadcast(__VA_ARGS__))
#define arch_reduce(...) (ARCH_HERE, arch_reduce(__VA_ARGS__))
#define arch_allreduce(...) (ARCH_HERE, arch_allreduce(__VA_ARGS__))
#define arch_reduce_start(...) (ARCH_HERE, arch_reduce_start(__VA_ARGS__))
#define arch_allreduce_start(...) (ARCH_HERE, arch_allreduce_start(__VA_ARGS__))
#define arch_scan(...) (ARCH_HERE, arch_scan(__VA_ARGS__))
#define arch_scan_exclusive(...) (ARCH_HERE, arch_scan_exclusive(__VA_ARGS__))
#define arch_gather(...) (ARCH_HERE, arch_gather(__VA_ARGS__))
#define arch_scatter(...) (ARCH_HERE, arch_scatter(__VA_ARGS__))
#define arch_allgather(...) (ARCH_HERE, arch_allgather(__VA_ARGS__))
#define arch_gather_varying(...) (ARCH_HERE, arch_gather_varying(__VA_ARGS__))
#define arch_scatter_varying(...) (ARCH_HERE, arch_scatter_varying(__VA_ARGS__))
#define arch_allgather_varying(...) (ARCH_HERE, arch_allgather_varying(__VA_ARGS__))
#define arch_alltoall(...) (ARCH_HERE, arch_alltoall(__VA_ARGS__))
#define arch_alltoall_varying(...) (ARCH_HERE, arch_alltoall_varying(__VA_ARGS__))
#define arch_exchange_neighbors(...) (ARCH_HERE, arch_exchange_neighbors(__VA_ARGS__))
#define arch_team_split(...) (ARCH_HERE, arch_team_split(__VA_ARGS__))
#define arch_team_use(...) (ARCH_HERE, arch_team_use(__VA_ARGS__))

#endif
