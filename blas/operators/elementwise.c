#include <math.h>

#include "blas/operators/operators_impl.h"
#include "blas/random_impl.h"

/* Runs a zip that writes to its lead. An operand that is the lead itself is safe, element by
 * element; one that overlaps it otherwise is not. */
static void compute(spread_zip zip)
{
    spread_matrix *copies[2] = {NULL, NULL};
    if (zip.a && !spread_matrix_same(zip.a, zip.lead))
        copies[0] = spread_separate(&zip.a, zip.lead);
    if (zip.b && !spread_matrix_same(zip.b, zip.lead))
        copies[1] = spread_separate(&zip.b, zip.lead);
    spread_zip_run(&zip);
    spread_matrix_destroy(copies[0]);
    spread_matrix_destroy(copies[1]);
}

static void visit_fill(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    (void)a, (void)b;
    spread_store(zip->lead->type, c, 0, zip->u);
    spread_repeat(c, zip->lead->element_size, n);
}

static void visit_affine(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    (void)b;
    zip->lead->kernels->affine(n, zip->v, a, zip->u, c);
}

static void visit_add(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    zip->lead->kernels->combine(n, zip->u, a, zip->v, b, c);
}

static void visit_multiply(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    zip->lead->kernels->multiply(n, 1, a, b, c);
}

static void visit_tanh(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    (void)b;
    zip->lead->kernels->activate(SPREAD_UNIT_TANH, n, a, c);
}

void(spread_fill)(spread_matrix *c, double u)
{
    spread_check_same(__func__, (spread_arguments){{c}, {u}});
    spread_check(__func__, c);
    compute((spread_zip){.lead = c, .visit = visit_fill, .u = u, .flops = 1});
}

void(spread_shift)(spread_matrix *c, double u, double v, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){{c, a}, {u, v}});
    spread_check_shapes(__func__, c, a);
    if (v == 0)
        spread_fill(c, u);
    else
        compute((spread_zip){c, a, NULL, visit_affine, u, v, .flops = (u != 0) + (fabs(v) != 1)});
}

void(spread_scale)(spread_matrix *c, double u, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){{c, a}, {u}});
    spread_check_shapes(__func__, c, a);
    if (u == 1)
        spread_copy(c, a);
    else /* adding -0 changes nothing, not even the sign of a zero */
        spread_shift(c, u == 0 ? 0.0 : -0.0, u, a);
}

void(spread_add)(spread_matrix *c, double u, const spread_matrix *a, double v,
                 const spread_matrix *b)
{
    spread_check_same(__func__, (spread_arguments){{c, a, b}, {u, v}});
    spread_check_shapes(__func__, c, a);
    spread_check_shapes(__func__, c, b);
    if (v == 0)
        spread_scale(c, u, a);
    else if (u == 0)
        spread_scale(c, v, b);
    else
        compute(
            (spread_zip){c, a, b, visit_add, u, v, .flops = 1 + (fabs(u) != 1) + (fabs(v) != 1)});
}

void(spread_multiply)(spread_matrix *c, const spread_matrix *a, const spread_matrix *b)
{
    spread_check_same(__func__, (spread_arguments){.operands = {c, a, b}});
    spread_check_shapes(__func__, c, a);
    spread_check_shapes(__func__, c, b);
    compute((spread_zip){c, a, b, visit_multiply, .flops = 1});
}

void(spread_tanh)(spread_matrix *c, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){.operands = {c, a}});
    spread_check_shapes(__func__, c, a);
    compute((spread_zip){c, a, .visit = visit_tanh});
    size_t count = c->local.rows * c->local.columns;
    spread_charge_scalar(c, (arch_work){.functions = (double)count}, count);
}

void(spread_apply)(spread_matrix *a, spread_block_function *function, void *arg)
{
    spread_check_same(__func__, (spread_arguments){.operands = {a}});
    spread_check(__func__, a);
    ARCH_REQUIRE(function);
    spread_patch mine = spread_matrix_mine(a);
    spread_block block = a->local;
    for (size_t i = 0; a->local.data && i < mine.rows.count; i += block.rows) {
        block.rows = spread_span_adjacent(mine.rows, i);
        for (size_t j = 0; j < mine.columns.count; j += block.columns) {
            block.columns = spread_span_adjacent(mine.columns, j);
            block.data = spread_block_at(a, a->local, i, j);
            function(block, spread_span_index(mine.rows, i), spread_span_index(mine.columns, j),
                     arg);
        }
    }
    spread_charge_scalar(a, (arch_work){0}, a->local.rows * a->local.columns);
}

typedef struct {
    arch_type type;
    size_t columns;
    uint64_t key;
    double low, width;
} uniform;

static void draw_block(spread_block block, size_t row, size_t column, void *arg)
{
    const uniform *draw = arg;
    for (size_t i = 0; i < block.rows; i++) {
        for (size_t j = 0; j < block.columns; j++) {
            double x = spread_random_uniform(draw->key, (row + i) * draw->columns + column + j);
            spread_store(draw->type, block.data, i * block.stride + j, draw->low + draw->width * x);
        }
    }
}

static void leave_block(spread_block block, size_t row, size_t column, void *arg)
{
    (void)block, (void)row, (void)column, (void)arg;
}

void(spread_fill_random)(spread_matrix *c, uint64_t seed, double low, double high)
{
    spread_check_same(__func__,
                      (spread_arguments){{c}, {(double)(seed >> 32), (uint32_t)seed, low, high}});
    spread_check(__func__, c);
    uniform draw = {c->type, spread_columns(c), spread_random_key(seed, 0), low, high - low};
    spread_apply(c, c->storage->hollow ? leave_block : draw_block, &draw);
    arch_charge(c->node,
                &(arch_work){.scalar_flops = 2 * (double)(c->local.rows * c->local.columns)});
}
