/* The descriptor that every operator works on, and the services that they share. */
#ifndef BLAS_MATRIX_MATRIX_IMPL_H
#define BLAS_MATRIX_MATRIX_IMPL_H

#include "arch/base/try_impl.h"
#include "blas/element_impl.h"
#include "blas/kernels/kernels_impl.h"
#include "blas/matrix/access.h"
#include "blas/matrix/axis_impl.h"

enum { SPREAD_ROW, SPREAD_COLUMN }; /* index the pairs of axes and of spans */

enum { SPREAD_CACHE_LINE = 64 };

/* Where one node's rows lie in its block of a segment. */
typedef struct {
    size_t start;  /* of local element (0, 0), in bytes; it may wrap round if that is not stored */
    size_t stride; /* in elements */
} spread_placement;

/* The elements that a matrix and its views share. Each node stores its own by rows. They lie in a
 * segment and not, as in Adamo's paper, in a spread array, whose cells all have one size: a matrix
 * has short and empty blocks, and can change its shape in place. */
typedef struct {
    uint64_t serial; /* tells it from the run's other matrices, alike on every node */
    arch_segment *segment;
    size_t capacity; /* bytes of the segment, alike on every node */
    spread_options options;
    spread_axis columns; /* of the whole matrix, which give the nodes' strides */
    spread_space space;
    bool hollow;    /* it has no elements; see spread_skip_arithmetic */
    bool is_vector; /* created as one, and so saved with one dimension */
    uint64_t shape; /* counts the changes of shape, each of which spoils the handles */
    size_t handles;
    const spread_placement *lent; /* by node, if the elements are a guest's host's; else NULL */
    /* Such a host may have a BLAS, which returns false for a product that it leaves to us. */
    bool (*host_gemm)(const spread_kernels *kernels, const spread_local_gemm *gemm);
} spread_storage;

/* A copy by value, such as spread_matrix_part returns, is a view that needs no destroying. */
struct spread_matrix {
    arch_node *node;
    const spread_kernels *kernels;
    arch_type type;
    size_t element_size;
    spread_storage *storage;
    uint64_t shape; /* the storage's, when this handle was valid */
    bool is_view;
    spread_axis axis[2];
    int origin; /* the node with part 0 of both axes: not 0 only where several nodes hold copies */
    spread_block local;
};

/* Every row of one span with every column of another. */
typedef struct {
    spread_span rows, columns;
} spread_patch;

/* ---- Elements ---- */

static inline void *spread_at(const spread_matrix *a, const void *array, size_t index)
{
    return (char *)array + index * a->element_size;
}

static inline void *spread_block_at(const spread_matrix *a, spread_block block, size_t row,
                                    size_t column)
{
    return spread_at(a, block.data, row * block.stride + column);
}

/* ---- Shapes (matrix.c) ---- */

static inline size_t spread_rows(const spread_matrix *a)
{
    return a->axis[SPREAD_ROW].extent;
}

static inline size_t spread_columns(const spread_matrix *a)
{
    return a->axis[SPREAD_COLUMN].extent;
}

/* The node that stores the elements where two runs cross. */
static inline int spread_matrix_node(const spread_matrix *a, spread_run row, spread_run column)
{
    return a->origin + row.part * a->axis[SPREAD_ROW].step +
           column.part * a->axis[SPREAD_COLUMN].step;
}

/* The two arguments for a "%zu x %zu" in a message. */
#define SPREAD_SHAPE(a) spread_rows(a), spread_columns(a)

spread_matrix spread_matrix_part(const spread_matrix *a, size_t row, size_t column, size_t rows,
                                 size_t columns);

/* A view on elements that the program has lent to a guest (see arch/run/guest_impl.h), for
 * products and element-wise operators. The storage needs only its segment and `lent`. */
spread_matrix spread_matrix_borrow(arch_node *node, arch_type type, spread_storage *storage,
                                   const spread_axis axis[2], int origin);

/* The patch that the calling node holds. It may point into `a`. */
spread_patch spread_matrix_mine(const spread_matrix *a);

/* The members of a span along a vector, which may be a column or a row. */
spread_patch spread_vector_patch(const spread_vector *x, spread_span span);

/* Where an element lies, given by its indices or as the start of two runs; and the stride there. */
arch_address spread_element_address(const spread_matrix *a, size_t row, size_t column);
arch_address spread_matrix_address(const spread_matrix *a, spread_run row, spread_run column);
size_t spread_matrix_stride(const spread_matrix *a, spread_run row, spread_run column);

