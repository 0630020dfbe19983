/* The papers give the operators' names, and say that they rest on remote reads, barriers and a
 * node's own BLAS. The algorithms here are the plainest that fit that. */
#include "nn/layout/spread/spread_impl.h"

#include "nn/base/base_impl.h"

typedef struct {
    size_t first, count;
} range;

static size_t block_size(size_t extent, int parts)
{
    return (extent - 1) / (size_t)parts + 1;
}

static range overlap(range a, range b)
{
    size_t first = a.first > b.first ? a.first : b.first;
    size_t end = a.first + a.count < b.first + b.count ? a.first + a.count : b.first + b.count;
    return (range){first, end > first ? end - first : 0};
}

static range block(size_t extent, int parts, int part)
{
    size_t size = block_size(extent, parts);
    return overlap((range){(size_t)part * size, size}, (range){0, extent});
}

/* The calling node's share of a dimension that lies down the grid, across it, or over all nodes. */
static range down(size_t extent)
{
    return block(extent, arch_grid_rows(arch_self()), arch_node_row(arch_self()));
}

static range across(size_t extent)
{
    return block(extent, arch_grid_columns(arch_self()), arch_node_column(arch_self()));
}

static range over_all(size_t extent)
{
    return block(extent, arch_node_count(arch_self()), arch_node_id(arch_self()));
}

static size_t local_elements(nn_shape a)
{
    return a.vector ? over_all(a.columns).count : down(a.rows).count * across(a.columns).count;
}

static nn_shape row_of(nn_shape a)
{
    return (nn_shape){1, a.columns, a.type, true};
}

/* ---- What one node pays for ---- */

static void compute(double flops, size_t length)
{
    arch_charge(arch_self(), &(arch_work){.vector_flops = flops, .vector_length = length});
}

static void multiply(size_t m, size_t n, size_t k)
{
    double flops = 2 * (double)m * (double)n * (double)k;
    arch_charge(arch_self(),
                &(arch_work){.vector_flops = flops, .vector_length = n, .products = flops > 0});
}

static void move(size_t elements, arch_type type)
{
    arch_charge(arch_self(),
                &(arch_work){.bytes_moved = (double)elements * (double)arch_type_size(type)});
}

/* The network reaches sequential space only, so an element moves out of parallel space at its owner
 * and into it here. The reader pays for both, since nodes read about as much as they serve. */
static void get(int owner, size_t elements, arch_type type)
{
    if (elements == 0 || owner == arch_node_id(arch_self()))
        return;
    move(elements, type);
    arch_charge_get(arch_self(), owner, elements * arch_type_size(type));
    move(elements, type);
}

/* Reads a patch from each node that holds some of it. */
static void fetch(nn_shape a, range rows, range columns)
{
    int high = a.vector ? 1 : arch_grid_rows(arch_self());
    int wide = arch_node_count(arch_self()) / high;
    int top = (int)(rows.first / block_size(a.rows, high));
    int left = (int)(columns.first / block_size(a.columns, wide));
    size_t m, n;
    for (int i = top; (m = overlap(rows, block(a.rows, high, i)).count) > 0; i++)
        for (int j = left; (n = overlap(columns, block(a.columns, wide, j)).count) > 0; j++)
            get(i * wide + j, m * n, a.type);
}

static void fetch_elements(nn_shape v, range elements)
{
    fetch(v, (range){0, 1}, elements);
}

/* Reads a patch of op(a). */
static void fetch_as(spread_op op, nn_shape a, range rows, range columns)
{
    fetch(a, op == SPREAD_PLAIN ? rows : columns, op == SPREAD_PLAIN ? columns : rows);
}

/* Makes this node's part of v from the partial sums that each node of a grid column, or with
 * by_rows of a grid row, has for it. */
