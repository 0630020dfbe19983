/* The ghost cells of a tiled array, as a halo. A node and its neighbour each work out what passes
 * between them, in the same order, so planning needs no messages. */
#include "arch/array/array_impl.h"

/* The elements that one node, the owner, has and another's ghost cells mirror. */
typedef struct {
    const arch_tiles *tiles;
    arch_range owner[ARCH_MAX_AXES], mirror[ARCH_MAX_AXES];
    bool at_owner;                /* which of the two nodes' memory the strips are in */
    size_t counts[ARCH_MAX_AXES]; /* of the box at hand */
    arch_selection *selection;    /* whose strips are only counted while they are NULL */
} overlap;

/* The indices that a block has, and that the block mirror reaches with its ghost cells once the
 * first has been moved by shift. Returns their number, and the first of them after the move. */
static size_t reach(const arch_axis *axis, arch_range block, ptrdiff_t shift, arch_range mirror,
                    ptrdiff_t *first)
{
    ptrdiff_t low = (ptrdiff_t)mirror.first - (ptrdiff_t)axis->ghosts;
    ptrdiff_t high = (ptrdiff_t)(mirror.end + axis->ghosts);
    ptrdiff_t start = (ptrdiff_t)block.first + shift, end = (ptrdiff_t)block.end + shift;
    *first = start > low ? start : low;
    end = end < high ? end : high;
    return mirror.count && end > *first ? (size_t)(end - *first) : 0;
}

/* A periodic axis repeats at each multiple of its extent, up to this one. */
static ptrdiff_t furthest_shift(const arch_axis *axis)
{
    size_t laps = axis->periodic ? (axis->ghosts + axis->extent - 1) / axis->extent : 0;
    return (ptrdiff_t)(laps * axis->extent);
}

static void add_box(overlap *self, size_t corner)
{
    size_t dimensions = self->tiles->tiling.dimensions;
    arch_selection *selection = self->selection;
    for (size_t plane = 0; plane < arch_box_planes(dimensions, self->counts); plane++) {
        arch_strip strip = arch_box_strip(dimensions, self->counts, self->tiles->strides, plane);
        strip.offset += corner;
        if (selection->strips)
            selection->strips[selection->count] = strip;
        selection->count++;
        selection->bytes += strip.rows * strip.bytes;
    }
}

/* Adds the boxes that go on from axis d, when so many axes before it lie outside the mirror. */
static void add_boxes(overlap *self, size_t d, size_t corner, int outside)
{
    const arch_tiling *tiling = &self->tiles->tiling;
    if (d == tiling->dimensions) {
        if (outside == 1 || (outside > 1 && !tiling->faces_only))
            add_box(self, corner);
        return;
    }
    const arch_axis *axis = &tiling->axes[d];
    arch_range block = self->owner[d], mirror = self->mirror[d];
    ptrdiff_t furthest = furthest_shift(axis), first;
    for (ptrdiff_t shift = -furthest; shift <= furthest; shift += (ptrdiff_t)axis->extent) {
        self->counts[d] = reach(axis, block, shift, mirror, &first);
        if (!self->counts[d])
            continue;
        ptrdiff_t start = self->at_owner ? (ptrdiff_t)block.first + shift : (ptrdiff_t)mirror.first;
        size_t index = (size_t)(first - start + (ptrdiff_t)axis->ghosts);
        add_boxes(self, d + 1, corner + index * self->tiles->strides[d],
                  outside + (shift || block.first != mirror.first));
    }
}

static arch_status select_strips(const arch_array *array, int peer, bool at_owner,
                                 arch_selection *selection)
{
    overlap self = {&array->tiles, .at_owner = at_owner, .selection = selection};
    arch_tiles_ranges(self.tiles, array->node->id, at_owner ? self.owner : self.mirror);
    arch_tiles_ranges(self.tiles, peer, at_owner ? self.mirror : self.owner);
    add_boxes(&self, 0, 0, 0);
    if (!selection->count)
        return ARCH_OK;
    arch_strip *strips = arch_alloc(array->node, selection->count, sizeof *strips);
    *selection = (arch_selection){.strips = strips};
    if (!strips)
        return ARCH_ENOMEM;
    add_boxes(&self, 0, 0, 0);
    return ARCH_OK;
}

static arch_status link_to(arch_array *array, int peer)
{
    arch_halo *halo = array->halo;
    arch_halo_link *link = arch_halo_add_link(halo, peer);
    if (!link)
        return ARCH_ENOMEM;
    ARCH_TRY(select_strips(array, peer, true, &link->own));
    ARCH_TRY(select_strips(array, peer, false, &link->ghosts));
    halo->link_count -= !link->ghosts.count; /* and then it wants nothing of us either */
    return ARCH_OK;
}

static bool is_near(const arch_axis *axis, arch_range block, arch_range mirror)
{
    ptrdiff_t first, shift = axis->periodic ? (ptrdiff_t)axis->extent : 0;
    return reach(axis, block, 0, mirror, &first) || reach(axis, block, shift, mirror, &first) ||
           reach(axis, block, -shift, mirror, &first);
}

/* Links to the tiles that are near the caller's own along axis d and those after it. */
static arch_status link_near(arch_array *array, const arch_range *own, size_t d, int peer)
{
    if (d == array->dimensions)
        return link_to(array, peer);
    const arch_axis *axis = &array->tiles.tiling.axes[d];
    for (int part = 0; part < axis->parts; part++)
        if (is_near(axis, arch_cut_range(&array->tiles.cuts[d], (size_t)part), own[d]))
            ARCH_TRY(link_near(array, own, d + 1, peer * axis->parts + part));
    return ARCH_OK;
}

arch_status arch_ghosts_plan(arch_array *array)
{
    array->halo = arch_halo_new(array->node, array->element_size);
    if (!array->halo)
        return ARCH_ENOMEM;
    arch_range own[ARCH_MAX_AXES];
    arch_tiles_ranges(&array->tiles, array->node->id, own);
    return link_near(array, own, 0, 0);
}

/* ---- The calls ---- */

static arch_halo *halo_of(const char *caller, const arch_array *array)
{
    arch_tiles_of(caller, array);
    return array->halo;
}

void(arch_ghosts_exchange)(arch_array *array)
{
    arch_halo *halo = halo_of(__func__, array);
    arch_halo_exchange(halo, arch_segment_local(array->segment));
}

void(arch_ghosts_start)(arch_array *array)
{
    arch_halo *halo = halo_of(__func__, array);
    arch_halo_start(halo, arch_segment_local(array->segment));
}

void(arch_ghosts_wait)(arch_array *array)
{
    arch_halo_wait(halo_of(__func__, array));
}

void(arch_ghosts_accumulate)(arch_array *array, const arch_op *op)
{
    arch_halo *halo = halo_of(__func__, array);
    arch_halo_accumulate(halo, arch_segment_local(array->segment), op);
}
