#include "blas/product/plan_impl.h"

/* op(matrix), whose rows and columns run along the two given dimensions. */
static spread_operand operand(const char *call, spread_op op, const spread_matrix *matrix, int rows,
                              int columns)
{
    if (op != SPREAD_PLAIN && op != SPREAD_TRANSPOSED)
        ARCH_MISUSE("%s: %d is neither SPREAD_PLAIN nor SPREAD_TRANSPOSED", call, (int)op);
    return op == SPREAD_PLAIN ? (spread_operand){matrix, {rows, columns}}
                              : (spread_operand){matrix, {columns, rows}};
}

static size_t extent(spread_operand x, int dimension)
{
    return x.dimension[SPREAD_ROW] == dimension ? spread_rows(x.matrix) : spread_columns(x.matrix);
}

/* C = u D + v A B, where all the operands fit C. If that is a vector, D may lie across it. */
static void multiply(spread_matrix *c, double u, const spread_matrix *d, double v, spread_operand a,
                     spread_operand b)
{
    if (spread_rows(c) == 0 || spread_columns(c) == 0)
        return;
    bool across = d && u != 0 && spread_rows(d) != spread_rows(c);
    if (v == 0 || extent(a, SPREAD_K) == 0) {
        if (across)
            spread_transpose(c, d);
        spread_scale(c, u, u == 0 || across ? c : d);
        return;
    }

    spread_matrix *copy_a = spread_separate(&a.matrix, c), *copy_b = spread_separate(&b.matrix, c);
    if (across)
        spread_transpose(c, d);
    else if (u != 0)
        spread_copy(c, d);
    spread_plan plan = {.operands = {{c, {SPREAD_M, SPREAD_N}}, a, b}, .in_step = c->storage->lent};
    if (spread_multiplies_by_blocks(c->node))
        spread_plan_by_blocks(&plan);
    else
        spread_plan_make(&plan);
    if (plan.in_order && spread_pools(c->node))
        spread_plan_run_pooled(&plan, v, u);
    else
        spread_plan_run(&plan, v, u);
    spread_matrix_destroy(copy_a);
    spread_matrix_destroy(copy_b);
}

static const char *mark(spread_op op)
{
    return op == SPREAD_TRANSPOSED ? " (transposed)" : "";
}

void(spread_gemm)(spread_matrix *c, double u, const spread_matrix *d, double v, spread_op op_a,
                  const spread_matrix *a, spread_op op_b, const spread_matrix *b)
{
    spread_check_same(__func__, (spread_arguments){{c, d, a, b}, {u, v, op_a, op_b}});
    spread_check_pair(__func__, c, a);
    spread_check_pair(__func__, c, b);
    spread_operand left = operand(__func__, op_a, a, SPREAD_M, SPREAD_K);
    spread_operand right = operand(__func__, op_b, b, SPREAD_K, SPREAD_N);
    if (extent(left, SPREAD_K) != extent(right, SPREAD_K))
        ARCH_MISUSE("%s: cannot multiply %zu x %zu%s by %zu x %zu%s", __func__, SPREAD_SHAPE(a),
                    mark(op_a), SPREAD_SHAPE(b), mark(op_b));
    if (extent(left, SPREAD_M) != spread_rows(c) || extent(right, SPREAD_N) != spread_columns(c))
        ARCH_MISUSE("%s: the product is %zu x %zu, but C is %zu x %zu", __func__,
                    extent(left, SPREAD_M), extent(right, SPREAD_N), SPREAD_SHAPE(c));
    if (d || u != 0)
        spread_check_shapes(__func__, c, d);
    multiply(c, u, d, v, left, right);
}

/* A vector that runs along one dimension, however it is stored. */
static spread_operand vector_operand(const spread_vector *x, int along, int across)
{
    return spread_columns(x) == 1 ? (spread_operand){x, {along, across}}
                                  : (spread_operand){x, {across, along}};
}

void(spread_gemv)(spread_vector *y, double u, const spread_vector *d, double v, spread_op op_a,
                  const spread_matrix *a, const spread_vector *x)
{
    spread_check_same(__func__, (spread_arguments){{y, d, a, x}, {u, v, op_a}});
    spread_check_pair(__func__, y, a);
    spread_check_pair(__func__, y, x);
    /* For y as a row, this is y' = x' op(A)'. */
    bool column = spread_columns(y) == 1;
    int along = column ? SPREAD_M : SPREAD_N, across = column ? SPREAD_N : SPREAD_M;
    spread_operand matrix = operand(__func__, op_a, a, along, SPREAD_K);
    spread_operand vector = vector_operand(x, SPREAD_K, across);
    if (spread_check_vector(__func__, x) != extent(matrix, SPREAD_K) ||
        spread_check_vector(__func__, y) != extent(matrix, along))
        ARCH_MISUSE("%s: A is %zu x %zu%s, but x is %zu x %zu and y is %zu x %zu", __func__,
                    SPREAD_SHAPE(a), mark(op_a), SPREAD_SHAPE(x), SPREAD_SHAPE(y));
    if (d || u != 0) {
        ARCH_REQUIRE(d);
        spread_check_pair(__func__, y, d);
        if (spread_check_vector(__func__, d) != extent(matrix, along))
            ARCH_MISUSE("%s: y is %zu x %zu, but d is %zu x %zu", __func__, SPREAD_SHAPE(y),
                        SPREAD_SHAPE(d));
    }
    multiply(y, u, d, v, column ? matrix : vector, column ? vector : matrix);
}

void(spread_outer)(spread_matrix *c, double u, const spread_matrix *d, double v,
                   const spread_vector *x, const spread_vector *y)
{
    spread_check_same(__func__, (spread_arguments){{c, d, x, y}, {u, v}});
    spread_check_pair(__func__, c, x);
    spread_check_pair(__func__, c, y);
    size_t rows = spread_check_vector(__func__, x), columns = spread_check_vector(__func__, y);
    if (rows != spread_rows(c) || columns != spread_columns(c))
        ARCH_MISUSE("%s: the product is %zu x %zu, but C is %zu x %zu", __func__, rows, columns,
                    SPREAD_SHAPE(c));
    if (d || u != 0)
        spread_check_shapes(__func__, c, d);
    multiply(c, u, d, v, vector_operand(x, SPREAD_M, SPREAD_K),
             vector_operand(y, SPREAD_N, SPREAD_K));
}
