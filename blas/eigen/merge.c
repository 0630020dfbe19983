/* Joins two solved halves of a tridiagonal matrix (Cuppen, Numer. Math. 36, 1981).
 *
 * In the halves' eigenvectors, the whole is diagonal but for rho z z', where z is the bottoms of
 * the upper half's and the tops of the lower's. Pairs that this hardly changes are deflated: they
 * are eigenpairs of the whole already. The others are the poles of a secular equation, whose
 * vectors S make the new Q S. That treats each row of Q alone, so no row leaves its leader. */
#include <math.h>
#include <stdlib.h>

#include "blas/eigen/eigen_impl.h"

enum {
    SHARED =
        128,    /* with fewer poles, each leader finds all the roots sooner than they could meet */
    SLICE = 128 /* columns of S that are made at a time */
};

enum { UPPER = 1, LOWER = 2 };

/* An eigenpair of a half. */
typedef struct {
    double value, weight, top, bottom;
    size_t column;   /* in Q */
    unsigned halves; /* in which its vector is not zero */
    bool deflated;
} pair;

/* Of a column of S before it is normalised, and of the eigenvector that it gives. */
typedef struct {
    double scale, top, bottom;
} ends;

typedef struct {
    const spread_conquest *conquest;
    size_t first, middle, end, count;
    pair *pairs; /* once sorted: the poles, and then the deflated ones */
    spread_secular secular;
    spread_root *roots;
    double *weights; /* for which the roots are exact */
    ends *ends;
} merge;

static int by_value(const void *left, const void *right)
{
    const pair *a = left, *b = right;
    if (a->deflated != b->deflated)
        return a->deflated - b->deflated;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->column < b->column ? -1 : a->column > b->column;
}

static void list_pairs(merge *m)
{
    const spread_conquest *c = m->conquest;
    double join = c->t.beside[m->middle - 1], half = sqrt(0.5);
    m->secular.rho = 2 * fabs(join);
    for (size_t i = m->first; i < m->end; i++) {
        pair *p = &m->pairs[i - m->first];
        *p = (pair){.value = c->t.diagonal[i], .column = i};
        if (i < m->middle)
            p->weight = half * c->bottoms[i], p->top = c->tops[i], p->halves = UPPER;
        else
            p->weight = copysign(half, join) * c->tops[i], p->bottom = c->bottoms[i],
            p->halves = LOWER;
        p->deflated = m->secular.rho * fabs(p->weight) <= c->negligible;
    }
    qsort(m->pairs, m->count, sizeof *m->pairs, by_value);
}

/* The caller's rows of Q in a range. */
static spread_block own_rows(const spread_conquest *c, size_t first, size_t end)
{
    if (!c->q.data)
        return (spread_block){0};
    size_t top = spread_axis_local(&c->rows, c->rows.mine, first);
    return spread_block_rows(c->like, c->q, top,
                             spread_axis_local(&c->rows, c->rows.mine, end) - top);
}

static void rotate(double *x, double *y, double cosine, double sine)
{
    double old = *x;
    *x = cosine * old - sine * *y;
    *y = sine * old + cosine * *y;
}

/* If two values are close enough, a rotation gives all their weight to the second. */
static void deflate_if_close(const merge *m, pair *a, pair *b)
{
    const spread_matrix *like = m->conquest->like;
    double weight = sqrt(a->weight * a->weight + b->weight * b->weight);
    double cosine = b->weight / weight, sine = a->weight / weight, gap = b->value - a->value;
    if (fabs(gap * cosine * sine) > m->conquest->negligible)
        return;
    a->deflated = true;
    b->value = fmax(a->value, b->value - gap * sine * sine); /* stays above the earlier poles */
    a->value += gap * sine * sine;
    b->weight = weight;
    b->halves |= a->halves;
    rotate(&a->top, &b->top, cosine, sine);
    rotate(&a->bottom, &b->bottom, cosine, sine);
    spread_block q = own_rows(m->conquest, m->first, m->end);
    for (size_t i = 0; i < q.rows; i++) {
        double x = spread_block_get(like, q, i, a->column);
        double y = spread_block_get(like, q, i, b->column);
        rotate(&x, &y, cosine, sine);
        spread_block_set(like, q, i, a->column, x);
        spread_block_set(like, q, i, b->column, y);
    }
    spread_block_charge(like, spread_block_over(NULL, q.rows, 1), 6);
}

/* Returns how many poles are left. */
static size_t deflate(merge *m)
{
    size_t poles = 0;
    for (size_t i = 1; i < m->count && !m->pairs[i].deflated; i++)
        deflate_if_close(m, &m->pairs[i - 1], &m->pairs[i]);
    qsort(m->pairs, m->count, sizeof *m->pairs, by_value);
    while (poles < m->count && !m->pairs[poles].deflated)
        poles++;
    return poles;
}

/* ---- The secular equation ---- */

static double element_of_s(const merge *m, size_t i, size_t j)
{
    return m->weights[i] / spread_pole_less_root(m->secular.poles[i], m->roots[j]);
}

static void find_root(const merge *m, size_t j)
{
    m->roots[j] = spread_secular_root(&m->secular, j);
}

static void find_weight(const merge *m, size_t i)
{
    m->weights[i] = spread_secular_weight(&m->secular, m->roots, i);
}

