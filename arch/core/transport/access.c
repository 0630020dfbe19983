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

static void get(const arch_access *access)
{
    const arch_strides *shape = &access->strides;
    if (access->list)
        arch_copy_from_offsets(access->local, access->remote, access->list, shape->rows,
                               shape->bytes);
    else
        arch_copy_rows(access->local, shape->local_stride, access->remote, shape->remote_stride,
                       shape->rows, shape->bytes);
}

static void put(const arch_access *access)
{
    const arch_strides *shape = &access->strides;
    if (access->list)
        arch_copy_to_offsets(access->remote, access->list, access->local, shape->rows,
                             shape->bytes);
    else
        arch_copy_rows(access->remote, shape->remote_stride, access->local, shape->local_stride,
                       shape->rows, shape->bytes);
}

/* With a list, each row is one element of the operation. Without one, there is one row. */
static void accumulate(const arch_access *access)
{
    const arch_builtin_op *builtin = arch_op_numbered(access->op);
    if (access->list)
        builtin->combine_at(access->remote, access->list, access->local, access->strides.rows);
    else
        builtin->op.combine(access->remote, access->local, access->strides.bytes / builtin->op.size,
                            NULL);
}

static void update(const arch_access *access)
{
    if (access->kind == ARCH_ACCESS_ADD) {
        accumulate(access);
        return;
    }
    int64_t *counter = (int64_t *)(void *)access->remote;
    int64_t before = *counter;
    if (access->kind == ARCH_ACCESS_FETCH_ADD && access->operand)
        *counter = (int64_t)((uint64_t)before + (uint64_t)access->operand);
    else if (access->kind == ARCH_ACCESS_COMPARE_SWAP && before == access->expected)
        *counter = access->operand;
    memcpy(access->local, &before, sizeof before);
}

static void apply_atomic(arch_node *owner, const arch_access *access)
{
    pthread_mutex_lock(&owner->atomic_lock);
    update(access);
    bool watched = owner->watched;
    owner->watched = false;
    pthread_mutex_unlock(&owner->atomic_lock);
    if (watched)
        arch_post(owner->worker, &owner->counter_changed);
}

void arch_access_apply(arch_machine *machine, const arch_access *access)
{
    if (access->kind == ARCH_ACCESS_GET)
        get(access);
    else if (access->kind == ARCH_ACCESS_PUT)
        put(access);
    else
        apply_atomic(machine->homes[access->owner].node, access);
}

static void wake_watchers(arch_event *event)
{
    arch_wake_all(&ARCH_OWNER(event, arch_node, counter_changed)->counter_watchers);
}

void arch_atomics_init(arch_node *node)
{
    pthread_mutex_init(&node->atomic_lock, NULL);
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
    for (counter_wait wait = {counter, value};;) {
        pthread_mutex_lock(&node->atomic_lock);
        int64_t seen = *counter;
        /* With watchers already there, the event is either asked for or on its way. */
        if (seen < value && !node->counter_watchers)
            node->watched = true;
        pthread_mutex_unlock(&node->atomic_lock);
        if (seen >= value)
            return seen;
        arch_block_among(&node->counter_watchers, describe_counter, &wait);
    }
}
