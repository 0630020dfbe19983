/* A heap is a row of chunks, each a block or a gap, and no two gaps are neighbours. */
#include "arch/core/transport/region_impl.h"

#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* since Linux 6.1; an older one refuses it */
#endif

/* Fresh pages are dear, so a gap keeps its own until they come to so many bytes. */
enum { MOST_KEPT = 32 << 20 };

typedef struct {
    alignas(ARCH_CACHE_LINE) arch_link in_chunks;
    arch_link in_gaps; /* linked to itself in a block */
    size_t bytes;      /* with this header */
    size_t used;       /* of those; the rest are known to be zero */
    size_t counted;
} chunk;

static void add_gap(arch_heap *heap, arch_link *after, char *start, size_t bytes, size_t used)
{
    chunk *gap = (chunk *)(void *)start;
    *gap = (chunk){.bytes = bytes, .used = used > sizeof *gap ? used : sizeof *gap};
    arch_list_insert_after(after, &gap->in_chunks);
    arch_list_append(&heap->gaps, &gap->in_gaps);
}

void arch_heap_open(arch_heap *heap, char *start, size_t bytes)
{
    *heap = (arch_heap){.lock = PTHREAD_MUTEX_INITIALIZER, .start = start, .bytes = bytes};
    arch_list_init(&heap->chunks);
    arch_list_init(&heap->gaps);
    add_gap(heap, &heap->chunks, start, bytes, 0);
}

void arch_heap_close(arch_heap *heap)
{
    ARCH_EACH (at, &heap->chunks)
        arch_memory_release(ARCH_OWNER(at, chunk, in_chunks)->counted);
    pthread_mutex_destroy(&heap->lock);
}

static chunk *carve(arch_heap *heap, size_t bytes)
{
    ARCH_EACH (at, &heap->gaps) {
        chunk *gap = ARCH_OWNER(at, chunk, in_gaps);
        if (gap->bytes < bytes)
            continue;
        size_t used = arch_least(gap->used, bytes);
        arch_list_remove(at);
        if (gap->bytes > bytes)
            add_gap(heap, &gap->in_chunks, (char *)gap + bytes, gap->bytes - bytes,
                    gap->used - used);
        gap->bytes = bytes;
        gap->used = used;
        return gap;
    }
    return NULL;
}

void *arch_heap_take(arch_heap *heap, size_t bytes)
{
    if (bytes >= heap->bytes || !arch_memory_reserve(bytes))
        return NULL;
    /* Even an empty block has a line, so that its address lies in the heap. */
    size_t lines = (bytes + !bytes + sizeof(chunk) - 1) / sizeof(chunk);
    pthread_mutex_lock(&heap->lock);
    chunk *block = carve(heap, (1 + lines) * sizeof(chunk));
    if (block)
        block->counted = bytes;
    pthread_mutex_unlock(&heap->lock);
    if (!block)
        arch_memory_release(bytes);
    return block ? block + 1 : NULL;
}

/* Shared memory gets huge pages only on request, and only where it has a small one already. */
static void prefer_huge_pages(chunk *block)
{
    char *end = (char *)block + block->bytes;
    for (char *at = (char *)(block + 1); at < end;) {
        char *page = at - (uintptr_t)at % ARCH_HUGE_PAGE;
        *(volatile char *)at = 0;
        madvise(page, ARCH_HUGE_PAGE, MADV_COLLAPSE);
        at = page + ARCH_HUGE_PAGE;
    }
}

void arch_heap_clear(void *block)
{
    chunk *head = (chunk *)block - 1;
    if (head->bytes >= ARCH_HUGE_PAGE / 8)
        prefer_huge_pages(head);
    memset(block, 0, head->used - sizeof *head);
}

static chunk *gap_at(arch_heap *heap, arch_link *at)
{
    chunk *found = at == &heap->chunks ? NULL : ARCH_OWNER(at, chunk, in_chunks);
    return found && !arch_list_empty(&found->in_gaps) ? found : NULL;
}

static void merge(chunk *lower, chunk *upper)
{
    lower->used = lower->bytes + upper->used;
    lower->bytes += upper->bytes;
    arch_list_remove(&upper->in_chunks);
    arch_list_remove(&upper->in_gaps);
}

/* Returns the gap's whole huge pages to the system. */
static void trim(chunk *gap)
{
    char *start = (char *)(gap + 1);
    char *end = (char *)gap + gap->used;
    char *first = start + -(uintptr_t)start % ARCH_HUGE_PAGE;
    char *last = end - (uintptr_t)end % ARCH_HUGE_PAGE;
    if (madvise(first, (size_t)(last - first), MADV_REMOVE) != 0)
        return;
    memset(last, 0, (size_t)(end - last));
    gap->used = (size_t)(first - (char *)gap);
}

void arch_heap_give_back(arch_heap *heap, void *block)
{
    chunk *gap = (chunk *)block - 1;
    pthread_mutex_lock(&heap->lock);
    arch_memory_release(gap->counted);
    gap->counted = 0;
    gap->used = gap->bytes;
    arch_list_insert_after(&heap->gaps, &gap->in_gaps); /* to be used again first */
    chunk *upper = gap_at(heap, gap->in_chunks.next);
    chunk *lower = gap_at(heap, gap->in_chunks.previous);
    if (upper)
        merge(gap, upper);
    if (lower) {
        merge(lower, gap);
        gap = lower;
    }
    if (gap->used >= MOST_KEPT)
        trim(gap);
    pthread_mutex_unlock(&heap->lock);
}
