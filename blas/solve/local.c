/* What one node does to its share of a leaf. */
#include "blas/solve/solve_impl.h"

spread_block spread_patch_borrow(const spread_matrix *a, spread_patch patch, void *stage)
{
    spread_block block = spread_patch_direct(a, patch);
    if (!block.data) {
        block.data = stage;
        block.stride = block.columns;
        spread_patch_get(a, patch, stage, block.stride, NULL);
    }
    return block;
}

void spread_patch_return(spread_matrix *a, spread_patch patch, spread_block block)
{
    if (!spread_patch_direct(a, patch).data)
        spread_patch_put(a, patch, block.data, block.stride);
}

/* X T = B is T' X' = B'. */
void spread_local_solve(const spread_matrix *a, spread_side side, spread_form form, spread_block t,
                        spread_block b)
{
    bool right = side == SPREAD_RIGHT;
    const spread_substitution job = {
        .upper = form.upper,
        .unit = form.unit,
        .transpose_t = form.transposed != right,
        .transpose_b = right,
        .n = t.rows,
        .sides = right ? b.rows : b.columns,
        .t = t.data,
        .b = b.data,
        .t_stride = t.stride,
        .b_stride = b.stride,
    };
    a->kernels->substitute(
        &job, arch_scratch(a->node, job.n * SPREAD_SUBSTITUTE_WIDTH * a->element_size));
    spread_charge(a, (double)(job.n * job.n * job.sides), job.sides);
}

void *spread_own_diagonal(const spread_matrix *a, size_t i)
{
    arch_address address = spread_element_address(a, i, i);
    if (address.owner != arch_node_id(a->node))
        return NULL;
    return (char *)arch_segment_local(address.segment) + address.offset;
}

arch_status spread_temporary(const spread_matrix *like, size_t rows, size_t columns,
                             spread_distribution distribution, spread_matrix **out)
{
    const spread_options options = {.distribution = distribution};
    ARCH_TRY(spread_matrix_create(like->node, like->type, rows, columns, &options, out));
    (*out)->storage->space = like->storage->space;
    return ARCH_OK;
}
