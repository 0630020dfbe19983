/* Spread arrays and spread pointers.
 *
 * The leading dimensions of an array are spread and the others internal. Each combination of spread
 * indices names a cell, which holds the internal dimensions in row-major order. The cells, also in
 * row-major order, are dealt to the nodes like cards: cell c is cell c / nodes of node c % nodes.
 * That is an array of cells; tiles.h makes arrays with one tile on each node.
 *
 * Reads and writes are gets and puts, and become visible as those do. An index out of range is
 * misuse. */
#ifndef ARCH_ARRAY_ARRAY_H
#define ARCH_ARRAY_ARRAY_H

#include "arch/remote/remote.h"

ARCH_BEGIN_API

typedef struct arch_array arch_array;

/* An element of an array, by its position in row-major order over all the dimensions. Pointers into
 * one array are compared and subtracted by their positions. */
typedef struct {
    arch_array *array;
    size_t position;
} arch_pointer;

/* Creates a zeroed array of so many dimensions, of which the first spread are spread. Collective;
 * blocks. Does not keep extents. Fails with ARCH_ENOMEM. */
arch_status arch_array_create(arch_node *node, size_t element_size, size_t dimensions,
                              size_t spread, const size_t *extents, arch_array **array);

/* Frees the array. Collective; blocks. Accepts NULL. */
void arch_array_destroy(arch_array *array);

/* The number of elements in all, and along one dimension. */
size_t arch_array_count(const arch_array *array);
size_t arch_array_extent(const arch_array *array, size_t dimension);

/* The segment that holds the elements. */
arch_segment *arch_array_segment(const arch_array *array);

/* The caller's cells, one after another, and the number of elements in them. These two and
 * arch_array_local_at are not for tiled arrays. */
void *arch_array_local(const arch_array *array);
size_t arch_array_local_count(const arch_array *array);

/* Points to the element with these indices, one per dimension. */
arch_pointer arch_array_at(arch_array *array, const size_t *index);

/* Points to element i of arch_array_local. */
arch_pointer arch_array_local_at(arch_array *array, size_t i);

/* Read or write a patch, the box of counts[d] elements from first[d] along each dimension d. The
 * plain array holds it in row-major order. Both block. */
void arch_array_get(arch_array *array, const size_t *first, const size_t *counts, void *to);
void arch_array_put(arch_array *array, const size_t *first, const size_t *counts, const void *from);

/* Read or write the elements at count positions, which may be in any order and may repeat. Element
 * i of the plain array goes with positions[i]; of two that a scatter writes to one position, the
 * later stays. They take one transfer for each owner, and need nothing of it. Both block. */
void arch_array_gather(arch_array *array, const size_t *positions, size_t count, void *to);
void arch_array_scatter(arch_array *array, const size_t *positions, size_t count, const void *from);

/* A scatter, and the writing of a patch, that combine each value into its element as
 * arch_accumulate_with does: atomically, and by a built-in operation of the element's size. */
void arch_array_accumulate(arch_array *array, const size_t *positions, size_t count,
                           const void *from, const arch_op *op);
void arch_array_accumulate_patch(arch_array *array, const size_t *first, const size_t *counts,
                                 const void *from, const arch_op *op);

/* Moves by so many elements, across cells and nodes; at most to just past the last one. */
arch_pointer arch_pointer_add(arch_pointer pointer, ptrdiff_t elements);

/* The owner of the element and its place there, for any call on remote memory. */
arch_address arch_pointer_address(arch_pointer pointer);

/* Fills index, one per dimension, with the element's indices. */
void arch_pointer_index(arch_pointer pointer, size_t *index);

/* Read or write count elements from the pointer onwards, wherever they lie. Both block. */
void arch_pointer_get(arch_pointer from, void *to, size_t count);
void arch_pointer_put(arch_pointer to, const void *from, size_t count);

ARCH_END_API

#define arch_array_create(...) (ARCH_HERE, arch_array_create(__VA_ARGS__))
#define arch_array_destroy(...) (ARCH_HERE, arch_array_destroy(__VA_ARGS__))
#define arch_array_local(...) (ARCH_HERE, arch_array_local(__VA_ARGS__))
#define arch_array_at(...) (ARCH_HERE, arch_array_at(__VA_ARGS__))
#define arch_array_local_at(...) (ARCH_HERE, arch_array_local_at(__VA_ARGS__))
#define arch_array_get(...) (ARCH_HERE, arch_array_get(__VA_ARGS__))
#define arch_array_put(...) (ARCH_HERE, arch_array_put(__VA_ARGS__))
#define arch_array_local_count(...) (ARCH_HERE, arch_array_local_count(__VA_ARGS__))
#define arch_array_gather(...) (ARCH_HERE, arch_array_gather(__VA_ARGS__))
#define arch_array_scatter(...) (ARCH_HERE, arch_array_scatter(__VA_ARGS__))
#define arch_array_accumulate(...) (ARCH_HERE, arch_array_accumulate(__VA_ARGS__))
#define arch_array_accumulate_patch(...) (ARCH_HERE, arch_array_accumulate_patch(__VA_ARGS__))
#define arch_pointer_add(...) (ARCH_HERE, arch_pointer_add(__VA_ARGS__))
#define arch_pointer_address(...) (ARCH_HERE, arch_pointer_address(__VA_ARGS__))
#define arch_pointer_get(...) (ARCH_HERE, arch_pointer_get(__VA_ARGS__))
#define arch_pointer_put(...) (ARCH_HERE, arch_pointer_put(__VA_ARGS__))
#define arch_array_extent(...) (ARCH_HERE, arch_array_extent(__VA_ARGS__))
#define arch_pointer_index(...) (ARCH_HERE, arch_pointer_index(__VA_ARGS__))

#endif
