/* What the layouts have in common. */
#include "nn/layout/layout_impl.h"

/* Every rule is charged as two flops for each plane that it could touch. */
void nn_update_apply(const nn_update *update, const nn_slice *slice, double *sums)
{
    update->apply(slice, update->arg, sums);
    double elements = 2 * (double)slice->count;
    for (size_t k = 0; k < NN_MAX_STATES && slice->state[k]; k++)
        elements += (double)slice->count;
    arch_charge(arch_self(), &(arch_work){.vector_flops = 2 * elements,
                                          .bytes = elements * (double)slice->kernels->element_size,
                                          .is_float = slice->kernels->type == ARCH_FLOAT});
}

void nn_apply_rule(const nn_slice *slice, const void *rule, double *sums)
{
    (void)sums;
    slice->kernels->update(rule, slice->count, slice->gradient, slice->weights, slice->state[0],
                           slice->state[1]);
}

double nn_layout_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                       const spread_update *rule)
{
    spread_update now = *rule;
    nn_batch batch = *run;
    double error_sum = 0;
    for (size_t first = 0; first < run->count; first += size, batch.step++, now.step++) {
        bool complete;
        batch.rows = run->rows ? run->rows + first : NULL;
        batch.count = nn_least(size, run->count - first);
        error_sum +=
            layout->ops->gradient(layout, &batch, INFINITY, &complete) * (double)batch.count;
        layout->ops->update(layout, &(nn_update){nn_apply_rule, .arg = &now}, NULL);
    }
    return error_sum;
}

static arch_status transfer_part(const nn_plane *plane, const nn_part *part, void *values,
                                 bool writing)
{
    nn_layout *layout = plane->owner;
    return layout->ops->transfer(layout, (int)plane->index, part, values, writing);
}

nn_plane nn_layout_plane(nn_layout *layout, int plane)
{
    return (nn_plane){layout->design, transfer_part, layout, (size_t)plane};
}

static arch_status move_parts(const nn_plane *plane, bool filling, nn_part_handler *handle,
                              void *arg, void *values)
{
    for (nn_part part = {0}; nn_design_next_part(plane->design, &part);) {
        if (!filling)
            ARCH_TRY(plane->transfer(plane, &part, values, false));
        ARCH_TRY(arch_agree(nn_world(), values ? handle(&part, values, arg) : ARCH_OK));
        if (filling)
            ARCH_TRY(plane->transfer(plane, &part, values, true));
    }
    return ARCH_OK;
}

static arch_status transfer(const nn_plane *plane, bool filling, nn_part_handler *handle, void *arg)
{
    size_t count = nn_is_root() ? nn_design_largest_part(plane->design) : 0;
    void *buffer = nn_alloc_everywhere(count, arch_type_size(plane->design->type));
    if (!buffer)
        return ARCH_ENOMEM;
    arch_status status = move_parts(plane, filling, handle, arg, count ? buffer : NULL);
    arch_free(buffer);
    return status;
}

arch_status nn_plane_fill(nn_plane plane, nn_part_handler *make, void *arg)
{
    return transfer(&plane, true, make, arg);
}

arch_status nn_plane_drain(nn_plane plane, nn_part_handler *take, void *arg)
{
    return transfer(&plane, false, take, arg);
}
