/* Halos: ghost cells for data of any shape, such as the vectors of a sparse matrix or a mesh.
 *
 * The nodes own consecutive runs of the indices 0, 1, 2 and so on, in the order of their numbers.
 * Each lists the indices that it needs. It keeps plain vectors that hold its own elements and then
 * a ghost cell for each index of another node, and one halo serves any number of such vectors.
 *
 * Every node makes the exchanges of a halo, in the same order, but waits only for its neighbours:
 * the nodes that it needs or that need it. An exchange is a synchronising call, as a send is. */
#ifndef ARCH_HALO_HALO_H
#define ARCH_HALO_HALO_H

#include "arch/base/error.h"
#include "arch/base/op.h"

ARCH_BEGIN_API

typedef struct arch_halo arch_halo;

/* Plans the exchange for a node that owns so many elements and needs count indices. These may be in
 * any order, may repeat and may be its own. Collective; blocks. Does not keep indices. An index
 * that nobody owns is misuse. Fails with ARCH_ENOMEM. */
arch_status arch_halo_create(arch_node *node, size_t element_size, size_t owned,
                             const size_t *indices, size_t count, arch_halo **halo);

/* Does not wait. Accepts NULL. */
void arch_halo_destroy(arch_halo *halo);

/* The elements of a vector: the node's own, and then its ghost cells by rising index. */
size_t arch_halo_length(const arch_halo *halo);

/* Where a vector holds the element with an index, which must be the node's own or have been
 * listed. */
size_t arch_halo_place(const arch_halo *halo, size_t index);

/* Fills the vector's ghost cells with what their owners hold when they make this call. Blocks. */
void arch_halo_exchange(arch_halo *halo, void *vector);

/* The same in two phases. Starting sends copies and does not wait, so the node may go on to read
 * and write its own elements. The wait fills the ghost cells. A halo has one exchange at a time. */
void arch_halo_start(arch_halo *halo, void *vector);
void arch_halo_wait(arch_halo *halo);

/* The reverse: combines each ghost cell into the element that it mirrors, and leaves the ghost cell
 * as it is. An element takes its ghost cells in the order of their nodes, so the bits do not depend
 * on timing. op may be your own, and an element may hold several of op's. Blocks. */
void arch_halo_accumulate(arch_halo *halo, void *vector, const arch_op *op);

ARCH_END_API

#define arch_halo_create(...) (ARCH_HERE, arch_halo_create(__VA_ARGS__))
#define arch_halo_destroy(...) (ARCH_HERE, arch_halo_destroy(__VA_ARGS__))
#define arch_halo_place(...) (ARCH_HERE, arch_halo_place(__VA_ARGS__))
#define arch_halo_exchange(...) (ARCH_HERE, arch_halo_exchange(__VA_ARGS__))
#define arch_halo_start(...) (ARCH_HERE, arch_halo_start(__VA_ARGS__))
#define arch_halo_wait(...) (ARCH_HERE, arch_halo_wait(__VA_ARGS__))
#define arch_halo_accumulate(...) (ARCH_HERE, arch_halo_accumulate(__VA_ARGS__))

#endif
