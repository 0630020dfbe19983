/* LU with partial pivoting, by halves of the columns. Once a leaf has found its pivots, their rows
 * move up across the whole matrix, so no exchange is ever left pending. */
#include <string.h>

#include "blas/solve/solve_impl.h"

enum { STAGED = 1 << 19 }; /* elements of moving rows that a node holds at a time */

typedef struct {
    spread_matrix *a;
    size_t *order;
    size_t leaf;
    spread_crew crew;
    arch_team *team; /* of the crew; NULL on other nodes */
} factoring;

/* Row to[i] is to get what row from[i] holds. */
typedef struct {
    size_t count;
    size_t *from, *to;
} moves;

/* Given the rows that come to the `count` places from `first` on, adds the moves that send the rows
 * displaced there to the places that fall vacant. */
static void complete_moves(moves *m, size_t first, size_t count)
{
    size_t *stays = m->to + count; /* borrowed until the moves back are listed */
    memset(stays, 0, count * sizeof *stays);
    for (size_t i = 0; i < count; i++) {
        if (m->from[i] < count)
            stays[m->from[i]] = true;
        m->from[i] += first;
        m->to[i] = first + i;
    }
    m->count = count;
    for (size_t i = 0; i < count; i++)
        if (!stays[i])
            m->from[m->count++] = first + i;
    for (size_t i = 0, back = count; i < count; i++)
        if (m->from[i] >= first + count)
            m->to[back++] = m->from[i];
}

static void move_entries(arch_node *node, size_t *order, const moves *m)
{
    size_t *old = arch_scratch(node, m->count * sizeof *old);
    for (size_t i = 0; i < m->count; i++)
        old[i] = order[m->from[i]];
    for (size_t i = 0; i < m->count; i++)
        order[m->to[i]] = old[i];
}

/* Keeps the moves that change a row of this node. */
static void keep_own_moves(const spread_axis *rows, moves *m)
{
    size_t kept = 0;
    for (size_t i = 0; i < m->count; i++) {
        if (m->from[i] != m->to[i] && spread_axis_place(rows, m->to[i]).part == rows->mine) {
            m->from[kept] = m->from[i];
            m->to[kept++] = m->to[i];
        }
    }
    m->count = kept;
}

/* Each node reads the rows that come to it and, once all have, writes them. */
static void move_rows(spread_matrix *a, moves *m)
{
    const spread_axis *rows = &a->axis[SPREAD_ROW];
    size_t widest = spread_axis_share(&a->axis[SPREAD_COLUMN]);
    size_t width = spread_min(widest, STAGED / m->count);
    keep_own_moves(rows, m);
    void *stage = spread_workspace(a->node, m->count * width * a->element_size);
    size_t top = spread_axis_local(rows, rows->mine, 0);

    for (size_t j = 0; j < widest; j += width) {
        spread_span columns = spread_span_slice(spread_matrix_mine(a).columns, j, width);
        spread_rows_get(a, m->from, spread_range(0, m->count), columns, stage, width);
        arch_barrier(arch_world(a->node));
        for (size_t i = 0; i < m->count && columns.count > 0; i++)
            memcpy(spread_block_at(a, a->local, spread_axis_place(rows, m->to[i]).local - top, j),
                   spread_at(a, stage, i * width), columns.count * a->element_size);
        spread_charge(a, (double)(m->count * columns.count), columns.count);
    }
}

static arch_status factor_leaf(const factoring *f, size_t first, size_t count)
{
    arch_node *node = f->a->node;
    spread_matrix leaf = spread_matrix_part(f->a, first, first, spread_rows(f->a) - first, count);
    moves m = {.from = spread_alloc(node, 4 * count * sizeof *m.from)};
    m.to = m.from + 2 * count;

    arch_barrier(arch_world(node));
    arch_status status =
        f->team ? spread_panel_factor(&leaf, first, f->crew, f->team, m.from) : ARCH_OK;
    status = arch_agree(arch_world(node), status);
    if (status == ARCH_OK) {
        arch_broadcast(arch_world(node), m.from, count * sizeof *m.from, 0);
        complete_moves(&m, first, count);
        move_entries(node, f->order, &m);
        move_rows(f->a, &m);
    }
    arch_free(m.from);
    return status;
}

/* Factors `count` columns from `first` on, from which all earlier ones have been eliminated. */
static arch_status factor_columns(const factoring *f, size_t first, size_t count)
{
    if (count <= f->leaf)
        return factor_leaf(f, first, count);
    size_t head = spread_halve(count, f->leaf), tail = count - head, next = first + head;
    arch_status status = factor_columns(f, first, head);
    if (status != ARCH_OK)
        return status;
    size_t below = spread_rows(f->a) - next;
    spread_matrix top = spread_matrix_part(f->a, first, first, head, head);
    spread_matrix u = spread_matrix_part(f->a, first, next, head, tail);
    spread_matrix l = spread_matrix_part(f->a, next, first, below, head);
    spread_matrix rest = spread_matrix_part(f->a, next, next, below, tail);
    spread_substitute(SPREAD_LEFT, (spread_form){.unit = true}, &top, &u);
    spread_gemm(&rest, 1, &rest, -1, SPREAD_PLAIN, &l, SPREAD_PLAIN, &u);
    return factor_columns(f, next, tail);
}

arch_status spread_lu(spread_matrix *a, size_t *order)
{
    size_t n = spread_rows(a);
    if (n == 0)
        return ARCH_OK;
    const spread_grain *grain = spread_grain_of(a->node);
    factoring f = {a, order, grain->leaf, spread_crew_make(a->node, n, grain->panel_share), NULL};
    arch_status status =
        arch_team_split(arch_world(a->node), f.crew.member == ARCH_NONE ? -1 : 0, 0, &f.team);
    if (status == ARCH_OK)
        status = factor_columns(&f, 0, n);
    arch_team_destroy(f.team);
    return status;
}
