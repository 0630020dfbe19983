/* The class of distributions: which node holds each element of a spread array, and where. */
#ifndef ARCH_ARRAY_ARRAY_IMPL_H
#define ARCH_ARRAY_ARRAY_IMPL_H

#include "arch/array/range.h"
#include "arch/array/tiles.h"
#include "arch/halo/halo_impl.h"
#include "arch/remote/remote_impl.h"

/* ---- An axis in blocks ---- */

/* The first few blocks have size + 1 indices, up to index longer_end, and the others size. */
typedef struct {
    size_t size, longer, longer_end;
    uint64_t inverses[2]; /* 2^64 over the two sizes, since dividing is slow */
} arch_cut;

static inline arch_cut arch_cut_into(size_t total, int parts)
{
    size_t size = total / (size_t)parts, longer = total % (size_t)parts;
    return (arch_cut){size,
                      longer,
                      longer * (size + 1),
                      {size ? UINT64_MAX / size : 0, longer ? UINT64_MAX / (size + 1) : 0}};
}

static inline arch_range arch_cut_range(const arch_cut *cut, size_t part)
{
    size_t first = part * cut->size + arch_least(part, cut->longer);
    size_t count = cut->size + (part < cut->longer);
    return (arch_range){first, count, first + count};
}

/* The block of an index, which is changed to count from the start of that block. */
static inline size_t arch_cut_part(const arch_cut *cut, size_t *index)
{
    size_t in_longer = *index < cut->longer_end;
    size_t even = *index - (in_longer ? 0 : cut->longer), size = cut->size + in_longer;
    size_t part = (size_t)(__extension__(unsigned __int128) even * cut->inverses[in_longer] >> 64);
    size_t rest = even - part * size, one_short = rest >= size;
    *index = rest - one_short * size;
    return part + one_short;
}

/* ---- Arrays ---- */

/* Where an element lies: a node, and bytes into its block. */
typedef struct {
    size_t owner, offset;
} arch_place;

/* One read or write of a plain buffer, made up of many transfers. */
typedef struct {
    arch_array *array;
    bool writes;
    const arch_op *op; /* with which it accumulates, or NULL */
    arch_request request;
} arch_move;

/* All positions and patches have been checked, and no patch is empty. */
typedef struct {
    void (*locate)(const arch_array *, const size_t *positions, size_t count, arch_place *places);
    /* Start the transfers of consecutive elements, and of a patch. */
    void (*move_run)(arch_move *, char *plain, size_t position, size_t count);
    void (*move_patch)(arch_move *, char *plain, const size_t *first, const size_t *counts);
} arch_distribution;

/* All tiles have room for the largest, so that their strides are alike. */
typedef struct {
    arch_tiling tiling; /* with all parts filled in */
    arch_cut cuts[ARCH_MAX_AXES];
    size_t strides[ARCH_MAX_AXES]; /* in bytes */
    size_t origin;                 /* the offset of the first element that is no ghost cell */
} arch_tiles;

struct arch_array {
    const arch_distribution *distribution;
    arch_node *node;
    arch_segment *segment;
    arch_halo *halo; /* of its ghost cells, if it has tiles */
    size_t element_size, count;
    union {
        size_t cell; /* its elements */
        arch_tiles tiles;
    };
    size_t dimensions;
    size_t extents[];
};

extern const arch_distribution arch_in_cells, arch_in_tiles;

/* ---- array.c ---- */

/* The first step of creating an array: fills in its shape. Fails with ARCH_ENOMEM. */
arch_status arch_array_begin(arch_node *node, const arch_distribution *distribution,
                             size_t element_size, size_t dimensions, const size_t *extents,
                             arch_array **array);

/* The last, which is collective: gives the array a block of so many bytes. If status is a failure
 * on any node, all free their arrays and fail. See arch_segment_create_as. */
arch_status arch_array_finish(const char *caller, uint64_t digest, arch_node *node,
                              arch_status status, size_t bytes, arch_array **array);

#define ARCH_ARRAY_TOO_LARGE \
    ARCH_FAIL(ARCH_ENOMEM, "out of memory: the array has more bytes than can be counted")

/* Ends the run unless op's elements are those of the array. */
void arch_array_check_op(const char *caller, const arch_array *array, const arch_op *op);

/* Starts one transfer of a move. */
void arch_move_rows(arch_move *move, char *plain, arch_place place, arch_strides strides);

/* ---- tiles.c ---- */

/* Ends the run unless the array has tiles. */
const arch_tiles *arch_tiles_of(const char *caller, const arch_array *array);

/* The block along each axis that makes up a node's tile. */
void arch_tiles_ranges(const arch_tiles *tiles, int owner, arch_range *ranges);

/* A box is moved a plane at a time: its last two axes, whose elements lie in strips. Gives the
 * strip of a plane in memory with these strides, counted from the corner of the box. */
size_t arch_box_planes(size_t dimensions, const size_t *counts);
arch_strip arch_box_strip(size_t dimensions, const size_t *counts, const size_t *strides,
                          size_t plane);

/* ---- ghosts.c ---- */

/* Makes the halo of a new array's tiles, without communicating. Fails with ARCH_ENOMEM. */
arch_status arch_ghosts_plan(arch_array *array);

#endif
