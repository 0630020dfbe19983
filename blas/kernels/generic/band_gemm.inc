/* The product for the solvers' bands: a long operand streams from memory past a small one.
 *
 * Each step of a tile fetches a few bytes of what comes next, so memory is never idle and never
 * asked for more than it can give. Every element is summed in the same way, wherever it lies, so
 * its bits depend on k but not on m or n. */

enum {
    BAND_VECTORS = BAND_PANELS * PANEL_VECTORS, /* across a tile */
    BAND_TILE = BAND_PANELS * PANEL,
    BAND_DEPTH = 256,
    BAND_WIDTH = 1024 / sizeof(real),
};
_Static_assert(BAND_WIDTH % BAND_TILE == 0, "a block is whole tiles");
_Static_assert(sizeof(real) * BAND_DEPTH * BAND_WIDTH <= SPREAD_GEMM_SCRATCH, "a block fits");

/* Memory that is wanted soon, and may be nothing of ours. */
typedef struct {
    uintptr_t at;
    size_t step; /* bytes for each step of a tile */
} stream;

typedef struct {
    size_t depth;
    const real *a, *b;
    size_t a_row, a_column;
    real *c;
    size_t c_row;
    bool adds;
    stream streams[2];
} band_tile;

/* Spreads the rows that follow these over so many steps, unless their gaps are larger than they. */
static inline stream stream_of(const real *start, size_t rows, size_t columns, size_t stride,
                               size_t steps)
{
    size_t step = smaller(pieces(rows * stride * sizeof(real), steps), LINE * sizeof(real));
    return (stream){(uintptr_t)start + rows * stride * sizeof(real),
                    stride <= 2 * columns ? step : 0};
}

SPECIALISED void sum_tile_as(size_t rows, size_t vectors, band_tile *t)
{
    vec sums[TILE_ROWS * BAND_VECTORS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[i * vectors + v] = vec_set(0);
    }

    const size_t a_row = t->a_row, a_column = t->a_column, b_panel = t->depth * PANEL;
    const real *a = t->a, *b = t->b, *end = b + b_panel;
    stream first = t->streams[0], second = t->streams[1];
    t->streams[0].at += t->depth * first.step;
    t->streams[1].at += t->depth * second.step;
    do {
        fetch_soon(first.at += first.step);
        fetch_soon(second.at += second.step);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            vec factor = vec_set(a[i * a_row]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                vec row = vec_load(b + v / PANEL_VECTORS * b_panel + v % PANEL_VECTORS * LANES);
                sums[i * vectors + v] = vec_fma(factor, row, sums[i * vectors + v]);
            }
        }
        a += a_column;
        b += PANEL;
    } while (b < end);

    real *c = t->c;
    UNROLLED
    for (size_t i = 0; i < rows; i++, c += t->c_row) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            vec_store(c + v * LANES, t->adds ? vec_load(c + v * LANES) + sums[i * vectors + v]
                                             : sums[i * vectors + v]);
    }
}

SPECIALISED void sum_tile_of(size_t rows, size_t columns, band_tile *t)
{
    if (BAND_PANELS > 1 && columns <= PANEL)
        sum_tile_as(rows, PANEL_VECTORS, t);
    else
        sum_tile_as(rows, BAND_VECTORS, t);
}

/* Writes whole panels. Inlined, it would lose registers to its caller's loops. */
__attribute__((noinline)) static void sum_tile(size_t rows, size_t columns, band_tile *t)
{
    if (rows == TILE_ROWS)
        sum_tile_of(TILE_ROWS, columns, t);
    else if (rows == 4)
        sum_tile_of(4, columns, t);
    else
        sum_tile_of(1, columns, t);
}

static inline size_t tile_height(size_t left)
{
    return left >= TILE_ROWS && left != 8 ? TILE_ROWS : left >= 4 ? 4 : 1;
}

