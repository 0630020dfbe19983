/* Arrays whose cells are dealt to the nodes like cards. */
#include "arch/array/array_impl.h"

static size_t node_count(const arch_array *array)
{
    return (size_t)array->node->machine->node_count;
}

static size_t local_count(const arch_array *array)
{
    size_t cells = array->count ? array->count / array->cell : 0;
    size_t nodes = node_count(array);
    return (cells / nodes + ((size_t)array->node->id < cells % nodes)) * array->cell;
}

arch_status(arch_array_create)(arch_node *node, size_t element_size, size_t dimensions,
                               size_t spread, const size_t *extents, arch_array **array)
{
    arch_enter(node);
    ARCH_REQUIRE(extents);
    ARCH_REQUIRE(array);
    if (!element_size || !dimensions || spread > dimensions)
        ARCH_MISUSE("an array cannot have %zu dimensions, %zu of them spread, and elements of %zu "
                    "bytes",
                    dimensions, spread, element_size);
    uint64_t digest = arch_mix(element_size, spread);
    size_t cell = 1, bytes = 0;
    for (size_t d = 0; d < dimensions; d++) {
        digest = arch_mix(digest, extents[d]);
        cell *= d < spread ? 1 : extents[d];
    }
    arch_status status =
        arch_array_begin(node, &arch_in_cells, element_size, dimensions, extents, array);
    if (status == ARCH_OK) {
        (*array)->cell = cell;
        bytes = local_count(*array) * element_size;
    }
    return arch_array_finish(__func__, digest, node, status, bytes, array);
}

static void require_cells(const char *caller, const arch_array *array)
{
    if (!array)
        arch_abort_null(caller, "array");
    if (array->distribution != &arch_in_cells)
        ARCH_MISUSE("%s needs an array of cells; for a tiled one, use arch_array_tile", caller);
}

void *(arch_array_local)(const arch_array *array)
{
    require_cells(__func__, array);
    return arch_segment_local(array->segment);
}

size_t(arch_array_local_count)(const arch_array *array)
{
    require_cells(__func__, array);
    return local_count(array);
}

arch_pointer(arch_array_local_at)(arch_array *array, size_t i)
{
    require_cells(__func__, array);
    if (i >= local_count(array))
        ARCH_MISUSE("local index %zu is out of range: this node has %zu elements", i,
                    local_count(array));
    size_t cell = i / array->cell * node_count(array) + (size_t)array->node->id;
    return (arch_pointer){array, cell * array->cell + i % array->cell};
}

/* ---- The distribution ---- */

static arch_place place_of(const arch_array *array, size_t position)
{
    size_t cell = position / array->cell;
    size_t local = cell / node_count(array) * array->cell + position % array->cell;
    return (arch_place){cell % node_count(array), local * array->element_size};
}

static void locate(const arch_array *array, const size_t *positions, size_t count,
                   arch_place *places)
{
    for (size_t i = 0; i < count; i++)
        places[i] = place_of(array, positions[i]);
}

/* Moves the end of a cell, then whole cells with one transfer for each node that has any, then the
 * start of a cell. */
static void move_run(arch_move *move, char *plain, size_t position, size_t count)
{
    const arch_array *array = move->array;
    size_t nodes = node_count(array);
    while (count) {
        size_t room = array->cell - position % array->cell;
        size_t length = arch_least(count, room);
        size_t cells = length == array->cell ? count / length : 1;
        size_t bytes = length * array->element_size;
        for (size_t i = 0; i < cells && i < nodes; i++) {
            arch_strides strides = {(cells - i + nodes - 1) / nodes, bytes, bytes, nodes * bytes};
            arch_move_rows(move, plain + i * bytes, place_of(array, position + i * length),
                           strides);
        }
        plain += cells * bytes;
        position += cells * length;
        count -= cells * length;
    }
}

/* Moves so many rows and columns of the last two dimensions in one transfer, if they lie in one
 * cell. A column of a cell would otherwise be a message for each element. */
static bool move_rectangle(arch_move *move, char *plain, size_t corner, const size_t counts[2])
{
    const arch_array *array = move->array;
    size_t width = array->extents[array->dimensions - 1], size = array->element_size;
    size_t last = corner + (counts[0] - 1) * width + counts[1] - 1;
    if (corner / array->cell != last / array->cell)
        return false;
    arch_strides strides = {counts[0], counts[1] * size, width * size, counts[1] * size};
    arch_move_rows(move, plain, place_of(array, corner), strides);
    return true;
}

/* Moves the part of a patch whose indices before dimension d have led to position, and returns
 * where that part ends in the plain buffer. */
static char *move_box(arch_move *move, char *plain, const size_t *first, const size_t *counts,
                      size_t d, size_t position)
{
    const arch_array *array = move->array;
    position = position * array->extents[d] + first[d];
    if (d + 1 == array->dimensions) {
        move_run(move, plain, position, counts[d]);
        return plain + counts[d] * array->element_size;
    }
    if (d + 2 == array->dimensions &&
        move_rectangle(move, plain, position * array->extents[d + 1] + first[d + 1], &counts[d]))
        return plain + counts[d] * counts[d + 1] * array->element_size;
    for (size_t i = 0; i < counts[d]; i++)
        plain = move_box(move, plain, first, counts, d + 1, position + i);
    return plain;
}

static void move_patch(arch_move *move, char *plain, const size_t *first, const size_t *counts)
{
    move_box(move, plain, first, counts, 0, 0);
}

const arch_distribution arch_in_cells = {locate, move_run, move_patch};
