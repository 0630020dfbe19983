/* Arrays with a tile on each node. */
#include "arch/array/array_impl.h"

#include <assert.h>

/* ---- Creating ---- */

static size_t longest_block(const arch_axis *axis)
{
    size_t parts = (size_t)axis->parts;
    return axis->extent / parts + (axis->extent % parts != 0);
}

static int largest_prime_factor(int number)
{
    for (int factor = 2; factor * factor <= number; factor++)
        while (number % factor == 0 && number > factor)
            number /= factor;
    return number;
}

/* Among the axes that the program left open, the first of those with the longest blocks. */
static arch_axis *axis_to_cut(const arch_tiling *asked, arch_tiling *tiling)
{
    arch_axis *best = NULL;
    for (size_t d = 0; d < tiling->dimensions; d++)
        if (!asked->axes[d].parts &&
            (!best || longest_block(&tiling->axes[d]) > longest_block(best)))
            best = &tiling->axes[d];
    return best;
}

static arch_status refuse_parts(const arch_tiling *asked, int nodes)
{
    char buffer[128];
    arch_text parts = arch_text_in(buffer, sizeof buffer);
    for (size_t d = 0; d < asked->dimensions; d++)
        arch_text_add(&parts, asked->axes[d].parts ? "%s%d" : "%sany", d ? " by " : "",
                      asked->axes[d].parts);
    return ARCH_FAIL(ARCH_EINVAL, "%s parts cannot make one tile for each of %d nodes", buffer,
                     nodes);
}

static arch_status choose_parts(const arch_tiling *asked, int nodes, arch_tiling *tiling)
{
    *tiling = *asked;
    int left = nodes;
    for (arch_axis *axis = tiling->axes; axis < tiling->axes + tiling->dimensions; axis++) {
        axis->parts += !axis->parts;
        if (axis->parts < 0 || left % axis->parts)
            return refuse_parts(asked, nodes);
        left /= axis->parts;
    }
    for (int factor; left > 1; left /= factor) {
        arch_axis *axis = axis_to_cut(asked, tiling);
        if (!axis)
            return refuse_parts(asked, nodes);
        factor = largest_prime_factor(left);
        axis->parts *= factor;
    }
    return ARCH_OK;
}

static arch_status lay_out(arch_tiles *tiles, size_t *bytes)
{
    *bytes = tiles->tiling.element_size;
    for (size_t d = tiles->tiling.dimensions; d-- > 0;) {
        const arch_axis *axis = &tiles->tiling.axes[d];
        tiles->cuts[d] = arch_cut_into(axis->extent, axis->parts);
        tiles->strides[d] = *bytes;
        tiles->origin += axis->ghosts * *bytes;
        if (axis->ghosts > PTRDIFF_MAX / 4 || axis->extent > PTRDIFF_MAX / 4 ||
            __builtin_mul_overflow(*bytes, longest_block(axis) + 2 * axis->ghosts, bytes))
            return ARCH_ARRAY_TOO_LARGE;
    }
    return ARCH_OK;
}

static arch_status begin(arch_node *node, const arch_tiling *tiling, arch_array **array,
                         size_t *bytes)
{
    size_t extents[ARCH_MAX_AXES] = {0};
    for (size_t d = 0; d < tiling->dimensions; d++)
        extents[d] = tiling->axes[d].extent;
    ARCH_TRY(arch_array_begin(node, &arch_in_tiles, tiling->element_size, tiling->dimensions,
                              extents, array));
    arch_tiles *tiles = &(*array)->tiles;
    ARCH_TRY(choose_parts(tiling, node->machine->node_count, &tiles->tiling));
    return lay_out(tiles, bytes);
}

static uint64_t digest_of(const arch_tiling *tiling)
{
    uint64_t digest = arch_mix(tiling->element_size, tiling->faces_only);
    for (const arch_axis *axis = tiling->axes; axis < tiling->axes + tiling->dimensions; axis++)
        digest = arch_mix(arch_mix(arch_mix(digest, axis->extent), axis->ghosts),
                          2 * (uint64_t)axis->parts + axis->periodic);
    return digest;
}

