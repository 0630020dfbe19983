/* Waiting for split-phase operations. */
#include "arch/channel/message_impl.h"

typedef struct {
    arch_node *node;
    const arch_request *request;
} request_wait;

static void describe_request(const void *subject, arch_text *text)
{
    const request_wait *wait = subject;
    if (!arch_describe_receives(wait->node, wait->request, text))
        arch_text_add(text, "on a request that counts %zu operations; did it start as {0}?",
                      wait->request->pending);
}

void arch_request_complete_one(arch_request *request)
{
    if (--request->pending == 0)
        arch_wake_all(&request->waiters);
}

static void hasten(arch_node *node, arch_request *request)
{
    arch_enter(node);
    ARCH_REQUIRE(request);
    arch_transport *transport = node->machine->transport;
    if (transport->ops->hasten)
        transport->ops->hasten(transport, node, request);
}

void(arch_wait)(arch_node *node, arch_request *request)
{
    hasten(node, request);
    request_wait wait = {node, request};
    while (request->pending)
        arch_block_among(&request->waiters, describe_request, &wait);
    arch_account_completion(node, request->due);
}

bool(arch_test)(arch_node *node, arch_request *request)
{
    hasten(node, request);
    arch_yield(node);
    return request->pending == 0 && request->due <= node->clock;
}

void(arch_fence)(arch_node *node)
{
    arch_enter(node);
    /* A loop, since another thread of the node may put while this one waits. */
    for (;;) {
        arch_transport_flush(node->machine->transport, node);
        if (!node->puts.pending)
            break;
        arch_wait(node, &node->puts);
    }
    arch_account_completion(node, node->puts.due);
    node->unfenced = false;
}
