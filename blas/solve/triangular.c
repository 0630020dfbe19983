/* Triangular solves. In a leaf each member of the crew takes whole right-hand sides, and solves
 * them by itself. Those of X T = B are rows, which it transposes to solve T' X' = B'. */
#include "blas/solve/solve_impl.h"

/* Fetches a leaf's T into the room of one node in each address space that needs it. */
static spread_block share_triangle(const spread_matrix *t, spread_block room, bool needed)
{
    arch_team *local = arch_local_team(t->node);
    arch_located host = {needed, arch_team_index(local)};
    arch_allreduce(local, &host, &host, 1, arch_max_location());
    if (needed && host.location == arch_team_index(local)) {
        spread_span all = spread_range(0, room.rows);
        spread_patch_get(t, (spread_patch){all, all}, room.data, room.stride, NULL);
    }
    arch_broadcast(local, &room, sizeof room, (int)host.location);
    return room;
}

static void solve_leaf(spread_side side, spread_form form, const spread_matrix *t, spread_matrix *b)
{
    bool left = side == SPREAD_LEFT;
    const spread_grain *grain = spread_grain_of(b->node);
    const spread_axis *sides = &b->axis[left ? SPREAD_COLUMN : SPREAD_ROW];
    spread_crew crew = spread_crew_make(b->node, sides->extent, grain->solve_share);
    spread_span mine = spread_crew_span(crew, sides), all = spread_range(0, spread_rows(t));

    size_t n = all.count, held = spread_min(mine.count, grain->round);
    spread_block triangle = {NULL, n, n, held ? spread_padded(b, n) : 0};
    spread_block x = {NULL, n, held, spread_padded(b, held)};
    size_t room = n * (triangle.stride + x.stride + (left ? 0 : held));
    triangle.data = spread_workspace(b->node, room * b->element_size);
    x.data = spread_block_at(b, triangle, n, 0);
    void *stage = spread_block_at(b, x, n, 0);
    form.transposed ^= !left;

    arch_barrier(arch_world(b->node));
    triangle = share_triangle(t, triangle, held > 0);
    for (size_t at = 0; at < spread_crew_most(crew, sides); at += grain->round) {
        spread_span some = spread_span_slice(mine, at, grain->round);
        x.columns = some.count;
        if (left)
            spread_patch_get(b, (spread_patch){all, some}, x.data, x.stride, NULL);
        else
            spread_patch_get_transposed(b, (spread_patch){some, all}, x, stage);
        arch_barrier(arch_world(b->node)); /* a rank that computes is slow to serve the others */
        spread_local_solve(b, form, triangle, x);
        if (left)
            spread_patch_put(b, (spread_patch){all, some}, x.data, x.stride);
        else
            spread_patch_put_transposed(b, (spread_patch){some, all}, x, stage);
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
