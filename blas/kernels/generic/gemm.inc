/* The general product on ordinary rows, by way of panels in scratch memory. */

enum {
    GEMM_WIDTH = BLOCK_BYTES / BLOCK_DEPTH / sizeof(real),
    EDGE_ROWS = 16 * TILE_ROWS,
    MOST_FAR_LINES = 4,
    SLIVER = PANEL / 4, /* columns */
    /* A wide product with a transposed A first copies bands of op(A) into plain rows. */
    WIDE = 192,
    BAND_START = 256 * 1024, /* bytes into the scratch memory */
    BAND_STRIDE = BLOCK_DEPTH + LINE,
    BAND_ROWS = (SPREAD_GEMM_SCRATCH - BAND_START) / sizeof(real) / BAND_STRIDE
};
_Static_assert(SLIVER *BLOCK_DEPTH <= EDGE_ROWS * PANEL, "a sliver of B fits where an edge does");
_Static_assert(GEMM_WIDTH % PANEL == 0, "a block is whole panels");
_Static_assert(BLOCK_BYTES + (size_t)EDGE_ROWS * PANEL * sizeof(real) <= BAND_START,
               "a block of B and an edge of C fit before the band");

static void scale_rows(const spread_local_gemm *job)
{
    for (size_t i = 0; i < job->m && job->n > 0; i++) {
        real *row = (real *)job->c + i * job->c_stride;
        if (job->beta == 0)
            memset(row, 0, job->n * sizeof(real));
        else
            affine(job->n, job->beta, row, 0, row);
    }
}

/* A last panel of fewer than PANEL columns cannot be written in place. */
static void multiply_edge(const spread_product *edge, real *buffer)
{
    spread_product part = *edge;
    part.c = (spread_panels){buffer, PANEL, PANEL};
    for (size_t i = 0; i < edge->m; i += EDGE_ROWS) {
        real *c = (real *)edge->c.data + i * edge->c.row_stride;
        part.m = smaller(EDGE_ROWS, edge->m - i);
        part.a = (const real *)edge->a + i * edge->a_row_stride;
        if (part.accumulate)
            pack(false, part.m, part.n, c, edge->c.row_stride, &part.c);
        product(&part);
        for (size_t r = 0; r < part.m; r++)
            activate_as(SPREAD_UNIT_LINEAR, part.n, buffer + r * PANEL, c + r * edge->c.row_stride);
    }
}

/* The same for so few columns that a panel would be mostly padding: each element is a dot product
 * of a row of A with a column of B. */
static void multiply_sliver(const spread_product *edge, real *columns)
{
    const size_t k = edge->k;
    transpose(k, edge->n, edge->b.data, PANEL, columns, k);
    for (size_t i = 0; i < edge->m; i++) {
        const real *a = (const real *)edge->a + i * edge->a_row_stride;
        real *c = (real *)edge->c.data + i * edge->c.row_stride;
        for (size_t j = 0; j < edge->n; j++) {
            const real *b = columns + j * k;
            vec sum = vec_set(0);
            size_t p = 0;
            for (; p + LANES <= k; p += LANES)
                sum = vec_fma(vec_load(a + p), vec_load(b + p), sum);
            if (p < k)
                sum = vec_fma(vec_get(a + p, k - p), vec_get(b + p, k - p), sum);
            c[j] = (edge->accumulate ? c[j] : 0) + vec_total(sum);
        }
    }
}

/* A block of whole panels. Of A and C, the one with the longer rows is fetched ahead, unless it is
 * small enough to be in a cache already. Failing that, the first pass over A fetches rows that lie
 * far apart, if a strip has enough tiles to share that. */
static block block_of(const spread_product *part, const real *next_a, bool first_pass)
{
    block all = {.depth = part->k, .panels = part->n / PANEL, .next_a = next_a};
    bool of_a = part->k >= part->n;
    size_t stride = of_a ? part->a_row_stride : part->c.row_stride;
    bool adjacent = stride < (of_a ? part->k : part->n) + PANEL;
    if (part->a_column_stride == 1 && adjacent &&
        part->m * stride * sizeof(real) > BLOCK_BYTES / 2) {
        all.cold = of_a ? part->a : part->c.data;
        all.cold_stride = stride;
    } else if (first_pass && part->a_column_stride == 1 && part->a_row_stride >= part->k + PANEL &&
               part->m * part->k * sizeof(real) > BLOCK_BYTES / 2) {
        size_t lines = pieces(part->k, all.panels * LINE);
        all.far_lines = lines <= MOST_FAR_LINES ? lines : 0;
    }
    return all;
}

