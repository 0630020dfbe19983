/* An access as its owner's process carries it out, and waiting for a counter to change. */
#include "arch/base/op.h"
#include "arch/core/transport/transport_impl.h"

static void copy_rows(char *to, size_t to_stride, const char *from, size_t from_stride,
                      const arch_strides *shape)
{
    if (to_stride == shape->bytes && from_stride == shape->bytes) {
        arch_copy(to, from, shape->rows * shape->bytes);
        return;
    }
    for (size_t row = 0; row < shape->rows; row++)
        arch_copy(to + row * to_stride, from + row * from_stride, shape->bytes);
}

void arch_access_pack(const arch_access *access, void *packed)
{
    const arch_strides *shape = &access->strides;
    copy_rows(packed, shape->bytes, access->local, shape->local_stride, shape);
}

void arch_access_unpack(const arch_access *access, const void *packed)
{
    const arch_strides *shape = &access->strides;
    copy_rows(access->local, shape->local_stride, packed, shape->bytes, shape);
}

static void update(const arch_access *access)
{
    if (access->kind == ARCH_ACCESS_ADD) {
        const arch_op *sum = arch_sum(access->type);
        sum->combine(access->remote, access->local, access->strides.bytes / sum->size, sum->self);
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
    const arch_strides *shape = &access->strides;
    if (access->kind == ARCH_ACCESS_GET)
        copy_rows(access->local, shape->local_stride, access->remote, shape->remote_stride, shape);
    else if (access->kind == ARCH_ACCESS_PUT)
        copy_rows(access->remote, shape->remote_stride, access->local, shape->local_stride, shape);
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
