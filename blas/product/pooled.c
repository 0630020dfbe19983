/* Carries out a plan through the leaders, where all nodes share one address space and few cores.
 *
 * Left to themselves, the nodes of a core would each pack the same part of B for a few rows of A.
 * Here each leader takes one large share of C instead, and reads the factors where they lie. The
 * bits are those of rounds.c: an element's terms are added in order within each part of the plan's
 * split of k, and the parts along the runtime's fixed tree. */
#include <string.h>

#include "blas/product/local_impl.h"
#include "blas/product/plan_impl.h"

enum {
    DEPTH = 512, /* terms that are packed at a time */
    SIDE = 1024, /* of a tile of C */
    STRIP = 192, /* rows of A or C that stay in the cache between a copy and their product */
    WIDE = 192,  /* columns, from which on a transposed A is worth a copy */
    /* Blocks that are smaller along m, k or n are better copied together than used one by one. */
    LEAST_ROWS = 24,
    LEAST_TERMS = 96,
    LEAST_COLUMNS = 128
};

typedef struct {
    const spread_plan *plan;
    const spread_matrix *c;
    double alpha, beta;
    size_t panel;
    bool gathers_a;
    size_t stride_of_a; /* where it is gathered */
    void *a, *b;        /* room for a strip of A, and for the panels of B */
    size_t packed[2];   /* the term and the column that those panels start at */
    char *sums;         /* room for a tile at each level of the tree */
    size_t tile_bytes;
} pool;

/* Ranges along m, n and k. */
typedef struct {
    spread_span span[SPREAD_DIMENSIONS];
} box;

static size_t padded(const pool *p, size_t columns)
{
    return spread_divide_up(columns, p->panel) * p->panel;
}

/* ---- Operands, whose rows and columns are here those of op(X) ---- */

static const int sides[SPREAD_OPERANDS][2] = {[SPREAD_C] = {SPREAD_M, SPREAD_N},
                                              [SPREAD_A] = {SPREAD_M, SPREAD_K},
                                              [SPREAD_B] = {SPREAD_K, SPREAD_N}};

static bool is_transposed(const pool *p, int operand)
{
    return p->plan->operands[operand].dimension[SPREAD_ROW] != sides[operand][SPREAD_ROW];
}

static const spread_axis *axis_of(const pool *p, int operand, int dimension)
{
    return spread_operand_axis(&p->plan->operands[operand], dimension);
}

/* The members of a range from `at` on that lie in one block of an operand. */
static spread_span in_block(const pool *p, int operand, int dimension, spread_span range, size_t at)
{
    size_t count = spread_axis_place(axis_of(p, operand, dimension), range.first + at).count;
    return spread_span_slice(range, at, count);
}

/* An operand's part of a box as it is stored, or no data unless that is in one block. */
static spread_block stored(const pool *p, int operand, const box *x)
{
    const spread_operand *source = &p->plan->operands[operand];
    return spread_patch_direct(source->matrix,
                               (spread_patch){x->span[source->dimension[SPREAD_ROW]],
                                              x->span[source->dimension[SPREAD_COLUMN]]});
}

static void copy_rows(const spread_matrix *like, spread_block to, spread_block from)
{
    for (size_t i = 0; i < to.rows; i++)
        memcpy(spread_block_at(like, to, i, 0), spread_block_at(like, from, i, 0),
               to.columns * like->element_size);
}

typedef enum { FROM_OPERAND, TO_OPERAND } direction;

/* Copies between an operand's part of a box and plain rows, block by block. */
static void copy(const pool *p, int operand, const box *x, direction way, void *rows, size_t stride)
{
    int down = sides[operand][SPREAD_ROW], across = sides[operand][SPREAD_COLUMN];
    box cell = *x;
    for (size_t i = 0; i < x->span[down].count; i += cell.span[down].count) {
        cell.span[down] = in_block(p, operand, down, x->span[down], i);
        for (size_t j = 0; j < x->span[across].count; j += cell.span[across].count) {
            cell.span[across] = in_block(p, operand, across, x->span[across], j);
            spread_block block = stored(p, operand, &cell);
            spread_block plain = {spread_at(p->c, rows, i * stride + j), cell.span[down].count,
                                  cell.span[across].count, stride};
            if (way == TO_OPERAND)
                copy_rows(p->c, block, plain);
            else if (is_transposed(p, operand))
                p->c->kernels->transpose(block.rows, block.columns, block.data, block.stride,
                                         plain.data, stride);
            else
                copy_rows(p->c, plain, block);
        }
    }
}

