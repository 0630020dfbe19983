/* Transfers that are under way, and waiting for them. Messages and remote memory start them. */
#ifndef ARCH_CORE_TRANSPORT_TRANSFER_H
#define ARCH_CORE_TRANSPORT_TRANSFER_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* A block of memory on every node. */
typedef struct arch_segment arch_segment;

/* rows runs of bytes each, whose starts lie so many bytes apart at either end of a transfer. */
typedef struct {
    size_t rows, bytes;
    size_t remote_stride, local_stride;
} arch_strides;

/* Tracks split-phase operations, any number at once. Start it as {0}, and keep it in place until
 * arch_wait has returned or arch_test has said true; then it can be used again. It is misuse if a
 * transfer is not completed so before its segment is destroyed, or before the thread with the
 * request on its stack ends. A receive that is still open then is withdrawn. */
typedef struct {
    size_t pending; /* the members are the runtime's */
    struct arch_thread *waiters;
    void *deferred;
    double due;
} arch_request;

/* Blocks until every operation started on request is complete. */
void arch_wait(arch_node *node, arch_request *request);

/* Yields, then says whether every operation started on request is complete. */
bool arch_test(arch_node *node, arch_request *request);

/* Blocks until the node's earlier puts are visible to everybody. */
void arch_fence(arch_node *node);

ARCH_END_API

#define arch_wait(...) (ARCH_HERE, arch_wait(__VA_ARGS__))
#define arch_test(...) (ARCH_HERE, arch_test(__VA_ARGS__))
#define arch_fence(...) (ARCH_HERE, arch_fence(__VA_ARGS__))

#endif
