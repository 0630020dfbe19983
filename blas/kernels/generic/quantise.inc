/* From floats to 16-bit fixed point.
 *
 * A line is a row of A or a column of B, over one block of terms. It becomes integers times a scale
 * of its own. The integers' norm is at most LONGEST, and half a unit for each that was rounded, so
 * by Cauchy and Schwarz no sum over two lines can leave 32 bits.
 *
 * Nothing here is fused, and the order of the sums does not follow the width of a vector. So every
 * set finds the same integers and scales. */

#ifndef FIXED_ROWS
#define FIXED_ROWS 4 /* in a tile. Integer sums do not wait for each other, so few are enough. */
#endif

enum { LONGEST = 46000, ROOT_OF_TERMS = 23 };
_Static_assert(SPREAD_FIXED_TERMS <= ROOT_OF_TERMS * ROOT_OF_TERMS, "the root is rounded up");
_Static_assert((int64_t)(LONGEST + ROOT_OF_TERMS) * (LONGEST + ROOT_OF_TERMS) < INT32_MAX,
               "a sum cannot overflow");

/* Lines are kept a panel at a time. Columns have their terms in pairs, with a pair of every column
 * side by side. Rows lie one after another. */
typedef struct {
    real scales[PANEL]; /* zero for a line of zeros; not finite if the line is not */
    int16_t terms[];
} fixed_panel;

/* So many elements of `terms` belong to each line. */
static inline size_t fixed_room(size_t depth)
{
    return pieces(depth, SPREAD_FIXED_STEP) * SPREAD_FIXED_STEP;
}

static inline fixed_panel *panel_number(const void *panels, size_t depth, size_t index)
{
    return (fixed_panel *)((char *)panels + index * spread_fixed_bytes(depth, PANEL));
}

typedef struct {
    vec squares, top;
} extent;

SPECIALISED void extend(extent *e, vec x)
{
    vec size = vec_abs(x), floored = vec_max(vec_set(NEGLIGIBLE), size);
    e->top = vec_max(size, e->top);
    e->squares += floored * floored;
}

/* The squares of a tiny line were raised, and those of a huge one overflow. The largest term then
 * bounds the norm. */
SPECIALISED vec scale_for(extent e)
{
    vec norm = vec_min(e.top * vec_set(ROOT_OF_TERMS), vec_sqrt(e.squares));
    vec scale = vec_max(e.top * vec_set(1.0F / INT16_MAX), norm * vec_set(1.0F / LONGEST));
    return vec_if_less(vec_set(0), e.top, vec_max(vec_set(FLT_MIN), scale), scale);
}

SPECIALISED vec inverse_of(vec scale)
{
    return vec_set(1) / vec_max(vec_set(FLT_MIN), scale);
}

/* The vector at `at` of a row of `count` elements, with zeros beyond them. */
SPECIALISED vec vec_within(const real *row, size_t count, size_t at)
{
    return at < count ? vec_get(row + at, count - at) : vec_set(0);
}

/* ---- Columns ---- */

SPECIALISED void quantise_columns_as(size_t depth, size_t columns, const real *from, size_t stride,
                                     fixed_panel *to)
{
    extent extents[PANEL_VECTORS] = {{vec_set(0), vec_set(0)}};
    for (size_t p = 0; p < depth; p++) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            extend(&extents[v], vec_within(from + p * stride, columns, v * LANES));
    }
    vec inverses[PANEL_VECTORS];
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        vec scale = scale_for(extents[v]);
        vec_store(to->scales + v * LANES, scale);
        inverses[v] = inverse_of(scale);
    }
    for (size_t p = 0; p < depth; p += 2) {
        const real *row = from + p * stride;
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            vec first = vec_within(row, columns, v * LANES);
            vec second = p + 1 < depth ? vec_within(row + stride, columns, v * LANES) : vec_set(0);
            vec_store_pairs(to->terms + p * PANEL + 2 * v * LANES, first * inverses[v],
                            second * inverses[v]);
        }
    }
}