/* Packs some of B's columns from their first block: whole panels, or all that are left. Failing
 * that, it puts one panel together from several blocks. Returns the number of columns. */
static size_t pack_columns(const pool *p, box x, spread_panels to)
{
    spread_span terms = x.span[SPREAD_K], *columns = &x.span[SPREAD_N];
    size_t run = in_block(p, SPREAD_B, SPREAD_N, *columns, 0).count;
    if (run < spread_min(columns->count, p->panel)) {
        columns->count = spread_min(columns->count, p->panel);
        if (columns->count < p->panel)
            memset(to.data, 0, to.panel_stride * p->c->element_size);
        copy(p, SPREAD_B, &x, FROM_OPERAND, to.data, p->panel);
        return columns->count;
    }
    if (run < columns->count)
        columns->count = run / p->panel * p->panel;
    for (size_t at = 0; at < terms.count; at += x.span[SPREAD_K].count) {
        x.span[SPREAD_K] = in_block(p, SPREAD_B, SPREAD_K, terms, at);
        spread_block block = stored(p, SPREAD_B, &x);
        p->c->kernels->pack(is_transposed(p, SPREAD_B), x.span[SPREAD_K].count, columns->count,
                            block.data, block.stride, &to);
        to.data = spread_at(p->c, to.data, x.span[SPREAD_K].count * p->panel);
    }
    return columns->count;
}

/* Returns alpha B's part of a box in panels, which may be there from the tile above. */
static spread_panels packed_b(pool *p, const box *x)
{
    spread_span terms = x->span[SPREAD_K], columns = x->span[SPREAD_N];
    spread_panels all = {p->b, p->panel, terms.count * p->panel}, rest = all;
    if (p->packed[0] == terms.first && p->packed[1] == columns.first)
        return all;
    p->packed[0] = terms.first, p->packed[1] = columns.first;
    for (size_t j = 0; j < columns.count;) {
        box left = *x;
        left.span[SPREAD_N] = spread_span_slice(columns, j, SIZE_MAX);
        rest.data = spread_at(p->c, p->b, j * terms.count);
        j += pack_columns(p, left, rest);
    }
    if (p->alpha != 1)
        p->c->kernels->affine(terms.count * padded(p, columns.count), p->alpha, p->b, 0, p->b);
    return all;
}

/* ---- A tile ---- */

/* Gives a product its A: the first rows of a box that can be taken together. */
static void take_strip(const pool *p, box x, spread_product *job)
{
    x.span[SPREAD_M] = p->gathers_a ? spread_span_slice(x.span[SPREAD_M], 0, STRIP)
                                    : in_block(p, SPREAD_A, SPREAD_M, x.span[SPREAD_M], 0);
    job->m = x.span[SPREAD_M].count;
    spread_block a = {p->a, .stride = p->stride_of_a};
    if (p->gathers_a)
        copy(p, SPREAD_A, &x, FROM_OPERAND, a.data, a.stride);
    else
        a = stored(p, SPREAD_A, &x);
    bool by_columns = !p->gathers_a && is_transposed(p, SPREAD_A);
    job->a = a.data;
    job->a_row_stride = by_columns ? 1 : a.stride;
    job->a_column_stride = by_columns ? a.stride : 1;
}

/* Sets or adds to a tile's sums the terms of its range along k. */
static void add_terms(pool *p, const box *tile, spread_block sums, bool adds)
{
    spread_span rows = tile->span[SPREAD_M], terms = tile->span[SPREAD_K];
    box x = *tile;
    for (size_t at = 0; at < terms.count; at += x.span[SPREAD_K].count) {
        spread_span rest = p->gathers_a ? spread_span_slice(terms, at, SIZE_MAX)
                                        : in_block(p, SPREAD_A, SPREAD_K, terms, at);
        x.span[SPREAD_K] = spread_range(rest.first, spread_even_piece(rest.count, DEPTH));
        spread_product job = {.n = sums.columns,
                              .k = x.span[SPREAD_K].count,
                              .b = packed_b(p, &x),
                              .accumulate = adds || at > 0};
        for (size_t i = 0; i < rows.count; i += job.m) {
            x.span[SPREAD_M] = spread_span_slice(rows, i, SIZE_MAX);
            take_strip(p, x, &job);
            job.c = (spread_panels){spread_block_at(p->c, sums, i, 0), sums.stride, p->panel};
            p->c->kernels->product(&job);
        }
    }
}

