/* ARCH_PRIVATE: wraps another transport, refuses direct pointers and passes each access on as late
 * as the contract allows. A program that lacks a wait or a fence then fails on a laptop too.
 * Under a machine model it stands for the network, and leaves the nodes of one host alone. */
#include "arch/core/model/model_impl.h"

enum { QUEUES = 64 };

typedef struct {
    arch_transport base;
    arch_transport *inner;
} private_transport;

typedef struct held {
    struct held *next;
    arch_access access;
    alignas(16) char data[]; /* of a write whose source has been handed back */
} held;

/* A node's writes, newest first. Those to one owner are in one queue, to keep their order. */
struct arch_delay {
    held *queues[QUEUES];
};

static arch_transport *inner_of(const arch_transport *transport)
{
    return ((const private_transport *)transport)->inner;
}

static held *hold(arch_node *node, const arch_access *access, size_t bytes, held *next)
{
    held *entry = arch_alloc_or_abort(node, 1, sizeof *entry + bytes);
    entry->next = next;
    entry->access = *access;
    return entry;
}

static held *oldest_first(held *newest)
{
    held *oldest = NULL;
    while (newest) {
        held *next = newest->next;
        newest->next = oldest;
        oldest = newest;
        newest = next;
    }
    return oldest;
}

static void release_writes(arch_transport *inner, arch_node *node, int queue)
{
    if (!node->delayed)
        return;
    held *entry = oldest_first(node->delayed->queues[queue]);
    node->delayed->queues[queue] = NULL;
    for (held *next; entry; entry = next) {
        next = entry->next;
        inner->ops->start(inner, node, &entry->access, NULL);
        arch_free(entry);
    }
}

/* The moment at which an access touches its local end. */
static void act(arch_transport *inner, arch_node *node, const arch_access *access,
                arch_request *request)
{
    int queue = access->owner % QUEUES;
    if (!arch_access_writes(access)) {
        release_writes(inner, node, queue);
        inner->ops->start(inner, node, access, request);
    } else if (arch_same_host(node->machine, node->id, access->owner)) { /* it has a pointer */
        inner->ops->start(inner, node, access, NULL);
    } else {
        if (!node->delayed)
            node->delayed = arch_alloc_or_abort(node, 1, sizeof *node->delayed);
        held *entry =
            hold(node, access, arch_access_packed_bytes(access), node->delayed->queues[queue]);
        arch_access_pack(access, entry->data);
        arch_access_use_packed(&entry->access, entry->data, NULL);
        node->delayed->queues[queue] = entry;
        node->unfenced = true;
    }
}

static void private_start(arch_transport *transport, arch_node *node, const arch_access *access,
                          arch_request *request)
{
    if (request)
        request->deferred = hold(node, access, 0, request->deferred);
    else
        act(inner_of(transport), node, access, NULL);
}

static void private_hasten(arch_transport *transport, arch_node *node, arch_request *request)
{
    held *entry = oldest_first(request->deferred);
    request->deferred = NULL;
    for (held *next; entry; entry = next) {
        next = entry->next;
        act(inner_of(transport), node, &entry->access, request);
        arch_free(entry);
    }
}

static void private_flush(arch_transport *transport, arch_node *node)
{
    for (int queue = 0; queue < QUEUES; queue++)
        release_writes(inner_of(transport), node, queue);
    arch_transport_flush(inner_of(transport), node);
}

bool arch_private_holds_writes(const arch_node *node)
{
    for (int queue = 0; node->delayed && queue < QUEUES; queue++)
        if (node->delayed->queues[queue])
            return true;
    return false;
}

static bool private_shares(const arch_transport *transport, int node, int other)
{
    return arch_same_host(transport->machine, node, other);
}

static void private_send(arch_transport *transport, arch_packet *packet)
{
    arch_transport_send(inner_of(transport), packet);
}

static void private_poll(arch_transport *transport)
{
    arch_transport_poll(inner_of(transport));
}

static void private_run(arch_transport *transport)
{
    inner_of(transport)->ops->run(inner_of(transport));
}

static void private_nodes_ended(arch_transport *transport)
{
    inner_of(transport)->ops->nodes_ended(inner_of(transport));
}

static void *private_pool(arch_transport *transport, const void *own, size_t bytes, size_t *total)
{
    return arch_transport_pool(inner_of(transport), own, bytes, total);
}

static void private_close(arch_transport *transport)
{
    inner_of(transport)->ops->close(inner_of(transport));
    arch_free(transport);
}

static const arch_transport_ops private_ops = {
    .shares = private_shares,
    .send = private_send,
    .start = private_start,
    .hasten = private_hasten,
    .flush = private_flush,
    .poll = private_poll,
    .run = private_run,
    .nodes_ended = private_nodes_ended,
    .pool = private_pool,
    .close = private_close,
};

arch_status arch_private_open(arch_machine *machine)
{
    private_transport *self = arch_alloc(NULL, 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    *self = (private_transport){{&private_ops, machine}, machine->transport};
    machine->transport = &self->base;
    return ARCH_OK;
}
