/* Requests: keeping track of split-phase operations, and waiting for them. */
#include "arch/core/channel/message_impl.h"

/* ---- Open requests ----
 *
 * Within a process a transfer is complete at once, so a missing wait would do no harm until the
 * program ran on several ranks. To catch it anywhere, a node lists what it has yet to wait for. */

typedef struct arch_open_request {
    const arch_request *request; /* only compared: it may lie in a frame that is gone */
    const arch_segment *segment; /* NULL for a receive */
    arch_site site;
} open_request;

static bool is_open(const arch_node *node, const arch_request *request)
{
    for (size_t i = node->open_count; i-- > 0;)
        if (node->open_requests[i].request == request)
            return true;
    return false;
}

static void make_room(arch_node *node)
{
    size_t capacity = 2 * node->open_capacity + 8;
    open_request *larger = arch_alloc_or_abort(node, capacity, sizeof *larger);
    arch_copy(larger, node->open_requests, node->open_count * sizeof *larger);
    arch_free(node->open_requests);
    node->open_requests = larger;
    node->open_capacity = capacity;
}

void arch_request_open(arch_node *node, arch_request *request, const arch_segment *segment)
{
    if ((request->pending || request->waiters || request->deferred) && !is_open(node, request))
        ARCH_MISUSE("the request did not start as {0}, was moved, or is in use on another node");
    arch_statics_lend(node, request, sizeof *request);
    if (node->open_count) {
        const open_request *last = &node->open_requests[node->open_count - 1];
        if (last->request == request && last->segment == segment)
            return;
    }
    if (node->open_count == node->open_capacity)
        make_room(node);
    node->open_requests[node->open_count++] = (open_request){request, segment, arch_running->site};
}

static void close_request(arch_node *node, const arch_request *request)
{
    size_t kept = 0;
    for (size_t i = 0; i < node->open_count; i++)
        if (node->open_requests[i].request != request)
            node->open_requests[kept++] = node->open_requests[i];
    node->open_count = kept;
}

ARCH_NORETURN static void refuse_unfinished(const open_request *open, const char *event)
{
    arch_running->site = open->site;
    ARCH_MISUSE("this split-phase transfer was not completed with arch_wait or arch_test before %s",
                event);
}

void arch_requests_check_segment(const arch_node *node, const arch_segment *segment)
{
    for (size_t i = 0; i < node->open_count; i++)
        if (node->open_requests[i].segment == segment)
            refuse_unfinished(&node->open_requests[i], "its segment was destroyed");
}

void arch_requests_check_thread(const arch_thread *thread)
{
    arch_node *node = thread->node;
    const arch_context *stack = thread->context;
    bool is_last = node->threads.next == node->threads.previous;
    size_t kept = 0;
    for (size_t i = 0; i < node->open_count; i++) {
        const open_request *open = &node->open_requests[i];
        if (!is_last && (uintptr_t)open->request - (uintptr_t)stack->low >= stack->size)
            node->open_requests[kept++] = *open;
        else if (open->segment)
            refuse_unfinished(open, is_last ? "the node ended" : "its thread ended");
        else
            arch_receives_withdraw(node, open->request);
    }
    node->open_count = kept;
}

/* ---- Waiting ---- */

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
    arch_transport *transport = node->machine->transport;
    if (request->deferred && transport->ops->hasten)
        transport->ops->hasten(transport, node, request);
}

void(arch_wait)(arch_node *node, arch_request *request)
{
    arch_enter(node);
    ARCH_REQUIRE(request);
    request_wait wait = {node, request};
    for (hasten(node, request); request->pending; hasten(node, request))
        arch_block_among(&request->waiters, describe_request, &wait);
    arch_account_completion(node, request->due);
    close_request(node, request);
}

bool(arch_test)(arch_node *node, arch_request *request)
{
    arch_enter(node);
    ARCH_REQUIRE(request);
    hasten(node, request);
    arch_yield(node);
    bool complete = !request->pending && !request->deferred && request->due <= node->clock;
    if (complete)
        close_request(node, request);
    return complete;
}

void(arch_fence)(arch_node *node)
{
    arch_enter(node);
    /* A node that polls for these writes must not see them before their virtual time. */
    if (node->machine->simulation && node->unfenced) {
        arch_account_completion(node, node->puts.due);
        arch_give_way();
    }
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
