/* The plan of a modelled machine with "products = blocks". Adamo's papers name the products and say
 * that they rest on remote reads, barriers and each node's own BLAS, but give no algorithm. This is
 * the plainest that fits that, and the CM-5's constants are fitted to it: after a change, run
 * "nnsim tables --fit". The usual planner cannot stand in for it: with the largest operand left in
 * place, no positive constants fit the published speeds. */
#include "blas/product/plan_impl.h"

/* Splits the operand's two dimensions as it is stored, so that none of it moves. */
static void keep_in_place(spread_plan *plan, int operand)
{
    const spread_operand *x = &plan->operands[operand];
    for (int side = SPREAD_ROW; side <= SPREAD_COLUMN; side++)
        plan->split[x->dimension[side]] = x->matrix->axis[side];
}

static bool is_cyclic(const spread_matrix *a)
{
    return a->storage->options.block_rows || a->storage->options.block_columns;
}

/* Each node makes its own block of C, in as many rounds as the grid's longer side has nodes. A
 * round reads a piece of each factor and then multiplies them. But where one factor is a vector,
 * the other stays, and the nodes add up their partial sums. */
void spread_plan_by_blocks(spread_plan *plan)
{
    const spread_operand *operands = plan->operands;
    const spread_matrix *c = operands[SPREAD_C].matrix;
    const spread_operand *a = &operands[SPREAD_A];
    size_t terms = a->matrix->axis[a->dimension[SPREAD_ROW] != SPREAD_K].extent;
    size_t extents[] = {[SPREAD_M] = spread_rows(c), [SPREAD_N] = spread_columns(c), terms};
    for (int d = 0; d < SPREAD_DIMENSIONS; d++)
        plan->split[d] = spread_axis_make(c->node, SPREAD_OVER_NONE, extents[d], 0);

    int stays = extents[SPREAD_N] == 1 ? SPREAD_A : extents[SPREAD_M] == 1 ? SPREAD_B : SPREAD_C;
    /* Reading C by another matrix's cycle would also read the gaps, which others write. */
    if (terms == 1 || is_cyclic(operands[stays].matrix))
        stays = SPREAD_C;
    keep_in_place(plan, stays);
    plan->by_blocks = true;
    plan->keeps_c = stays == SPREAD_C;

    for (int d = 0; d < SPREAD_DIMENSIONS; d++) {
        plan->round[d] = spread_axis_share(&plan->split[d]);
        plan->rounds[d] = 1;
    }
    if (plan->keeps_c) {
        size_t side =
            spread_max((size_t)arch_grid_rows(c->node), (size_t)arch_grid_columns(c->node));
        plan->round[SPREAD_K] = spread_divide_up(terms, side);
        plan->rounds[SPREAD_K] = spread_divide_up(terms, plan->round[SPREAD_K]);
    }
}

/* A round is one call of the vector units' library, which had none for an outer product. */
void spread_charge_block_round(const spread_plan *plan, const spread_span round[SPREAD_DIMENSIONS])
{
    const spread_matrix *c = plan->operands[SPREAD_C].matrix;
    size_t m = round[SPREAD_M].count, n = round[SPREAD_N].count;
    if (plan->split[SPREAD_K].extent == 1) {
        spread_charge_scalar(c, (arch_work){.scalar_flops = 3 * (double)(m * n)}, m * n);
    } else {
        spread_charge_multiplying(c, m, n, round[SPREAD_K].count);
        spread_charge_product(c);
    }
}
