/* Householder's QR of a strip no wider than a panel.
 *
 * One pass over the rows applies a reflector and sums the products of the next column with all the
 * columns. Those give that column's norm, its reflector's effect on the later columns, and the
 * reflector's products with the earlier ones. */

enum { HOUSEHOLDER_RUN = 64 }; /* rows that are summed apart, so that errors grow slowly */

/* Each row becomes row * keep + row[column] * add. */
typedef struct {
    real keep[PANEL], add[PANEL];
    size_t column;
} row_change;

/* Changes the rows, and adds to `products` each new row times its element `next`. */
static void change_rows(real *rows, size_t count, const row_change *change, size_t next,
                        real *products)
{
    const size_t column = change->column;
    const vec next_keep = vec_set(change->keep[next]), next_add = vec_set(change->add[next]);
    vec keep[PANEL_VECTORS], add[PANEL_VECTORS], sums[PANEL_VECTORS];
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        keep[v] = vec_load(change->keep + v * LANES);
        add[v] = vec_load(change->add + v * LANES);
        sums[v] = vec_set(0);
    }
    for (real *row = rows; row < rows + count * PANEL; row += PANEL) {
        vec old = vec_set(row[column]);
        vec factor = vec_fma(old, next_add, vec_set(row[next]) * next_keep);
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            vec changed = vec_fma(old, add[v], vec_load(row + v * LANES) * keep[v]);
            vec_store(row + v * LANES, changed);
            sums[v] = vec_fma(factor, changed, sums[v]);
        }
    }
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++)
        vec_store(products + v * LANES, vec_load(products + v * LANES) + sums[v]);
}

/* Changes the rows from `next` on, and sums the products of those below it. */
static void change_strip(real *packed, size_t rows, const row_change *change, size_t next,
                         real *products)
{
    size_t column = smaller(next, PANEL - 1);
    if (next < rows)
        change_rows(packed + next * PANEL, 1, change, column, products);
    memset(products, 0, PANEL * sizeof(real));
    for (size_t i = next + 1; i < rows; i += HOUSEHOLDER_RUN)
        change_rows(packed + i * PANEL, smaller(HOUSEHOLDER_RUN, rows - i), change, column,
                    products);
}

/* Finishes row j, whose place the top of the reflector takes, and says how the rest change. */
static void reflect_column(const spread_householder *job, size_t j, real *row, const real *products,
                           row_change *change)
{
    real *r = (real *)job->r + j * job->stride, *t = (real *)job->t + j;
    spread_reflector h = spread_reflector_of(
        BY_PRECISION(FLT_MIN / FLT_EPSILON, DBL_MIN / DBL_EPSILON), row[j], products[j]);
    real tau = (real)h.tau, scale = (real)h.scale;
    change->column = j;
    for (size_t c = 0; c < job->columns; c++) {
        real product = row[c] + scale * products[c]; /* of the reflector with column c */
        t[c * job->stride] = c < j ? product : c == j ? tau : 0;
        r[c] = c < j ? 0 : c == j ? (real)h.head : row[c] - tau * product;
        change->keep[c] = c != j;
        change->add[c] = c < j ? 0 : c == j ? scale : -tau * product * scale;
        if (c >= j)
            row[c] = c == j;
    }
}

static void householder(const spread_householder *job, void *scratch)
{
    const spread_panels packed = {scratch, PANEL, 0};
    real products[PANEL] = {0};
    row_change change = {.column = 0};
    for (size_t c = 0; c < PANEL; c++)
        change.keep[c] = 1;
    pack(false, job->rows, job->columns, job->a, job->a_stride, &packed);
    change_strip(scratch, job->rows, &change, 0, products);
    for (size_t j = 0; j < job->columns; j++) {
        reflect_column(job, j, (real *)scratch + j * PANEL, products, &change);
        change_strip(scratch, job->rows, &change, j + 1, products);
    }
    unpack(false, job->rows, job->columns, &packed, job->a, job->a_stride);
}
