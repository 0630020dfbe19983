/* A level of the tree that reduces a tall matrix (TSQR: Demmel, Grigori, Hoemmen and Langou, SIAM
 * J. Sci. Comput. 34, 2012). A narrow matrix's chunk is factored within the cache. */
#include "blas/qr/qr_impl.h"

enum {
    CHUNK_RATIO = 4, /* rows for each column, at least */
    MANY_CHUNKS = 8
};

/* A power of two is shared evenly by most numbers of leaders. A matrix with few chunks but many
 * bands is better shared in bands. */
spread_level spread_level_for(const spread_matrix *like, const spread_matrix *a)
{
    const spread_grain *grain = spread_grain_of(a->node);
    size_t n = spread_columns(a), most = spread_rows(a) / spread_max(grain->chunk, CHUNK_RATIO * n);
    size_t chunks = 1;
    while (2 * chunks <= most)
        chunks *= 2;
    bool is_tall = n > 0 && chunks > 1 && chunks >= spread_min(MANY_CHUNKS, n / grain->band);
    return (spread_level){like, SPREAD_SHAPE(a), .chunks = is_tall ? chunks : 0};
}

/* A run of chunks for each leader, which tends to be where its own nodes hold the rows. */
static spread_span own_chunks(const spread_level *level)
{
    arch_team *leaders = spread_leaders(level->like->node);
    if (!leaders)
        return spread_range(0, 0);
    size_t size = (size_t)arch_team_size(leaders), own = (size_t)arch_team_index(leaders);
    size_t first = own * level->chunks / size;
    return spread_range(first, (own + 1) * level->chunks / size - first);
}

static spread_matrix chunk_of(const spread_level *level, const spread_matrix *a, size_t chunk)
{
    size_t height = level->rows / level->chunks, taller = level->rows % level->chunks;
    return spread_matrix_part(a, chunk * height + spread_min(chunk, taller), 0,
                              height + (chunk < taller), spread_columns(a));
}

/* A chunk is factored by one leader, so its bands can be wider than those that are shared. */
static spread_bands reflectors_for(const spread_level *level, size_t rows)
{
    size_t width = spread_band_width(level->like->node, CHUNK_RATIO * level->columns);
    return spread_reflector_bands(level->like, rows, level->columns, width);
}

static size_t chunk_bytes(const spread_level *level)
{
    spread_bands tallest = reflectors_for(level, spread_divide_up(level->rows, level->chunks));
    return spread_bands_lay(&tallest, NULL);
}

static spread_bands reflectors_at(const spread_level *level, size_t rows, size_t place)
{
    spread_bands v = reflectors_for(level, rows);
    spread_bands_lay(&v, level->memory + place * chunk_bytes(level));
    return v;
}

/* Returns op(Q) times a chunk of C whose columns are scaled, in memory that the caller frees. */
static spread_bands reflected(const spread_bands *v, spread_op op, const spread_matrix *chunk,
                              const double *scales)
{
    spread_bands c = {v->like, SPREAD_SHAPE(chunk), .width = spread_grain_of(chunk->node)->band};
    spread_bands_lay(&c, spread_alloc(chunk->node, spread_bands_lay(&c, NULL)));
    spread_bands_get(&c, chunk);
    spread_bands_scale(&c, scales);
    spread_reflect_own(v, op, &c);
    return c;
}

static void factor_chunk(const spread_bands *v, const spread_matrix *chunk, const double *scales)
{
    spread_bands_get(v, chunk);
    spread_bands_scale(v, scales);
    for (size_t k = 0; k < v->count; k++) {
        spread_panel panel = spread_panel_fetch(v, k, NULL, NULL);
        spread_householder_elimination.factor(v, panel);
        for (size_t j = k + 1; j < v->count; j++)
            spread_householder_elimination.update(v, panel, j);
        arch_yield(chunk->node); /* serves other ranks */
    }
}

static void reduce_chunk(const spread_level *level, size_t chunk, size_t place,
                         spread_matrix *stack, const spread_matrix *a, const spread_matrix *b,
                         const double *scales)
{
    size_t n = level->columns;
    spread_matrix rows = chunk_of(level, a, chunk);
    spread_matrix r = spread_matrix_part(stack, chunk * n, 0, n, n);
    spread_bands v = reflectors_at(level, spread_rows(&rows), place);
    factor_chunk(&v, &rows, scales);
    spread_bands_put_r(&v, &r);
    if (!b)
        return;
    spread_matrix sides = chunk_of(level, b, chunk);
    spread_matrix top = spread_matrix_part(stack, chunk * n, n, n, spread_columns(b));
    spread_bands c = reflected(&v, SPREAD_TRANSPOSED, &sides, scales ? scales + n : NULL);
    spread_bands_put(&c, &top);
    arch_free(c.memory);
}

arch_status spread_level_factor(spread_level *level, spread_matrix **stack, const spread_matrix *a,
                                const spread_matrix *b, const double *scales)
{
    arch_node *node = a->node;
    size_t n = level->columns;
    spread_span own = own_chunks(level);
    ARCH_TRY(spread_temporary(level->like, level->chunks * n, n + (b ? spread_columns(b) : 0),
                              SPREAD_ROWS, stack));
    level->memory = arch_alloc(node, b ? own.count > 0 : own.count, chunk_bytes(level));
    ARCH_TRY(arch_agree(arch_world(node), level->memory ? ARCH_OK : ARCH_ENOMEM));
    for (size_t i = 0; i < own.count; i++)
        reduce_chunk(level, own.first + i, b ? 0 : i, *stack, a, b, scales);
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

void spread_level_reflect(const spread_level *level, spread_op op, spread_matrix *c)
{
    spread_span own = own_chunks(level);
    arch_barrier(arch_world(c->node));
    for (size_t i = 0; i < own.count; i++) {
        spread_matrix rows = chunk_of(level, c, own.first + i);
        spread_bands v = reflectors_at(level, spread_rows(&rows), i);
        spread_bands result = reflected(&v, op, &rows, NULL);
        spread_bands_put(&result, &rows);
        arch_free(result.memory);
    }
    arch_barrier(arch_world(c->node));
}

static void move_tops(const spread_level *level, const spread_matrix *stack, const spread_matrix *c,
                      bool to_stack)
{
    size_t n = level->columns, k = spread_columns(c);
    spread_patch top = {spread_range(0, n), spread_range(0, k)};
    spread_span own = own_chunks(level);
    void *stage = spread_alloc(c->node, own.count ? spread_stage_bytes(c, n, k) : 0);
    arch_barrier(arch_world(c->node));
    for (size_t chunk = own.first; chunk < own.first + own.count; chunk++) {
        spread_matrix rows = chunk_of(level, c, chunk);
        spread_matrix layer = spread_matrix_part(stack, chunk * n, 0, n, k);
        spread_patch_get(to_stack ? &rows : &layer, top, stage, k, NULL);
        spread_patch_put(to_stack ? &layer : &rows, top, stage, k);
    }
    arch_barrier(arch_world(c->node));
    arch_free(stage);
}

void spread_level_stack(const spread_level *level, spread_matrix *stack, const spread_matrix *c)
{
    move_tops(level, stack, c, true);
}

void spread_level_unstack(const spread_level *level, spread_matrix *c, const spread_matrix *stack)
{
    move_tops(level, stack, c, false);
}
