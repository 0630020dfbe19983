/* Exchanges of rows. The nodes that hold the same columns swap all their moving rows in one
 * all-to-all, since a transfer for each row would cost more than its elements do. */
#include <string.h>

#include "blas/solve/solve_impl.h"

/* The rows of this node that leave their places, or those that are refilled. They are sorted by the
 * part at the other end, after those that move within the node. */
typedef struct {
    size_t count, within;
    size_t *rows;  /* in the node's block */
    size_t *bytes; /* of one element of each row, for each other part */
} traffic;

size_t spread_list_moves(arch_node *node, const size_t *list, size_t count, spread_move *moves)
{
    bool *listed = arch_scratch(node, count * sizeof *listed);
    memset(listed, 0, count * sizeof *listed);
    for (size_t i = 0; i < count; i++)
        if (list[i] < count)
            listed[list[i]] = true;
    size_t total = 0, displaced = 0;
    for (size_t i = 0; i < count; i++) {
        if (list[i] != i)
            moves[total++] = (spread_move){list[i], i};
        if (list[i] >= count) {
            while (listed[displaced])
                displaced++;
            moves[total++] = (spread_move){displaced++, list[i]};
        }
    }
    return total;
}

void spread_raise_entries(arch_node *node, size_t *order, const size_t *list, size_t count)
{
    spread_move *moves = spread_workspace(node, 2 * count * sizeof *moves);
    size_t total = spread_list_moves(node, list, count, moves);
    for (size_t i = 0; i < total; i++)
        moves[i].from = order[moves[i].from];
    for (size_t i = 0; i < total; i++)
        order[moves[i].to] = moves[i].from;
}

/* Both ends of a move list it in the same order. */
static traffic find_traffic(const spread_matrix *a, const spread_move *moves, size_t count,
                            bool leaving)
{
    const spread_axis *axis = &a->axis[SPREAD_ROW];
    size_t parts = (size_t)axis->parts, top = spread_axis_local(axis, axis->mine, 0);
    traffic t = {.rows = spread_alloc(a->node, (count + parts) * sizeof *t.rows)};
    t.bytes = t.rows + count;
    spread_run *others = arch_scratch(a->node, count * sizeof *others);
    for (size_t i = 0; i < count; i++) {
        spread_run own = spread_axis_place(axis, leaving ? moves[i].from : moves[i].to);
        if (own.part == axis->mine)
            others[t.count++] =
                (spread_run){spread_axis_place(axis, leaving ? moves[i].to : moves[i].from).part,
                             own.local - top, 1};
    }
    for (size_t i = 0; i < t.count; i++)
        if (others[i].part == axis->mine)
            t.rows[t.within++] = others[i].local;
    for (size_t part = 0, sorted = t.within; sorted < t.count; part++) {
        for (size_t i = 0; i < t.count && part != (size_t)axis->mine; i++) {
            if ((size_t)others[i].part == part) {
                t.rows[sorted++] = others[i].local;
                t.bytes[part] += a->element_size;
            }
        }
    }
    return t;
}

static void exchange_columns(spread_matrix *a, traffic out, traffic in, size_t first, size_t width)
{
    arch_team *team = spread_axis_team(&a->axis[SPREAD_ROW], a->node);
    size_t parts = (size_t)a->axis[SPREAD_ROW].parts, bytes = width * a->element_size;
    size_t staged = out.count + in.count - in.within;
    size_t *sizes = spread_workspace(a->node, 2 * parts * sizeof *sizes + staged * bytes);
    char *sent = (char *)(sizes + 2 * parts), *received = sent + out.count * bytes;
    for (size_t part = 0; part < parts; part++) {
        sizes[part] = out.bytes[part] * width;
        sizes[parts + part] = in.bytes[part] * width;
    }
    for (size_t i = 0; i < out.count; i++)
        memcpy(sent + i * bytes, spread_block_at(a, a->local, out.rows[i], first), bytes);
    if (team)
        arch_alltoall_varying(team, sent + out.within * bytes, sizes, received, sizes + parts);
    for (size_t i = 0; i < in.count; i++)
        memcpy(spread_block_at(a, a->local, in.rows[i], first),
               i < in.within ? sent + i * bytes : received + (i - in.within) * bytes, bytes);
    spread_charge(a, (double)((out.count + in.count) * width), width);
}

void spread_raise_rows(spread_matrix *a, size_t *order, const size_t *list, size_t count)
{
    spread_move *moves = spread_alloc(a->node, 2 * count * sizeof *moves);
    size_t total = spread_list_moves(a->node, list, count, moves);
    spread_raise_entries(a->node, order, list, count);
    traffic out = find_traffic(a, moves, total, true), in = find_traffic(a, moves, total, false);
    size_t columns = total ? spread_matrix_mine(a).columns.count : 0;
    size_t round = spread_grain_of(a->node)->round;
    for (size_t j = 0; j < columns; j += round)
        exchange_columns(a, out, in, j, spread_min(round, columns - j));
    arch_free(in.rows);
    arch_free(out.rows);
    arch_free(moves);
}
