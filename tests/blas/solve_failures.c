/* What the solvers refuse. Every node checks the status and the message, and then goes on. */
#include <math.h>
#include <stdio.h>

#include "tests/blas/system.h"

typedef struct {
    size_t n, column;
    char name[64]; /* as messages give it */
} fault;

static fault draw_fault(trial *t)
{
    draw_grain(t);
    fault f = {.n = 1 + draw_size(t)};
    f.column = draw(t, f.n);
    snprintf(f.name, sizeof f.name, "column %zu (counting from 0)", f.column);
    return f;
}

static double draw_non_number(trial *t)
{
    static const double values[] = {NAN, NAN, INFINITY, -INFINITY};
    return values[draw(t, COUNT_OF(values))];
}

PROPERTY(lu_names_the_first_column_without_a_pivot, 16)
{
    fault f = draw_fault(t);
    dense a = dense_random(t, f.n, f.n);
    bool singular = draw(t, 2);
    for (size_t i = 0; i < f.n; i++) {
        AT(a, i, f.n - 1) = f.column == f.n - 1; /* a later fault must not hide the first */
        if (singular)
            AT(a, i, f.column) = 0;
    }
    size_t row = draw(t, f.n);
    if (!singular)
        AT(a, row, f.column) = draw_non_number(t);
    sample *matrix = sample_of(t, a), *b = sample_new(t, f.n, 2), *x = sample_new(t, f.n, 2);
    EXPECT_STATUS(spread_solve(x->matrix, matrix->matrix, b->matrix), ARCH_ENUMERIC, f.name,
                  singular ? "singular" : "NaN");

    size_t *order = arch_alloc(t->node, f.n, sizeof *order);
    EXPECT_STATUS(spread_lu_factor(matrix->matrix, order, matrix->matrix), ARCH_ENUMERIC, f.name);
    sample_spoil(matrix);
}

PROPERTY(cholesky_names_the_first_column_that_is_not_definite, 16)
{
    fault f = draw_fault(t);
    dense a = dense_random(t, f.n, f.n);
    for (size_t i = 0; i < f.n; i++)
        AT(a, i, i) = 2 * (double)f.n;
    size_t kind = draw(t, 3);
    if (kind == 0)
        AT(a, f.column, f.column) = -1;
    for (size_t j = 0; j <= f.column && kind == 1; j++)
        AT(a, f.column, j) = 0;
    size_t place = draw(t, f.column + 1);
    if (kind == 2)
        AT(a, f.column, place) = draw_non_number(t);
    static const char *const causes[] = {"is negative", "is zero", "NaN"};
    sample *matrix = sample_of(t, a);
    EXPECT_STATUS(spread_cholesky_factor(matrix->matrix, matrix->matrix), ARCH_ENUMERIC, f.name,
                  causes[kind], kind == 2 ? "not finite" : "not positive definite");
    sample_spoil(matrix);
}

/* Solves with a given triangle or given factors, by one of the three calls. */
static arch_status substitute(trial *t, sample *x, const sample *a, const sample *b)
{
    size_t call = draw(t, 3), *order = arch_alloc(t->node, a->rows, sizeof *order);
    EXPECT(order);
    for (size_t i = 0; i < a->rows; i++)
        order[i] = i;
    if (call == 0)
        return spread_lu_solve(x->matrix, (spread_op)draw(t, 2), a->matrix, order, b->matrix);
    if (call == 1)
        return spread_cholesky_solve(x->matrix, a->matrix, b->matrix);
    return spread_triangular_solve(x->matrix, SPREAD_LEFT, (spread_triangle)draw(t, 2),
                                   SPREAD_STORED_DIAGONAL, SPREAD_PLAIN, a->matrix, b->matrix);
}

static dense identity(trial *t, size_t n)
{
    dense a = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++)
        AT(a, i, i) = 1;
    return a;
}

PROPERTY(a_diagonal_that_cannot_divide_is_named, 16)
{
    fault f = draw_fault(t);
    dense a = identity(t, f.n);
    bool singular = draw(t, 2);
    AT(a, f.n - 1, f.n - 1) = singular ? NAN : 0;
    AT(a, f.column, f.column) = singular ? 0 : draw_non_number(t);
    sample *matrix = sample_of(t, a), *b = sample_new(t, f.n, draw_size(t));
    EXPECT_STATUS(substitute(t, b, matrix, b), ARCH_ENUMERIC, f.name,
                  singular ? "singular" : "NaN");
}

PROPERTY(a_solution_that_is_not_finite_is_named, 12)
{
    fault f = draw_fault(t);
    size_t n = 1 + draw_size(t);
    dense b = dense_random(t, n, f.n);
    AT(b, 0, f.n - 1) = NAN;
    size_t row = draw(t, n);
    AT(b, row, f.column) = draw_non_number(t);
    sample *matrix = sample_of(t, identity(t, n)), *x = sample_of(t, b);
    EXPECT_STATUS(substitute(t, x, matrix, x), ARCH_ENUMERIC, f.name, "solution");
    sample_spoil(x);
}

