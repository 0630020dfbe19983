/* How the work of a product is dealt to the nodes.
 *
 * C += A B runs over three dimensions: m and n are C's, and k is summed over. A plan lets the
 * grid's rows split one of them and its columns another, or the same one. Splitting m and n keeps C
 * in place; splitting m twice suits a tall A; splitting k keeps long operands in place and sums
 * partial results instead. A node goes through its share in rounds of bounded size, and cuts each
 * round into cells that tend to lie in one block of an operand, where they can be used in place.
 *
 * All this follows from the grid and the operands alone, and so do the bits of the result. */
#ifndef BLAS_PRODUCT_PLAN_IMPL_H
#define BLAS_PRODUCT_PLAN_IMPL_H

#include "blas/operators/operators_impl.h"
#include "blas/product/product.h"

enum { SPREAD_M, SPREAD_N, SPREAD_K, SPREAD_DIMENSIONS };
enum { SPREAD_C, SPREAD_A, SPREAD_B, SPREAD_OPERANDS };

/* No round fetches more elements of A or of B; or twice as many, in step. */
enum { SPREAD_PANEL = 1 << 18 };

typedef struct {
    const spread_matrix *matrix;
    int dimension[2]; /* that its rows and its columns run along */
} spread_operand;

/* An operand's axis along a dimension, or NULL if it has none. */
static inline const spread_axis *spread_operand_axis(const spread_operand *operand, int dimension)
{
    for (int side = SPREAD_ROW; side <= SPREAD_COLUMN; side++)
        if (operand->dimension[side] == dimension)
            return &operand->matrix->axis[side];
    return NULL;
}

typedef struct {
    spread_operand operands[SPREAD_OPERANDS];
    bool in_step; /* the nodes are a guest's; see rounds.c */

    spread_axis split[SPREAD_DIMENSIONS]; /* each node works on its part of these */
    size_t round[SPREAD_DIMENSIONS];      /* the length of a round */
    size_t rounds[SPREAD_DIMENSIONS];     /* their number, alike on every node */
    bool by_blocks; /* the modelled machine asks for it; see plan_by_blocks.c */
    bool keeps_c;   /* every node computes the part of C that it holds */
    bool is_wide;   /* see WIDE_SHARE */
    bool in_order;  /* cells add their terms one by one, so that pooling leaves the bits alone */
} spread_plan;

/* Completes a plan whose first two members are set. No operand is empty. */
void spread_plan_make(spread_plan *plan);

/* The same as Adamo's library would, for a modelled machine that has that one. */
void spread_plan_by_blocks(spread_plan *plan);

/* Charges for a whole round of such a plan, in place of its cells. */
void spread_charge_block_round(const spread_plan *plan, const spread_span round[SPREAD_DIMENSIONS]);

/* The length, up to `limit`, of about equal pieces of a range. */
size_t spread_even_piece(size_t range, size_t limit);

/* The cell that starts at member `at` of a round's span along a dimension. */
spread_span spread_plan_cell(const spread_plan *plan, int dimension, spread_span span, size_t at);

/* Computes C = beta C + alpha A B by the plan. Collective, and needs no barrier around it. */
void spread_plan_run(const spread_plan *plan, double alpha, double beta);

/* Whether the nodes share one address space, and several share each core. Alike on all of them. */
bool spread_pools(arch_node *node);

/* As spread_plan_run, and with the same bits, for a plan that is in order on nodes that pool. */
void spread_plan_run_pooled(const spread_plan *plan, double alpha, double beta);

#endif