static void quantise_columns(size_t depth, size_t columns, spread_panels from, void *panels)
{
    for (size_t j = 0; j < columns; j += PANEL) {
        fixed_panel *to = panel_number(panels, depth, j / PANEL);
        if (j + PANEL <= columns)
            quantise_columns_as(depth, PANEL, column_of(from, j), from.row_stride, to);
        else
            quantise_columns_as(depth, columns - j, column_of(from, j), from.row_stride, to);
    }
}

/* ---- Rows ---- */

/* The extents of the rows from `first` on, one in each lane. A row has LINE partial sums in every
 * set. */
static extent measure_rows(size_t depth, size_t first, size_t rows, const real *from, size_t stride)
{
    enum { PARTS = LINE / LANES };
    vec squares[PARTS][LANES], tops[PARTS][LANES];
    for (size_t i = 0; i < LANES; i++) {
        extent parts[PARTS] = {{vec_set(0), vec_set(0)}};
        for (size_t p = 0; p < depth && first + i < rows; p += LINE) {
            UNROLLED
            for (size_t v = 0; v < PARTS; v++)
                extend(&parts[v], vec_within(from + (first + i) * stride, depth, p + v * LANES));
        }
        UNROLLED
        for (size_t v = 0; v < PARTS; v++)
            squares[v][i] = parts[v].squares, tops[v][i] = parts[v].top;
    }
    extent all = {vec_set(0), vec_set(0)};
    for (size_t v = 0; v < PARTS; v++) {
        vec_transpose(squares[v]);
        vec_transpose(tops[v]);
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++)
            all = (extent){all.squares + squares[v][lane], vec_max(tops[v][lane], all.top)};
    }
    return all;
}

/* Rows of zeros fill up the last tile. */
static void quantise_rows(size_t depth, size_t rows, const real *from, size_t stride, void *panels)
{
    const size_t room = fixed_room(depth), filled = pieces(rows, FIXED_ROWS) * FIXED_ROWS;
    for (size_t first = 0; first < filled; first += LANES) {
        fixed_panel *to = panel_number(panels, depth, first / PANEL);
        real inverses[LANES];
        vec scales = scale_for(measure_rows(depth, first, rows, from, stride));
        vec_store(to->scales + first % PANEL, scales);
        vec_store(inverses, inverse_of(scales));
        for (size_t i = 0; i < smaller(LANES, filled - first); i++) {
            int16_t *terms = to->terms + (first % PANEL + i) * room;
            size_t p = 0;
            for (; p < depth && first + i < rows; p += LANES)
                vec_store_rounded(terms + p, vec_get(from + (first + i) * stride + p, depth - p) *
                                                 vec_set(inverses[i]));
            for (; p <= depth && p < room; p += LANES)
                vec_store_rounded(terms + p, vec_set(0));
        }
    }
}

/* ---- A whole B: block after block of terms ---- */

/* The size of even blocks of n. Every set cuts alike, and at the ends of its panels. */
static inline size_t even_steps(size_t n, size_t limit)
{
    _Static_assert(SPREAD_FIXED_STEP % PANEL == 0, "a step is whole panels");
    return even_piece(pieces(n, SPREAD_FIXED_STEP), limit / SPREAD_FIXED_STEP) * SPREAD_FIXED_STEP;
}

/* Panel j of the block that starts with term p. */
static inline void *fixed_block(const void *whole, size_t k, size_t n, size_t p, size_t j)
{
    size_t depth = even_steps(k, SPREAD_FIXED_TERMS);
    size_t start = p / depth * spread_fixed_bytes(depth, pieces(n, PANEL) * PANEL);
    return panel_number((const char *)whole + start, smaller(depth, k - p), j);
}

static void quantise(size_t k, size_t n, const spread_panels *b, void *fixed)
{
    spread_panels rest = *b;
    for (size_t p = 0, depth = even_steps(k, SPREAD_FIXED_TERMS); p < k; p += depth) {
        rest.data = (real *)b->data + p * b->row_stride;
        quantise_columns(smaller(depth, k - p), n, rest, fixed_block(fixed, k, n, p, 0));
    }
}
