/* The product in 16-bit fixed point.
 *
 * A strip of A meets a block of B in integer tiles, whose sums wait in the first cache. Each row of
 * them is then scaled into C or, if it cannot be trusted, computed again in float. */

#ifndef HAS_VNNI
#define HAS_VNNI false
#endif

enum {
    FIXED_COLUMNS = 256, /* in a block of B */
    FIXED_B_BYTES = FIXED_COLUMNS * (sizeof(real) + SPREAD_FIXED_TERMS * sizeof(int16_t)),
    ERROR_OF_SUM = 20000, /* about what rounding leaves in an integer sum */
};
_Static_assert(PANEL % FIXED_ROWS == 0, "a strip lies in one panel of lines");

typedef struct {
    size_t depth, panels;
    bool ends_in_half;
    const int16_t *a;
    size_t a_row, a_pair;
    const void *b;
    const real *c; /* only to be fetched ahead */
    size_t c_row, c_panel;
    _Alignas(64) real sums[FIXED_ROWS][FIXED_COLUMNS + LINE];
} fixed_strip;

SPECIALISED void sum_fixed_tile(size_t rows, size_t vectors, bool vnni, fixed_strip *s, size_t j)
{
    vec_sums sums[FIXED_ROWS * PANEL_VECTORS];
    UNROLLED
    for (size_t i = 0; i < rows * PANEL_VECTORS; i++)
        sums[i] = (vec_sums){0};

    const size_t a_row = s->a_row, a_pair = s->a_pair;
    const int16_t *a = s->a, *b = panel_number(s->b, s->depth, j)->terms;
    const int16_t *end = b + s->depth * PANEL;
    do {
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                vec_sums *sum = &sums[i * PANEL_VECTORS + v];
                *sum = vec_add_pairs(vnni, *sum, a + i * a_row, b + 2 * v * LANES);
            }
        }
        a += a_pair;
        b += 2 * PANEL;
    } while (b < end);

    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            vec_store(&s->sums[i][j * PANEL + v * LANES], vec_of_sums(sums[i * PANEL_VECTORS + v]));
    }
}

SPECIALISED void sum_fixed_tiles(size_t rows, bool vnni, fixed_strip *s)
{
    for (size_t j = 0; j < s->panels; j++) {
        for (size_t i = 0; i < rows; i++)
            for (size_t line = 0; line < PANEL; line += LINE)
                __builtin_prefetch(s->c + j * s->c_panel + i * s->c_row + line);
        if (s->ends_in_half && j + 1 == s->panels)
            sum_fixed_tile(rows, PANEL_VECTORS / 2, vnni, s, j);
        else
            sum_fixed_tile(rows, PANEL_VECTORS, vnni, s, j);
    }
}

/* A single row gets tiles of its own. Any other strip is taken whole, with the zeros below it. */
__attribute__((noinline)) static void sum_fixed_strip(size_t rows, bool vnni, fixed_strip *s)
{
    if (rows == 1)
        sum_fixed_tiles(1, false, s);
    else if (vnni)
        sum_fixed_tiles(FIXED_ROWS, true, s);
    else
        sum_fixed_tiles(FIXED_ROWS, false, s);
}

/* The sums of ordinary lines are near 10^8. If a whole row stays far below that, its large terms
 * have met small ones, and the terms that matter were rounded away. The bounds on the scale keep
 * its product with a sum in range. */
static inline bool trusted(real scale, const real *sums, size_t columns)
{
    if (!(scale >= 0x1p-90F && scale <= 0x1p90F))
        return scale == 0;
    for (size_t j = 0; j < columns; j += LANES) {
        vec size = vec_abs(vec_load(sums + j));
        if (vec_nonzero(vec_if_less(vec_set(0x1p24F), size, size, vec_set(0))))
            return true;
    }
    return false;
}

/* The largest scale in some panels, or NaN if any is not finite. */
static real largest_scale(const void *panels, size_t depth, size_t count)
{
    vec zero = vec_set(0), tops = zero;
    for (size_t j = 0; j < count; j++) {
        for (size_t v = 0; v < PANEL; v += LANES) {
            vec scales = vec_load(panel_number(panels, depth, j)->scales + v);
            zero += vec_set(0) * scales;
            tops = vec_max(scales, tops);
        }
    }
    real lanes[LANES], top = 0;
    vec_store(lanes, tops);
    for (size_t lane = 0; lane < LANES; lane++)
        top = lanes[lane] > top ? lanes[lane] : top;
    return vec_nonzero(zero) ? NAN : top;
}

static inline void scale_into_row(const spread_product *job, block now, const fixed_strip *s,
                                  real scale, const real *sums, real *c)
{
    bool resumed = job->accumulate || now.p > 0;
    const real *start = resumed ? c : job->biased ? block_of_b(job, job->k, now.j) : NULL;
    const size_t start_panel = resumed ? s->c_panel : job->b.panel_stride, c_panel = s->c_panel;
    for (size_t j = 0; j < now.panels; j++) {
        const real *scales = panel_number(s->b, now.depth, j)->scales;
        UNROLLED
        for (size_t v = 0; v < PANEL; v += LANES) {
            vec value = vec_load(sums + j * PANEL + v) * vec_set(scale) * vec_load(scales + v);
            vec_store(c + j * c_panel + v,
                      start ? value + vec_load(start + j * start_panel + v) : value);
        }
    }
}

