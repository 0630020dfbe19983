/* Objects that the nodes of a process find by a key on which they agree without talking. */
#include "arch/core/machine/machine_impl.h"

typedef struct {
    arch_entry entry;
    arch_link in_machine;
    int holders;
    alignas(ARCH_CACHE_LINE) char object[];
} arch_shared;

void *arch_shared_acquire(arch_machine *machine, uint64_t key, size_t bytes,
                          void (*init)(void *object, const void *arg), const void *arg)
{
    pthread_mutex_lock(&machine->lock);
    arch_shared *shared = (arch_shared *)arch_table_find(&machine->shared, (arch_key){key, 0});
    if (!shared && (shared = arch_alloc(NULL, 1, sizeof *shared + bytes))) {
        arch_table_add(&machine->shared, &shared->entry, (arch_key){key, 0});
        arch_list_append(&machine->all_shared, &shared->in_machine);
        if (init)
            init(shared->object, arg);
    }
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
        arch_table_remove(&machine->shared, &shared->entry);
        arch_list_remove(&shared->in_machine);
        arch_free(shared);
    }
    pthread_mutex_unlock(&machine->lock);
}

void arch_shared_free_all(arch_machine *machine)
{
    for (arch_link *at; (at = arch_list_take(&machine->all_shared));)
        arch_free(ARCH_OWNER(at, arch_shared, in_machine));
    arch_table_forget(&machine->shared);
}

uint64_t arch_shared_key(const void *object)
{
    return ARCH_OWNER(object, arch_shared, object)->entry.key.major;
}
