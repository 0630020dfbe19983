/* Circular lists whose links live inside their items. */
#ifndef ARCH_MACHINE_LIST_IMPL_H
#define ARCH_MACHINE_LIST_IMPL_H

#include <stdbool.h>
#include <stddef.h>

/* Both an item's link and a list's head. */
typedef struct arch_link {
    struct arch_link *next, *previous;
} arch_link;

/* The object of type T whose member is at pointer. */
#define ARCH_OWNER(pointer, T, member) ((T *)(void *)((char *)(pointer)-offsetof(T, member)))

/* Visits each link; the body must stop once it removes one. */
#define ARCH_EACH(at, list) for (arch_link * (at) = (list)->next; (at) != (list); (at) = (at)->next)

static inline void arch_list_init(arch_link *list)
{
    list->next = list->previous = list;
}

static inline bool arch_list_empty(const arch_link *list)
{
    return list->next == list;
}

static inline void arch_list_insert_after(arch_link *place, arch_link *item)
{
    item->previous = place;
    item->next = place->next;
    place->next->previous = item;
    place->next = item;
}

static inline void arch_list_append(arch_link *list, arch_link *item)
{
    arch_list_insert_after(list->previous, item);
}

/* Leaves item linked to itself, so that removing it again is harmless. */
static inline void arch_list_remove(arch_link *item)
{
    item->previous->next = item->next;
    item->next->previous = item->previous;
    arch_list_init(item);
}

/* Removes and returns the first item, or NULL. */
static inline arch_link *arch_list_take(arch_link *list)
{
    arch_link *item = list->next;
    if (item == list)
        return NULL;
    list->next = item->next;
    item->next->previous = list;
    arch_list_init(item);
    return item;
}

#endif
