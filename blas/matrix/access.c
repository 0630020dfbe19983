#include "blas/matrix/matrix_impl.h"

typedef union {
    float as_float;
    double as_double;
} element;

/* Where an element lies that is about to be read or written. */
static arch_address reach(const spread_matrix *a, size_t row, size_t column)
{
    arch_address address = spread_element_address(a, row, column);
    if (address.owner != arch_node_id(a->node))
        spread_charge_crossing(a, 1);
    return address;
}

double(spread_matrix_get)(const spread_matrix *a, size_t row, size_t column)
{
    spread_check_patch(__func__, a, row, column, 1, 1);
    element value = {0};
    arch_get(reach(a, row, column), &value, a->element_size);
    return spread_load(a->type, &value, 0);
}

void(spread_matrix_put)(spread_matrix *a, size_t row, size_t column, double value)
{
    spread_check_patch(__func__, a, row, column, 1, 1);
    element stored;
    spread_store(a->type, &stored, 0, value);
    arch_put(reach(a, row, column), &stored, a->element_size);
}

static void check_array(const char *call, size_t rows, size_t columns, const void *array,
                        size_t stride)
{
    if (!array && rows > 0 && columns > 0)
        arch_abort_null(call, "the array");
    if (rows > 1 && stride < columns)
        ARCH_MISUSE("%s: a stride of %zu is too short for rows of %zu elements", call, stride,
                    columns);
}

static spread_patch checked_patch(const char *call, const spread_matrix *a, size_t row,
                                  size_t column, size_t rows, size_t columns, const void *array,
                                  size_t stride)
{
    spread_check_patch(call, a, row, column, rows, columns);
    check_array(call, rows, columns, array, stride);
    return (spread_patch){spread_range(row, rows), spread_range(column, columns)};
}

void(spread_matrix_get_patch)(const spread_matrix *a, size_t row, size_t column, size_t rows,
                              size_t columns, void *array, size_t stride)
{
    spread_patch patch = checked_patch(__func__, a, row, column, rows, columns, array, stride);
    spread_patch_get(a, patch, array, stride, NULL);
}

void(spread_matrix_put_patch)(spread_matrix *a, size_t row, size_t column, size_t rows,
                              size_t columns, const void *array, size_t stride)
{
    spread_patch patch = checked_patch(__func__, a, row, column, rows, columns, array, stride);
    spread_patch_put(a, patch, array, stride);
}

void(spread_matrix_get_rows)(const spread_matrix *a, const size_t *list, size_t count, void *array,
                             size_t stride)
{
    spread_check_list(__func__, a, list, spread_range(0, count));
    check_array(__func__, count, spread_columns(a), array, stride);
    spread_rows_get(a, list, spread_range(0, count), spread_range(0, spread_columns(a)), array,
                    stride);
}

void(spread_matrix_scatter)(spread_matrix *a, int root, const void *array, size_t stride)
{
    spread_check_same(__func__, (spread_arguments){{a}, {root}});
    spread_check(__func__, a);
    if (root < 0 || root >= arch_node_count(a->node))
        ARCH_MISUSE("%s: the root is %d, but there are %d nodes", __func__, root,
                    arch_node_count(a->node));
    arch_barrier(arch_world(a->node));
    if (arch_node_id(a->node) == root)
        spread_patch_put(a, checked_patch(__func__, a, 0, 0, SPREAD_SHAPE(a), array, stride), array,
                         stride);
    arch_barrier(arch_world(a->node));
}

void(spread_matrix_gather)(const spread_matrix *a, void *array, size_t stride)
{
    spread_check_same(__func__, (spread_arguments){.operands = {a}});
    spread_check(__func__, a);
    arch_barrier(arch_world(a->node));
    if (array)
        spread_patch_get(a, checked_patch(__func__, a, 0, 0, SPREAD_SHAPE(a), array, stride), array,
                         stride, NULL);
    arch_barrier(arch_world(a->node));
}
