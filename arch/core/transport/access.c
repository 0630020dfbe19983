/* An access as its owner's process carries it out, and waiting for a counter to change. */
#include "arch/core/transport/transport_impl.h"

void arch_access_pack(const arch_access *access, void *packed)
{
    const arch_strides *shape = &access->strides;
    size_t list_bytes = arch_access_list_bytes(access);
    arch_copy(packed, access->list, list_bytes);
    if (arch_access_writes(access))
        arch_copy_rows((char *)packed + list_bytes, shape->bytes, access->local,
                       shape->local_stride, shape->rows, shape->bytes);
}

void arch_access_unpack(const arch_access *access, const void *answer)
{
    const arch_strides *shape = &access->strides;
    arch_copy_rows(access->local, shape->local_stride, answer, shape->bytes, shape->rows,
                   shape->bytes);
}

static void get(const arch_access *access, const char *remote)
{
    const arch_strides *shape = &access->strides;
    if (access->list)
        arch_copy_from_offsets(access->local, remote, access->list, shape->rows, shape->bytes);
    else
        arch_copy_rows(access->local, shape->local_stride, remote, shape->remote_stride,
                       shape->rows, shape->bytes);
}

static void put(const arch_access *access, char *remote)
{
    const arch_strides *shape = &access->strides;
    if (access->list)
        arch_copy_to_offsets(remote, access->list, access->local, shape->rows, shape->bytes);
    else
        arch_copy_rows(remote, shape->remote_stride, access->local, shape->local_stride,
                       shape->rows, shape->bytes);
}

/* With a list, each row is one element of the operation. */
static void accumulate(const arch_access *access, char *remote)
{
    const arch_builtin_op *builtin = arch_op_numbered(access->op);
    const arch_strides *shape = &access->strides;
    if (access->list) {
        builtin->combine_at(remote, access->list, access->local, shape->rows);
        return;
    }
    for (size_t row = 0; row < shape->rows; row++)
        builtin->op.combine(remote + row * shape->remote_stride,
                            access->local + row * shape->local_stride,
                            shape->bytes / builtin->op.size, NULL);
}

static void update(const arch_access *access, char *remote)
{
    if (access->kind == ARCH_ACCESS_ADD) {
        accumulate(access, remote);
        return;
    }
    int64_t *counter = (int64_t *)(void *)remote;
    int64_t before = *counter;
    if (access->kind == ARCH_ACCESS_FETCH_ADD && access->operand)
        *counter = (int64_t)((uint64_t)before + (uint64_t)access->operand);
    else if (access->kind == ARCH_ACCESS_COMPARE_SWAP && before == access->expected)
        *counter = access->operand;
    memcpy(access->local, &before, sizeof before);
}

/* A guard is held only briefly, and perhaps by another process. */
static void lock(arch_guard *guard)
{
    enum { SPINS_PER_OFFER = 128 };
    for (unsigned spins = 1; atomic_exchange_explicit(&guard->held, true, memory_order_acquire);)
        for (; atomic_load_explicit(&guard->held, memory_order_relaxed); arch_relax())
            if (spins++ % SPINS_PER_OFFER == 0)
                sched_yield();
}

static void unlock(arch_guard *guard)
{
    atomic_store_explicit(&guard->held, false, memory_order_release);
}

/* The CPU foresees a long run of memory, but not the next of many short rows. These are asked for
 * together, as many as the first-level cache holds, and before the guard is taken. */
static void prefetch_rows(const arch_strides *shape, const char *remote)
{
    enum { MOST_BYTES = 32 << 10 };
    if (shape->rows < 2 || shape->remote_stride <= shape->bytes)
        return;
    for (size_t row = 0; row < shape->rows && (row + 1) * shape->bytes <= MOST_BYTES; row++)
        for (size_t at = 0; at < shape->bytes; at += ARCH_CACHE_LINE)
            arch_prefetch_to_write(remote + row * shape->remote_stride + at);
}

static bool apply_atomic(const arch_access *access, char *remote, arch_guard *guard)
{
    prefetch_rows(&access->strides, remote);
    lock(guard);
    update(access, remote);
    bool watched = guard->watched;
    guard->watched = false;
    unlock(guard);
    return watched;
}

bool arch_access_apply_at(const arch_access *access, char *remote, arch_guard *guard)
{
    if (access->kind == ARCH_ACCESS_GET)
        get(access, remote);
    else if (access->kind == ARCH_ACCESS_PUT)
        put(access, remote);
    else
        return apply_atomic(access, remote, guard);
    return false;
}

static arch_guard *guard_of(arch_machine *machine, int node)
{
    return machine->guards ? &machine->guards[node] : &machine->homes[node].node->guard;
}

void arch_access_apply(arch_machine *machine, const arch_access *access)
{
    if (arch_access_apply_at(access, access->remote, guard_of(machine, access->owner))) {
        arch_node *owner = machine->homes[access->owner].node;
        arch_post(owner->worker, &owner->counter_changed);
    }
}

static void wake_watchers(arch_event *event)
{
    arch_wake_all(&ARCH_OWNER(event, arch_node, counter_changed)->counter_watchers);
}

void arch_atomics_init(arch_node *node)
{
    node->counter_changed.handle = wake_watchers;
}

typedef struct {
    const int64_t *counter;
    int64_t wanted;
} counter_wait;

static void describe_counter(const void *subject, arch_text *text)
{
    const counter_wait *wait = subject;
    arch_text_add(text, "for a signal: its counter is at %lld of %lld", (long long)*wait->counter,
                  (long long)wait->wanted);
    if (*wait->counter >= wait->wanted)
        arch_text_add(text, ", but a plain put or store wakes nobody (arch_put_signal does)");
}

int64_t arch_counter_await(arch_node *node, const int64_t *counter, int64_t value)
{
    arch_guard *guard = guard_of(node->machine, node->id);
    for (counter_wait wait = {counter, value};;) {
        lock(guard);
        int64_t seen = *counter;
        /* With watchers already there, the event is either asked for or on its way. */
        if (seen < value && !node->counter_watchers)
            guard->watched = true;
        unlock(guard);
        if (seen >= value)
            return seen;
        arch_block_among(&node->counter_watchers, describe_counter, &wait);
    }
}
