/* Memory that the processes of one host share, and the two things that are built in it: rings for
 * short packets, and a heap for the blocks of segments. */
#ifndef ARCH_CORE_TRANSPORT_REGION_IMPL_H
#define ARCH_CORE_TRANSPORT_REGION_IMPL_H

#include "arch/core/machine/machine_impl.h"

/* ---- region.c ---- */

/* A region as its owner knows it, which is also all that another process needs to map it. */
typedef struct {
    char *start; /* aligned to a huge page; NULL if there is no region */
    size_t bytes;
    uint64_t device, inode;
    int32_t process, descriptor;
} arch_region;

/* The largest region worth making if a process is to map so many, or 0 if the system would count
 * untouched pages against a limit, or might refuse a page when it is touched. */
size_t arch_region_limit(int regions);

/* Makes a zeroed region, which takes memory only where it is touched. False if that is refused. */
bool arch_region_create(arch_region *region, size_t bytes);

/* Maps the region of another process, which has not sealed it yet. NULL if that is refused. */
char *arch_region_map(const arch_region *region);

/* Lets no further process map the caller's region. */
void arch_region_seal(const arch_region *region);

/* Undoes either kind of mapping. Accepts NULL. */
void arch_region_unmap(char *start, size_t bytes);

/* ---- ring.c ---- */

/* One end of a queue of records from one process to another. Each end serves one thread at a time,
 * except that any thread may peek. */
typedef struct {
    struct arch_ring_memory *memory;
    size_t capacity;         /* a power of two */
    uint64_t written, limit; /* the writer's: its position, and how far it knows there is room */
    uint64_t cleared;        /* a position ahead whose length the writer has set to zero */
} arch_ring;

/* The zeroed bytes that a ring needs, and the longest record that it takes. */
size_t arch_ring_bytes(size_t capacity);
size_t arch_ring_longest(size_t capacity);

/* Room for a record of one byte or more, or NULL if the ring is too full. Committing the same
 * number of bytes shows it to the reader. */
char *arch_ring_reserve(arch_ring *ring, size_t bytes);
void arch_ring_commit(arch_ring *ring, size_t bytes);

/* The oldest record, aligned to 8 bytes, or NULL. It stays until it is dropped. */
const char *arch_ring_peek(const arch_ring *ring, size_t *bytes);
void arch_ring_drop(arch_ring *ring, size_t bytes);

/* ---- heap.c ---- */

/* Any thread of the owning process may use a heap. */
typedef struct arch_heap {
    pthread_mutex_t lock;
    char *start;
    size_t bytes;
    arch_link chunks, gaps; /* all chunks by address, and the free ones */
} arch_heap;

/* The memory is zeroed, lies in the caller's own region, and is a whole number of huge pages. */
void arch_heap_open(arch_heap *heap, char *start, size_t bytes);
void arch_heap_close(arch_heap *heap);

/* A block aligned to 64 bytes, which counts against the process's memory as arch_alloc's do. NULL
 * if there is no room. Its pages are not touched until arch_heap_clear zeroes it. */
void *arch_heap_take(arch_heap *heap, size_t bytes);
void arch_heap_clear(void *block);
void arch_heap_give_back(arch_heap *heap, void *block);

static inline bool arch_heap_holds(const arch_heap *heap, const void *block)
{
    return heap && (uintptr_t)block - (uintptr_t)heap->start < heap->bytes;
}

#endif