static void find_ends(const merge *m, size_t j)
{
    double squares = 0, top = 0, bottom = 0;
    for (size_t i = 0; i < m->secular.count; i++) {
        double element = element_of_s(m, i, j);
        squares += element * element;
        top += element * m->pairs[i].top;
        bottom += element * m->pairs[i].bottom;
    }
    double scale = 1 / sqrt(squares);
    m->ends[j] = (ends){scale, scale * top, scale * bottom};
}

/* Fills an array that is zero, whose entries are `size` bytes of doubles. Each takes about so many
 * operations for each pole. */
static void find_all(const merge *m, void (*find)(const merge *, size_t), void *array, size_t size,
                     double flops)
{
    const spread_axis *leaders = &m->conquest->rows;
    size_t count = m->secular.count, step = count >= SHARED ? (size_t)leaders->parts : 1;
    for (size_t j = (size_t)leaders->mine % step; j < count; j += step)
        find(m, j);
    arch_charge(m->conquest->like->node,
                &(arch_work){.scalar_flops = flops * (double)(count * count) / (double)step});
    if (step > 1)
        arch_allreduce(m->conquest->leaders, array, array, count * size / sizeof(double),
                       arch_sum(ARCH_DOUBLE));
}

/* ---- The new vectors ---- */

/* Only the poles whose vectors reach into the half take part. */
static void multiply_half(const merge *m, spread_block q, unsigned half)
{
    const spread_matrix *like = m->conquest->like;
    size_t poles = m->secular.count, used = 0;
    size_t *list = spread_alloc(like->node, poles * sizeof *list);
    for (size_t i = 0; i < poles; i++)
        if (m->pairs[i].halves & half)
            list[used++] = i;
    size_t for_old = spread_stage_bytes(like, q.rows, used);
    size_t for_row = spread_stage_bytes(like, 1, m->count);
    char *memory = spread_alloc(
        like->node, for_old + for_row + spread_stage_bytes(like, used, spread_min(poles, SLICE)));
    spread_block old = spread_block_over(memory, q.rows, used);
    spread_block row = spread_block_over(memory + for_old, 1, m->count);

    for (size_t r = 0; r < q.rows; r++) {
        for (size_t i = 0; i < m->count; i++)
            spread_block_set(like, row, 0, i, spread_block_get(like, q, r, m->pairs[i].column));
        for (size_t i = 0; i < used; i++)
            spread_block_set(like, old, r, i, spread_block_get(like, row, 0, list[i]));
        spread_block_copy(like,
                          spread_block_part(like, q, r, m->first + poles, 1, m->count - poles),
                          spread_block_part(like, row, 0, poles, 1, m->count - poles));
    }
    for (size_t j = 0; j < poles; j += SLICE) {
        spread_block s =
            spread_block_over(memory + for_old + for_row, used, spread_min(SLICE, poles - j));
        for (size_t i = 0; i < s.rows; i++)
            for (size_t k = 0; k < s.columns; k++)
                spread_block_set(like, s, i, k,
                                 m->ends[j + k].scale * element_of_s(m, list[i], j + k));
        spread_block_charge(like, s, 4);
        spread_block_gemm(like, spread_block_part(like, q, 0, m->first + j, q.rows, s.columns), 0,
                          1, SPREAD_PLAIN, old, SPREAD_PLAIN, s);
    }
    arch_free(memory);
    arch_free(list);
}

static void store_pairs(const merge *m)
{
    const spread_conquest *c = m->conquest;
    for (size_t j = 0; j < m->count; j++) {
        bool is_root = j < m->secular.count;
        const pair *p = &m->pairs[j];
        c->t.diagonal[m->first + j] = is_root ? m->roots[j].pole + m->roots[j].step : p->value;
        c->tops[m->first + j] = is_root ? m->ends[j].top : p->top;
        c->bottoms[m->first + j] = is_root ? m->ends[j].bottom : p->bottom;
    }
    spread_block upper = own_rows(c, m->first, m->middle), lower = own_rows(c, m->middle, m->end);
    if (upper.rows > 0)
        multiply_half(m, upper, UPPER);
    if (lower.rows > 0)
        multiply_half(m, lower, LOWER);
}

void spread_merge(const spread_conquest *c, size_t first, size_t middle, size_t end)
{
    arch_node *node = c->like->node;
    merge m = {c, first, middle, end, .count = end - first};
    m.pairs = spread_alloc(node, m.count * sizeof *m.pairs);
    list_pairs(&m);
    size_t count = deflate(&m);

    double *poles = spread_alloc(node, 3 * count * sizeof *poles), *weights = poles + count;
    for (size_t i = 0; i < count; i++) {
        poles[i] = m.pairs[i].value;
        weights[i] = m.pairs[i].weight;
    }
    m.secular = (spread_secular){count, m.secular.rho, poles, weights};
    m.weights = weights + count;
    m.roots = spread_alloc(node, count * sizeof *m.roots);
    m.ends = spread_alloc(node, count * sizeof *m.ends);
    find_all(&m, find_root, m.roots, sizeof *m.roots, 30);
    find_all(&m, find_weight, m.weights, sizeof *m.weights, 5);
    find_all(&m, find_ends, m.ends, sizeof *m.ends, 9);
    store_pairs(&m);
    arch_free(m.ends);
    arch_free(m.roots);
    arch_free(poles);
    arch_free(m.pairs);
}
