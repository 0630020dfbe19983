/* The product of a matrix with panels.
 *
 * A tile of C stays in registers, a strip of A in the first cache, and a block
 * of B streams from the second. Every element of C is summed in the order of k,
 * so its value does not depend on the rows and columns computed with it. Strassen's method would
 * save a tenth, but it mixes rows: small ones would get the errors of large ones, and exact zeros
 * would become noise that Adam scales up. */

/* A set with registers to spare takes eight, and then streams a quarter less of B. */
#ifndef STRIP_ROWS
#define STRIP_ROWS 6
#endif

enum {
    GATHER_ROWS = 8, /* whole vectors are quicker to copy */
    BLOCK_DEPTH = 256,
    BLOCK_BYTES = 224 * 1024,
    FINISH_BYTES = 32 * 1024, /* so much of C stays in the first cache */
    GATHER_PANELS = 8,        /* with fewer, gathering a strip costs more than it saves */
    MOST_PREFETCHES = 16,     /* in a tile; more would stall it */
};

/* Up to STRIP_ROWS rows of a product, over part of k and n. */
typedef struct {
    size_t depth, panels;
    bool ends_in_half; /* the second half of the last panel is only padding */
    const real *a, *b;
    size_t a_row, a_column, b_row, b_panel;
    real *c;
    size_t c_row, c_panel;
    const real *start; /* what the sums start from: C, the bias, or NULL for zero */
    size_t start_row, start_panel;
    const real *tanh_outputs; /* laid out like c, if the tiles are to apply their slopes */
    const real *next_b;       /* this strip's rows of the next block of B */
    size_t next_rows;
    uintptr_t ahead;    /* its part of what comes from memory later, which may be nothing of ours */
    size_t ahead_lines; /* of that, for each tile */
    size_t ahead_step;  /* bytes from one strip's part to the next */
    bool looks_ahead;
    size_t below_lines; /* of each row of A in the next strip, for each tile */
} strip;

/* Fetches a tile's part of the next strip's A, and at the end that strip's first tile. */
SPECIALISED void look_below(const strip *s, size_t j)
{
    const real *a = s->a + STRIP_ROWS * s->a_row + j * s->below_lines * LINE;
    for (size_t line = 0; line < s->below_lines; line++) {
        UNROLLED
        for (size_t i = 0; i < STRIP_ROWS; i++)
            __builtin_prefetch(a + i * s->a_row + line * LINE, 0, 2);
    }
    for (size_t i = 0; i < STRIP_ROWS && j + 1 == s->panels; i++)
        __builtin_prefetch(s->c + (STRIP_ROWS + i) * s->c_row);
}

/* While a tile is computed, the next one and a little of the next block travel to the caches. */
SPECIALISED void look_ahead(const strip *s, size_t j)
{
    if (j + 1 < s->panels) {
        UNROLLED
        for (size_t i = 0; i < STRIP_ROWS; i++)
            __builtin_prefetch(s->c + (j + 1) * s->c_panel + i * s->c_row);
    }
    for (size_t p = 0; p < s->next_rows; p++)
        __builtin_prefetch(s->next_b + j * s->b_panel + p * s->b_row, 0, 2);
    for (size_t i = 0; i < s->ahead_lines; i++)
        __builtin_prefetch((const real *)s->ahead + (j * s->ahead_lines + i) * LINE, 0, 2);
    if (s->below_lines)
        look_below(s, j);
}

SPECIALISED void store_tile(size_t rows, size_t width, const strip *s, size_t first_panel,
                            const vec sums[], bool sloped)
{
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < width; v++) {
            size_t at = (first_panel + v / PANEL_VECTORS) * s->c_panel + i * s->c_row +
                        v % PANEL_VECTORS * LANES;
            vec sum = sums[i * width + v];
            if (sloped)
                sum = vec_derive(SPREAD_UNIT_TANH, vec_load(s->tanh_outputs + at), sum);
            vec_store(s->c + at, sum);
        }
    }
}