/* Whether two handles name the very same elements, and whether they have any in common. */
bool spread_matrix_same(const spread_matrix *a, const spread_matrix *b);
bool spread_matrix_overlap(const spread_matrix *a, const spread_matrix *b);

/* ---- Checks, each of which ends the run in the name of `call` (check.c) ---- */

/* The arguments of a collective call. The first operand is never NULL, and any others may be. */
typedef struct {
    const spread_matrix *operands[4];
    double values[4];
} spread_arguments;

/* Begins every collective call: the nodes must all pass these arguments. See arch_require_same. */
void spread_check_same(const char *call, spread_arguments arguments);

void spread_check(const char *call, const spread_matrix *a);
/* A usable matrix is not hollow. */
void spread_check_values(const char *call, const spread_matrix *a);
/* Both are usable and have one type; for spread_check_shapes, one shape too. */
void spread_check_pair(const char *call, const spread_matrix *a, const spread_matrix *b);
void spread_check_shapes(const char *call, const spread_matrix *a, const spread_matrix *b);
void spread_check_patch(const char *call, const spread_matrix *a, size_t row, size_t column,
                        size_t rows, size_t columns);
/* The given entries of the list are rows of `a`. */
void spread_check_list(const char *call, const spread_matrix *a, const size_t *list,
                       spread_span entries);
/* Returns the size. */
size_t spread_check_vector(const char *call, const spread_vector *x);

/* Whether a value of an enumeration of two, whose members are named, is the second. */
bool spread_is_second(const char *call, int value, const char *first, const char *second);
#define SPREAD_IS_SECOND(call, value, first, second) \
    spread_is_second(call, (int)(value), #first, #second)

/* ---- Leaders (leaders.c) ---- */

/* The nodes that share a core and their memory can work as one, through the first of them. This is
 * the team of those leaders, or NULL on any other node. Node 0 is its first member. Its size
 * follows the workers and ranks, so no result may depend on that. Collective. */
arch_team *spread_leaders(arch_node *node);

/* ---- Transfers (transfer.c, rows.c) ---- */

/* The patch where it is stored, if that is one block in this address space; otherwise no data. */
spread_block spread_patch_direct(const spread_matrix *a, spread_patch patch);

/* Copy between a patch and an array, once the request is complete; with NULL, before returning. */
void spread_patch_get(const spread_matrix *a, spread_patch patch, void *array, size_t stride,
                      arch_request *request);
void spread_patch_put(spread_matrix *a, spread_patch patch, const void *array, size_t stride);

/* Reads the given columns of the listed rows: those that `entries` picks from `list`. */
void spread_rows_get(const spread_matrix *a, const size_t *list, spread_span entries,
                     spread_span columns, void *array, size_t stride);

/* ---- Resources (workspace.c) ---- */

/* arch_alloc for operators, which have no status: it ends the run if memory runs out. */
void *spread_alloc(arch_node *node, size_t bytes);

/* The node's workspace, with arbitrary contents. It is the caller's until its collective call ends
 * or it asks again. Unlike arch_scratch, it can be held while waiting. */
void *spread_workspace(arch_node *node, size_t bytes);

/* A call's own matrix. It has the type of `like`, and is hollow only if that is. */
arch_status spread_matrix_create_like(const spread_matrix *like, size_t rows, size_t columns,
                                      const spread_options *options, spread_matrix **out);

/* ---- Accounting (charge.c) ---- */

/* Arithmetic in runs of `length` that reads or writes so many elements. It is the vector units' if
 * they can reach `a`. */
void spread_charge(const spread_matrix *a, double flops, size_t length, double elements);

/* Work that the CM-5's vector units could not do, on so many of a's elements. From parallel space,
 * those go to the scalar processor and back. */
void spread_charge_scalar(const spread_matrix *a, arch_work work, size_t elements);

/* So many of a's elements cross the network, which reaches sequential space only. The caller pays
 * for the moves at both ends, since nodes read about as much as they serve. */
void spread_charge_crossing(const spread_matrix *a, size_t elements);

/* The arithmetic of an m x k block times a k x n one, and the setting up of a product. */
void spread_charge_multiplying(const spread_matrix *c, size_t m, size_t n, size_t k);
void spread_charge_product(const spread_matrix *c);

/* Whether the modelled machine multiplies as Adamo's library did. */
bool spread_multiplies_by_blocks(const arch_node *node);

#endif
