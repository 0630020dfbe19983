/* Planning a halo from lists of indices. A node finds the owners of its indices by searching a
 * directory that is spread over the nodes, and sends each owner the list of what it needs. No step
 * takes memory or messages for a node that is not a neighbour, beyond those of the search. */
#include "arch/halo/halo_impl.h"
#include "arch/remote/remote_impl.h"

#include <stdlib.h>

/* Runs of consecutive elements are copied as strips if they are this long on average. */
enum { LONG_RUN = 8 };

/* A node's block of the directory. */
typedef struct {
    uint64_t end;   /* of the indices that it owns */
    int64_t askers; /* the nodes that will send it a list */
} entry;

/* ---- The ghost cells ---- */

static int by_value(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static bool owns(const arch_halo *halo, size_t index)
{
    return index - halo->first < halo->owned;
}

static arch_status list_ghosts(arch_halo *halo, const size_t *indices, size_t count)
{
    size_t foreign = 0, distinct = 0;
    for (size_t i = 0; i < count; i++)
        foreign += !owns(halo, indices[i]);
    size_t *all = arch_alloc(halo->node, foreign, sizeof *all);
    if (!all)
        return ARCH_ENOMEM;
    for (size_t i = 0, kept = 0; i < count; i++)
        if (!owns(halo, indices[i]))
            all[kept++] = indices[i];
    qsort(all, foreign, sizeof *all, by_value);
    for (size_t i = 0; i < foreign; i++)
        if (!distinct || all[i] != all[distinct - 1])
            all[distinct++] = all[i];

    halo->ghost_indices = arch_alloc(halo->node, distinct, sizeof *all);
    halo->ghost_count = halo->ghost_indices ? distinct : 0;
    arch_copy(halo->ghost_indices, all, halo->ghost_count * sizeof *all);
    arch_free(all);
    return halo->ghost_indices ? ARCH_OK : ARCH_ENOMEM;
}

size_t arch_halo_length(const arch_halo *halo)
{
    ARCH_REQUIRE(halo);
    return halo->owned + halo->ghost_count;
}

size_t(arch_halo_place)(const arch_halo *halo, size_t index)
{
    ARCH_REQUIRE(halo);
    if (owns(halo, index))
        return index - halo->first;
    const size_t *ghost =
        bsearch(&index, halo->ghost_indices, halo->ghost_count, sizeof index, by_value);
    if (!ghost)
        ARCH_MISUSE("index %zu is not this node's own, and was not listed for the halo", index);
    return halo->owned + (size_t)(ghost - halo->ghost_indices);
}

/* ---- Their owners ---- */

static size_t end_of(arch_segment *directory, int node)
{
    uint64_t end = 0;
    arch_get(arch_at(directory, node, offsetof(entry, end)), &end, sizeof end);
    return end;
}

/* The owner of an index, which is node low or a later one. The steps double until they overshoot,
 * so an owner costs the logarithm of its distance. */
static int find_owner(arch_segment *directory, size_t index, int low)
{
    int last = directory->machine->node_count - 1, high = low;
    for (int step = 1; high <= last && end_of(directory, high) <= index; step *= 2) {
        low = high + 1;
        high = high < last && high + step > last ? last : high + step;
    }
    if (low > last)
        ARCH_MISUSE("index %zu is out of range: the nodes own %zu elements in all", index,
                    end_of(directory, last));
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (end_of(directory, middle) <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The ghost cells of one owner lie side by side, so they are one strip. */
static arch_status link_to_owners(arch_halo *halo, arch_segment *directory)
{
    size_t size = halo->element_size;
    int owner = -1;
    for (size_t first = 0, end = 0; first < halo->ghost_count; first = end) {
        owner = find_owner(directory, halo->ghost_indices[first], owner + 1);
        size_t limit = end_of(directory, owner);
        while (end < halo->ghost_count && halo->ghost_indices[end] < limit)
            end++;
        arch_halo_link *link = arch_halo_add_link(halo, owner);
        arch_strip *strip = link ? arch_alloc(halo->node, 1, sizeof *strip) : NULL;
        if (!strip)
            return ARCH_ENOMEM;
        *strip = (arch_strip){(halo->owned + first) * size, 1, (end - first) * size, 0};
        link->ghosts = (arch_selection){strip->bytes, 1, .strips = strip};
        arch_accumulate(arch_at(directory, owner, offsetof(entry, askers)), &(int64_t){1}, 1,
                        ARCH_INT64);
    }
    return ARCH_OK;
}

static void ask_owners(const arch_halo *halo)
{
    const size_t *indices = halo->ghost_indices;
    for (size_t i = 0; i < halo->link_count; i++) {
        size_t count = halo->links[i].ghosts.bytes / halo->element_size;
        arch_strip all = {0, 1, count * sizeof *indices, 0};
        arch_halo_send(halo, halo->links[i].peer, ARCH_HALO_PLAN, (const char *)indices,
                       &(arch_selection){all.bytes, 1, .strips = &all});
        indices += count;
    }
}

/* ---- The nodes that need this one ---- */

static arch_status select_own(const arch_halo *halo, const size_t *indices, size_t count,
                              arch_selection *own)
{
    size_t size = halo->element_size, runs = 1;
    for (size_t i = 1; i < count; i++)
        runs += indices[i] != indices[i - 1] + 1;
    own->bytes = count * size;
    if (runs * LONG_RUN > count) {
        own->offsets = arch_alloc(halo->node, count, sizeof *own->offsets);
        for (; own->offsets && own->count < count; own->count++)
            own->offsets[own->count] = (indices[own->count] - halo->first) * size;
        return own->offsets ? ARCH_OK : ARCH_ENOMEM;
    }
    own->strips = arch_alloc(halo->node, runs, sizeof *own->strips);
    for (size_t i = 0; own->strips && i < count; i++) {
        if (i == 0 || indices[i] != indices[i - 1] + 1)
            own->strips[own->count++] = (arch_strip){(indices[i] - halo->first) * size, 1, 0, 0};
        own->strips[own->count - 1].bytes += size;
    }
    return own->strips ? ARCH_OK : ARCH_ENOMEM;
}

static int by_peer(const void *left, const void *right)
{
    return ((const arch_halo_link *)left)->peer - ((const arch_halo_link *)right)->peer;
}

/* The first so many links are those to owners, which are in order. */
static arch_status link_to_asker(arch_halo *halo, size_t owners, arch_packet *list)
{
    arch_halo_link asker = {.peer = list->header.from};
    arch_halo_link *link =
        owners ? bsearch(&asker, halo->links, owners, sizeof asker, by_peer) : NULL;
    if (!link && !(link = arch_halo_add_link(halo, asker.peer)))
        return ARCH_ENOMEM;
    return select_own(halo, (const size_t *)(void *)arch_packet_data(list),
                      list->header.bytes / sizeof(size_t), &link->own);
}

static arch_status link_to_askers(arch_halo *halo, int64_t askers)
{
    arch_status status = ARCH_OK;
    for (size_t owners = halo->link_count; askers > 0; askers--) {
        arch_packet *list = arch_halo_take(halo, ARCH_ANY, ARCH_HALO_PLAN);
        if (status == ARCH_OK)
            status = link_to_asker(halo, owners, list);
        free(list);
    }
    if (halo->link_count)
        qsort(halo->links, halo->link_count, sizeof *halo->links, by_peer);
    return status;
}

/* ---- The whole ---- */

static arch_status plan(const char *caller, arch_halo *halo, const size_t *indices, size_t count,
                        arch_segment *directory)
{
    arch_team *world = arch_world(halo->node);
    entry *own = arch_segment_local(directory);
    arch_scan(world, &(uint64_t){halo->owned}, &own->end, 1, arch_sum(ARCH_UINT64));
    halo->first = own->end - halo->owned;
    ARCH_TRY(arch_agree_as(caller, world, 0, list_ghosts(halo, indices, count)));
    ARCH_TRY(arch_agree_as(caller, world, 0, link_to_owners(halo, directory)));
    ask_owners(halo);
    return arch_agree_as(caller, world, 0, link_to_askers(halo, own->askers));
}

arch_status(arch_halo_create)(arch_node *node, size_t element_size, size_t owned,
                              const size_t *indices, size_t count, arch_halo **halo)
{
    arch_enter(node);
    ARCH_REQUIRE(halo);
    if (count)
        ARCH_REQUIRE(indices);
    if (!element_size || owned > PTRDIFF_MAX / ARCH_MAX_NODES / element_size)
        ARCH_MISUSE("a node cannot own %zu elements of %zu bytes", owned, element_size);
    arch_barrier_as(__func__, arch_world(node), element_size);
    *halo = arch_halo_new(node, element_size);
    arch_segment *directory = NULL;
    arch_status status = arch_segment_create_as(__func__, 0, node, *halo ? ARCH_OK : ARCH_ENOMEM,
                                                sizeof(entry), &directory);
    if (status == ARCH_OK && *halo) {
        (*halo)->owned = owned;
        status = plan(__func__, *halo, indices, count, directory);
    }
    arch_segment_destroy(directory);
    if (status != ARCH_OK) {
        arch_halo_destroy(*halo);
        *halo = NULL;
    }
    return status;
}