/* Those rows of a job, for which the units and slopes are left to the caller. */
static spread_product bare_rows(const spread_product *job, size_t first, size_t count)
{
    spread_product part = *job;
    part.m = count;
    part.a = (const real *)job->a + first * job->a_row_stride;
    part.c.data = (real *)job->c.data + first * job->c.row_stride;
    part.unit = part.slope = SPREAD_UNIT_LINEAR;
    return part;
}

/* Some rows of a job, in fixed point over the terms of one block. */
typedef struct {
    size_t first, end;
    const void *lines;
} fixed_rows;

static void multiply_fixed_block(const spread_product *job, const spread_fixed *fixed, block now,
                                 fixed_rows a, fixed_strip *s)
{
    const bool vnni = !fixed->without_vnni && HAS_VNNI;
    const real b_scale = largest_scale(s->b, now.depth, now.panels);
    const real limit = fixed->tolerance > 0 ? fixed->tolerance / ERROR_OF_SUM : INFINITY;
    for (size_t i = a.first; i < a.end; i += FIXED_ROWS) {
        const fixed_panel *lines = panel_number(a.lines, now.depth, (i - a.first) / PANEL);
        size_t rows = smaller(FIXED_ROWS, a.end - i), line = (i - a.first) % PANEL;
        real *c = (real *)job->c.data + i * s->c_row + now.j * s->c_panel;
        s->a = lines->terms + line * s->a_row;
        s->c = c;
        sum_fixed_strip(rows, vnni, s);
        for (size_t r = 0; r < rows; r++) {
            real scale = lines->scales[line + r];
            if (scale * b_scale <= limit && trusted(scale, s->sums[r], now.panels * PANEL)) {
                scale_into_row(job, now, s, scale, s->sums[r], c + r * s->c_row);
            } else {
                spread_product row = bare_rows(job, i + r, 1);
                multiply_strips(&row, now, NULL);
            }
        }
        if (finishes(job, now))
            finish_rows(job, rows, now.panels, c);
    }
}

static const void *fixed_block_of_b(const spread_product *job, const spread_fixed *fixed, block now)
{
    if (fixed->b)
        return fixed_block(fixed->b, job->k, job->n, now.p, now.j);
    spread_panels part = job->b;
    part.data = (real *)block_of_b(job, now.p, now.j);
    quantise_columns(now.depth, smaller(now.panels * PANEL, job->n - now.j * PANEL), part,
                     fixed->scratch);
    return fixed->scratch;
}

/* The terms from p on, for as many rows as the scratch memory holds. */
static void multiply_fixed_rows(const spread_product *job, const spread_fixed *fixed, size_t p,
                                size_t first, size_t end)
{
    fixed_strip s;
    s.depth = smaller(even_steps(job->k, SPREAD_FIXED_TERMS), job->k - p);
    s.c_row = job->c.row_stride, s.c_panel = job->c.panel_stride;
    void *lines = (char *)fixed->scratch + FIXED_B_BYTES;
    real *a = (real *)job->a + first * job->a_row_stride + p * job->a_column_stride;
    if (job->a_column_stride == 1) {
        quantise_rows(s.depth, end - first, a, job->a_row_stride, lines);
        s.a_row = fixed_room(s.depth), s.a_pair = 2;
    } else {
        quantise_columns(s.depth, end - first, (spread_panels){a, job->a_column_stride, PANEL},
                         lines);
        s.a_row = 2, s.a_pair = 2 * PANEL;
    }

    for (size_t j = 0, width = even_steps(job->n, FIXED_COLUMNS); j < job->n; j += width) {
        block now = {p, s.depth, j / PANEL, .panels = pieces(smaller(width, job->n - j), PANEL)};
        s.b = fixed_block_of_b(job, fixed, now);
        s.panels = now.panels;
        s.ends_in_half = ends_in_half(job, now);
        multiply_fixed_block(job, fixed, now, (fixed_rows){first, end, lines}, &s);
    }
}

static void fixed_product(const spread_product *job, const spread_fixed *fixed)
{
    if (job->k == 0) {
        product(job);
        return;
    }
    const size_t depth = even_steps(job->k, SPREAD_FIXED_TERMS);
    const size_t most = (SPREAD_FIXED_SCRATCH - FIXED_B_BYTES) / spread_fixed_bytes(depth, PANEL);
    const size_t rows = even_piece(pieces(job->m, PANEL), most) * PANEL;
    for (size_t p = 0; p < job->k; p += depth)
        for (size_t i = 0; i < job->m; i += rows)
            multiply_fixed_rows(job, fixed, p, i, smaller(i + rows, job->m));
}
