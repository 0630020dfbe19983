/* Objects that the nodes of a process find by a key on which they agree without talking. */
#include "arch/core/machine/machine_impl.h"

typedef struct arch_shared {
    struct arch_shared *next;
    uint64_t key;
    int holders;
    alignas(ARCH_CACHE_LINE) char object[];
} arch_shared;

/* The pointer that leads to the object with this key, or that would. */
static arch_shared **find(arch_machine *machine, uint64_t key)
{
    arch_shared **at = &machine->shared[key % ARCH_SHARED_BUCKETS];
    while (*at && (*at)->key != key)
        at = &(*at)->next;
    return at;
}

void *arch_shared_acquire(arch_machine *machine, uint64_t key, size_t bytes,
                          void (*init)(void *object, const void *arg), const void *arg)
{
    pthread_mutex_lock(&machine->lock);
    arch_shared **at = find(machine, key);
    if (!*at && (*at = arch_alloc(NULL, 1, sizeof(arch_shared) + bytes))) {
        (*at)->key = key;
        if (init)
            init((*at)->object, arg);
    }
    arch_shared *shared = *at;
    if (shared)
        shared->holders++;
    pthread_mutex_unlock(&machine->lock);
    return shared ? shared->object : NULL;
}

void arch_shared_release(arch_machine *machine, void *object)
{
    if (!object)
        return;
    arch_shared *shared = ARCH_OWNER(object, arch_shared, object);
    pthread_mutex_lock(&machine->lock);
    if (--shared->holders == 0) {
        *find(machine, shared->key) = shared->next;
        arch_free(shared);
    }
    pthread_mutex_unlock(&machine->lock);
}

void arch_shared_free_all(arch_machine *machine)
{
    for (int bucket = 0; bucket < ARCH_SHARED_BUCKETS; bucket++) {
        for (arch_shared *shared = machine->shared[bucket], *next; shared; shared = next) {
            next = shared->next;
            arch_free(shared);
        }
    }
}

uint64_t arch_shared_key(const void *object)
{
    return ARCH_OWNER(object, arch_shared, object)->key;
}
