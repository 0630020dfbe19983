#include "arch/core/machine/machine_impl.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, LARGE = 64 << 10 };

/* Stands just before the memory that the caller sees. */
typedef struct {
    arch_link in_node;
    const arch_node *node; /* or NULL */
    void *start;           /* as calloc gave it */
    size_t counted;
    void (*finalize)(void *);
} header;

/* The system grants more memory than it has, and kills the process that touches it. Counting large
 * allocations turns that into an error beforehand. */
static ARCH_SHARED atomic_size_t counted_in_process;

static header *header_of(void *memory)
{
    return (header *)memory - 1;
}

static void prefer_huge_pages(char *memory, size_t bytes)
{
    (void)memory, (void)bytes;
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)memory % ARCH_HUGE_PAGE;
    if (bytes >= skipped + ARCH_HUGE_PAGE)
        madvise(memory + skipped, (bytes - skipped) / ARCH_HUGE_PAGE * ARCH_HUGE_PAGE,
                MADV_HUGEPAGE);
#endif
}

static void refuse(size_t bytes, size_t held)
{
    arch_error_set(ARCH_ENOMEM,
                   "out of memory: cannot allocate %zu bytes with over %zu in use, when this "
                   "process may have %zu",
                   bytes, held, arch_memory_limit());
}

bool arch_memory_reserve(size_t bytes)
{
    size_t limit = arch_host_memory();
    size_t held = atomic_load(&counted_in_process);
    do {
        if (bytes > limit - held) {
            refuse(bytes, held);
            return false;
        }
    } while (!atomic_compare_exchange_weak(&counted_in_process, &held, held + bytes));
    return true;
}

void arch_memory_release(size_t bytes)
{
    atomic_fetch_sub(&counted_in_process, bytes);
}

void *arch_alloc_unchecked(arch_node *node, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        arch_error_set(ARCH_ENOMEM, "out of memory: cannot allocate %zu times %zu bytes", count,
                       size);
        return NULL;
    }
    size_t counted = bytes >= LARGE ? bytes : 0;
    if (counted && !arch_memory_reserve(counted))
        return NULL;
    char *start = calloc(1, sizeof(header) + ALIGNMENT + bytes);
    if (!start) {
        refuse(bytes, atomic_fetch_sub(&counted_in_process, counted) - counted);
        return NULL;
    }
    char *memory = start + sizeof(header);
    memory += -(uintptr_t)memory % ALIGNMENT;
    prefer_huge_pages(memory, bytes);

    header *head = header_of(memory);
    *head = (header){.node = node, .start = start, .counted = counted};
    arch_list_init(&head->in_node);
    if (node)
        arch_list_append(&node->allocations, &head->in_node);
    return memory;
}

void *arch_alloc(arch_node *node, size_t count, size_t size)
{
    /* Not arch_enter: a caller may hold memory that it has yet to hand to a finalizer. */
    if (node && arch_running && arch_running->node != node)
        arch_refuse_entry(node);
    return arch_alloc_unchecked(node, count, size);
}

void *arch_alloc_or_abort(arch_node *node, size_t count, size_t size)
{
    void *memory = arch_alloc(node, count, size);
    if (!memory)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    return memory;
}

static void finalize_once(header *head)
{
    void (*function)(void *) = head->finalize;
    head->finalize = NULL;
    if (function)
        function(head + 1);
}

void arch_free(void *memory)
{
    if (!memory)
        return;
    header *head = header_of(memory);
    /* By worker and not by node, since a handler runs on the stack of any thread of the worker. */
    if (head->node && arch_running && head->node->worker != arch_this_worker)
        ARCH_MISUSE("arch_free was given memory of node %d; what another node is to free must be "
                    "allocated with a NULL node",
                    head->node->id);
    finalize_once(head);
    arch_list_remove(&head->in_node);
    if (head->counted)
        arch_memory_release(head->counted);
    free(head->start);
}

void arch_on_free(void *memory, void (*finalize)(void *memory))
{
    ARCH_REQUIRE(memory);
    header_of(memory)->finalize = finalize;
}

void arch_memory_finalize_all(arch_node *node)
{
    /* A finalizer may free other allocations, so the place in the list is kept by a link. */
    arch_link *all = &node->allocations;
    arch_link place;
    arch_list_append(all, &place);
    while (place.previous != all) {
        arch_link *next = place.previous;
        arch_list_remove(&place);
        arch_list_insert_after(next->previous, &place);
        finalize_once(ARCH_OWNER(next, header, in_node));
    }
    arch_list_remove(&place);
}

void arch_memory_free_all(arch_node *node)
{
    for (arch_link *at; (at = arch_list_take(&node->allocations));)
        arch_free(ARCH_OWNER(at, header, in_node) + 1);
}

typedef struct {
    arch_entry in_node;
    size_t bytes;
    alignas(ALIGNMENT) char storage[];
} local_entry;

void *arch_local(arch_node *node, const void *key, size_t bytes)
{
    arch_enter(node);
    arch_key address = {(uintptr_t)key, 0};
    local_entry *entry = (local_entry *)arch_table_find(&node->locals, address);
    if (!entry) {
        size_t total = bytes < PTRDIFF_MAX ? sizeof *entry + bytes : bytes;
        entry = arch_alloc_or_abort(node, 1, total);
        entry->bytes = bytes;
        arch_table_add(&node->locals, &entry->in_node, address);
    }
    if (bytes > entry->bytes)
        ARCH_MISUSE("asked for %zu bytes of node-local storage that was made with %zu", bytes,
                    entry->bytes);
    return entry->storage;
}

void *arch_scratch(arch_node *node, size_t bytes)
{
    arch_enter(node);
    arch_worker *worker = node->worker;
    if (!worker->scratch || bytes > worker->scratch_bytes) {
        arch_free(worker->scratch);
        worker->scratch = NULL; /* in case the next line ends the run */
        worker->scratch = arch_alloc_or_abort(NULL, 1, bytes);
        worker->scratch_bytes = bytes;
    }
    return worker->scratch;
}