static void sum_ragged_tile(size_t rows, size_t columns, band_tile t)
{
    real sums[TILE_ROWS * BAND_TILE], *c = t.c;
    const size_t c_row = t.c_row;
    const bool adds = t.adds;
    t.c = sums, t.c_row = BAND_TILE, t.adds = false;
    sum_tile(rows, columns, &t);
    for (size_t i = 0; i < rows; i++, c += c_row) {
        for (size_t j = 0; j < columns; j += LANES) {
            vec sum = vec_load(sums + i * BAND_TILE + j);
            vec_put(c + j, columns - j, adds ? vec_get(c + j, columns - j) + sum : sum);
        }
    }
}

static void sum_tiles(size_t rows, size_t width, const real *b, real *c, band_tile *t)
{
    for (size_t j = 0; j < width; j += BAND_TILE) {
        size_t columns = smaller(BAND_TILE, width - j);
        t->b = b + j * t->depth;
        t->c = c + j;
        for (size_t i = 0; i < rows && t->streams[1].step == 0; i++)
            for (size_t line = 0; line < columns; line += LINE)
                __builtin_prefetch(t->c + i * t->c_row + line);
        if (columns % PANEL == 0)
            sum_tile(rows, columns, t);
        else
            sum_ragged_tile(rows, columns, *t);
    }
}

/* Terms p to p + depth, for columns j to j + width. A long sum streams both of its factors, a block
 * ahead. Any other streams A and C, a strip ahead. */
static void band_block(const spread_local_gemm *job, size_t p, size_t depth, size_t j, size_t width,
                       real *scratch)
{
    const real *b =
        (const real *)job->b + (job->transpose_b ? j * job->b_stride + p : p * job->b_stride + j);
    pack(job->transpose_b, depth, width, b, job->b_stride,
         &(spread_panels){scratch, PANEL, depth * PANEL});
    if (job->alpha != 1)
        affine(pieces(width, PANEL) * PANEL * depth, job->alpha, scratch, 0, scratch);

    band_tile t = {.depth = depth,
                   .a_row = job->transpose_a ? 1 : job->a_stride,
                   .a_column = job->transpose_a ? job->a_stride : 1,
                   .c_row = job->c_stride,
                   .adds = p > 0 || job->beta != 0};
    const real *a = (const real *)job->a + p * t.a_column;
    size_t steps = pieces(width, BAND_TILE) * depth;
    bool is_long = job->transpose_a && !job->transpose_b;
    if (is_long) {
        steps *= pieces(job->m, TILE_ROWS);
        t.streams[0] = stream_of(a, depth, job->m, job->a_stride, steps);
        t.streams[1] = stream_of(b, depth, width, job->b_stride, steps);
    } else {
        t.streams[0] = stream_of(a, TILE_ROWS, depth, t.a_row, steps);
        t.streams[1] = stream_of((real *)job->c + j, TILE_ROWS, width, t.c_row, steps);
    }
    for (size_t i = 0, rows; i < job->m; i += rows) {
        real *c = (real *)job->c + i * t.c_row + j;
        rows = tile_height(job->m - i);
        t.a = a + i * t.a_row;
        if (!is_long) {
            t.streams[0].at = (uintptr_t)t.a + TILE_ROWS * t.a_row * sizeof(real);
            t.streams[1].at = (uintptr_t)c + TILE_ROWS * t.c_row * sizeof(real);
        }
        sum_tiles(rows, width, scratch, c, &t);
    }
}

static void band_gemm(const spread_local_gemm *job, void *scratch)
{
    size_t k = job->alpha == 0 || job->m == 0 ? 0 : job->k;
    size_t depth = even_piece(k, job->transpose_a ? BAND_DEPTH / 2 : BAND_DEPTH);
    if (job->beta != 1 && (job->beta != 0 || k == 0))
        scale_rows(job);
    for (size_t p = 0; p < k; p += depth)
        for (size_t j = 0; j < job->n; j += BAND_WIDTH)
            band_block(job, p, smaller(depth, k - p), j, smaller(BAND_WIDTH, job->n - j), scratch);
}