static spread_block room_for(const pool *p, const box *tile, size_t level)
{
    size_t columns = tile->span[SPREAD_N].count;
    return (spread_block){p->sums + level * p->tile_bytes, tile->span[SPREAD_M].count, columns,
                          spread_padded_stride(p->c, padded(p, columns))};
}

/* The same with zeros, which keep the padding free of slow denormals. */
static spread_block cleared_room(const pool *p, const box *tile, size_t level)
{
    spread_block room = room_for(p, tile, level);
    memset(room.data, 0, room.rows * room.stride * p->c->element_size);
    return room;
}

static void multiply_in_one_part(pool *p, const box *tile)
{
    spread_block sums = stored(p, SPREAD_C, tile);
    bool in_place = sums.data && sums.columns % p->panel == 0;
    if (!in_place)
        sums = p->beta == 0 ? room_for(p, tile, 0) : cleared_room(p, tile, 0);
    if (!in_place && p->beta != 0)
        copy(p, SPREAD_C, tile, FROM_OPERAND, sums.data, sums.stride);
    for (size_t i = 0; i < sums.rows && p->beta != 0 && p->beta != 1; i++) {
        void *row = spread_block_at(p->c, sums, i, 0);
        p->c->kernels->affine(sums.columns, p->beta, row, 0, row);
    }
    add_terms(p, tile, sums, p->beta != 0);
    if (!in_place)
        copy(p, SPREAD_C, tile, TO_OPERAND, sums.data, sums.stride);
}

/* sums += u others */
static void add_tile(const pool *p, spread_block sums, double u, spread_block others)
{
    for (size_t i = 0; i < sums.rows; i++) {
        void *row = spread_block_at(p->c, sums, i, 0);
        p->c->kernels->combine(sums.columns, u, spread_block_at(p->c, others, i, 0), 1, row, row);
    }
}

/* Leaves the sum over `count` parts, a power of two, at a level, and spoils the levels above. */
static void add_parts(pool *p, box tile, int first, int count, size_t level)
{
    const spread_axis *split = &p->plan->split[SPREAD_K];
    if (count == 1) {
        tile.span[SPREAD_K] = spread_axis_span(split, first);
        bool is_empty = tile.span[SPREAD_K].count == 0;
        add_terms(p, &tile, (is_empty ? cleared_room : room_for)(p, &tile, level), false);
        return;
    }
    add_parts(p, tile, first, count / 2, level);
    if (first + count / 2 >= split->parts)
        return;
    add_parts(p, tile, first + count / 2, count / 2, level + 1);
    add_tile(p, room_for(p, &tile, level), 1, room_for(p, &tile, level + 1));
}

/* Of the tree that adds up the parts. */
static size_t count_levels(const spread_plan *plan)
{
    size_t levels = 1;
    while (1 << (levels - 1) < plan->split[SPREAD_K].parts)
        levels++;
    return levels;
}

static void multiply_in_parts(pool *p, const box *tile)
{
    spread_block total = room_for(p, tile, 0), old = room_for(p, tile, 1);
    add_parts(p, *tile, 0, 1 << (count_levels(p->plan) - 1), 0);
    if (p->beta != 0) {
        copy(p, SPREAD_C, tile, FROM_OPERAND, old.data, old.stride);
        add_tile(p, total, p->beta, old);
    }
    copy(p, SPREAD_C, tile, TO_OPERAND, total.data, total.stride);
}

/* ---- A leader's share ---- */

static spread_span piece_of(size_t extent, size_t unit, size_t pieces, size_t piece)
{
    size_t length = spread_divide_up(spread_divide_up(extent, unit), pieces) * unit;
    return spread_span_slice(spread_range(0, extent), piece * length, length);
}

/* The leaders form the grid that leaves the busiest one the least to read and to multiply. */
static box share_of(const pool *p, const arch_team *leaders)
{
    enum { READ_COST = 32 }; /* of an element of a factor, in multiply-adds */
    size_t count = (size_t)arch_team_size(leaders), own = (size_t)arch_team_index(leaders);
    size_t m = spread_rows(p->c), n = spread_columns(p->c), least = SIZE_MAX;
    box share = {{[SPREAD_K] = spread_range(0, p->plan->split[SPREAD_K].extent)}};
    for (size_t across = 1; across <= count; across++) {
        size_t down = count / across, rows = piece_of(m, 1, down, 0).count;
        size_t columns = padded(p, piece_of(n, p->panel, across, 0).count);
        size_t cost = rows * columns + READ_COST * (rows + columns);
        if (cost >= least)
            continue;
        least = cost;
        share.span[SPREAD_M] = piece_of(m, 1, down, own / across);
        share.span[SPREAD_N] = piece_of(n, p->panel, across, own % across);
    }
    return share;
}

