/* The class of collective algorithms. */
#ifndef ARCH_COLLECTIVE_COLLECTIVE_IMPL_H
#define ARCH_COLLECTIVE_COLLECTIVE_IMPL_H

#include "arch/barrier/team_impl.h"
#include "arch/collective/collective.h"

/* Carries out team->call, which has been checked and begun. It must start with a meeting that
 * reaches all islands, so that mismatched calls are caught before any data is trusted. */
typedef void arch_method(arch_team *team);

typedef struct arch_algorithm_ops {
    arch_algorithm kind;
    bool needs_cube;
    arch_method *methods[ARCH_SELECTABLE]; /* NULL for those that it does not offer */
} arch_algorithm_ops;

extern const arch_algorithm_ops arch_spanning_tree, arch_sequential, arch_hypercube_gathering,
    arch_alternate_direction, arch_direct_collecting;

enum {
    /* Up to this many bytes over all its members, the delegate of an island works alone, since
     * sharing the work would cost another meeting. */
    ARCH_SMALL_COLLECTIVE = 32 << 10,
    /* A longer reduction goes between islands in rounds, which bounds the buffers. */
    ARCH_ROUND = 1 << 20
};

/* For a leader, in an all-reduce whose calls are known to match: replaces its island's sum by that
 * of all islands. The first says whether it can, and pays; that is alike on every island. */
bool arch_halving_applies(const arch_team *team, size_t bytes);
void arch_halving_allreduce(arch_team *team, char *data, size_t bytes);

/* For a leader, in a call that is known to match on all islands. The first says whether data is
 * long enough for the last two. The all-gather starts with the island's pieces in place. In the
 * reduction, parts are as for arch_islands_combine, and result is either parts or, if the island
 * has one member, any other buffer; parts is then left as it was. */
bool arch_slices_pay(const arch_team *team, size_t bytes);
void arch_slices_allgather(arch_team *team, char *data);
void arch_slices_broadcast(arch_team *team, int source, char *data, size_t bytes);
void arch_slices_reduce(arch_team *team, const char *parts, char *result, size_t bytes);

/* The methods of the default algorithm, and the collectives that have no other algorithm. */
arch_method arch_hierarchical_broadcast, arch_hierarchical_reduce, arch_hierarchical_scan,
    arch_hierarchical_gather, arch_hierarchical_allgather, arch_hierarchical_scatter,
    arch_cube_neighbors;
void arch_hierarchical_alltoall(arch_team *team, const size_t *out_offsets);

/* The member that a call gathers to or spreads from, even if it has no root. */
static inline int arch_hub_of(const arch_call *call)
{
    return call->root == ARCH_NONE ? 0 : call->root;
}

/* The bytes of the pieces from first up to end. */
static inline size_t arch_pieces_bytes(const arch_call *call, int first, int end)
{
    return arch_piece_offset(call, end) - arch_piece_offset(call, first);
}

/* Pointer arithmetic on a buffer that may be NULL because it is empty. */
static inline char *arch_offset(const char *buffer, size_t offset)
{
    return buffer ? (char *)buffer + offset : NULL;
}

static inline int arch_island_size(const arch_team *team)
{
    return team->island->end - team->island->first;
}

static inline bool arch_is_cube(const arch_team *team)
{
    return (team->size & (team->size - 1)) == 0;
}

/* For the team's clerk on each rank, between two meetings. Completes a table of which each rank has
 * filled its own parts, and left the rest zero. Its size is a multiple of four bytes. */
void arch_merge_between_ranks(arch_team *team, void *table, size_t bytes);

/* arch_agree on behalf of the call named caller, whose arguments have this digest. */
arch_status arch_agree_as(const char *caller, arch_team *team, uint64_t digest, arch_status status);

#endif
