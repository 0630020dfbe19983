/* Forward and back substitution.
 *
 * Right-hand sides are packed into panels, and solved a tile at a time: a product with the rows
 * that are done, and then the tile's own small triangle while it is still in registers. Negative
 * steps turn back substitution into forward. */

_Static_assert(SPREAD_SUBSTITUTE_WIDTH % PANEL == 0, "the scratch memory is whole panels");

/* A lower triangle and a panel, from the first row to be solved. */
typedef struct {
    const real *t;
    ptrdiff_t t_row, t_column;
    bool unit;
    real *x;
    ptrdiff_t x_row;
} sweep;

SPECIALISED void substitute_tile(ptrdiff_t rows, const sweep *s, ptrdiff_t first)
{
    const real *t = s->t + first * s->t_row;
    vec excess[TILE_ROWS][PANEL_VECTORS]; /* of T X over B, so that the terms are added */
    UNROLLED
    for (ptrdiff_t i = 0; i < rows; i++) {
        UNROLLED
        for (ptrdiff_t v = 0; v < PANEL_VECTORS; v++)
            excess[i][v] = -vec_load(s->x + (first + i) * s->x_row + v * LANES);
    }

    const real *x = s->x;
    BY_FOURS
    for (ptrdiff_t p = 0; p < first; p++, t += s->t_column, x += s->x_row) {
        UNROLLED
        for (ptrdiff_t i = 0; i < rows; i++) {
            vec factor = vec_set(t[i * s->t_row]);
            UNROLLED
            for (ptrdiff_t v = 0; v < PANEL_VECTORS; v++)
                excess[i][v] = vec_fma(factor, vec_load(x + v * LANES), excess[i][v]);
        }
    }

    UNROLLED
    for (ptrdiff_t p = 0; p < rows; p++) {
        const real *column = t + p * s->t_column;
        UNROLLED
        for (ptrdiff_t v = 0; v < PANEL_VECTORS; v++) {
            vec solved = vec_set(0) - excess[p][v]; /* which, unlike a negation, never gives -0 */
            if (!s->unit)
                solved = solved / vec_set(column[p * s->t_row]);
            vec_store(s->x + (first + p) * s->x_row + v * LANES, solved);
            UNROLLED
            for (ptrdiff_t i = p + 1; i < rows; i++)
                excess[i][v] = vec_fma(vec_set(column[i * s->t_row]), solved, excess[i][v]);
        }
    }
}

/* The rows that do not fill a tile go first, where they have least to subtract. */
static void substitute_panels(const spread_substitution *job, real *panels, size_t count)
{
    ptrdiff_t n = (ptrdiff_t)job->n, stride = (ptrdiff_t)job->t_stride;
    ptrdiff_t step = job->upper == job->transpose_t ? 1 : -1, start = step > 0 ? 0 : n - 1;
    sweep s = {.t = (const real *)job->t + start * (stride + 1),
               .t_row = step * (job->transpose_t ? 1 : stride),
               .t_column = step * (job->transpose_t ? stride : 1),
               .unit = job->unit,
               .x_row = step * PANEL};
    for (ptrdiff_t i = 0, rows; i < n; i += rows) {
        rows = i < n % TILE_ROWS ? 1 : TILE_ROWS;
        for (ptrdiff_t j = 0; j < (ptrdiff_t)count; j++) {
            s.x = panels + (j * n + start) * PANEL;
            if (rows == 1)
                substitute_tile(1, &s, i);
            else
                substitute_tile(TILE_ROWS, &s, i);
        }
    }
}

static void substitute(const spread_substitution *job, void *scratch)
{
    const spread_panels panels = {scratch, PANEL, job->n * PANEL};
    for (size_t j = 0; j < job->sides && job->n > 0; j += SPREAD_SUBSTITUTE_WIDTH) {
        size_t width = smaller(SPREAD_SUBSTITUTE_WIDTH, job->sides - j);
        real *b = (real *)job->b + j * (job->transpose_b ? job->b_stride : 1);
        pack(job->transpose_b, job->n, width, b, job->b_stride, &panels);
        substitute_panels(job, scratch, pieces(width, PANEL));
        unpack(job->transpose_b, job->n, width, &panels, b, job->b_stride);
    }
}
