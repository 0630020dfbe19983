#include "nn/layout/layout_impl.h"

#include "nn/base/base_impl.h"

/* Moves on to the next part, or to the first from a zeroed one. Returns false after the last. */
static bool advance(nn_parcel *parcel)
{
    const nn_design *design = parcel->design;
    nn_part *part = &parcel->part;
    parcel->index += parcel->count;
    part->first += part->units;
    if (part->first == design->widths[part->layer + 1])
        *part = (nn_part){.layer = part->layer + part->biases, .biases = !part->biases};
    if (part->layer == design->layers)
        return false;

    size_t per_unit = part->biases ? 1 : design->widths[part->layer];
    size_t most = NN_PART_BYTES / arch_type_size(design->type) / per_unit;
    size_t left = design->widths[part->layer + 1] - part->first;
    part->units = most == 0 ? 1 : most < left ? most : left;
    parcel->offset = part->first * per_unit;
    parcel->count = part->units * per_unit;
    return true;
}

static arch_status transfer(nn_layout *layout, int plane, bool filling, nn_parcel_handler *handle,
                            void *arg)
{
    size_t largest = 0;
    for (nn_parcel parcel = {.design = layout->design}; nn_is_root() && advance(&parcel);)
        if (parcel.count > largest)
            largest = parcel.count;
    void *buffer = nn_alloc_everywhere(largest, layout->kernels->element_size);
    if (!buffer)
        return ARCH_ENOMEM;

    arch_status status = ARCH_OK;
    nn_parcel parcel = {.design = layout->design, .values = nn_is_root() ? buffer : NULL};
    while (status == ARCH_OK && advance(&parcel)) {
        if (!filling)
            status = layout->ops->read(layout, plane, &parcel.part, parcel.values);
        if (status == ARCH_OK)
            status = arch_agree(nn_world(), parcel.values ? handle(&parcel, arg) : ARCH_OK);
        if (status == ARCH_OK && filling)
            status = layout->ops->write(layout, plane, &parcel.part, parcel.values);
    }
    arch_free(buffer);
    return status;
}

arch_status nn_plane_fill(nn_layout *layout, int plane, nn_parcel_handler *make, void *arg)
{
    return transfer(layout, plane, true, make, arg);
}

arch_status nn_plane_drain(nn_layout *layout, int plane, nn_parcel_handler *take, void *arg)
{
    return transfer(layout, plane, false, take, arg);
}
