/* Spread matrices and vectors: their creation, their shape and the part that each node holds. */
#ifndef BLAS_MATRIX_MATRIX_H
#define BLAS_MATRIX_MATRIX_H

#include "arch/arch.h"

ARCH_BEGIN_API

/* One node's handle on a matrix of floats or doubles. Handles are not shared between nodes. */
typedef struct spread_matrix spread_matrix;

/* A vector is a matrix of one column, so every call on matrices takes vectors too. A parameter of
 * this type also accepts a matrix of one row, such as a view. */
typedef spread_matrix spread_vector;

typedef enum {
    SPREAD_GRID,    /* rows over the grid's rows, columns over its columns */
    SPREAD_ROWS,    /* whole rows over all nodes, whatever the grid */
    SPREAD_COLUMNS, /* whole columns over all nodes */
} spread_distribution;

typedef struct {
    spread_distribution distribution;
    /* Zero gives each node one block, of extent / parts rounded up; the last ones may be short or
     * empty. Any other size deals blocks of that size round and round: block-cyclic. */
    size_t block_rows, block_columns;
} spread_options;

/* Creates a matrix of zeros. The type is ARCH_FLOAT or ARCH_DOUBLE; a size may be zero.
 * Collective. Fails on every node with ARCH_ENOMEM. */
arch_status spread_matrix_create(arch_node *node, arch_type type, size_t rows, size_t columns,
                                 const spread_options *options, spread_matrix **out);

/* Creates a vector of zeros, in blocks over all nodes. Otherwise as spread_matrix_create. */
arch_status spread_vector_create(arch_node *node, arch_type type, size_t size, spread_vector **out);

/* Creates a handle on the rows x columns submatrix of `a` that starts at (row, column). It shares
 * a's elements, and can be used until these are destroyed or reshaped. Local, though a collective
 * call needs the same view on every node. Fails with ARCH_ENOMEM. */
arch_status spread_matrix_view(const spread_matrix *a, size_t row, size_t column, size_t rows,
                               size_t columns, spread_matrix **out);

/* Frees a matrix (collective) or a view (local). Accepts NULL. */
void spread_matrix_destroy(spread_matrix *a);

/* Gives a matrix that is not a view a new shape, with the same options and unspecified elements.
 * Its memory is reused when that is large enough, which makes the call cheap. Collective. Fails on
 * every node with ARCH_ENOMEM, and leaves the matrix off. */
arch_status spread_matrix_on(spread_matrix *a, size_t rows, size_t columns);

/* Takes away the shape but keeps the memory. Until the next spread_matrix_on, using the elements
 * is misuse. Collective; does not wait. */
void spread_matrix_off(spread_matrix *a);

/* The shape (0 x 0 while off) and the element type. Local. */
size_t spread_matrix_rows(const spread_matrix *a);
size_t spread_matrix_columns(const spread_matrix *a);
arch_type spread_matrix_type(const spread_matrix *a);

/* The elements that one node holds, by rows: (i, j) is data[i * stride + j]. */
typedef struct {
    void *data; /* NULL if the block is empty */
    size_t rows, columns;
    size_t stride; /* in elements; equal to `columns` unless the matrix is a view */
} spread_block;

/* The calling node's block. Local. The node may read and write it at any time between collective
 * calls, without a barrier. */
spread_block spread_matrix_local(const spread_matrix *a);

/* The index in `a` of a row or a column of the calling node's block. They rise with the local
 * index, and by steps of one unless `a` is block-cyclic. Local. */
size_t spread_matrix_global_row(const spread_matrix *a, size_t local_row);
size_t spread_matrix_global_column(const spread_matrix *a, size_t local_column);

/* The node that holds element (row, column). Local. */
int spread_matrix_owner(const spread_matrix *a, size_t row, size_t column);

/* The CM-5 kept an object either in a node's scalar memory or with its vector units. */
typedef enum { SPREAD_SEQUENTIAL_SPACE, SPREAD_PARALLEL_SPACE } spread_space;

/* Record where a matrix and its views live; it starts in sequential space. Nothing moves on a CPU,
 * and every call works in either space. A modelled machine with split memory computes at its vector
 * rate in parallel space only, and charges for every element that changes space: here, on its way
 * to another node, and for work on the scalar processor. Collective; do not wait. */
void spread_sequential_to_parallel_space(spread_matrix *a);
void spread_parallel_to_sequential_space(spread_matrix *a);

/* Where the matrix lives. Local. */
spread_space spread_matrix_space(const spread_matrix *a);

/* Under a machine model, makes the matrices that are created from now on hollow, or with false no
 * longer. Operators on hollow matrices take the same modelled time as on others, but skip the
 * arithmetic and need next to no memory. Their elements and results are unspecified. It is misuse
 * to mix them with others in a call, or to give them to spread_syrk, a solver or a decomposition.
 * Returns whether matrices will be hollow, which without a model they never are. Collective; does
 * not wait. */
bool spread_skip_arithmetic(arch_node *node, bool skip);

/* Whether it was created so, and a program may skip its own arithmetic on it too. Local. */
bool spread_matrix_is_hollow(const spread_matrix *a);

ARCH_END_API

#define spread_matrix_create(...) (ARCH_HERE, spread_matrix_create(__VA_ARGS__))
#define spread_vector_create(...) (ARCH_HERE, spread_vector_create(__VA_ARGS__))
#define spread_matrix_view(...) (ARCH_HERE, spread_matrix_view(__VA_ARGS__))
#define spread_matrix_destroy(...) (ARCH_HERE, spread_matrix_destroy(__VA_ARGS__))
#define spread_matrix_on(...) (ARCH_HERE, spread_matrix_on(__VA_ARGS__))
#define spread_matrix_off(...) (ARCH_HERE, spread_matrix_off(__VA_ARGS__))
#define spread_matrix_rows(...) (ARCH_HERE, spread_matrix_rows(__VA_ARGS__))
#define spread_matrix_columns(...) (ARCH_HERE, spread_matrix_columns(__VA_ARGS__))
#define spread_matrix_type(...) (ARCH_HERE, spread_matrix_type(__VA_ARGS__))
#define spread_matrix_local(...) (ARCH_HERE, spread_matrix_local(__VA_ARGS__))
#define spread_matrix_global_row(...) (ARCH_HERE, spread_matrix_global_row(__VA_ARGS__))
#define spread_matrix_global_column(...) (ARCH_HERE, spread_matrix_global_column(__VA_ARGS__))
#define spread_matrix_owner(...) (ARCH_HERE, spread_matrix_owner(__VA_ARGS__))
#define spread_sequential_to_parallel_space(...) \
    (ARCH_HERE, spread_sequential_to_parallel_space(__VA_ARGS__))
#define spread_parallel_to_sequential_space(...) \
    (ARCH_HERE, spread_parallel_to_sequential_space(__VA_ARGS__))
#define spread_matrix_space(...) (ARCH_HERE, spread_matrix_space(__VA_ARGS__))
#define spread_matrix_is_hollow(...) (ARCH_HERE, spread_matrix_is_hollow(__VA_ARGS__))
#define spread_skip_arithmetic(...) (ARCH_HERE, spread_skip_arithmetic(__VA_ARGS__))

#endif