/* The last `idle` vectors of each row get no terms. */
SPECIALISED void multiply_tile(size_t rows, size_t panels, size_t idle, const strip *s,
                               size_t first_panel)
{
    const size_t width = panels * PANEL_VECTORS;
    vec sums[STRIP_ROWS * PANEL_VECTORS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < width; v++) {
            size_t at = (first_panel + v / PANEL_VECTORS) * s->start_panel + i * s->start_row;
            sums[i * width + v] =
                s->start ? vec_load(s->start + at + v % PANEL_VECTORS * LANES) : vec_set(0);
        }
    }

    const real *a = s->a, *b = s->b + first_panel * s->b_panel;
    BY_FOURS
    for (size_t p = 0; p < s->depth; p++, a += s->a_column, b += s->b_row) {
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            vec factor = vec_set(a[i * s->a_row]);
            UNROLLED
            for (size_t v = 0; v < width - idle; v++) {
                vec row = vec_load(b + v / PANEL_VECTORS * s->b_panel + v % PANEL_VECTORS * LANES);
                sums[i * width + v] = vec_fma(factor, row, sums[i * width + v]);
            }
        }
    }

    if (rows == STRIP_ROWS && s->tanh_outputs)
        store_tile(rows, width, s, first_panel, sums, true);
    else
        store_tile(rows, width, s, first_panel, sums, false);
}

/* A strip of few rows takes several panels at a time, to have as many sums in
 * flight as a full one. This does all the groups of `group` panels from j on,
 * and returns the first panel that is left. */
SPECIALISED size_t multiply_groups(size_t rows, size_t group, const strip *s, size_t j)
{
    if (rows * group > STRIP_ROWS)
        return j;
    for (; j + group <= s->panels; j += group) {
        if (rows == STRIP_ROWS && s->looks_ahead)
            look_ahead(s, j);
        if (rows == STRIP_ROWS && s->ends_in_half && j + 1 == s->panels)
            multiply_tile(rows, group, PANEL_VECTORS / 2, s, j);
        else
            multiply_tile(rows, group, 0, s, j);
    }
    return j;
}

SPECIALISED void multiply_strip_of(size_t rows, const strip *s)
{
    size_t j = multiply_groups(rows, 5, s, 0);
    j = multiply_groups(rows, 3, s, j);
    j = multiply_groups(rows, 2, s, j);
    multiply_groups(rows, 1, s, j);
}

static void multiply_strip(size_t rows, const strip *s)
{
    switch (rows) {
    case 1:
        multiply_strip_of(1, s);
        break;
    case 2:
        multiply_strip_of(2, s);
        break;
    case 3:
        multiply_strip_of(3, s);
        break;
    case 4:
        multiply_strip_of(4, s);
        break;
    case 5:
        multiply_strip_of(5, s);
        break;
#if STRIP_ROWS == 8
    case 6:
        multiply_strip_of(6, s);
        break;
    case 7:
        multiply_strip_of(7, s);
        break;
#endif
    default:
        multiply_strip_of(STRIP_ROWS, s);
    }
}

static inline const real *outputs_at(const spread_product *job, const real *c)
{
    return (const real *)job->outputs + (c - (const real *)job->c.data);
}

/* Applies the units or their slopes to a part of C that has just been stored. */
static void finish_rows(const spread_product *job, size_t rows, size_t panels, real *corner)
{
    bool ordinary = job->c.panel_stride == PANEL;
    size_t runs = ordinary ? 1 : panels, length = ordinary ? panels * PANEL : PANEL;
    if (job->c.row_stride == length) {
        length *= rows;
        rows = 1;
    }
    for (size_t i = 0; i < rows; i++) {
        for (size_t run = 0; run < runs; run++) {
            real *c = corner + i * job->c.row_stride + run * job->c.panel_stride;
            if (job->unit != SPREAD_UNIT_LINEAR)
                activate(job->unit, length, c, c);
            if (job->slope != SPREAD_UNIT_LINEAR)
                derive(job->slope, length, outputs_at(job, c), c);
        }
    }
}

SPECIALISED void gather_step(const real *from, real *to)
{
    UNROLLED
    for (size_t i = 0; i < GATHER_ROWS; i += LANES)
        vec_put(to + i, GATHER_ROWS - i, vec_get(from + i, GATHER_ROWS - i));
}

