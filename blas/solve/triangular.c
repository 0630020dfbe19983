/* Triangular solves. In a leaf each member of the crew takes whole right-hand sides, which are
 * columns of B or, for X T = B, rows, and solves them by itself. */
#include "blas/solve/solve_impl.h"

/* One node in each address space that needs a leaf's T fetches it for the others. */
static spread_block share_triangle(const spread_matrix *t, void *stage, bool needed)
{
    arch_team *local = arch_local_team(t->node);
    arch_located host = {needed, arch_team_index(local)};
    arch_allreduce(local, &host, &host, 1, arch_max_location());
    spread_span all = spread_range(0, spread_rows(t));
    spread_block triangle = {0};
    if (needed && host.location == arch_team_index(local))
        triangle = spread_patch_borrow(t, (spread_patch){all, all}, stage);
    arch_broadcast(local, &triangle, sizeof triangle, (int)host.location);
    return triangle;
}

static void solve_leaf(spread_side side, spread_form form, const spread_matrix *t, spread_matrix *b)
{
    const spread_grain *grain = spread_grain_of(b->node);
    const spread_axis *sides = &b->axis[side == SPREAD_LEFT ? SPREAD_COLUMN : SPREAD_ROW];
    spread_crew crew = spread_crew_make(b->node, sides->extent, grain->solve_share);
    spread_span mine = spread_crew_span(crew, sides), all = spread_range(0, spread_rows(t));
    size_t for_t = mine.count ? spread_stage_bytes(t, all.count, all.count) : 0;
    size_t for_b = spread_stage_bytes(b, all.count, spread_min(mine.count, grain->round));
    char *stage = spread_workspace(b->node, for_t + for_b);

    arch_barrier(arch_world(b->node));
    spread_block triangle = share_triangle(t, stage, mine.count > 0);
    for (size_t at = 0; at < spread_crew_most(crew, sides); at += grain->round) {
        spread_span some = spread_span_slice(mine, at, grain->round);
        spread_patch patch =
            side == SPREAD_LEFT ? (spread_patch){all, some} : (spread_patch){some, all};
        spread_block x = spread_patch_borrow(b, patch, stage + for_t);
        arch_barrier(arch_world(b->node)); /* a rank that computes is slow to serve the others */
        if (some.count > 0)
            spread_local_solve(b, side, form, triangle, x);
        spread_patch_return(b, patch, x);
    }
    arch_barrier(arch_world(b->node));
}

/* Some of the unknowns of every right-hand side. */
static spread_matrix unknowns(spread_side side, const spread_matrix *b, size_t first, size_t count)
{
    return side == SPREAD_LEFT ? spread_matrix_part(b, first, 0, count, spread_columns(b))
                               : spread_matrix_part(b, 0, first, spread_rows(b), count);
}

void spread_substitute(spread_side side, spread_form form, const spread_matrix *t, spread_matrix *b)
{
    size_t n = spread_rows(t), leaf = spread_grain_of(b->node)->leaf;
    if (spread_rows(b) == 0 || spread_columns(b) == 0)
        return;
    if (n <= leaf) {
        solve_leaf(side, form, t, b);
        return;
    }
    size_t head = spread_halve(n, leaf), tail = n - head;
    spread_matrix diagonal[] = {spread_matrix_part(t, 0, 0, head, head),
                                spread_matrix_part(t, head, head, tail, tail)};
    spread_matrix corner = form.upper ? spread_matrix_part(t, 0, head, head, tail)
                                      : spread_matrix_part(t, head, 0, tail, head);
    spread_matrix x[] = {unknowns(side, b, 0, head), unknowns(side, b, head, tail)};
    spread_op op = form.transposed ? SPREAD_TRANSPOSED : SPREAD_PLAIN;
    int first = (form.upper != form.transposed) == (side == SPREAD_LEFT), second = !first;

    spread_substitute(side, form, &diagonal[first], &x[first]);
    if (side == SPREAD_LEFT)
        spread_gemm(&x[second], 1, &x[second], -1, op, &corner, SPREAD_PLAIN, &x[first]);
    else
        spread_gemm(&x[second], 1, &x[second], -1, SPREAD_PLAIN, &x[first], op, &corner);
    spread_substitute(side, form, &diagonal[second], &x[second]);
}

void spread_lu_substitute(const spread_matrix *lu, bool transposed, spread_matrix *b)
{
    const spread_form l = {.unit = true, .transposed = transposed};
    const spread_form u = {.upper = true, .transposed = transposed};
    spread_substitute(SPREAD_LEFT, transposed ? u : l, lu, b);
    spread_substitute(SPREAD_LEFT, transposed ? l : u, lu, b);
}

void spread_cholesky_substitute(const spread_matrix *l, spread_matrix *b)
{
    spread_substitute(SPREAD_LEFT, (spread_form){0}, l, b);
    spread_substitute(SPREAD_LEFT, (spread_form){.transposed = true}, l, b);
}