static void check_tiling(const arch_tiling *tiling)
{
    if (!tiling->element_size || !tiling->dimensions || tiling->dimensions > ARCH_MAX_AXES)
        ARCH_MISUSE("a tiled array needs elements with a size, and 1 to %d dimensions; not %zu "
                    "bytes and %zu dimensions",
                    ARCH_MAX_AXES, tiling->element_size, tiling->dimensions);
    for (size_t d = tiling->dimensions; d < ARCH_MAX_AXES; d++)
        if (tiling->axes[d].extent)
            ARCH_MISUSE("the tiling has %zu dimensions, but gives an extent for axis %zu",
                        tiling->dimensions, d);
}

arch_status(arch_array_create_tiled)(arch_node *node, const arch_tiling *tiling, arch_array **array)
{
    arch_enter(node);
    ARCH_REQUIRE(tiling);
    ARCH_REQUIRE(array);
    check_tiling(tiling);
    size_t bytes = 0;
    arch_status status = begin(node, tiling, array, &bytes);
    ARCH_TRY(arch_array_finish(__func__, digest_of(tiling), node, status, bytes, array));

    /* Only now: ghost cells too wide for the memory would also take too long to plan. */
    status = arch_agree_as(__func__, arch_world(node), 0, arch_ghosts_plan(*array));
    if (status != ARCH_OK) {
        arch_array_destroy(*array);
        *array = NULL;
    }
    return status;
}

/* ---- Tiles ---- */

const arch_tiles *arch_tiles_of(const char *caller, const arch_array *array)
{
    if (!array)
        arch_abort_null(caller, "array");
    if (array->distribution != &arch_in_tiles)
        ARCH_MISUSE("%s needs an array from arch_array_create_tiled", caller);
    return &array->tiles;
}

void arch_tiles_ranges(const arch_tiles *tiles, int owner, arch_range *ranges)
{
    for (size_t d = tiles->tiling.dimensions; d-- > 0;) {
        int parts = tiles->tiling.axes[d].parts;
        ranges[d] = arch_cut_range(&tiles->cuts[d], (size_t)(owner % parts));
        owner /= parts;
    }
}

arch_tile(arch_array_tile_of)(const arch_array *array, int owner)
{
    const arch_tiles *tiles = arch_tiles_of(__func__, array);
    char *block = arch_segment_direct(array->segment, owner);
    arch_tile tile = {.data = block ? block + tiles->origin : NULL};
    arch_range ranges[ARCH_MAX_AXES];
    arch_tiles_ranges(tiles, owner, ranges);
    for (size_t d = 0; d < tiles->tiling.dimensions; d++) {
        tile.first[d] = (ptrdiff_t)ranges[d].first;
        tile.count[d] = (ptrdiff_t)ranges[d].count;
        tile.stride[d] = (ptrdiff_t)(tiles->strides[d] / array->element_size);
    }
    return tile;
}

arch_tile(arch_array_tile)(const arch_array *array)
{
    const arch_tiles *tiles = arch_tiles_of(__func__, array);
    arch_tile tile = arch_array_tile_of(array, array->node->id);
    tile.data = (char *)arch_segment_local(array->segment) + tiles->origin;
    return tile;
}

/* ---- Boxes ---- */

size_t arch_box_planes(size_t dimensions, const size_t *counts)
{
    size_t planes = 1;
    for (size_t d = 0; d + 2 < dimensions; d++)
        planes *= counts[d];
    return planes;
}

arch_strip arch_box_strip(size_t dimensions, const size_t *counts, const size_t *strides,
                          size_t plane)
{
    assert(dimensions > 0);
    size_t last = dimensions - 1;
    arch_strip strip = {.rows = 1, .bytes = counts[last] * strides[last]};
    if (dimensions == 1)
        return strip;
    strip.rows = counts[last - 1];
    strip.stride = strides[last - 1];
    for (size_t d = last - 1; d-- > 0; plane /= counts[d])
        strip.offset += plane % counts[d] * strides[d];
    return strip;
}

/* ---- The distribution ---- */

