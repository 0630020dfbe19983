#include "blas/matrix/matrix_impl.h"

#include <string.h>

/* Leaves room to multiply an extent by the number of nodes. */
static const size_t max_extent = SIZE_MAX / ARCH_MAX_NODES / 4;

static const spread_over distributions[][2] = {
    [SPREAD_GRID] = {SPREAD_OVER_ROWS, SPREAD_OVER_COLUMNS},
    [SPREAD_ROWS] = {SPREAD_OVER_ALL, SPREAD_OVER_NONE},
    [SPREAD_COLUMNS] = {SPREAD_OVER_NONE, SPREAD_OVER_ALL},
};

size_t spread_matrix_stride(const spread_matrix *a, spread_run row, spread_run column)
{
    const spread_storage *storage = a->storage;
    if (storage->lent)
        return storage->lent[spread_matrix_node(a, row, column)].stride;
    return spread_axis_local(&storage->columns, column.part, storage->columns.extent);
}

arch_address spread_matrix_address(const spread_matrix *a, spread_run row, spread_run column)
{
    int node = spread_matrix_node(a, row, column);
    size_t start = a->storage->lent ? a->storage->lent[node].start : 0;
    size_t index = row.local * spread_matrix_stride(a, row, column) + column.local;
    return arch_at(a->storage->segment, node, start + index * a->element_size);
}

arch_address spread_element_address(const spread_matrix *a, size_t row, size_t column)
{
    return spread_matrix_address(a, spread_axis_place(&a->axis[SPREAD_ROW], row),
                                 spread_axis_place(&a->axis[SPREAD_COLUMN], column));
}

spread_patch spread_matrix_mine(const spread_matrix *a)
{
    const spread_axis *rows = &a->axis[SPREAD_ROW], *columns = &a->axis[SPREAD_COLUMN];
    return (spread_patch){spread_axis_span(rows, rows->mine),
                          spread_axis_span(columns, columns->mine)};
}

spread_patch spread_vector_patch(const spread_vector *x, spread_span span)
{
    spread_span one = spread_range(0, 1);
    return spread_columns(x) == 1 ? (spread_patch){span, one} : (spread_patch){one, span};
}

static void find_local_block(spread_matrix *a)
{
    spread_patch mine = spread_matrix_mine(a);
    a->local = spread_patch_direct(a, mine);
    a->local.stride = spread_matrix_stride(a, (spread_run){.part = a->axis[SPREAD_ROW].mine},
                                           (spread_run){.part = a->axis[SPREAD_COLUMN].mine});
}

spread_matrix spread_matrix_part(const spread_matrix *a, size_t row, size_t column, size_t rows,
                                 size_t columns)
{
    spread_matrix part = *a;
    part.is_view = true;
    part.axis[SPREAD_ROW].offset += row;
    part.axis[SPREAD_ROW].extent = rows;
    part.axis[SPREAD_COLUMN].offset += column;
    part.axis[SPREAD_COLUMN].extent = columns;
    find_local_block(&part);
    return part;
}

bool spread_matrix_same(const spread_matrix *a, const spread_matrix *b)
{
    for (int d = SPREAD_ROW; d <= SPREAD_COLUMN; d++)
        if (a->axis[d].offset != b->axis[d].offset || a->axis[d].extent != b->axis[d].extent)
            return false;
    return a->storage == b->storage;
}

bool spread_matrix_overlap(const spread_matrix *a, const spread_matrix *b)
{
    for (int d = SPREAD_ROW; d <= SPREAD_COLUMN; d++) {
        const spread_axis *x = &a->axis[d], *y = &b->axis[d];
        if (spread_max(x->offset, y->offset) >=
            spread_min(x->offset + x->extent, y->offset + y->extent))
            return false;
    }
    return a->storage == b->storage;
}

/* ---- Life cycle ---- */

/* Nodes that disagreed would compute each other's addresses wrongly. */
static void check_agreement(const spread_matrix *a, size_t rows, size_t columns)
{
    const spread_options *options = &a->storage->options;
    size_t mine[] = {
        rows, columns, a->type, options->distribution, options->block_rows, options->block_columns};
    size_t first[sizeof mine / sizeof *mine];
    memcpy(first, mine, sizeof mine);
    arch_broadcast(arch_world(a->node), first, sizeof first, 0);
    if (first[0] != rows || first[1] != columns)
        ARCH_MISUSE("this node makes a matrix %zu x %zu, but node 0 makes it %zu x %zu", rows,
                    columns, first[0], first[1]);
    if (memcmp(first, mine, sizeof mine) != 0)
        ARCH_MISUSE("this node and node 0 give a matrix different types or options");
}

