/* Reads and writes by lists of positions. A list is taken in batches, and each batch is sorted by
 * owner, so that it costs one transfer for each owner that it touches. */
#include "arch/array/array_impl.h"

/* A batch bounds the workspace, and stays in the second-level cache. */
enum { BATCH_BYTES = 512 << 10 };

/* The elements of a batch that one node owns: those of the sorted batch up to end. */
typedef struct {
    size_t owner, count, end;
} group;

typedef struct {
    arch_array *array;
    size_t room, count, group_count;
    size_t *offsets; /* sorted: where each element lies in its owner's block */
    char *values;    /* sorted */
    size_t *slots;   /* in the order of the list: where each element lies in values, in bytes */
    group *groups;
} batch;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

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
    size_t room = least(count, BATCH_BYTES / each + 1);
    size_t groups = least(room, (size_t)array->node->machine->node_count);
    batch *self =
        arch_alloc_or_abort(array->node, 1, sizeof *self + groups * sizeof(group) + room * each);
    *self = (batch){array, room, .groups = (group *)(self + 1)};
    self->offsets = (size_t *)(self->groups + groups);
    self->slots = self->offsets + room;
    self->values = (char *)(self->slots + room);
    return self;
}

/* A counting sort, which keeps the order of each owner's elements. */
static void sort_by_owner(batch *self, const size_t *positions, size_t count)
{
    const arch_array *array = self->array;
    size_t nodes = (size_t)array->node->machine->node_count, size = array->element_size;
    arch_place *places = arch_scratch(array->node, count * sizeof *places + nodes * sizeof(size_t));
    array->distribution->locate(array, positions, count, places);

    /* group_of starts with arbitrary contents, since clearing it would take a step for each node.
     * An entry counts only if its group points back to it. */
    size_t *group_of = (size_t *)(places + count), group_count = 0;
    group *groups = self->groups;
    for (size_t i = 0; i < count; i++) {
        size_t owner = places[i].owner, g = group_of[owner];
        if (g >= group_count || groups[g].owner != owner) {
            g = group_of[owner] = group_count++;
            groups[g] = (group){.owner = owner};
        }
        groups[g].count++;
    }
    for (size_t g = 1; g < group_count; g++)
        groups[g].end = groups[g - 1].end + groups[g - 1].count;
    size_t *offsets = self->offsets, *slots = self->slots;
    for (size_t i = 0; i < count; i++) {
        size_t slot = groups[group_of[places[i].owner]].end++;
        offsets[slot] = places[i].offset;
        slots[i] = slot * size;
    }
    self->count = count;
    self->group_count = group_count;
}

static arch_listed elements_of(const batch *self, const group *g, char **values)
{
    const arch_array *array = self->array;
    size_t first = g->end - g->count;
    *values = self->values + first * array->element_size;
    return (arch_listed){arch_at(array->segment, (int)g->owner, 0), self->offsets + first, g->count,
                         array->element_size};
}

static void read_batch(const batch *self, char *to)
{
    arch_request request = {0};
    for (const group *g = self->groups; g < self->groups + self->group_count; g++) {
        char *values;
        arch_listed elements = elements_of(self, g, &values);
        arch_get_listed(&elements, values, &request);
    }
    arch_wait(self->array->node, &request);
    arch_copy_from_offsets(to, self->values, self->slots, self->count, self->array->element_size);
}

static void write_batch(const batch *self, const char *from, const arch_op *op)
{
    arch_copy_to_offsets(self->values, self->slots, from, self->count, self->array->element_size);
    for (const group *g = self->groups; g < self->groups + self->group_count; g++) {
        char *values;
        arch_listed elements = elements_of(self, g, &values);
        arch_put_listed(&elements, values, op);
    }
}

void(arch_array_gather)(arch_array *array, const size_t *positions, size_t count, void *to)
{
    batch *work = create_batch(__func__, array, positions, count, to);
    for (size_t done = 0; done < count; done += work->count) {
        sort_by_owner(work, positions + done, least(work->room, count - done));
        read_batch(work, (char *)to + done * array->element_size);
    }
    arch_free(work);
}

static void write_list(const char *caller, arch_array *array, const size_t *positions, size_t count,
                       const char *from, const arch_op *op)
{
    batch *work = create_batch(caller, array, positions, count, from);
    for (size_t done = 0; done < count; done += work->count) {
        sort_by_owner(work, positions + done, least(work->room, count - done));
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
    ARCH_REQUIRE(array);
    ARCH_REQUIRE(op);
    if (op->size != array->element_size)
        ARCH_MISUSE("the array has elements of %zu bytes, but the operation takes %zu",
                    array->element_size, op->size);
    write_list(__func__, array, positions, count, from, op);
}
