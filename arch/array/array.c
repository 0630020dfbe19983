/* What all spread arrays do alike: each call checks its arguments, and asks the distribution. */
#include "arch/array/array_impl.h"

arch_status arch_array_begin(arch_node *node, const arch_distribution *distribution,
                             size_t element_size, size_t dimensions, const size_t *extents,
                             arch_array **array)
{
    arch_array *self = *array = arch_alloc(node, 1, sizeof *self + dimensions * sizeof *extents);
    if (!self)
        return ARCH_ENOMEM;
    self->distribution = distribution;
    self->node = node;
    self->element_size = element_size;
    self->dimensions = dimensions;
    self->count = 1;
    size_t bytes = 0;
    bool overflow = false;
    for (size_t d = 0; d < dimensions; d++) {
        self->extents[d] = extents[d];
        overflow |= __builtin_mul_overflow(self->count, extents[d], &self->count);
    }
    overflow |= __builtin_mul_overflow(self->count, element_size, &bytes);
    return overflow || bytes > PTRDIFF_MAX ? ARCH_ARRAY_TOO_LARGE : ARCH_OK;
}

arch_status arch_array_finish(const char *caller, uint64_t digest, arch_node *node,
                              arch_status status, size_t bytes, arch_array **array)
{
    arch_segment *segment = NULL;
    status = arch_segment_create_as(caller, digest, node, status, bytes, &segment);
    if (status == ARCH_OK) {
        (*array)->segment = segment;
    } else {
        arch_free(*array);
        *array = NULL;
    }
    return status;
}

void(arch_array_destroy)(arch_array *array)
{
    if (!array)
        return;
    arch_enter(array->node);
    arch_halo_destroy(array->halo);
    arch_segment_destroy(array->segment);
    arch_free(array);
}

size_t arch_array_count(const arch_array *array)
{
    ARCH_REQUIRE(array);
    return array->count;
}

size_t(arch_array_extent)(const arch_array *array, size_t dimension)
{
    ARCH_REQUIRE(array);
    if (dimension >= array->dimensions)
        ARCH_MISUSE("an array of %zu dimensions has no dimension %zu", array->dimensions,
                    dimension);
    return array->extents[dimension];
}

arch_segment *arch_array_segment(const arch_array *array)
{
    ARCH_REQUIRE(array);
    return array->segment;
}

/* ---- Pointers ---- */

arch_pointer(arch_array_at)(arch_array *array, const size_t *index)
{
    ARCH_REQUIRE(array);
    ARCH_REQUIRE(index);
    size_t position = 0;
    for (size_t d = 0; d < array->dimensions; d++) {
        if (index[d] >= array->extents[d])
            ARCH_MISUSE("index %zu is out of range in dimension %zu, whose extent is %zu", index[d],
                        d, array->extents[d]);
        position = position * array->extents[d] + index[d];
    }
    return (arch_pointer){array, position};
}

static void check_span(arch_pointer pointer, size_t count)
{
    size_t total = arch_array_count(pointer.array);
    if (pointer.position > total || count > total - pointer.position)
        ARCH_MISUSE("%zu elements from position %zu are out of range: the array has %zu", count,
                    pointer.position, total);
}

arch_pointer(arch_pointer_add)(arch_pointer pointer, ptrdiff_t elements)
{
    size_t total = arch_array_count(pointer.array);
    size_t position = 0;
    if (__builtin_add_overflow(pointer.position, elements, &position) || position > total)
        ARCH_MISUSE("moving a pointer by %td from position %zu is out of range: the array has %zu "
                    "elements",
                    elements, pointer.position, total);
    return (arch_pointer){pointer.array, position};
}

arch_address(arch_pointer_address)(arch_pointer pointer)
{
    check_span(pointer, 1);
    const arch_array *array = pointer.array;
    arch_place place;
    array->distribution->locate(array, &pointer.position, 1, &place);
    return arch_at(array->segment, (int)place.owner, place.offset);
}

void(arch_pointer_index)(arch_pointer pointer, size_t *index)
{
    check_span(pointer, 1);
    ARCH_REQUIRE(index);
    for (size_t d = pointer.array->dimensions; d-- > 0;) {
        index[d] = pointer.position % pointer.array->extents[d];
        pointer.position /= pointer.array->extents[d];
    }
}

/* ---- Transfers ---- */

void arch_move_rows(arch_move *move, char *plain, arch_place place, arch_strides strides)
{
    arch_address address = arch_at(move->array->segment, (int)place.owner, place.offset);
    if (move->op)
        arch_accumulate_rows(address, plain, strides, move->op);
    else if (move->writes)
        arch_put_strided(address, plain, strides, &move->request);
    else
        arch_get_strided(address, plain, strides, &move->request);
}

static void move_span(arch_pointer at, void *plain, size_t count, bool writes)
{
    check_span(at, count);
    if (count)
        ARCH_REQUIRE(plain);
    arch_move move = {.array = at.array, .writes = writes};
    at.array->distribution->move_run(&move, plain, at.position, count);
    arch_wait(at.array->node, &move.request);
}

void(arch_pointer_get)(arch_pointer from, void *to, size_t count)
{
    move_span(from, to, count, false);
}

void(arch_pointer_put)(arch_pointer to, const void *from, size_t count)
{
    move_span(to, (void *)from, count, true);
}

static void move_patch(arch_move move, const size_t *first, const size_t *counts, void *plain)
{
    const arch_array *array = move.array;
    ARCH_REQUIRE(array);
    ARCH_REQUIRE(first);
    ARCH_REQUIRE(counts);
    bool empty = false;
    for (size_t d = 0; d < array->dimensions; d++) {
        if (first[d] > array->extents[d] || counts[d] > array->extents[d] - first[d])
            ARCH_MISUSE("a patch of %zu from index %zu is out of range in dimension %zu, whose "
                        "extent is %zu",
                        counts[d], first[d], d, array->extents[d]);
        empty |= counts[d] == 0;
    }
    if (empty)
        return;
    ARCH_REQUIRE(plain);
    array->distribution->move_patch(&move, plain, first, counts);
    arch_wait(array->node, &move.request);
}

void(arch_array_get)(arch_array *array, const size_t *first, const size_t *counts, void *to)
{
    move_patch((arch_move){.array = array}, first, counts, to);
}

void(arch_array_put)(arch_array *array, const size_t *first, const size_t *counts, const void *from)
{
    move_patch((arch_move){array, .writes = true}, first, counts, (void *)from);
}

void arch_array_check_op(const char *caller, const arch_array *array, const arch_op *op)
{
    if (!array || !op)
        arch_abort_null(caller, array ? "op" : "array");
    if (op->size != array->element_size)
        ARCH_MISUSE("the array has elements of %zu bytes, but the operation takes %zu",
                    array->element_size, op->size);
}

void(arch_array_accumulate_patch)(arch_array *array, const size_t *first, const size_t *counts,
                                  const void *from, const arch_op *op)
{
    arch_array_check_op(__func__, array, op);
    move_patch((arch_move){array, .writes = true, .op = op}, first, counts, (void *)from);
}
