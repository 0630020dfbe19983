/* The symmetric product. Its lower triangle is cut into tiles, and a long sum into slabs of terms.
 * The leaders take one tile of one slab each, in waves, and add them to C in the order of the
 * slabs. The slabs follow from the grid and the shapes, and the bits depend on nothing else. */
#include "blas/operators/operators_impl.h"
#include "blas/product/local_impl.h"

enum {
    TERMS = 120, /* that are multiplied at a time; a power of two would crowd the cache's sets */
    MAX_SIDE = 1024, /* of a tile */
    MIN_SIDE = 32,
    BAND = 128,     /* columns of a tile that are stored together */
    PIECE = 32,     /* terms that are transposed at a time */
    SLAB_RATIO = 8, /* terms for each row of C, so that adding a slab to C costs little */
    TILES_EACH = 8, /* with so many, it matters little that those on the diagonal are halves */
};

typedef struct {
    spread_matrix *c;
    const spread_matrix *a;
    bool transposed;
    double u, v;
    size_t terms, slabs, side;
    void *tile, *factors[2], *stage;
} symmetric_product;

static size_t tile_count(const symmetric_product *p)
{
    size_t across = spread_divide_up(spread_rows(p->c), p->side);
    return across * (across + 1) / 2;
}

static void choose_cuts(symmetric_product *p, size_t leaders)
{
    size_t n = spread_rows(p->c), nodes = (size_t)arch_node_count(p->c->node);
    size_t most = spread_min(nodes, p->terms / SLAB_RATIO / spread_max(n, MIN_SIDE));
    for (p->slabs = 1; 2 * p->slabs <= most;)
        p->slabs *= 2;
    for (size_t across = spread_divide_up(n, MAX_SIDE);; across++) {
        p->side = spread_divide_up(n, across * MIN_SIDE) * MIN_SIDE;
        if (p->slabs % leaders == 0 || p->slabs * tile_count(p) >= TILES_EACH * leaders ||
            p->side == MIN_SIDE)
            break;
    }
    p->side = spread_min(p->side, n);
}

static spread_patch tile_at(const symmetric_product *p, size_t number)
{
    size_t row = 0;
    while (number > row)
        number -= ++row;
    spread_span all = spread_range(0, spread_rows(p->c));
    return (spread_patch){spread_span_slice(all, row * p->side, p->side),
                          spread_span_slice(all, number * p->side, p->side)};
}

/* With the bits of their numbers reversed, the slabs that a leader gets in turn lie side by side,
 * and where its own nodes hold them. */
static spread_span slab_at(const symmetric_product *p, size_t number)
{
    size_t place = 0, length = spread_divide_up(p->terms, p->slabs);
    for (size_t bit = 1; bit < p->slabs; bit *= 2)
        place = 2 * place + ((number & bit) != 0);
    return spread_span_slice(spread_range(0, p->terms), place * length, length);
}

/* Some terms of some rows of op(A). They are transposed in pieces that the cache holds. */
static spread_block fetch_factor(const symmetric_product *p, spread_span rows, spread_span terms,
                                 void *memory)
{
    spread_block factor = spread_block_over(memory, rows.count, terms.count);
    if (!p->transposed)
        spread_patch_get(p->a, (spread_patch){rows, terms}, memory, terms.count, NULL);
    for (size_t at = 0; p->transposed && at < terms.count; at += PIECE) {
        spread_span some = spread_span_slice(terms, at, PIECE);
        spread_patch_get(p->a, (spread_patch){some, rows}, p->stage, rows.count, NULL);
        spread_block_transpose(p->c, spread_block_part(p->c, factor, 0, at, rows.count, some.count),
                               spread_block_over(p->stage, some.count, rows.count));
    }
    return factor;
}

/* A tile is stored in bands of columns, whose rows the kernel can stream. On the diagonal, each
 * starts there. */
typedef struct {
    spread_patch patch;
    spread_block sum;
} band;

static band band_at(const symmetric_product *p, spread_patch tile, size_t column)
{
    spread_patch patch = {tile.rows, spread_span_slice(tile.columns, column, BAND)};
    if (tile.rows.first == tile.columns.first)
        patch.rows = spread_span_slice(tile.rows, column, tile.rows.count);
    return (band){patch, spread_block_over(spread_at(p->c, p->tile, column * tile.rows.count),
                                           patch.rows.count, patch.columns.count)};
}

static void add_terms(const symmetric_product *p, spread_patch tile, spread_span terms)
{
    const spread_matrix *c = p->c;
    bool is_diagonal = tile.rows.first == tile.columns.first;
    spread_block left = fetch_factor(p, tile.rows, terms, p->factors[0]);
    spread_block right = is_diagonal ? left : fetch_factor(p, tile.columns, terms, p->factors[1]);
    for (size_t j = 0; j < tile.columns.count; j += BAND) {
        spread_block sum = band_at(p, tile, j).sum;
        if (is_diagonal)
            spread_block_syrk(c, sum, 1, spread_block_rows(c, left, j, sum.rows));
        else
            spread_block_gemm(c, sum, 1, 1, SPREAD_PLAIN, left, SPREAD_TRANSPOSED,
                              spread_block_rows(c, right, j, sum.columns));
        arch_yield(c->node); /* serves other ranks */
    }
}