static const char *const mistakes[][2] = {
    {"spread_solve", "3 x 4 matrix is not square"},
    {"spread_solve", "is 3 x 3, but B is 4 x 1"},
    {"spread_solve", "3 x 4 and 3 x 3"},
    {"spread_cholesky_factor", "not square"},
    {"spread_cholesky_solve", "double"},
    {"spread_lu_factor", "order"},
    {"spread_lu_solve", "row 2 twice"},
    {"spread_lu_solve", "row 3, outside"},
    {"spread_triangular_solve", "on the right is 3 x 3, but B is 3 x 4"},
    {"spread_triangular_solve", "2 is neither SPREAD_LOWER nor SPREAD_UPPER"},
};

static arch_status commit_mistake(arch_node *node, void *arg)
{
    const spread_options plain = {0};
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, 3, 3, plain);
    spread_matrix *b = new_matrix(node, ARCH_FLOAT, 3, 4, plain);
    spread_matrix *x = new_matrix(node, ARCH_FLOAT, 4, 1, plain);
    const spread_op op = SPREAD_PLAIN;
    const spread_diagonal unit = SPREAD_UNIT_DIAGONAL;
    spread_fill(a, 1);
    /* clang-format off */
    switch (*(const int *)arg) {
    case 0: return spread_solve(a, b, a);
    case 1: return spread_solve(x, a, x);
    case 2: return spread_solve(b, a, a);
    case 3: return spread_cholesky_factor(b, b);
    case 4: return spread_cholesky_solve(b, new_matrix(node, ARCH_DOUBLE, 3, 3, plain), b);
    case 5: return spread_lu_factor(a, NULL, a);
    case 6: return spread_lu_solve(b, op, a, (const size_t[]){2, 0, 2}, b);
    case 7: return spread_lu_solve(b, op, a, (const size_t[]){1, 2, 3}, b);
    case 8: return spread_triangular_solve(b, SPREAD_RIGHT, SPREAD_LOWER, unit, op, a, b);
    default: return spread_triangular_solve(b, SPREAD_LEFT, (spread_triangle)2, unit, op, a, b);
    }
    /* clang-format on */
}

TEST_OVER(a_mistake_ends_the_run_and_is_named, COUNT_OF(mistakes))
{
    test_run_fails(TEST_GRID(2, 2), commit_mistake, &_i, ARCH_EMISUSE, mistakes[_i][0],
                   mistakes[_i][1]);
}

static arch_status factor_into(arch_node *node, void *order)
{
    spread_matrix *a = new_matrix(node, ARCH_DOUBLE, 3, 3, (spread_options){0});
    spread_fill_random(a, 1, -1, 1);
    return spread_lu_factor(a, order, a);
}

TEST_ALONE(an_order_that_nodes_share_is_refused)
{
    size_t order[3];
    test_run_fails((&(arch_options){.rows = 2, .workers = 1}), factor_into, order, ARCH_EMISUSE,
                   "spread_lu_factor", "each needs its own");
}

typedef struct {
    long nth;    /* the allocation that fails, or 0 */
    double norm; /* of the solution */
} starved_solve;

static arch_status solve_short_of_memory(arch_node *node, void *arg)
{
    starved_solve *job = arg;
    spread_matrix *a = new_matrix(node, ARCH_DOUBLE, 5, 5, (spread_options){0});
    spread_matrix *x = new_matrix(node, ARCH_DOUBLE, 5, 1, (spread_options){0});
    spread_fill_random(a, 1, -1, 1);
    spread_fill_random(x, 2, -1, 1);
    arch_barrier(arch_world(node));
    if (arch_node_id(node) == 0)
        test_fail_allocation(job->nth);
    arch_barrier(arch_world(node));
    arch_status status = spread_solve(x, a, x);
    if (status == ARCH_OK)
        job->norm = spread_sum_squares(x);
    return status;
}

/* The runtime can do without some memory, such as a larger hash table. */
TEST_ALONE(a_failed_allocation_is_reported_or_changes_nothing)
{
    const arch_options options = {.rows = 2, .columns = 1, .workers = 1};
    starved_solve fed = {0};
    ASSERT_OK(arch_run(&options, solve_short_of_memory, &fed));
    long reported = 0;
    bool failed = true;
    for (starved_solve job = {.nth = 1}; failed; job = (starved_solve){.nth = job.nth + 1}) {
        arch_status status = arch_run(&options, solve_short_of_memory, &job);
        failed = test_fail_allocation(0);
        ASSERT_STATUS(status, failed && job.norm == 0 ? ARCH_ENOMEM : ARCH_OK, NULL);
        ck_assert(status != ARCH_OK || job.norm == fed.norm);
        reported += status != ARCH_OK;
    }
    ck_assert(reported >= 10 && fed.norm > 0);
}
