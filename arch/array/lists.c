/* Reads and writes by lists of positions. A list is taken in batches, and each batch is sorted by
 * owner, so that it costs one transfer for each owner that it touches. */
#include "arch/array/array_impl.h"

#include <assert.h>

/* A batch bounds the workspace, and stays in the second-level cache. */
enum { BATCH_BYTES = 256 << 10 };

/* The elements of a batch that one node owns: so many of the sorted batch, from first on. */
typedef struct {
    size_t owner, first, count;
    const char *block; /* the owner's, if reach has all bits set; otherwise a harmless address */
    size_t reach;
} group;

typedef struct {
    arch_array *array;
    size_t room, count, group_count;
    size_t *offsets; /* sorted: where each element lies in its owner's block */
    char *values;    /* sorted */
    size_t *slots;   /* in the order of the list: where each element lies in values, in bytes */
    group *groups;
} batch;

static batch *create_batch(const char *caller, arch_array *array, const size_t *positions,
                           size_t count, const void *plain)
{
    if (!array || (count && (!positions || !plain)))
        arch_abort_null(caller, !array ? "array" : !positions ? "positions" : "the plain buffer");
    arch_enter(array->node);
    for (size_t i = 0; i < count; i++)
        if (positions[i] >= array->count)
            ARCH_MISUSE("position %zu, entry %zu of the list, is out of range: the array has %zu "
                        "elements",
                        positions[i], i, array->count);
    size_t each = 2 * sizeof(size_t) + array->element_size;
    size_t room = arch_least(count, BATCH_BYTES / each + 1);
    size_t groups = arch_least(room, (size_t)array->node->machine->node_count);
    batch *self =
        arch_alloc_or_abort(array->node, 1, sizeof *self + groups * sizeof(group) + room * each);
    *self = (batch){array, room, .groups = (group *)(self + 1)};
    self->offsets = (size_t *)(self->groups + groups);
    self->slots = self->offsets + room;
    self->values = (char *)(self->slots + room);
    return self;
}

/* Gives each owner a group, and replaces the owners in places by the numbers of their groups. A
 * batch that is shorter than the list of nodes must not take a step for each node, so group_of
 * starts with arbitrary contents: an entry counts only if its group points back to it. */
static size_t form_groups(group *groups, arch_place *places, size_t count, size_t nodes,
                          size_t *group_of)
{
    size_t formed = 0;
    for (; nodes <= count && formed < nodes; formed++)
        groups[formed] = (group){.owner = formed};
    for (size_t i = 0; nodes > count && i < count; i++) {
        size_t owner = places[i].owner, g = group_of[owner];
        if (g >= formed || groups[g].owner != owner) {
            g = group_of[owner] = formed++;
            groups[g] = (group){.owner = owner};
        }
        places[i].owner = g;
    }
    return formed;
}

/* A counting sort, which keeps the order of each owner's elements. It also starts to fetch the
 * elements that it can reach, so that they arrive while it works and not while a lock is held. */
static void sort_by_owner(batch *self, const size_t *positions, size_t count)
{
    const arch_array *array = self->array;
    size_t nodes = (size_t)array->node->machine->node_count, size = array->element_size;
    arch_place *places = arch_scratch(array->node, count * sizeof *places + nodes * sizeof(size_t));
    array->distribution->locate(array, positions, count, places);
    group *groups = self->groups;
    self->count = count;
    self->group_count = form_groups(groups, places, count, nodes, (size_t *)(places + count));

    size_t *offsets = self->offsets, *slots = self->slots;
    for (size_t i = 0; i < count; i++)
        slots[i] = groups[places[i].owner].count++;
    for (size_t g = 0, first = 0; g < self->group_count; first += groups[g++].count) {
        const char *block = arch_segment_direct(array->segment, (int)groups[g].owner);
        groups[g].first = first;
        groups[g].block = block ? block : (const char *)self;
        groups[g].reach = block ? SIZE_MAX : 0;
    }
    for (size_t i = 0; i < count; i++) {
        const group *g = &groups[places[i].owner];
        size_t slot = g->first + slots[i];
        arch_prefetch_to_write(g->block + (places[i].offset & g->reach));
        offsets[slot] = places[i].offset;
        slots[i] = slot * size;
    }
}

/* Starts a transfer for each owner. The nodes begin with different ones, so that they do not queue
 * for one lock. A request makes it a read. */
static void transfer(const batch *self, const arch_op *op, arch_request *request)
{
    const arch_array *array = self->array;
    assert(self->group_count > 0);
    size_t next = (size_t)array->node->id % self->group_count;
    for (size_t left = self->group_count; left > 0; left--) {
        const group *g = &self->groups[next];
        next = next + 1 < self->group_count ? next + 1 : 0;
        char *values = self->values + g->first * array->element_size;
        arch_listed elements = {arch_at(array->segment, (int)g->owner, 0), self->offsets + g->first,
                                g->count, array->element_size};
        if (g->count && request)
            arch_get_listed(&elements, values, request);
        else if (g->count)
            arch_put_listed(&elements, values, op);
    }
}

static void read_batch(const batch *self, char *to)
{
    arch_request request = {0};
    transfer(self, NULL, &request);
    arch_wait(self->array->node, &request);
    arch_copy_from_offsets(to, self->values, self->slots, self->count, self->array->element_size);
}

static void write_batch(const batch *self, const char *from, const arch_op *op)
{
    arch_copy_to_offsets(self->values, self->slots, from, self->count, self->array->element_size);
    transfer(self, op, NULL);
}

void(arch_array_gather)(arch_array *array, const size_t *positions, size_t count, void *to)
{
    batch *work = create_batch(__func__, array, positions, count, to);
    for (size_t done = 0; done < count; done += work->count) {
        sort_by_owner(work, positions + done, arch_least(work->room, count - done));
        read_batch(work, (char *)to + done * array->element_size);
    }
    arch_free(work);
}

static void write_list(const char *caller, arch_array *array, const size_t *positions, size_t count,
                       const char *from, const arch_op *op)
{
    batch *work = create_batch(caller, array, positions, count, from);
    for (size_t done = 0; done < count; done += work->count) {
        sort_by_owner(work, positions + done, arch_least(work->room, count - done));
        write_batch(work, from + done * array->element_size, op);
    }
    arch_free(work);
}

void(arch_array_scatter)(arch_array *array, const size_t *positions, size_t count, const void *from)
{
    write_list(__func__, array, positions, count, from, NULL);
}

void(arch_array_accumulate)(arch_array *array, const size_t *positions, size_t count,
                            const void *from, const arch_op *op)
{
    arch_array_check_op(__func__, array, op);
    write_list(__func__, array, positions, count, from, op);
}