/* A transposed strip takes a cache line for each step of k. Gathered, it leaves
 * the first cache to the panels that stream by. */
static inline void gather_strip(strip *s, real *buffer)
{
    const real *a = s->a;
    BY_FOURS
    for (size_t p = 0, depth = s->depth, step = s->a_column; p < depth; p++)
        gather_step(a + p * step, buffer + p * GATHER_ROWS);
    s->a = buffer;
    s->a_column = GATHER_ROWS;
}

/* The size of even pieces of n that are no larger than limit. */
static inline size_t even_piece(size_t n, size_t limit)
{
    return n <= limit ? n : pieces(n, pieces(n, limit));
}

/* Steps p to p + depth of the sum, for some panels of B and C. */
typedef struct {
    size_t p, depth;
    size_t j, panels;
    const real *cold; /* rows of A or C that lie side by side and may be in no cache; or NULL */
    size_t cold_stride;
    const real *next_a; /* of the next block, if that does not follow this one's in memory */
    size_t far_lines;   /* of a row of A for each tile, if the rows lie far apart and are cold */
} block;

static inline const real *block_of_b(const spread_product *job, size_t p, size_t j)
{
    return (const real *)job->b.data + j * job->b.panel_stride + p * job->b.row_stride;
}

static inline bool ends_in_half(const spread_product *job, block now)
{
    return (now.j + now.panels) * PANEL >= job->n + PANEL / 2;
}

/* Whether units or slopes follow on this block. */
static inline bool finishes(const spread_product *job, block now)
{
    return now.p + now.depth == job->k &&
           (job->unit != SPREAD_UNIT_LINEAR || job->slope != SPREAD_UNIT_LINEAR);
}

/* The block that follows, if there is one of the same size. */
static inline const real *block_after(const spread_product *job, block now)
{
    if (now.p + 2 * now.depth <= job->k)
        return block_of_b(job, now.p + now.depth, now.j);
    if (now.p + now.depth == job->k && now.j + 2 * now.panels <= pieces(job->n, PANEL))
        return block_of_b(job, 0, now.j + now.panels);
    return NULL;
}

/* Two even strips are faster than a whole one and a very short one. */
static inline size_t strip_height(size_t left)
{
    return left > STRIP_ROWS && left < 2 * STRIP_ROWS - 2 ? (left + 1) / 2
                                                          : smaller(left, STRIP_ROWS);
}

/* A transposed A that streams from memory is read in an order that the hardware cannot foresee.
 * If its rows lie close together, the tiles fetch those that follow this block's. */
static inline void aim_at_next_a(const spread_product *job, block now, strip *s)
{
    size_t count = now.depth * job->a_column_stride, bytes = count * sizeof(real);
    if (job->a_row_stride != 1 || job->a_column_stride > job->m + PANEL || job->m < STRIP_ROWS ||
        bytes < BLOCK_BYTES / 4 || bytes > BLOCK_BYTES || now.j > 0)
        return;
    uintptr_t following = (uintptr_t)job->a + now.p * job->a_column_stride * sizeof(real) + bytes;
    s->ahead = now.next_a ? (uintptr_t)now.next_a : following;
    s->ahead_lines = pieces(count / LINE, job->m / STRIP_ROWS * now.panels);
    s->ahead_step = s->ahead_lines * now.panels * LINE * sizeof(real);
}

/* Short rows end before the hardware has noticed them, so the tiles fetch those of a later strip.
 */
static inline void aim_at_cold_rows(block now, strip *s)
{
    s->ahead_step = STRIP_ROWS * now.cold_stride * sizeof(real);
    s->ahead = (uintptr_t)now.cold + 2 * s->ahead_step;
    s->ahead_lines = pieces(STRIP_ROWS * now.cold_stride, now.panels * LINE);
}

