/* Remote memory: one-sided access to blocks that nodes have allocated together.
 *
 * A put returns when its source may be reused. The write is visible to everybody once the writer
 * has made a synchronising call: arch_fence, a barrier or other collective, a send on a channel or
 * to a node, closing a channel, a fetch-and-add, a compare-and-swap or a put-with-signal. One
 * node's operations on one owner take effect in order, so it always reads its own writes. A
 * split-phase operation acts like a blocking one made at some moment between its start and its
 * completion.
 *
 * Any transfer may yield. An access outside the owner's block is misuse. */
#ifndef ARCH_REMOTE_REMOTE_H
#define ARCH_REMOTE_REMOTE_H

#include "arch/base/error.h"
#include "arch/base/op.h"
#include "arch/core/transport/transfer.h"

ARCH_BEGIN_API

/* A byte of one node's block. */
typedef struct {
    arch_segment *segment;
    int owner;
    size_t offset;
} arch_address;

/* Makes an address. It is checked when it is used. */
static inline arch_address arch_at(arch_segment *segment, int owner, size_t offset)
{
    arch_address address = {segment, owner, offset};
    return address;
}

/* Gives each node a block of the size that it asks for, which may be 0: zeroed, aligned to 64 bytes
 * and first touched by its owner. Collective; blocks. Fails with ARCH_ENOMEM. */
arch_status arch_segment_create(arch_node *node, size_t bytes, arch_segment **segment);

/* The same over memory that each node already has, and keeps until the segment is destroyed. */
arch_status arch_segment_attach(arch_node *node, void *memory, size_t bytes,
                                arch_segment **segment);

/* For a run under a machine model that wants the times and not the results. A hollow segment's
 * transfers are charged as any others are, but move nothing. Its blocks hold unspecified values,
 * and take no memory unless they are written through a pointer. Every node passes the same size.
 * Without a model this is misuse. Otherwise as arch_segment_create. */
arch_status arch_segment_create_hollow(arch_node *node, size_t bytes, arch_segment **segment);

/* Frees the segment. Collective; blocks until no node can be using it. Accepts NULL. */
void arch_segment_destroy(arch_segment *segment);

/* The caller's own block. */
void *arch_segment_local(const arch_segment *segment);

/* The block of owner if that node shares the caller's address space, and otherwise NULL. Access
 * through it needs the same synchronisation as a get or a put. */
void *arch_segment_direct(const arch_segment *segment, int owner);

/* The size of any node's block. */
size_t arch_segment_size(const arch_segment *segment, int owner);

/* Contiguous transfers; both block. */
void arch_get(arch_address from, void *to, size_t bytes);
void arch_put(arch_address to, const void *from, size_t bytes);

/* Split-phase: the local buffer belongs to the runtime until request is complete. */
void arch_get_start(arch_address from, void *to, size_t bytes, arch_request *request);
void arch_put_start(arch_address to, const void *from, size_t bytes, arch_request *request);

/* Strided transfers: split-phase, or blocking if request is NULL. */
void arch_get_strided(arch_address from, void *to, arch_strides strides, arch_request *request);
void arch_put_strided(arch_address to, const void *from, arch_strides strides,
                      arch_request *request);

/* The calls below are atomic with respect to each other. Their addresses must be aligned for the
 * type, which for counters is int64_t. */

/* Adds count elements to those at to, and becomes visible as a put does. Sums of floating-point
 * numbers from several nodes depend on the order in which they arrive. */
void arch_accumulate(arch_address to, const void *from, size_t count, arch_type type);

/* The same with any built-in operation, such as arch_min(ARCH_DOUBLE) or arch_bit_xor(ARCH_UINT64).
 * An operation of your own is misuse. */
void arch_accumulate_with(arch_address to, const void *from, size_t count, const arch_op *op);

/* Both block, yield and return the counter's previous value. */
int64_t arch_fetch_add(arch_address counter, int64_t amount);
int64_t arch_compare_swap(arch_address counter, int64_t expected, int64_t desired);

/* Puts, then adds 1 to a counter of the same owner. Whoever sees the new count sees the data. */
void arch_put_signal(arch_address to, const void *from, size_t bytes, arch_address counter);

/* Blocks until a counter in the caller's own block has reached value, and returns what it holds.
 * Only the atomic calls above end the wait; a plain put or store does not. */
int64_t arch_signal_wait(arch_address counter, int64_t value);

ARCH_END_API

#define arch_segment_create(...) (ARCH_HERE, arch_segment_create(__VA_ARGS__))
#define arch_segment_create_hollow(...) (ARCH_HERE, arch_segment_create_hollow(__VA_ARGS__))
#define arch_segment_attach(...) (ARCH_HERE, arch_segment_attach(__VA_ARGS__))
#define arch_segment_destroy(...) (ARCH_HERE, arch_segment_destroy(__VA_ARGS__))
#define arch_segment_local(...) (ARCH_HERE, arch_segment_local(__VA_ARGS__))
#define arch_segment_direct(...) (ARCH_HERE, arch_segment_direct(__VA_ARGS__))
#define arch_segment_size(...) (ARCH_HERE, arch_segment_size(__VA_ARGS__))
#define arch_get(...) (ARCH_HERE, arch_get(__VA_ARGS__))
#define arch_put(...) (ARCH_HERE, arch_put(__VA_ARGS__))
#define arch_get_start(...) (ARCH_HERE, arch_get_start(__VA_ARGS__))
#define arch_put_start(...) (ARCH_HERE, arch_put_start(__VA_ARGS__))
#define arch_get_strided(...) (ARCH_HERE, arch_get_strided(__VA_ARGS__))
#define arch_put_strided(...) (ARCH_HERE, arch_put_strided(__VA_ARGS__))
#define arch_accumulate(...) (ARCH_HERE, arch_accumulate(__VA_ARGS__))
#define arch_accumulate_with(...) (ARCH_HERE, arch_accumulate_with(__VA_ARGS__))
#define arch_fetch_add(...) (ARCH_HERE, arch_fetch_add(__VA_ARGS__))
#define arch_compare_swap(...) (ARCH_HERE, arch_compare_swap(__VA_ARGS__))
#define arch_put_signal(...) (ARCH_HERE, arch_put_signal(__VA_ARGS__))
#define arch_signal_wait(...) (ARCH_HERE, arch_signal_wait(__VA_ARGS__))

#endif
