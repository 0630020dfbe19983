/* A record starts a cache line with its length, which is written last and is zero until then. So a
 * short record reaches its reader as one line. Positions only grow. A record never wraps round: it
 * runs on into spare room after the ring's end. */
#include "arch/core/transport/region_impl.h"

typedef struct {
    _Atomic uint64_t bytes;
    char data[];
} record;

struct arch_ring_memory {
    _Atomic uint64_t read;
    alignas(2 * ARCH_CACHE_LINE) char records[]; /* CPUs fetch lines in pairs */
};

static size_t room_for(size_t bytes)
{
    return (sizeof(record) + bytes + ARCH_CACHE_LINE - 1) / ARCH_CACHE_LINE * ARCH_CACHE_LINE;
}

static record *record_at(const arch_ring *ring, uint64_t position)
{
    return (record *)(void *)(ring->memory->records + (position & (ring->capacity - 1)));
}

size_t arch_ring_bytes(size_t capacity)
{
    return sizeof(struct arch_ring_memory) + capacity + capacity / 4;
}

size_t arch_ring_longest(size_t capacity)
{
    return capacity / 4 - sizeof(record);
}

static bool has_room(arch_ring *ring, uint64_t position)
{
    if (position >= ring->limit)
        ring->limit =
            atomic_load_explicit(&ring->memory->read, memory_order_acquire) + ring->capacity;
    return position < ring->limit;
}

/* What lies there from the last lap must not pass for the length of a record. */
static void clear(arch_ring *ring, uint64_t position)
{
    if (ring->cleared != position)
        atomic_store_explicit(&record_at(ring, position)->bytes, 0, memory_order_relaxed);
    ring->cleared = position;
}

char *arch_ring_reserve(arch_ring *ring, size_t bytes)
{
    uint64_t next = ring->written + room_for(bytes);
    if (!has_room(ring, next + ARCH_CACHE_LINE))
        return NULL;
    clear(ring, next);
    return record_at(ring, ring->written)->data;
}

void arch_ring_commit(arch_ring *ring, size_t bytes)
{
    atomic_store_explicit(&record_at(ring, ring->written)->bytes, bytes, memory_order_release);
    ring->written += room_for(bytes);
    clear(ring, ring->written + ARCH_CACHE_LINE); /* so that a short record need not wait for it */
}

const char *arch_ring_peek(const arch_ring *ring, size_t *bytes)
{
    record *oldest =
        record_at(ring, atomic_load_explicit(&ring->memory->read, memory_order_relaxed));
    *bytes = atomic_load_explicit(&oldest->bytes, memory_order_acquire);
    return *bytes ? oldest->data : NULL;
}

void arch_ring_drop(arch_ring *ring, size_t bytes)
{
    uint64_t read = atomic_load_explicit(&ring->memory->read, memory_order_relaxed);
    atomic_store_explicit(&ring->memory->read, read + room_for(bytes), memory_order_release);
}
