/* Spread arrays in tiles, and their ghost cells.
 *
 * Each axis is cut into blocks as by arch_block_range, and each node holds one tile: a block along
 * every axis. The tiles go to the nodes in row-major order. Patches, pointers and lists of
 * positions work as on any spread array, and know nothing of the ghost cells.
 *
 * Ghost cells surround a tile, and an exchange fills them with copies of the elements that lie
 * there. They may reach beyond the next tile. Those beyond the end of an axis that is not periodic
 * are left alone, so they can hold boundary values, and so are all those of an empty tile. */
#ifndef ARCH_ARRAY_TILES_H
#define ARCH_ARRAY_TILES_H

#include "arch/array/array.h"

ARCH_BEGIN_API

enum { ARCH_MAX_AXES = 6 };

typedef struct {
    size_t extent; /* its elements, without ghost cells */
    size_t ghosts; /* the width of the ghost cells at either end of a tile */
    bool periodic; /* its last element is next to its first */
    int parts;     /* the blocks that it is cut into; with 0, tiles are made nearly square */
} arch_axis;

/* Leave out what does not apply. The parts of all axes multiply to the number of nodes. */
typedef struct {
    size_t element_size;
    size_t dimensions;
    arch_axis axes[ARCH_MAX_AXES];
    bool faces_only; /* exchanges skip the corners and edges, which a star stencil never reads */
} arch_tiling;

/* Creates a zeroed array. Collective; blocks. Fails with ARCH_ENOMEM, or with ARCH_EINVAL if the
 * parts do not suit the number of nodes. */
arch_status arch_array_create_tiled(arch_node *node, const arch_tiling *tiling, arch_array **array);

/* Element (first[0] + i, first[1] + j) of the array is element i * stride[0] + j of data, and so on
 * for more dimensions. The ghost cells have indices below 0, and from count on. */
typedef struct {
    void *data;
    ptrdiff_t first[ARCH_MAX_AXES], count[ARCH_MAX_AXES], stride[ARCH_MAX_AXES];
} arch_tile;

/* The caller's tile, and that of any node. The data of a node in another address space is NULL;
 * see arch_segment_direct. */
arch_tile arch_array_tile(const arch_array *array);
arch_tile arch_array_tile_of(const arch_array *array, int owner);

/* These four are to the ghost cells of a tiled array what those of halo.h are to a halo. Every node
 * makes them, and waits only for its neighbours. */
void arch_ghosts_exchange(arch_array *array);
void arch_ghosts_start(arch_array *array);
void arch_ghosts_wait(arch_array *array);
void arch_ghosts_accumulate(arch_array *array, const arch_op *op);

ARCH_END_API

#define arch_array_create_tiled(...) (ARCH_HERE, arch_array_create_tiled(__VA_ARGS__))
#define arch_array_tile(...) (ARCH_HERE, arch_array_tile(__VA_ARGS__))
#define arch_array_tile_of(...) (ARCH_HERE, arch_array_tile_of(__VA_ARGS__))
#define arch_ghosts_exchange(...) (ARCH_HERE, arch_ghosts_exchange(__VA_ARGS__))
#define arch_ghosts_start(...) (ARCH_HERE, arch_ghosts_start(__VA_ARGS__))
#define arch_ghosts_wait(...) (ARCH_HERE, arch_ghosts_wait(__VA_ARGS__))
#define arch_ghosts_accumulate(...) (ARCH_HERE, arch_ghosts_accumulate(__VA_ARGS__))

#endif