static void gemm_block(const spread_local_gemm *job, size_t p, size_t depth, size_t j, size_t width,
                       real *scratch)
{
    size_t whole = width / PANEL * PANEL;
    spread_product part = {
        .m = job->m,
        .n = whole,
        .k = depth,
        .a_row_stride = job->transpose_a ? 1 : job->a_stride,
        .a_column_stride = job->transpose_a ? job->a_stride : 1,
        .b = {scratch, PANEL, depth * PANEL},
        .c = {(real *)job->c + j, job->c_stride, PANEL},
        .accumulate = p > 0 || job->beta != 0,
    };
    part.a = (const real *)job->a + p * part.a_column_stride;
    size_t b_at = job->transpose_b ? j * job->b_stride + p : p * job->b_stride + j;
    pack(job->transpose_b, depth, width, (const real *)job->b + b_at, job->b_stride, &part.b);
    if (job->alpha != 1)
        affine(pieces(width, PANEL) * PANEL * depth, job->alpha, scratch, 0, scratch);

    if (whole > 0)
        multiply_block(&part, block_of(&part, p + depth == job->k ? job->next_a : NULL, j == 0));
    if (whole < width) {
        part.n = width - whole;
        part.b.data = scratch + whole * depth;
        part.c.data = (real *)part.c.data + whole;
        bool sliver = !job->in_order && part.n <= SLIVER && part.a_column_stride == 1 &&
                      depth >= 2 * (size_t)PANEL;
        (sliver ? multiply_sliver : multiply_edge)(&part, scratch + BLOCK_BYTES / sizeof(real));
    }
}

/* Terms p to p + depth of every sum. */
static void gemm_terms(const spread_local_gemm *job, size_t p, size_t depth, real *scratch)
{
    size_t width = even_piece(pieces(job->n, PANEL), GEMM_WIDTH / PANEL) * PANEL;
    for (size_t j = 0; j < job->n; j += width)
        gemm_block(job, p, depth, j, smaller(width, job->n - j), scratch);
}

/* The same for a transposed A. In place, each block of B would visit a cache line of A for every
 * step of every strip, and long rows put all those lines into the same few sets of the cache. */
static void gemm_terms_by_bands(const spread_local_gemm *job, size_t p, size_t depth, real *scratch)
{
    real *rows = scratch + BAND_START / sizeof(real);
    spread_local_gemm band = *job;
    band.transpose_a = false;
    band.k = depth;
    band.beta = p > 0 ? 1 : job->beta;
    band.a = rows;
    band.a_stride = BAND_STRIDE;
    band.b = (const real *)job->b + (job->transpose_b ? p : p * job->b_stride);
    band.next_a = NULL;
    size_t height = even_piece(job->m, BAND_ROWS);
    for (size_t i = 0; i < job->m; i += height) {
        band.m = smaller(height, job->m - i);
        band.c = (real *)job->c + i * job->c_stride;
        transpose(depth, band.m, (const real *)job->a + p * job->a_stride + i, job->a_stride, rows,
                  BAND_STRIDE);
        gemm_terms(&band, 0, depth, scratch);
    }
}

static void gemm(const spread_local_gemm *job, void *scratch)
{
    size_t k = job->alpha == 0 || job->m == 0 ? 0 : job->k, depth = even_piece(k, BLOCK_DEPTH);
    if (job->beta != 1 && (job->beta != 0 || k == 0))
        scale_rows(job);
    bool by_bands = job->transpose_a && job->n >= WIDE;
    for (size_t p = 0; p < k; p += depth)
        (by_bands ? gemm_terms_by_bands : gemm_terms)(job, p, smaller(depth, k - p), scratch);
}