static inline arch_place place_of(const arch_tiles *tiles, size_t dimensions, size_t position)
{
    arch_place place = {0, tiles->origin};
    size_t nodes_apart = 1;
    for (size_t d = dimensions; d-- > 0;) {
        const arch_axis *axis = &tiles->tiling.axes[d];
        size_t index = d ? position % axis->extent : position;
        position = d ? position / axis->extent : 0;
        place.owner += nodes_apart * arch_cut_part(&tiles->cuts[d], &index);
        place.offset += index * tiles->strides[d];
        nodes_apart *= (size_t)axis->parts;
    }
    return place;
}

static void locate(const arch_array *array, const size_t *positions, size_t count,
                   arch_place *restrict places)
{
    const arch_tiles *tiles = &array->tiles;
    size_t size = tiles->cuts[0].size, stride = tiles->strides[0], origin = tiles->origin;
    if (array->dimensions > 1) {
        for (size_t i = 0; i < count; i++)
            places[i] = place_of(tiles, array->dimensions, positions[i]);
    } else if (tiles->cuts[0].longer || (size & (size - 1))) {
        for (size_t i = 0; i < count; i++)
            places[i] = place_of(tiles, 1, positions[i]);
    } else { /* as in a hash table */
        for (size_t i = 0, bits = (size_t)__builtin_ctzll(size); i < count; i++)
            places[i] =
                (arch_place){positions[i] >> bits, origin + (positions[i] & (size - 1)) * stride};
    }
}

static void move_run(arch_move *move, char *plain, size_t position, size_t count)
{
    const arch_array *array = move->array;
    const arch_cut *cut = &array->tiles.cuts[array->dimensions - 1];
    while (count) {
        size_t column = position % array->extents[array->dimensions - 1];
        size_t part = arch_cut_part(cut, &column);
        size_t room = arch_cut_range(cut, part).count - column;
        size_t length = arch_least(count, room), bytes = length * array->element_size;
        arch_move_rows(move, plain, place_of(&array->tiles, array->dimensions, position),
                       (arch_strides){1, bytes, bytes, bytes});
        plain += bytes;
        position += length;
        count -= length;
    }
}

/* A patch on its way, and the part of it that lies in one tile. */
typedef struct {
    arch_move *move;
    const size_t *first, *counts;
    size_t plain_strides[ARCH_MAX_AXES], part_counts[ARCH_MAX_AXES];
} patch;

static void move_part(const patch *self, char *plain, arch_place corner)
{
    const arch_array *array = self->move->array;
    const size_t *counts = self->part_counts;
    for (size_t plane = 0; plane < arch_box_planes(array->dimensions, counts); plane++) {
        arch_strip there = arch_box_strip(array->dimensions, counts, array->tiles.strides, plane);
        arch_strip here = arch_box_strip(array->dimensions, counts, self->plain_strides, plane);
        arch_move_rows(self->move, plain + here.offset,
                       (arch_place){corner.owner, corner.offset + there.offset},
                       (arch_strides){here.rows, here.bytes, there.stride, here.stride});
    }
}

/* Divides the patch among the blocks of axis d, and of those after it. */
static void divide(patch *self, size_t d, char *plain, arch_place corner)
{
    const arch_tiles *tiles = &self->move->array->tiles;
    if (d == tiles->tiling.dimensions) {
        move_part(self, plain, corner);
        return;
    }
    for (size_t done = 0; done < self->counts[d]; done += self->part_counts[d]) {
        size_t index = self->first[d] + done, left = self->counts[d] - done;
        size_t part = arch_cut_part(&tiles->cuts[d], &index);
        size_t room = arch_cut_range(&tiles->cuts[d], part).count - index;
        self->part_counts[d] = arch_least(left, room);
        divide(self, d + 1, plain + done * self->plain_strides[d],
               (arch_place){corner.owner * (size_t)tiles->tiling.axes[d].parts + part,
                            corner.offset + index * tiles->strides[d]});
    }
}

static void move_patch(arch_move *move, char *plain, const size_t *first, const size_t *counts)
{
    const arch_array *array = move->array;
    patch self = {.move = move, .first = first, .counts = counts};
    for (size_t d = array->dimensions, stride = array->element_size; d-- > 0; stride *= counts[d])
        self.plain_strides[d] = stride;
    divide(&self, 0, plain, (arch_place){0, array->tiles.origin});
}

const arch_distribution arch_in_tiles = {locate, move_run, move_patch};
