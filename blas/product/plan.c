#include "blas/product/plan_impl.h"

#include <math.h>

enum {
    MAX_SIDE = 1024,  /* of a round's tile of C */
    LONG_SIDE = 4096, /* of one that needs no room; see lengthen_rounds */
    MIN_CELL = 48,    /* smaller blocks are better copied together than multiplied one by one */
    LANES = 16,       /* multiply-adds in the time that it takes to read an element */
    /* A share of C with sides this long uses each element of a factor so often that a copy hardly
     * counts, and is best multiplied in larger cells. */
    WIDE_SHARE = 384,
    MIN_WIDE_CELL = 256,
    SLIVER = 8,      /* columns, which the kernels may take as dot products */
    MANY_NODES = 32, /* see panel_size */
    MIN_PANEL = 64
};

/* What an element costs, by where it lies. Ranks host runs of nodes, so other rows of the grid are
 * likelier to be on other machines than the node's own row is. */
static const double own_cost = 1, same_row_cost = 2, other_row_cost = 4, summed_cost = 8;

/* The extra for an element of a block so narrow that it must be copied to a panel. */
static const double copy_cost = 2;

/* Splits a dimension as the largest operand does that is spread in the same way and about evenly.
 * Failing that, it splits it into equal blocks. */
static spread_axis split_over(const spread_plan *plan, int dimension, spread_over over)
{
    const spread_operand *operands = plan->operands;
    size_t extent =
        spread_operand_axis(&operands[dimension == SPREAD_K ? SPREAD_A : SPREAD_C], dimension)
            ->extent;
    spread_axis best = spread_axis_make(operands->matrix->node, over, extent, 0);
    size_t tolerated = best.block + best.block / 4 + LANES, largest = 0;
    for (int i = 0; i < SPREAD_OPERANDS && best.parts > 1; i++) {
        const spread_axis *axis = spread_operand_axis(&operands[i], dimension);
        size_t size = spread_rows(operands[i].matrix) * spread_columns(operands[i].matrix);
        if (!axis || axis->over != best.over || size <= largest)
            continue;
        /* Reading C by another matrix's cycle would also read the gaps, which others write. */
        bool fits_c = i == SPREAD_C || dimension == SPREAD_K || !spread_axis_is_cyclic(axis);
        if (fits_c && spread_axis_share(axis) <= tolerated) {
            best = *axis;
            largest = size;
        }
    }
    return best;
}

static double element_cost(const spread_operand *operand, const spread_axis *const split[])
{
    double cost = own_cost, extra = 0;
    for (int side = SPREAD_ROW; side <= SPREAD_COLUMN; side++) {
        const spread_axis *stored = &operand->matrix->axis[side];
        const spread_axis *needed = split[operand->dimension[side]];
        if (spread_axis_alike(stored, needed))
            continue;
        bool other_row = stored->over & ~needed->over & SPREAD_OVER_ROWS;
        cost = fmax(cost, other_row ? other_row_cost : same_row_cost);
        if (stored->parts > 1 && stored->block < MIN_CELL)
            extra = copy_cost;
    }
    return cost + extra;
}

/* The time of the busiest node, in reads of an element. */
static double cost_of(const spread_plan *plan, const spread_axis *const split[])
{
    double share[SPREAD_DIMENSIONS];
    for (int d = 0; d < SPREAD_DIMENSIONS; d++)
        share[d] = (double)spread_axis_share(split[d]);
    double cost = share[SPREAD_M] * ceil(share[SPREAD_N] / LANES) * share[SPREAD_K];
    for (int i = 0; i < SPREAD_OPERANDS; i++) {
        const spread_operand *operand = &plan->operands[i];
        bool summed = i == SPREAD_C && split[SPREAD_K]->parts > 1;
        cost += share[operand->dimension[SPREAD_ROW]] * share[operand->dimension[SPREAD_COLUMN]] *
                (summed ? summed_cost : element_cost(operand, split));
    }
    return cost;
}