static arch_status reserve(spread_matrix *a, size_t rows, size_t columns, size_t bytes)
{
    spread_storage *storage = a->storage;
    if (storage->segment && bytes <= storage->capacity)
        return ARCH_OK;
    check_agreement(a, rows, columns);
    arch_segment_destroy(storage->segment);
    storage->capacity = bytes;
    arch_status status = storage->hollow
                             ? arch_segment_create_hollow(a->node, bytes, &storage->segment)
                             : arch_segment_create(a->node, bytes, &storage->segment);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "no room for a %zu x %zu matrix: %s", rows, columns,
                         arch_error_message());
    return ARCH_OK;
}

static arch_status give_shape(spread_matrix *a, size_t rows, size_t columns)
{
    spread_storage *storage = a->storage;
    const spread_options *options = &storage->options;
    const spread_over *over = distributions[options->distribution];
    size_t elements;
    storage->shape++;
    if (rows > max_extent || columns > max_extent ||
        __builtin_mul_overflow(rows, columns, &elements) ||
        elements > PTRDIFF_MAX / a->element_size)
        return ARCH_FAIL(ARCH_ENOMEM, "no room for a %zu x %zu matrix", rows, columns);

    a->axis[SPREAD_ROW] = spread_axis_make(a->node, over[SPREAD_ROW], rows, options->block_rows);
    a->axis[SPREAD_COLUMN] =
        spread_axis_make(a->node, over[SPREAD_COLUMN], columns, options->block_columns);
    storage->columns = a->axis[SPREAD_COLUMN];

    /* Every node makes room for the largest block, so all know alike when it can be reused. */
    size_t largest = spread_axis_share(&a->axis[SPREAD_ROW]) * spread_axis_share(&storage->columns);
    ARCH_TRY(reserve(a, rows, columns, largest * a->element_size));
    a->shape = storage->shape;
    find_local_block(a);
    return ARCH_OK;
}

/* Runs look at the environment once per node, not once per matrix. */
static arch_status find_kernels(arch_node *node, arch_type type, const spread_kernels **kernels)
{
    const spread_kernels **known = arch_local(node, spread_element_of(type), sizeof *known);
    if (!*known)
        ARCH_TRY(spread_kernels_for(arch_node_options(node)->kernel, type, known));
    *kernels = *known;
    return ARCH_OK;
}

static bool *makes_hollow_matrices(arch_node *node)
{
    static const char key = 0;
    return arch_local(node, &key, sizeof(bool));
}

bool(spread_skip_arithmetic)(arch_node *node, bool skip)
{
    ARCH_REQUIRE(node);
    arch_require_same(node, __func__, &skip, sizeof skip);
    return *makes_hollow_matrices(node) = skip && arch_node_model(node);
}

static arch_status create(arch_node *node, arch_type type, size_t rows, size_t columns,
                          const spread_options *options, bool hollow, spread_matrix **out)
{
    *out = NULL;
    static const char serial_key = 0;
    uint64_t serial = ++*(uint64_t *)arch_local(node, &serial_key, sizeof serial);
    const spread_kernels *kernels = NULL;
    spread_matrix *a = arch_alloc(node, 1, sizeof *a);
    spread_storage *storage = arch_alloc(node, 1, sizeof *storage);
    arch_status status = a && storage ? find_kernels(node, type, &kernels) : ARCH_ENOMEM;
    status = arch_agree(arch_world(node), status);
    if (status == ARCH_OK && a && storage) {
        *storage = (spread_storage){.serial = serial,
                                    .options = options ? *options : (spread_options){0},
                                    .hollow = hollow,
                                    .handles = 1};
        *a = (spread_matrix){.node = node,
                             .kernels = kernels,
                             .type = type,
                             .element_size = arch_type_size(type),
                             .storage = storage};
        status = give_shape(a, rows, columns);
    }
    if (status == ARCH_OK) {
        *out = a;
    } else {
        arch_free(storage);
        arch_free(a);
    }
    return status;
}

arch_status(spread_matrix_create)(arch_node *node, arch_type type, size_t rows, size_t columns,
                                  const spread_options *options, spread_matrix **out)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(out);
    *out = NULL;
    if (!spread_element_of(type))
        ARCH_MISUSE("%s: the element type must be ARCH_FLOAT or ARCH_DOUBLE", __func__);
    if (options && (unsigned)options->distribution > SPREAD_COLUMNS)
        ARCH_MISUSE("%s: %d is not a distribution", __func__, (int)options->distribution);
    return create(node, type, rows, columns, options, *makes_hollow_matrices(node), out);
}

arch_status spread_matrix_create_like(const spread_matrix *like, size_t rows, size_t columns,
                                      const spread_options *options, spread_matrix **out)
{
    return create(like->node, like->type, rows, columns, options, like->storage->hollow, out);
}