/* `gathered` is NULL if the strips are used in place. */
static void multiply_strips(const spread_product *job, block now, real *gathered)
{
    bool resumed = job->accumulate || now.p > 0;
    bool finish = finishes(job, now);
    bool fusable = finish && job->unit == SPREAD_UNIT_LINEAR && job->slope == SPREAD_UNIT_TANH;
    /* A strip of short rows is too little work for the units to get up to speed. */
    bool at_once = finish && !fusable && job->m * now.panels * PANEL * sizeof(real) <= FINISH_BYTES;
    strip s = {
        .depth = now.depth,
        .panels = now.panels,
        .ends_in_half = ends_in_half(job, now),
        .a_row = job->a_row_stride,
        .b = block_of_b(job, now.p, now.j),
        .b_row = job->b.row_stride,
        .b_panel = job->b.panel_stride,
        .c_row = job->c.row_stride,
        .c_panel = job->c.panel_stride,
        .start = job->biased ? block_of_b(job, job->k, now.j) : NULL,
        .start_row = resumed ? job->c.row_stride : 0,
        .start_panel = resumed ? job->c.panel_stride : job->b.panel_stride,
        .next_b = block_after(job, now),
    };
    if (now.cold)
        aim_at_cold_rows(now, &s);
    else
        aim_at_next_a(job, now, &s);
    size_t unfetched = s.next_b && job->m >= STRIP_ROWS ? now.depth : 0;
    s.looks_ahead = unfetched || s.ahead_lines || now.panels > 2;
    size_t pace = unfetched ? smaller(pieces(unfetched, job->m / STRIP_ROWS), MOST_PREFETCHES) : 0;
    for (size_t i = 0, rows; i < job->m; i += rows) {
        rows = strip_height(job->m - i);
        s.a = (const real *)job->a + i * job->a_row_stride + now.p * job->a_column_stride;
        s.a_column = job->a_column_stride;
        s.c = (real *)job->c.data + i * s.c_row + now.j * s.c_panel;
        if (resumed)
            s.start = s.c;
        if (unfetched)
            s.next_b += s.next_rows * s.b_row;
        s.next_rows = smaller(pace, unfetched);
        unfetched -= s.next_rows;
        s.below_lines = job->m - i >= 2 * (size_t)STRIP_ROWS ? now.far_lines : 0;
        if (gathered && job->m - i >= GATHER_ROWS)
            gather_strip(&s, gathered);
        s.tanh_outputs = fusable && rows == STRIP_ROWS ? outputs_at(job, s.c) : NULL;
        multiply_strip(rows, &s);
        s.ahead += s.ahead_step;
        if (finish && !at_once && !s.tanh_outputs)
            finish_rows(job, rows, now.panels, s.c);
    }
    if (at_once)
        finish_rows(job, job->m, now.panels, (real *)job->c.data + now.j * s.c_panel);
}

/* Not inlined, so that thousands of nodes with small blocks touch less of their stacks. */
__attribute__((noinline)) static void multiply_gathering(const spread_product *job, block now)
{
    _Alignas(64) real gathered[GATHER_ROWS * BLOCK_DEPTH];
    multiply_strips(job, now, gathered);
}

static void multiply_block(const spread_product *job, block now)
{
    if (job->a_row_stride == 1 && now.panels >= GATHER_PANELS)
        multiply_gathering(job, now);
    else
        multiply_strips(job, now, NULL);
}

static void product(const spread_product *job)
{
    size_t panels = pieces(job->n, PANEL);
    if (job->m == 1) { /* nothing is used twice, so blocks would gain nothing */
        multiply_block(job, (block){.depth = job->k, .panels = panels});
        return;
    }
    /* A strip of ordinary rows needs no gathering, and can be deeper. */
    size_t depth = even_piece(job->k, job->a_row_stride == 1 ? BLOCK_DEPTH : 2 * BLOCK_DEPTH);
    size_t width = even_piece(panels, BLOCK_BYTES / ((depth + 1) * PANEL * sizeof(real)));
    for (size_t j = 0; j < panels; j += width) {
        size_t p = 0;
        do {
            multiply_block(job, (block){p, smaller(depth, job->k - p), j,
                                        .panels = smaller(width, panels - j)});
            p += depth;
        } while (p < job->k);
    }
}
