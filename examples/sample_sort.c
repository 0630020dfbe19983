/* Sample sort: splitters drawn from a sample give each node a range of the keys, an all-to-all
 * takes every key to its range, and the nodes sort what they get. */
#include <arch/arch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 1 << 17, SAMPLES = 16 /* per node */ };

static void *allocate(arch_node *node, size_t count, size_t size)
{
    void *memory = arch_alloc(node, count, size);
    ARCH_REQUIRE(memory);
    return memory;
}

/* Scrambles 0 .. KEYS - 1 one to one, so that once sorted each key equals its position. */
static uint64_t key_at(uint64_t i)
{
    i = i * 0x9e3779b1 % KEYS;
    return (i ^ i >> 8) * 0x85ebca6b % KEYS;
}

static int compare(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* A machine model is told of about count * log2(count) comparisons. */
static void sort_here(arch_node *node, uint64_t *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare);
    arch_charge(node, &(arch_work){.scalar_flops = (double)count * log2((double)count + 1)});
}

/* Node i is to get the keys from splitters[i] up to splitters[i + 1]. */
static void choose_splitters(arch_node *node, const uint64_t *keys, size_t count,
                             uint64_t *splitters)
{
    size_t nodes = (size_t)arch_node_count(node);
    uint64_t mine[SAMPLES];
    uint64_t *all = allocate(node, arch_node_id(node) == 0 ? nodes : 0, sizeof mine);
    for (size_t i = 0; i < SAMPLES; i++)
        mine[i] = keys[(2 * i + 1) * count / (2 * (size_t)SAMPLES)];
    arch_gather(arch_world(node), mine, all, sizeof mine, 0);
    if (arch_node_id(node) == 0) {
        sort_here(node, all, nodes * SAMPLES);
        for (size_t i = 1; i < nodes; i++)
            splitters[i] = all[i * SAMPLES];
    }
    arch_broadcast(arch_world(node), splitters, nodes * sizeof *splitters, 0);
    arch_free(all);
}

/* Returns this node's range of all the keys, sorted, and sets count to their number. */
static uint64_t *sort(arch_node *node, uint64_t *keys, size_t *count)
{
    size_t nodes = (size_t)arch_node_count(node);
    uint64_t *splitters = allocate(node, nodes, sizeof *splitters);
    size_t *going = allocate(node, nodes, sizeof *going);
    size_t *coming = allocate(node, nodes, sizeof *coming);

    sort_here(node, keys, *count);
    choose_splitters(node, keys, *count, splitters);
    for (size_t i = 0, to = 0; i < *count; i++) {
        while (to + 1 < nodes && keys[i] >= splitters[to + 1])
            to++;
        going[to] += sizeof *keys;
    }
    arch_alltoall(arch_world(node), going, coming, sizeof *going);

    *count = 0;
    for (size_t from = 0; from < nodes; from++)
        *count += coming[from] / sizeof *keys;
    uint64_t *range = allocate(node, *count, sizeof *range);
    arch_alltoall_varying(arch_world(node), keys, going, range, coming);
    sort_here(node, range, *count);
    return range;
}

static arch_status sample_sort(arch_node *node, void *arg)
{
    (void)arg;
    size_t id = (size_t)arch_node_id(node), nodes = (size_t)arch_node_count(node);
    size_t first = id * KEYS / nodes, count = (id + 1) * KEYS / nodes - first;
    uint64_t *keys = allocate(node, count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_at(first + i);

    keys = sort(node, keys, &count);

    uint64_t held = count, before = 0;
    arch_scan_exclusive(arch_world(node), &held, &before, 1, arch_sum(ARCH_UINT64));
    for (size_t i = 0; i < count; i++)
        if (keys[i] != before + i)
            return ARCH_FAIL(ARCH_EFAIL, "key %zu of this node is out of place", i);
    if (id == nodes - 1 && before + held != KEYS)
        return ARCH_FAIL(ARCH_EFAIL, "keys were lost");
    arch_reduce(arch_world(node), &held, &held, 1, arch_max(ARCH_UINT64), 0);
    if (id == 0)
        arch_print(node, "Sorted %d keys; the fullest node has %.2f times its share.", KEYS,
                   (double)(held * nodes) / KEYS);
    return ARCH_OK;
}

int main(void)
{
    arch_status status = arch_run(NULL, sample_sort, NULL);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "sample_sort: %s\n", arch_error_message());
    return status != ARCH_OK;
}
