/* The product of a transposed matrix with panels that may be mostly zero, as the deltas of ReLU
 * units are.
 *
 * A column of C is a sum of the columns of A that the nonzeros of B pick. It is made in registers,
 * a stretch at a time, and LANES such stretches are transposed into C together. */

enum {
    STRETCH = 4 * PANEL, /* rows of C */
    SKIP_DEPTH = 64,     /* the bits of a word; so many stretches of A stay in the first cache */
    SKIP_WIDTH = 512,    /* columns of B */
};

static inline real *column_of(spread_panels m, size_t j)
{
    return (real *)m.data + j / PANEL * m.panel_stride + j % PANEL;
}

/* Gives each column of B, in whole panels, a word with a bit for each of its nonzeros. Returns
 * their number. */
static size_t mark_nonzeros(const spread_product *job, uint64_t *marks)
{
    size_t count = 0;
    for (size_t j = 0; j < job->n; j += LANES) {
        const real *b = column_of(job->b, j);
        memset(marks + j, 0, LANES * sizeof *marks);
        for (size_t p = 0; p < job->k; p += LANES) {
            vec square[LANES];
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                square[i] = p + i < job->k ? vec_load(b + (p + i) * job->b.row_stride) : vec_set(0);
            vec_transpose(square);
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                marks[j + i] |= (uint64_t)vec_nonzero(square[i]) << p;
        }
        for (size_t i = 0; i < LANES; i++)
            count += (size_t)__builtin_popcountll(marks[j + i]);
    }
    return count;
}

/* Inlined, it would be given a pointer for each vector, and run out of registers. */
__attribute__((noinline)) static void sum_stretch(const real *a, size_t a_step, const real *b,
                                                  size_t b_step, uint64_t marks, real *stretch)
{
    vec sums[STRETCH / LANES];
    UNROLLED
    for (size_t v = 0; v < STRETCH / LANES; v++)
        sums[v] = vec_set(0);
    for (; marks; marks &= marks - 1) {
        size_t p = (unsigned)__builtin_ctzll(marks);
        vec factor = vec_set(b[p * b_step]);
        const real *picked = a + p * a_step;
        UNROLLED
        for (size_t v = 0; v < STRETCH / LANES; v++)
            sums[v] = vec_fma(factor, vec_load(picked + v * LANES), sums[v]);
    }
    UNROLLED
    for (size_t v = 0; v < STRETCH / LANES; v++)
        vec_store(stretch + v * LANES, sums[v]);
}

/* Sets or adds to a stretch in LANES columns of C. */
SPECIALISED void store_stretches(real stretches[LANES][STRETCH], bool accumulate, real *c,
                                 size_t c_step)
{
    for (size_t i = 0; i < STRETCH; i += LANES) {
        vec square[LANES];
        UNROLLED
        for (size_t j = 0; j < LANES; j++)
            square[j] = vec_load(&stretches[j][i]);
        vec_transpose(square);
        UNROLLED
        for (size_t r = 0; r < LANES; r++, c += c_step)
            vec_store(c, accumulate ? vec_load(c) + square[r] : square[r]);
    }
}

static void multiply_marked(const spread_product *job, const uint64_t *marks)
{
    _Alignas(64) real stretches[LANES][STRETCH];
    const size_t a_step = job->a_column_stride, b_step = job->b.row_stride;
    const size_t c_step = job->c.row_stride;
    for (size_t i = 0; i < job->m; i += STRETCH) {
        const real *a = (const real *)job->a + i;
        for (size_t j = 0; j < job->n; j += LANES) {
            const real *b = column_of(job->b, j);
            for (size_t lane = 0; lane < LANES; lane++)
                sum_stretch(a, a_step, b + lane, b_step, marks[j + lane], stretches[lane]);
            store_stretches(stretches, job->accumulate, column_of(job->c, j) + i * c_step, c_step);
        }
    }
}

/* Measured: a nonzero costs half as much again as in a dense product, and storing a column as much
 * as six nonzeros. */
static inline bool skipping_pays(const spread_product *job, size_t nonzeros)
{
    return 3 * (nonzeros + 6 * job->n) <= 2 * job->n * job->k;
}

/* Skips zeros for as long as that pays, and leaves the rest of k to the dense product. */
static void skip_in_panels(spread_product rest)
{
    uint64_t marks[SKIP_WIDTH];
    const size_t depth = even_piece(rest.k, SKIP_DEPTH);
    while (rest.k > 0) {
        spread_product part = rest;
        part.k = smaller(depth, rest.k);
        if (!skipping_pays(&part, mark_nonzeros(&part, marks))) {
            product(&rest);
            return;
        }
        multiply_marked(&part, marks);
        rest.k -= part.k;
        rest.a = (const real *)rest.a + part.k * rest.a_column_stride;
        rest.b.data = (real *)rest.b.data + part.k * rest.b.row_stride;
        rest.accumulate = true;
    }
}

/* The rows beyond the last whole stretch go to the dense product. */
static void product_skipping_zeros(const spread_product *job)
{
    size_t rows = job->k ? job->m / STRETCH * STRETCH : 0;
    size_t panels = pieces(job->n, PANEL), width = even_piece(panels, SKIP_WIDTH / PANEL);
    for (size_t j = 0; j < panels && rows > 0; j += width) {
        spread_product part = *job;
        part.m = rows;
        part.n = smaller(width, panels - j) * PANEL;
        part.b.data = column_of(job->b, j * PANEL);
        part.c.data = column_of(job->c, j * PANEL);
        skip_in_panels(part);
    }
    spread_product edge = *job;
    edge.m -= rows;
    edge.a = (const real *)job->a + rows;
    edge.c.data = (real *)job->c.data + rows * job->c.row_stride;
    if (edge.m > 0)
        product(&edge);
}