/* A is read in place unless its blocks are small. A transposed one is read a cache line at each
 * step, which only a narrow product does seldom enough. */
static bool gathers_a(const pool *p, size_t width)
{
    const spread_axis *rows = axis_of(p, SPREAD_A, SPREAD_M),
                      *terms = axis_of(p, SPREAD_A, SPREAD_K);
    return rows->block < spread_min(rows->extent, LEAST_ROWS) ||
           terms->block < spread_min(terms->extent, LEAST_TERMS) ||
           (is_transposed(p, SPREAD_A) && width >= WIDE);
}

static void take_room(pool *p, size_t height, size_t width)
{
    size_t depth = spread_min(p->plan->split[SPREAD_K].extent, DEPTH);
    p->stride_of_a = spread_padded_stride(p->c, depth);
    p->tile_bytes = spread_stage_bytes(p->c, height, spread_padded_stride(p->c, width));
    size_t a_bytes = spread_stage_bytes(p->c, p->gathers_a ? STRIP : 0, p->stride_of_a);
    size_t b_bytes = spread_stage_bytes(p->c, depth, width);
    char *memory =
        spread_workspace(p->c->node, a_bytes + b_bytes + count_levels(p->plan) * p->tile_bytes);
    p->a = memory;
    p->b = memory + a_bytes;
    p->sums = memory + a_bytes + b_bytes;
}

static void multiply_share(pool *p, box share)
{
    spread_span rows = share.span[SPREAD_M], columns = share.span[SPREAD_N];
    size_t terms = share.span[SPREAD_K].count;
    if (rows.count == 0 || columns.count == 0)
        return;
    bool in_parts = p->plan->split[SPREAD_K].parts > 1;
    size_t width = padded(p, spread_even_piece(columns.count, SIDE));
    p->gathers_a = gathers_a(p, width);

    /* If one packing of B serves all rows, tiles are low, and follow C's blocks to be in place. */
    bool packs_once = !in_parts && terms <= DEPTH &&
                      (p->gathers_a || axis_of(p, SPREAD_A, SPREAD_K)->block >= terms);
    size_t height =
        spread_even_piece(rows.count, packs_once ? STRIP : SIDE / count_levels(p->plan));
    bool by_rows = packs_once && axis_of(p, SPREAD_C, SPREAD_M)->block >= LEAST_ROWS;
    size_t block = axis_of(p, SPREAD_C, SPREAD_N)->block;
    bool by_columns =
        packs_once && block % p->panel == 0 && block >= spread_min(terms, LEAST_COLUMNS);
    take_room(p, height, width);

    box tile = share;
    for (size_t j = 0; j < columns.count; j += tile.span[SPREAD_N].count) {
        tile.span[SPREAD_N] = spread_span_slice(columns, j, width);
        if (by_columns)
            tile.span[SPREAD_N] = in_block(p, SPREAD_C, SPREAD_N, tile.span[SPREAD_N], 0);
        for (size_t i = 0; i < rows.count; i += tile.span[SPREAD_M].count) {
            tile.span[SPREAD_M] = spread_span_slice(rows, i, height);
            if (by_rows)
                tile.span[SPREAD_M] = in_block(p, SPREAD_C, SPREAD_M, tile.span[SPREAD_M], 0);
            (in_parts ? multiply_in_parts : multiply_in_one_part)(p, &tile);
        }
    }
    spread_charge_multiplying(p->c, rows.count, columns.count, terms);
}

bool spread_pools(arch_node *node)
{
    int nodes = arch_node_count(node);
    return !arch_node_model(node) && arch_team_size(arch_local_team(node)) == nodes &&
           2 * arch_worker_count(node) <= nodes;
}

void spread_plan_run_pooled(const spread_plan *plan, double alpha, double beta)
{
    const spread_matrix *c = plan->operands[SPREAD_C].matrix;
    arch_team *leaders = spread_leaders(c->node);
    pool p = {plan, c, alpha, beta, c->kernels->panel, .packed = {SIZE_MAX}};
    arch_barrier(arch_world(c->node));
    if (leaders)
        multiply_share(&p, share_of(&p, leaders));
    arch_barrier(arch_world(c->node));
}
