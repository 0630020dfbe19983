/* An index is a splay tree (Sleator and Tarjan, 1985): each search brings its key to the root. So
 * a few entries cost no more than in a list, and keys that are used in their order, or in the
 * reverse, take constant time. A table is a hash table with an index in each bucket. */
#include "arch/base/base_impl.h"

#include <stdlib.h>

enum { BELOW, ABOVE };
enum { LEAST_BUCKETS = 32, KEYS_IN_ONE_BUCKET = 4 };

/* On which side of an entry a different key belongs. */
static int side_of(const arch_entry *entry, arch_key key)
{
    return key.major != entry->key.major ? key.major > entry->key.major
                                         : key.minor > entry->key.minor;
}

/* Returns the new root, which has the key or else is one of its two neighbours. */
static arch_entry *splay(arch_entry *root, arch_key key)
{
    arch_entry *passed[2] = {NULL, NULL}; /* trees of what lies below and above the key */
    arch_entry **hooks[2] = {&passed[BELOW], &passed[ABOVE]};
    while (!arch_keys_equal(root->key, key)) {
        int side = side_of(root, key);
        arch_entry *child = root->children[side];
        if (child && !arch_keys_equal(child->key, key) && side_of(child, key) == side) {
            root->children[side] = child->children[!side];
            child->children[!side] = root;
            root = child;
            child = root->children[side];
        }
        if (!child)
            break;
        *hooks[!side] = root;
        hooks[!side] = &root->children[side];
        root = child;
    }
    for (int side = BELOW; side <= ABOVE; side++) {
        *hooks[side] = root->children[side];
        root->children[side] = passed[side];
    }
    return root;
}

arch_entry *arch_index_find(arch_index *index, arch_key key)
{
    if (index->root && !arch_keys_equal(index->root->key, key))
        index->root = splay(index->root, key);
    return index->root && arch_keys_equal(index->root->key, key) ? index->root : NULL;
}

arch_entry *arch_index_from(arch_index *index, arch_key key)
{
    if (arch_index_find(index, key) || !index->root || side_of(index->root, key) == BELOW)
        return index->root;
    arch_entry **above = &index->root->children[ABOVE];
    if (*above)
        *above = splay(*above, key);
    return *above;
}

/* For an entry whose key has just been searched for in vain. */
static void make_root(arch_index *index, arch_entry *entry)
{
    arch_entry *root = index->root;
    entry->children[BELOW] = entry->children[ABOVE] = NULL;
    if (root) {
        int side = side_of(root, entry->key);
        entry->children[side] = root->children[side];
        entry->children[!side] = root;
        root->children[side] = NULL;
    }
    index->root = entry;
}

void arch_index_add_to_others(arch_index *index, arch_entry *entry)
{
    if (arch_index_find(index, entry->key)) {
        arch_index_add(index, entry, entry->key);
        return;
    }
    entry->standing = ARCH_ENTRY_OLDEST;
    arch_list_init(&entry->alike);
    make_root(index, entry);
}

static void remove_root(arch_index *index)
{
    arch_entry *root = index->root;
    index->root = root->children[ABOVE];
    if (root->children[BELOW]) {
        index->root = splay(root->children[BELOW], root->key);
        index->root->children[ABOVE] = root->children[ABOVE];
    }
}

void arch_index_remove_from_others(arch_index *index, arch_entry *entry)
{
    if (entry->standing == ARCH_ENTRY_LATER) {
        arch_list_remove(&entry->alike);
        return;
    }
    arch_index_find(index, entry->key);
    if (arch_list_empty(&entry->alike))
        remove_root(index);
    else
        arch_index_remove(index, entry);
}

/* ---- Tables ---- */

static arch_index *bucket_of(arch_table *table, arch_key key)
{
    return table->buckets ? &table->buckets[arch_mix(key.major, key.minor) & table->mask]
                          : &table->only;
}

/* Without memory the table stays as it is, and its trees grow deeper. */
static void enlarge(arch_table *table)
{
    size_t count = table->buckets ? 4 * (table->mask + 1) : LEAST_BUCKETS;
    arch_table larger = {calloc(count, sizeof(arch_index)), count - 1, table->keys, {NULL}};
    if (!larger.buckets)
        return;
    for (size_t i = 0; i <= table->mask; i++) {
        arch_index *from = table->buckets ? &table->buckets[i] : &table->only;
        for (arch_entry *entry; (entry = from->root);) {
            remove_root(from);
            arch_index *to = bucket_of(&larger, entry->key);
            arch_index_find(to, entry->key);
            make_root(to, entry);
        }
    }
    free(table->buckets);
    *table = larger;
}

void arch_table_add(arch_table *table, arch_entry *entry, arch_key key)
{
    arch_index_add(bucket_of(table, key), entry, key);
    if (entry->standing == ARCH_ENTRY_OLDEST &&
        ++table->keys > (table->buckets ? table->mask : KEYS_IN_ONE_BUCKET))
        enlarge(table);
}

void arch_table_remove(arch_table *table, arch_entry *entry)
{
    if (entry->standing == ARCH_ENTRY_OUT)
        return;
    table->keys -= arch_list_empty(&entry->alike);
    arch_index_remove(bucket_of(table, entry->key), entry);
}

arch_entry *arch_table_find(arch_table *table, arch_key key)
{
    return arch_index_find(bucket_of(table, key), key);
}

void arch_table_forget(arch_table *table)
{
    free(table->buckets);
    *table = (arch_table){0};
}
