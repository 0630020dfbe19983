#include "arch/array/array.h"

#include "arch/remote/remote_impl.h"

struct arch_array {
    arch_node *node;
    arch_segment *segment;
    size_t element_size;
    size_t count, cell; /* elements in all, and in a cell */
    size_t dimensions;
    size_t extents[];
};

static size_t node_count(const arch_array *array)
{
    return (size_t)array->node->machine->node_count;
}

size_t arch_array_local_count(const arch_array *array)
{
    ARCH_REQUIRE(array);
    size_t cells = array->count ? array->count / array->cell : 0;
    size_t nodes = node_count(array);
    return (cells / nodes + ((size_t)array->node->id < cells % nodes)) * array->cell;
}

static arch_status set_shape(arch_array *array, size_t spread, const size_t *extents)
{
    size_t bytes = 0;
    bool overflow = false;
    array->count = array->cell = 1;
    for (size_t d = 0; d < array->dimensions; d++) {
        array->extents[d] = extents[d];
        overflow |= __builtin_mul_overflow(array->count, extents[d], &array->count);
        if (d >= spread)
            array->cell *= extents[d];
    }
    if (overflow || __builtin_mul_overflow(array->count, array->element_size, &bytes) ||
        bytes > PTRDIFF_MAX)
        return ARCH_FAIL(ARCH_ENOMEM,
                         "out of memory: the array has more bytes than can be counted");
    return ARCH_OK;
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
    for (size_t d = 0; d < dimensions; d++)
        digest = arch_mix(digest, extents[d]);

    arch_status status = ARCH_ENOMEM;
    arch_array *self = arch_alloc(node, 1, sizeof *self + dimensions * sizeof *extents);
    if (self) {
        *self = (arch_array){.node = node, .element_size = element_size, .dimensions = dimensions};
        status = set_shape(self, spread, extents);
    }
    size_t bytes = status == ARCH_OK ? arch_array_local_count(self) * element_size : 0;
    arch_segment *segment = NULL;
    status = arch_segment_create_as(__func__, digest, node, status, bytes, &segment);
    *array = NULL;
    if (status != ARCH_OK || !self) {
        arch_free(self);
        return status;
    }
    self->segment = segment;
    *array = self;
    return ARCH_OK;
}

void(arch_array_destroy)(arch_array *array)
{
    if (!array)
        return;
    arch_enter(array->node);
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

void *(arch_array_local)(const arch_array *array)
{
    return arch_segment_local(arch_array_segment(array));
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

arch_pointer(arch_array_local_at)(arch_array *array, size_t i)
{
    if (i >= arch_array_local_count(array))
        ARCH_MISUSE("local index %zu is out of range: this node has %zu elements", i,
                    arch_array_local_count(array));
    size_t cell = i / array->cell * node_count(array) + (size_t)array->node->id;
    return (arch_pointer){array, cell * array->cell + i % array->cell};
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
    size_t cell = pointer.position / array->cell;
    size_t local = cell / node_count(array) * array->cell + pointer.position % array->cell;
    return arch_at(array->segment, (int)(cell % node_count(array)), local * array->element_size);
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

/* One read or write of a plain buffer, made up of many transfers. */
typedef struct {
    bool writes;
    char *plain; /* moves on with each */
    arch_request request;
} transfer;

static void move_rows(transfer *job, arch_pointer at, arch_strides strides)
{
    if (job->writes)
        arch_put_strided(arch_pointer_address(at), job->plain, strides, &job->request);
    else
        arch_get_strided(arch_pointer_address(at), job->plain, strides, &job->request);
}

/* Moves a run of consecutive elements: the end of a cell, then whole cells with one transfer for
 * each node that has any, then the start of a cell. */
static void move_run(transfer *job, arch_pointer at, size_t count)
{
    const arch_array *array = at.array;
    size_t size = array->element_size;
    size_t nodes = node_count(array);
    while (count) {
        size_t room = array->cell - at.position % array->cell;
        size_t length = count < room ? count : room;
        size_t cells = length == array->cell ? count / length : 1;
        size_t bytes = length * size;
        char *start = job->plain;
        for (size_t i = 0; i < cells && i < nodes; i++) {
            arch_strides strides = {(cells - i + nodes - 1) / nodes, bytes, bytes, nodes * bytes};
            job->plain = start + i * bytes;
            move_rows(job, (arch_pointer){at.array, at.position + i * length}, strides);
        }
        job->plain = start + cells * bytes;
        at.position += cells * length;
        count -= cells * length;
    }
}

static void move_span(arch_pointer at, void *plain, size_t count, bool writes)
{
    check_span(at, count);
    if (count)
        ARCH_REQUIRE(plain);
    transfer job = {.writes = writes, .plain = plain};
    move_run(&job, at, count);
    arch_wait(at.array->node, &job.request);
}

void(arch_pointer_get)(arch_pointer from, void *to, size_t count)
{
    move_span(from, to, count, false);
}

void(arch_pointer_put)(arch_pointer to, const void *from, size_t count)
{
    move_span(to, (void *)from, count, true);
}

/* Moves so many rows and columns of the last two dimensions in one transfer, if they lie in one
 * cell. A column of a tile would otherwise be a message for each element. */
static bool move_rectangle(transfer *job, arch_array *array, size_t corner, const size_t counts[2])
{
    size_t width = array->extents[array->dimensions - 1], size = array->element_size;
    size_t last = corner + (counts[0] - 1) * width + counts[1] - 1;
    if (corner / array->cell != last / array->cell)
        return false;
    arch_strides strides = {counts[0], counts[1] * size, width * size, counts[1] * size};
    move_rows(job, (arch_pointer){array, corner}, strides);
    job->plain += strides.rows * strides.bytes;
    return true;
}

/* Moves the part of a patch whose indices before dimension d have led to position. */
static void move_box(transfer *job, arch_array *array, const size_t *first, const size_t *counts,
                     size_t d, size_t position)
{
    position = position * array->extents[d] + first[d];
    if (d + 1 == array->dimensions) {
        move_run(job, (arch_pointer){array, position}, counts[d]);
        return;
    }
    if (d + 2 == array->dimensions &&
        move_rectangle(job, array, position * array->extents[d + 1] + first[d + 1], &counts[d]))
        return;
    for (size_t i = 0; i < counts[d]; i++)
        move_box(job, array, first, counts, d + 1, position + i);
}

static void move_patch(arch_array *array, const size_t *first, const size_t *counts, void *plain,
                       bool writes)
{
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
    transfer job = {.writes = writes, .plain = plain};
    move_box(&job, array, first, counts, 0, 0);
    arch_wait(array->node, &job.request);
}

void(arch_array_get)(arch_array *array, const size_t *first, const size_t *counts, void *to)
{
    move_patch(array, first, counts, to, false);
}

void(arch_array_put)(arch_array *array, const size_t *first, const size_t *counts, const void *from)
{
    move_patch(array, first, counts, (void *)from, true);
}
