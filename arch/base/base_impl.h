/* The vocabulary that every other folder of the runtime is written in. */
#ifndef ARCH_BASE_BASE_IMPL_H
#define ARCH_BASE_BASE_IMPL_H

#include "arch/base/op.h"
#include "arch/base/try_impl.h"

#include <stdarg.h>
#include <string.h>

static inline size_t arch_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* ---- Failures (error.c) ---- */

enum { ARCH_MESSAGE_SIZE = 8192 };

/* The record of a failure. */
typedef struct {
    arch_status status;
    int node;
    arch_error_detail detail;
    size_t cause; /* where in message the cause begins */
    char message[ARCH_MESSAGE_SIZE];
} arch_failure;

/* The caller's record, for writing; see arch_error_status. */
arch_failure *arch_own_failure(void);

/* Makes sure that the caller's record explains status, which who has returned. */
arch_failure *arch_explained_failure(arch_status status, const char *who);

/* How errors reach a run, which lies above them. A worker sets this for its pthread. */
typedef struct {
    /* The running node's record and number, or NULL if no node is running. */
    arch_failure *(*record)(int *node);
    /* Ends the run, and returns only if no node is running. */
    void (*abort)(arch_status status, const char *format, va_list arguments);
} arch_error_ops;
extern _Thread_local const arch_error_ops *arch_error_handler;

/* ---- Text built piece by piece in a buffer of fixed size, and cut off when that is full ---- */

typedef struct {
    char *start;
    size_t size, length;
} arch_text;

arch_text arch_text_in(char *buffer, size_t size);
void arch_text_add(arch_text *text, const char *format, ...) ARCH_PRINTF(2);
void arch_text_add_list(arch_text *text, const char *format, va_list arguments);

/* The end of a name that is longer than so many bytes, from the start of a UTF-8 character. */
const char *arch_tail_of(const char *name, size_t bytes);

/* Adds "node 3" or "nodes 0-2, 5" for an ascending list. */
void arch_text_add_nodes(arch_text *text, const int *nodes, int count);

/* ---- Circular lists whose links live inside their items ---- */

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

/* ---- The built-in operations (op.c) ---- */

typedef struct {
    arch_op op;
    size_t alignment;
    /* Combines each of count values, in order, into the element at its offset in bytes. */
    void (*combine_at)(char *base, const size_t *offsets, const void *values, size_t count);
} arch_builtin_op;

/* An operation's number, which unlike its address is the same on every rank; ARCH_NONE if it is a
 * program's own. The second function is the inverse. */
int arch_op_number(const arch_op *op);
const arch_builtin_op *arch_op_numbered(int number);

/* ---- Copies of many pieces (copy.c); strides and offsets are in bytes ---- */

void arch_copy_rows(void *to, size_t to_stride, const void *from, size_t from_stride, size_t rows,
                    size_t bytes);

/* Between count elements that lie side by side, and those at offsets from base. */
void arch_copy_from_offsets(void *to, const void *base, const size_t *offsets, size_t count,
                            size_t size);
void arch_copy_to_offsets(void *base, const size_t *offsets, const void *from, size_t count,
                          size_t size);

/* ---- Items by key, whose entries live inside them too (index.c) ----
 *
 * An index keeps its keys in order, and a table is quicker for having none. Both start as zeros,
 * never fail, and keep the entries of one key oldest first. Even a search changes them. */

typedef struct {
    uint64_t major, minor;
} arch_key;

typedef struct arch_entry {
    arch_key key;
    struct arch_entry *children[2]; /* of the oldest with its key */
    arch_link alike;
    enum { ARCH_ENTRY_OUT, ARCH_ENTRY_OLDEST, ARCH_ENTRY_LATER } standing;
} arch_entry;

typedef struct {
    arch_entry *root; /* NULL if it is empty */
} arch_index;

typedef struct {
    arch_index *buckets;
    size_t mask, keys;
    arch_index only; /* until there are buckets */
} arch_table;

/* The oldest entry with this key, and with the least key from this one on; or NULL. */
arch_entry *arch_index_find(arch_index *index, arch_key key);
arch_entry *arch_index_from(arch_index *index, arch_key key);

static inline bool arch_keys_equal(arch_key a, arch_key b)
{
    return a.major == b.major && a.minor == b.minor;
}

/* The slow halves of the two that follow, which serve a queue at the root themselves. */
void arch_index_add_to_others(arch_index *index, arch_entry *entry);
void arch_index_remove_from_others(arch_index *index, arch_entry *entry);

static inline void arch_index_add(arch_index *index, arch_entry *entry, arch_key key)
{
    arch_entry *root = index->root;
    entry->key = key;
    if (!root) {
        *entry = (arch_entry){key, {NULL, NULL}, {&entry->alike, &entry->alike}, ARCH_ENTRY_OLDEST};
        index->root = entry;
    } else if (arch_keys_equal(root->key, key)) {
        entry->standing = ARCH_ENTRY_LATER;
        arch_list_append(&root->alike, &entry->alike);
    } else {
        arch_index_add_to_others(index, entry);
    }
}

/* Does nothing to an entry that is zeroed, or has been removed. */
static inline void arch_index_remove(arch_index *index, arch_entry *entry)
{
    if (index->root == entry && !arch_list_empty(&entry->alike)) {
        arch_entry *heir = index->root = ARCH_OWNER(entry->alike.next, arch_entry, alike);
        heir->standing = ARCH_ENTRY_OLDEST;
        memcpy(heir->children, entry->children, sizeof heir->children);
        arch_list_remove(&entry->alike);
    } else if (index->root == entry && !entry->children[0]) {
        index->root = entry->children[1];
    } else if (entry->standing != ARCH_ENTRY_OUT) {
        arch_index_remove_from_others(index, entry);
    }
    entry->standing = ARCH_ENTRY_OUT;
}

/* The oldest entry with the least key, or NULL. */
static inline arch_entry *arch_index_first(arch_index *index)
{
    return index->root && index->root->children[0] ? arch_index_from(index, (arch_key){0, 0})
                                                   : index->root;
}

static inline bool arch_entry_is_in(const arch_entry *entry)
{
    return entry->standing != ARCH_ENTRY_OUT;
}

void arch_table_add(arch_table *table, arch_entry *entry, arch_key key);
void arch_table_remove(arch_table *table, arch_entry *entry);
arch_entry *arch_table_find(arch_table *table, arch_key key);

/* Frees the table's own memory, and leaves it empty without touching the entries. */
void arch_table_forget(arch_table *table);

/* ---- Small helpers ---- */

enum { ARCH_LONG_COPY = 512 << 10 };
void arch_copy_long(char *to, const char *from, size_t bytes);

/* memmove, where no bytes may come with a NULL pointer. */
static inline void arch_copy(void *to, const void *from, size_t bytes)
{
    if (!bytes || to == from)
        return;
    if (bytes > ARCH_LONG_COPY)
        arch_copy_long(to, from, bytes);
    else
        memmove(to, from, bytes);
}

/* Mixes value into a key or a digest. */
static inline uint64_t arch_mix(uint64_t digest, uint64_t value)
{
    uint64_t z = digest * 0x9E3779B97F4A7C15U + value + 1;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static inline uint64_t arch_mix_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = digest * 0x100000001B3U ^ (unsigned char)*text;
    return arch_mix(digest, 0);
}

#endif