static void multiply_tile(const symmetric_product *p, spread_patch tile, spread_span slab)
{
    for (size_t j = 0; j < tile.columns.count; j += BAND)
        spread_block_clear(p->c, band_at(p, tile, j).sum);
    for (size_t at = 0; at < slab.count; at += TERMS)
        add_terms(p, tile, spread_span_slice(slab, at, TERMS));
}

/* Writes a finished band's transpose above the diagonal. A square that lies on the diagonal is its
 * own transpose. */
static void mirror(const symmetric_product *p, band b)
{
    size_t square = b.patch.rows.first == b.patch.columns.first ? b.sum.columns : 0;
    spread_span rest = spread_span_slice(b.patch.rows, square, b.sum.rows);
    if (square)
        spread_block_mirror(p->c, b.sum);
    spread_block_transpose(p->c, spread_block_over(p->stage, b.sum.columns, rest.count),
                           spread_block_rows(p->c, b.sum, square, rest.count));
    spread_patch_put(p->c, (spread_patch){b.patch.columns, rest}, p->stage, rest.count);
}

static void add_tile(const symmetric_product *p, spread_patch tile, size_t slab)
{
    double u = slab == 0 ? p->u : 1;
    for (size_t j = 0; j < tile.columns.count; j += BAND) {
        band b = band_at(p, tile, j);
        spread_block old = spread_block_over(p->stage, b.sum.rows, b.sum.columns);
        if (u != 0)
            spread_patch_get(p->c, b.patch, old.data, old.stride, NULL);
        else
            spread_block_clear(p->c, old);
        p->c->kernels->combine(old.rows * old.columns, p->v, b.sum.data, u, old.data, b.sum.data);
        spread_block_charge(p->c, old, 3);
        if (slab == p->slabs - 1)
            mirror(p, b);
        spread_patch_put(p->c, b.patch, b.sum.data, b.sum.stride);
    }
}

static void place_buffers(symmetric_product *p)
{
    size_t for_tile = spread_stage_bytes(p->c, p->side, p->side);
    size_t terms = spread_min(p->terms, TERMS);
    size_t for_factor = spread_stage_bytes(p->c, p->side, terms);
    char *memory = spread_workspace(p->c->node, for_tile + 2 * for_factor +
                                                    spread_stage_bytes(p->c, p->side, BAND));
    p->tile = memory;
    p->factors[0] = memory + for_tile;
    p->factors[1] = memory + for_tile + for_factor;
    p->stage = memory + for_tile + 2 * for_factor;
}

static void lead(symmetric_product *p, arch_team *leaders)
{
    size_t size = (size_t)arch_team_size(leaders), own = (size_t)arch_team_index(leaders);
    choose_cuts(p, size);
    size_t jobs = p->slabs * tile_count(p);
    if (own < jobs)
        place_buffers(p);
    for (size_t wave = 0; wave < jobs; wave += size) {
        size_t job = wave + own;
        spread_patch tile = tile_at(p, job / p->slabs);
        if (job < jobs)
            multiply_tile(p, tile, slab_at(p, job % p->slabs));
        for (size_t slab = 0; slab < p->slabs; slab++) {
            if (job < jobs && job % p->slabs == slab)
                add_tile(p, tile, slab);
            if (p->slabs > 1)
                arch_barrier(leaders);
        }
    }
}

static void check_operands(const char *call, const spread_matrix *c, double u,
                           const spread_matrix *d, spread_op op, const spread_matrix *a)
{
    spread_check_pair(call, c, a);
    size_t n = SPREAD_IS_SECOND(call, op, SPREAD_PLAIN, SPREAD_TRANSPOSED) ? spread_columns(a)
                                                                           : spread_rows(a);
    if (spread_rows(c) != n || spread_columns(c) != n)
        ARCH_MISUSE("%s: the product is %zu x %zu, but C is %zu x %zu", call, n, n,
                    SPREAD_SHAPE(c));
    if (d || u != 0)
        spread_check_shapes(call, c, d);
}

void(spread_syrk)(spread_matrix *c, double u, const spread_matrix *d, double v, spread_op op,
                  const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){{c, d, a}, {u, v, op}});
    check_operands(__func__, c, u, d, op, a);
    if (spread_rows(c) == 0)
        return;
    spread_matrix *copy = spread_separate(&a, c);
    if (u != 0)
        spread_copy(c, d);
    symmetric_product p = {c, a, op == SPREAD_TRANSPOSED, u, .v = v};
    if (v != 0)
        p.terms = p.transposed ? spread_rows(a) : spread_columns(a);
    arch_team *leaders = spread_leaders(c->node);
    arch_barrier(arch_world(c->node));
    if (leaders)
        lead(&p, leaders);
    arch_barrier(arch_world(c->node));
    spread_matrix_destroy(copy);
}