static void choose_split(spread_plan *plan)
{
    spread_axis choices[SPREAD_DIMENSIONS][SPREAD_OVER_ALL + 1];
    for (int d = 0; d < SPREAD_DIMENSIONS; d++)
        for (int over = SPREAD_OVER_NONE; over <= SPREAD_OVER_ALL; over++)
            choices[d][over] = split_over(plan, d, (spread_over)over);

    double least = INFINITY;
    for (int by_rows = 0; by_rows < SPREAD_DIMENSIONS; by_rows++) {
        for (int by_columns = 0; by_columns < SPREAD_DIMENSIONS; by_columns++) {
            const spread_axis *split[SPREAD_DIMENSIONS];
            for (int d = 0; d < SPREAD_DIMENSIONS; d++)
                split[d] = &choices[d][(d == by_rows ? SPREAD_OVER_ROWS : 0) |
                                       (d == by_columns ? SPREAD_OVER_COLUMNS : 0)];
            double cost = cost_of(plan, split);
            if (cost < least) {
                least = cost;
                for (int d = 0; d < SPREAD_DIMENSIONS; d++)
                    plan->split[d] = *split[d];
            }
        }
    }
}

/* Whether an operand is the vector that a matrix multiplies. */
static bool is_vector(const spread_plan *plan, int operand)
{
    size_t m = plan->split[SPREAD_M].extent, n = plan->split[SPREAD_N].extent;
    return operand == SPREAD_A ? m == 1 && n > 1 : operand == SPREAD_B && n == 1 && m > 1;
}

/* The axis of an operand along a dimension, if cells end where its blocks do. */
static const spread_axis *cutting_axis(const spread_plan *plan, int operand, int dimension)
{
    if (operand == SPREAD_C && plan->split[SPREAD_K].parts > 1)
        return NULL; /* partial results never go straight to C */
    if (is_vector(plan, operand))
        return NULL; /* it costs little to copy, and would cut the matrix's rows short */
    const spread_axis *axis = spread_operand_axis(&plan->operands[operand], dimension);
    size_t least = plan->is_wide && operand != SPREAD_C ? MIN_WIDE_CELL : MIN_CELL;
    return axis && axis->parts > 1 && axis->block >= least ? axis : NULL;
}

size_t spread_even_piece(size_t range, size_t limit)
{
    size_t piece = spread_divide_up(range, spread_divide_up(range, limit));
    return spread_min(spread_min(range, limit), spread_divide_up(piece, LANES) * LANES);
}

/* Rounds take whole blocks where they can, so that no cell is cut in two. */
static void choose_round(spread_plan *plan, int dimension, size_t limit)
{
    size_t share = spread_axis_share(&plan->split[dimension]), block = share;
    for (int i = 0; i < SPREAD_OPERANDS && share > limit; i++) {
        const spread_axis *axis = cutting_axis(plan, i, dimension);
        if (axis)
            block = spread_min(block, axis->block);
    }
    size_t round = block > limit ? spread_even_piece(block, limit) : limit / block * block;
    plan->round[dimension] = spread_min(round, share);
    plan->rounds[dimension] = spread_divide_up(share, round);
}

/* Whether each node holds just the part of an operand that it works on. */
static bool stays(const spread_plan *plan, int operand)
{
    const spread_operand *x = &plan->operands[operand];
    for (int side = SPREAD_ROW; side <= SPREAD_COLUMN; side++)
        if (!spread_axis_alike(&x->matrix->axis[side], &plan->split[x->dimension[side]]))
            return false;
    return true;
}

/* If C and a factor both stay where they are, neither needs a panel. Longer rounds along that
 * factor then fetch and pack the other less often. */
static void lengthen_rounds(spread_plan *plan)
{
    if (!plan->keeps_c || !plan->is_wide || plan->rounds[SPREAD_K] > 1)
        return;
    if (stays(plan, SPREAD_A))
        choose_round(plan, SPREAD_M, LONG_SIDE);
    if (stays(plan, SPREAD_B))
        choose_round(plan, SPREAD_N, LONG_SIDE);
}