spread_matrix spread_matrix_borrow(arch_node *node, arch_type type, spread_storage *storage,
                                   const spread_axis axis[2], int origin)
{
    spread_matrix a = {.node = node,
                       .type = type,
                       .element_size = arch_type_size(type),
                       .storage = storage,
                       .is_view = true,
                       .axis = {axis[SPREAD_ROW], axis[SPREAD_COLUMN]},
                       .origin = origin};
    arch_status status = find_kernels(node, type, &a.kernels);
    if (status != ARCH_OK)
        arch_abort(status, "%s", arch_error_message());
    find_local_block(&a);
    return a;
}

arch_status(spread_vector_create)(arch_node *node, arch_type type, size_t size, spread_vector **out)
{
    const spread_options options = {.distribution = SPREAD_ROWS};
    arch_status status = spread_matrix_create(node, type, size, 1, &options, out);
    if (*out)
        (*out)->storage->is_vector = true;
    return status;
}

arch_status(spread_matrix_view)(const spread_matrix *a, size_t row, size_t column, size_t rows,
                                size_t columns, spread_matrix **out)
{
    ARCH_REQUIRE(out);
    spread_check_patch(__func__, a, row, column, rows, columns);
    *out = arch_alloc(a->node, 1, sizeof **out);
    if (!*out)
        return ARCH_ENOMEM;
    **out = spread_matrix_part(a, row, column, rows, columns);
    a->storage->handles++;
    return ARCH_OK;
}

void(spread_matrix_destroy)(spread_matrix *a)
{
    if (!a)
        return;
    if (!a->is_view) {
        arch_segment_destroy(a->storage->segment);
        a->storage->shape++;
    }
    if (--a->storage->handles == 0)
        arch_free(a->storage);
    arch_free(a);
}

static void check_owner(const char *call, const spread_matrix *a)
{
    if (!a)
        arch_abort_null(call, "the matrix");
    if (a->is_view)
        ARCH_MISUSE("%s: a view cannot change its shape", call);
}

arch_status(spread_matrix_on)(spread_matrix *a, size_t rows, size_t columns)
{
    check_owner(__func__, a);
    spread_check_same(__func__, (spread_arguments){{a}, {(double)rows, (double)columns}});
    return give_shape(a, rows, columns);
}

void(spread_matrix_off)(spread_matrix *a)
{
    check_owner(__func__, a);
    spread_check_same(__func__, (spread_arguments){.operands = {a}});
    a->storage->shape++;
}

/* ---- Queries ---- */

size_t(spread_matrix_rows)(const spread_matrix *a)
{
    ARCH_REQUIRE(a);
    return a->shape == a->storage->shape ? spread_rows(a) : 0;
}

size_t(spread_matrix_columns)(const spread_matrix *a)
{
    ARCH_REQUIRE(a);
    return a->shape == a->storage->shape ? spread_columns(a) : 0;
}

arch_type(spread_matrix_type)(const spread_matrix *a)
{
    ARCH_REQUIRE(a);
    return a->type;
}

bool(spread_matrix_is_hollow)(const spread_matrix *a)
{
    ARCH_REQUIRE(a);
    return a->storage->hollow;
}

spread_block(spread_matrix_local)(const spread_matrix *a)
{
    spread_check(__func__, a);
    return a->local;
}

static size_t global_index(const char *call, const spread_matrix *a, int dimension, size_t local)
{
    spread_check(call, a);
    spread_span mine = spread_axis_span(&a->axis[dimension], a->axis[dimension].mine);
    if (local >= mine.count)
        ARCH_MISUSE("%s: index %zu lies outside this node's %zu x %zu block", call, local,
                    a->local.rows, a->local.columns);
    return spread_span_index(mine, local);
}

size_t(spread_matrix_global_row)(const spread_matrix *a, size_t local_row)
{
    return global_index(__func__, a, SPREAD_ROW, local_row);
}

size_t(spread_matrix_global_column)(const spread_matrix *a, size_t local_column)
{
    return global_index(__func__, a, SPREAD_COLUMN, local_column);
}

int(spread_matrix_owner)(const spread_matrix *a, size_t row, size_t column)
{
    spread_check_patch(__func__, a, row, column, 1, 1);
    return spread_element_address(a, row, column).owner;
}

/* ---- Spaces ---- */

static void move_to(const char *call, spread_matrix *a, spread_space space)
{
    spread_check(call, a);
    spread_check_same(call, (spread_arguments){.operands = {a}});
    if (a->storage->space != space)
        arch_charge(a->node, &(arch_work){.bytes_moved = (double)a->storage->capacity});
    a->storage->space = space;
}

void(spread_sequential_to_parallel_space)(spread_matrix *a)
{
    move_to(__func__, a, SPREAD_PARALLEL_SPACE);
}

void(spread_parallel_to_sequential_space)(spread_matrix *a)
{
    move_to(__func__, a, SPREAD_SEQUENTIAL_SPACE);
}

spread_space(spread_matrix_space)(const spread_matrix *a)
{
    ARCH_REQUIRE(a);
    return a->storage->space;
}
