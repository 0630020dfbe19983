#ifndef ARCH_REMOTE_REMOTE_IMPL_H
#define ARCH_REMOTE_REMOTE_IMPL_H

#include "arch/core/transport/transport_impl.h"
#include "arch/remote/remote.h"

typedef struct {
    char *start; /* in the owner's address space */
    size_t bytes;
} arch_block_of_node;

/* The nodes of a process share one. */
struct arch_segment {
    arch_machine *machine;
    bool attached;
    arch_block_of_node *hollow; /* node 0's mapping, which all blocks then lie in; or NULL */
    arch_block_of_node blocks[];
};

/* arch_segment_create on behalf of the call named caller, whose arguments, which the nodes must
 * agree on, have this digest. If status is a failure, all nodes fail. */
arch_status arch_segment_create_as(const char *caller, uint64_t digest, arch_node *node,
                                   arch_status status, size_t bytes, arch_segment **segment);

/* arch_accumulate_with for rows, whose length and strides are multiples of op's size. */
void arch_accumulate_rows(arch_address to, const void *from, arch_strides strides,
                          const arch_op *op);

/* So many elements of a size, at offsets in bytes from base. The offsets are not checked. */
typedef struct {
    arch_address base;
    const size_t *offsets;
    size_t count, size;
} arch_listed;

/* One transfer between those and a buffer that has them side by side. The get needs its offsets
 * until request is complete. The put accumulates if op is not NULL. */
void arch_get_listed(const arch_listed *from, void *to, arch_request *request);
void arch_put_listed(const arch_listed *to, const void *from, const arch_op *op);

/* The node that calls with segment, after the checks of arch_enter. */
static inline arch_node *arch_enter_segment(const arch_segment *segment)
{
    ARCH_REQUIRE(segment);
    arch_node *node = arch_running ? arch_running->node : NULL;
    arch_enter(node);
    return node;
}

#endif
