/* How parameters get in and out of the layouts that keep their planes packed. */
#include "nn/layout/layout_impl.h"

/* Copies a strip's elements of a plane to or from buffer. A state's may have several owners. */
static void move_strip(const nn_packed_planes *planes, int plane, const nn_strip *strip,
                       char *buffer, bool writing)
{
    size_t size = planes->packing->kernels->element_size, count = strip->count;
    if (plane == NN_PLANE_WEIGHTS) {
        char *weights = nn_packing_at(planes->packing, planes->weights->data, strip->first);
        memcpy(writing ? weights : buffer, writing ? buffer : weights, count * size);
        if (writing)
            nn_copies_publish(planes->weights, weights, count * size);
        return;
    }
    size_t state = (size_t)(plane - NN_PLANE_STATE);
    for (size_t done = 0, piece; done < count; done += piece) {
        arch_address owned;
        piece = nn_least(count - done,
                         planes->locate(planes->layout, state, strip->first + done, &owned));
        if (writing)
            arch_put(owned, buffer + done * size, piece * size);
        else
            arch_get(owned, buffer + done * size, piece * size);
    }
}

/* A strip shares its rows of a panel with other units, so even writing starts with a read. */
static arch_status move_part(const nn_packed_planes *planes, int plane, const nn_part *part,
                             void *values, bool writing)
{
    const nn_packing *packing = planes->packing;
    char *buffer = arch_alloc(arch_self(), part->tensor.columns * packing->kernels->panel,
                              packing->kernels->element_size);
    if (!buffer)
        return ARCH_ENOMEM;
    for (nn_strip strip = {0}; nn_packing_next_strip(packing, part, &strip);) {
        move_strip(planes, plane, &strip, buffer, false);
        if (writing) {
            nn_pack_strip(packing, &strip, values, buffer);
            move_strip(planes, plane, &strip, buffer, true);
        } else {
            nn_unpack_strip(packing, &strip, buffer, values);
        }
    }
    arch_free(buffer);
    return ARCH_OK;
}

arch_status nn_packed_transfer(const nn_packed_planes *planes, int plane, const nn_part *part,
                               void *values, bool writing)
{
    return NN_ON_ROOT(move_part(planes, plane, part, values, writing));
}