static void gather_sums(nn_shape v, bool by_rows)
{
    int rows = arch_grid_rows(arch_self()), columns = arch_grid_columns(arch_self());
    int terms = by_rows ? columns : rows;
    range mine = over_all(v.columns);
    int line = (int)(mine.first / block_size(v.columns, by_rows ? rows : columns));
    arch_barrier(nn_world());
    for (int i = 0; i < terms; i++)
        get(by_rows ? line * columns + i : i * columns + line, mine.count, v.type);
    compute((double)terms * (double)mine.count, mine.count);
}

/* ---- Operators. One that reads remote data starts and ends with a barrier. ---- */

void nn_cost_move(nn_shape a)
{
    move(local_elements(a), a.type);
}

void nn_cost_elementwise(nn_shape c, double flops)
{
    compute(flops * (double)local_elements(c), local_elements(c));
}

void nn_cost_tanh(nn_shape c)
{
    nn_cost_move(c);
    arch_charge(arch_self(), &(arch_work){.functions = (double)local_elements(c)});
    nn_cost_move(c);
}

/* The CM-5's control network added up a number from each node in about the time of a barrier. */
void nn_cost_norm(nn_shape a)
{
    nn_cost_elementwise(a, 2);
    arch_barrier(nn_world());
}

/* Wherever the rows are, they count as coming from the next row of the grid. */
void nn_cost_select(nn_shape c)
{
    arch_barrier(nn_world());
    get(arch_node_neighbor(arch_self(), 1, 0, true), local_elements(c), c.type);
    arch_barrier(nn_world());
}

void nn_cost_expand(nn_shape c)
{
    if (!c.vector) {
        arch_barrier(nn_world());
        fetch_elements(row_of(c), across(c.columns));
        arch_barrier(nn_world());
    }
    nn_cost_elementwise(c, 1);
}

void nn_cost_reduce(nn_shape a)
{
    nn_cost_elementwise(a, 1);
    if (!a.vector) {
        gather_sums(row_of(a), false);
        arch_barrier(nn_world());
    }
}

/* Each node makes its block of the result, in as many rounds as the grid's longer side has nodes. A
 * round reads a piece of each operand and multiplies them. */
static void matrix_product(spread_op op_a, nn_shape a, spread_op op_b, nn_shape b)
{
    int high = arch_grid_rows(arch_self()), wide = arch_grid_columns(arch_self());
    int rounds = high > wide ? high : wide;
    range rows = down(op_a == SPREAD_PLAIN ? a.rows : a.columns);
    range columns = across(op_b == SPREAD_PLAIN ? b.columns : b.rows);
    for (int round = 0; rows.count && columns.count && round < rounds; round++) {
        range inner = block(op_a == SPREAD_PLAIN ? a.columns : a.rows, rounds, round);
        fetch_as(op_a, a, rows, inner);
        fetch_as(op_b, b, inner, columns);
        multiply(rows.count, columns.count, inner.count);
    }
}

/* The matrix stays where it is. */
static void vector_product(nn_shape x, spread_op op, nn_shape w)
{
    bool plain = op == SPREAD_PLAIN;
    range rows = down(w.rows), columns = across(w.columns);
    fetch_elements(x, plain ? rows : columns);
    multiply(1, columns.count, rows.count);
    gather_sums((nn_shape){1, plain ? w.columns : w.rows, w.type, true}, !plain);
}

/* In sequential space, with three flops for an element. */
static void outer_product(nn_shape x, nn_shape y)
{
    nn_shape c = {x.columns, y.columns, x.type, false};
    fetch_elements(x, down(c.rows));
    fetch_elements(y, across(c.columns));
    nn_cost_move(c);
    arch_charge(arch_self(), &(arch_work){.scalar_flops = 3 * (double)local_elements(c)});
    nn_cost_move(c);
}

void nn_cost_product(spread_op op_a, nn_shape a, spread_op op_b, nn_shape b)
{
    arch_barrier(nn_world());
    if (b.vector)
        outer_product(a, b);
    else if (a.vector)
        vector_product(a, op_b, b);
    else
        matrix_product(op_a, a, op_b, b);
    arch_barrier(nn_world());
}
