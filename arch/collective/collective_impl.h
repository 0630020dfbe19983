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
    /* Longer data goes between islands in rounds, which bounds the buffers. */
    ARCH_ROUND = 1 << 20
};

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

static inline bool arch_is_cube(const arch_team *team)
{
    return (team->size & (team->size - 1)) == 0;
}

/* Collectives on behalf of the call named caller, by the default algorithm. In the all-gather, a
 * member that is not the first of its island may pass NULL for out. */
void arch_allgather_as(const char *caller, arch_team *team, const void *in, void *out,
                       size_t bytes);
arch_status arch_agree_as(const char *caller, arch_team *team, uint64_t digest, arch_status status);

#endif
