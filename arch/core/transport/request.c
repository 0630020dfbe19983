/* Requests: keeping track of split-phase operations, and waiting for them. */
#include "arch/core/channel/message_impl.h"

/* ---- Open requests ----
 *
 * Within a process a transfer is complete at once, so a missing wait would do no harm until the
 * program ran on several ranks. To catch it anywhere, a node lists what it has yet to wait for. */

/* There are seldom more than a few, and those lie in a list. The indexes take them over when there
 * are more, or when it is asked which belong to a segment or lie on a stack. */
enum { MOST_RECENT = 8 };

typedef struct {
    arch_link link;              /* among the recent, or the spare */
    const arch_request *request; /* only compared: it may lie in a frame that is gone */
    const arch_segment *segment; /* NULL for receives */
    arch_site site;
    arch_link receives;
    arch_entry by_request, by_segment;
} open_request;

void arch_requests_init(arch_node *node)
{
    arch_list_init(&node->requests.recent);
    arch_list_init(&node->requests.spare);
}

static arch_key key_of(const void *major, const void *minor)
{
    return (arch_key){(uintptr_t)major, (uintptr_t)minor};
}

static void index_recent(arch_open_requests *all)
{
    for (arch_link *at; (at = arch_list_take(&all->recent));) {
        open_request *open = ARCH_OWNER(at, open_request, link);
        arch_index_add(&all->by_request, &open->by_request, key_of(open->request, open->segment));
        if (open->segment)
            arch_index_add(&all->by_segment, &open->by_segment, key_of(open->segment, NULL));
    }
    all->recent_count = 0;
}

/* An indexed one whose request lies within so many bytes from start, or NULL. */
static open_request *indexed_within(arch_open_requests *all, const void *start, size_t bytes)
{
    arch_entry *found =
        all->by_request.root ? arch_index_from(&all->by_request, key_of(start, NULL)) : NULL;
    return found && found->key.major - (uintptr_t)start < bytes
               ? ARCH_OWNER(found, open_request, by_request)
               : NULL;
}

static open_request *find_open(arch_open_requests *all, const arch_request *request,
                               const arch_segment *segment)
{
    for (arch_link *at = all->recent.previous; at != &all->recent; at = at->previous) {
        open_request *open = ARCH_OWNER(at, open_request, link);
        if (open->request == request && open->segment == segment)
            return open;
    }
    arch_entry *found =
        all->by_request.root ? arch_index_find(&all->by_request, key_of(request, segment)) : NULL;
    return found ? ARCH_OWNER(found, open_request, by_request) : NULL;
}

static bool is_open(arch_open_requests *all, const arch_request *request)
{
    ARCH_EACH (at, &all->recent)
        if (ARCH_OWNER(at, open_request, link)->request == request)
            return true;
    return indexed_within(all, request, 1) != NULL;
}

arch_link *arch_request_open(arch_node *node, arch_request *request, const arch_segment *segment)
{
    arch_open_requests *all = &node->requests;
    arch_statics_lend(node, request, sizeof *request);
    open_request *open = find_open(all, request, segment);
    if (open)
        return &open->receives;
    if ((request->pending || request->waiters || request->deferred) && !is_open(all, request))
        ARCH_MISUSE("the request did not start as {0}, was moved, or is in use on another node");
    if (all->recent_count == MOST_RECENT)
        index_recent(all);
    arch_link *spare = arch_list_take(&all->spare);
    open =
        spare ? ARCH_OWNER(spare, open_request, link) : arch_alloc_or_abort(node, 1, sizeof *open);
    open->request = request;
    open->segment = segment;
    open->site = arch_running->site;
    arch_list_init(&open->receives);
    arch_list_append(&all->recent, &open->link);
    all->recent_count++;
    return &open->receives;
}

static void retire(arch_open_requests *all, open_request *open)
{
    if (arch_entry_is_in(&open->by_request)) {
        arch_index_remove(&all->by_request, &open->by_request);
        arch_index_remove(&all->by_segment, &open->by_segment);
    } else {
        arch_list_remove(&open->link);
        all->recent_count--;
    }
    arch_list_remove(&open->receives);
    arch_list_insert_after(&all->spare, &open->link);
}

static void close_open(arch_node *node, const arch_request *request)
{
    arch_open_requests *all = &node->requests;
    for (arch_link *at = all->recent.next, *next; at != &all->recent; at = next) {
        next = at->next;
        if (ARCH_OWNER(at, open_request, link)->request == request)
            retire(all, ARCH_OWNER(at, open_request, link));
    }
    for (open_request *open; (open = indexed_within(all, request, 1));)
        retire(all, open);
}

static inline void close_request(arch_node *node, const arch_request *request)
{
    if (node->requests.recent_count || node->requests.by_request.root)
        close_open(node, request);
}

ARCH_NORETURN static void refuse_unfinished(const open_request *open, const char *event)
{
    arch_running->site = open->site;
    ARCH_MISUSE("this split-phase transfer was not completed with arch_wait or arch_test before %s",
                event);
}

void arch_requests_check_segment(arch_node *node, const arch_segment *segment)
{
    index_recent(&node->requests);
    arch_entry *found = arch_index_find(&node->requests.by_segment, key_of(segment, NULL));
    if (found)
        refuse_unfinished(ARCH_OWNER(found, open_request, by_segment), "its segment was destroyed");
}

void arch_requests_check_thread(const arch_thread *thread)
{
    arch_node *node = thread->node;
    bool is_last = node->threads.next == node->threads.previous;
    const void *start = is_last ? NULL : thread->context->low;
    size_t bytes = is_last ? SIZE_MAX : thread->context->size;
    index_recent(&node->requests);
    for (open_request *open; (open = indexed_within(&node->requests, start, bytes));) {
        if (open->segment)
            refuse_unfinished(open, is_last ? "the node ended" : "its thread ended");
        arch_receives_withdraw(node, &open->receives);
        retire(&node->requests, open);
    }
}

/* ---- Waiting ---- */

typedef struct {
    arch_node *node;
    const arch_request *request;
} request_wait;

static void describe_request(const void *subject, arch_text *text)
{
    const request_wait *wait = subject;
    if (arch_describe_receives(wait->node, wait->request, text))
        return;
    if (is_open(&wait->node->requests, wait->request))
        arch_text_add(text, "for a split-phase operation to end");
    else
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