/* For a narrow C, only B's panel then limits the terms, and the ranks can meet less often. */
static void deepen_rounds(spread_plan *plan)
{
    size_t width = plan->round[SPREAD_N], terms = spread_min(SPREAD_PANEL / width, MAX_SIDE);
    if (plan->keeps_c && !plan->is_wide && stays(plan, SPREAD_A) && width >= MIN_CELL &&
        terms > plan->round[SPREAD_K])
        choose_round(plan, SPREAD_K, terms);
}

/* A matrix that stays where it is needs no panel, and a vector's is small. So the matrix's rows are
 * read whole, which memory likes best. */
static void widen_rounds(spread_plan *plan)
{
    if ((is_vector(plan, SPREAD_B) && stays(plan, SPREAD_A)) ||
        (is_vector(plan, SPREAD_A) && stays(plan, SPREAD_B)))
        choose_round(plan, SPREAD_K, LONG_SIDE);
}

/* On a large grid, panels of the usual size would together dwarf the operands. Each is kept to a
 * third of a node's share of those. */
static size_t panel_size(const spread_plan *plan)
{
    size_t nodes = (size_t)arch_node_count(plan->operands->matrix->node), share = 0;
    if (nodes <= MANY_NODES || plan->in_step)
        return SPREAD_PANEL;
    for (const spread_operand *x = plan->operands; x < plan->operands + SPREAD_OPERANDS; x++)
        share += spread_rows(x->matrix) * spread_columns(x->matrix) / nodes;
    return spread_min(spread_max(share / 3, MIN_PANEL), SPREAD_PANEL);
}

/* Pooling has nothing to gain on vectors and slivers, which are not multiplied in panels, nor where
 * each node has terms of its own, since no two then pack the same. */
static bool suits_pooling(const spread_plan *plan)
{
    const spread_matrix *c = plan->operands[SPREAD_C].matrix;
    for (const spread_operand *x = plan->operands; x < plan->operands + SPREAD_OPERANDS; x++)
        if (spread_axis_is_cyclic(&x->matrix->axis[SPREAD_ROW]) ||
            spread_axis_is_cyclic(&x->matrix->axis[SPREAD_COLUMN]))
            return false;
    return !plan->in_step && spread_rows(c) > 1 && spread_columns(c) > SLIVER &&
           plan->split[SPREAD_K].extent > 1 &&
           plan->split[SPREAD_K].parts < arch_node_count(c->node);
}

void spread_plan_make(spread_plan *plan)
{
    choose_split(plan);
    plan->in_order = suits_pooling(plan);
    const spread_axis *split = plan->split;
    plan->keeps_c = split[SPREAD_K].parts == 1 && stays(plan, SPREAD_C);
    plan->is_wide = spread_min(spread_axis_share(&split[SPREAD_M]),
                               spread_axis_share(&split[SPREAD_N])) >= WIDE_SHARE;

    /* Each round in step costs a barrier, and none is fetched ahead, so one takes the room of two.
     * Its tile needs no room if C stays. */
    size_t panel = panel_size(plan), side = MAX_SIDE;
    bool is_cramped = panel < SPREAD_PANEL;
    if (is_cramped)
        side = (size_t)sqrt((double)panel);
    if (plan->in_step && plan->keeps_c) {
        panel *= 2;
        side = panel / spread_min(split[SPREAD_K].extent, MIN_WIDE_CELL);
    }
    choose_round(plan, SPREAD_M, side);
    choose_round(plan, SPREAD_N, side);
    choose_round(plan, SPREAD_K, panel / spread_max(plan->round[SPREAD_M], plan->round[SPREAD_N]));
    if (!plan->in_step && !is_cramped) {
        lengthen_rounds(plan);
        deepen_rounds(plan);
        widen_rounds(plan);
    }
}

spread_span spread_plan_cell(const spread_plan *plan, int dimension, spread_span span, size_t at)
{
    size_t count = span.count - at;
    for (int i = 0; i < SPREAD_OPERANDS && !span.axis; i++) {
        const spread_axis *axis = cutting_axis(plan, i, dimension);
        if (axis)
            count = spread_min(count, spread_axis_place(axis, span.first + at).count);
    }
    return spread_span_slice(span, at, count);
}
