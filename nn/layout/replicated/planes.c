/* The replicated layout's copies, and how parameters get in and out of its planes. */
#include "nn/layout/replicated/replicated_impl.h"

arch_status nn_copies_create(nn_copies *copies, size_t bytes)
{
    arch_node *node = arch_self();
    int id = arch_node_id(node);
    arch_segment *probe;
    *copies = (nn_copies){0};
    ARCH_TRY(arch_segment_create(node, 1, &probe));
    while (copies->holder < id && !arch_segment_direct(probe, copies->holder))
        copies->holder++;
    arch_segment_destroy(probe);

    ARCH_TRY(arch_segment_create(node, copies->holder == id ? bytes : 0, &copies->segment));
    copies->data = copies->holder == id ? arch_segment_local(copies->segment)
                                        : arch_segment_direct(copies->segment, copies->holder);
    for (int other = 0; other < arch_node_count(node); other++)
        copies->count += arch_segment_size(copies->segment, other) > 0;
    return ARCH_OK;
}

void nn_copies_publish(const nn_copies *copies, const void *first, size_t bytes)
{
    if (copies->count == 1 || bytes == 0)
        return;
    size_t offset = (size_t)((const char *)first - (const char *)copies->data);
    int nodes = arch_node_count(arch_self());
    /* Each starts with its neighbour, so that they do not all write to one node at once. */
    for (int step = 1; step < nodes; step++) {
        int node = (copies->holder + step) % nodes;
        if (arch_segment_size(copies->segment, node) > 0)
            arch_put(arch_at(copies->segment, node, offset), first, bytes);
    }
}

/* Copies a strip's elements of a plane to or from buffer. A state's may have several owners. */
static void move_strip(const nn_replicated *self, int plane, const nn_strip *strip, char *buffer,
                       bool writing)
{
    const nn_replicated_training *t = &self->training;
    size_t size = self->base.kernels->element_size, count = strip->count;
    if (plane == NN_PLANE_WEIGHTS) {
        char *weights = nn_packing_at(&self->packing, self->weights.data, strip->first);
        memcpy(writing ? weights : buffer, writing ? buffer : weights, count * size);
        if (writing)
            nn_copies_publish(&self->weights, weights, count * size);
        return;
    }
    size_t state = (size_t)(plane - NN_PLANE_STATE) * t->share;
    for (size_t done = 0, piece; done < count; done += piece) {
        size_t index = strip->first + done, within = index % t->share;
        arch_address owned =
            arch_at(t->segment, nn_learner_node(self, index / t->share), (state + within) * size);
        piece = nn_least(count - done, t->share - within);
        if (writing)
            arch_put(owned, buffer + done * size, piece * size);
        else
            arch_get(owned, buffer + done * size, piece * size);
    }
}

/* A strip shares its rows of a panel with other units, so even writing starts with a read. */
static arch_status move_part(const nn_replicated *self, int plane, const nn_part *part,
                             void *values, bool writing)
{
    const spread_kernels *kernels = self->base.kernels;
    char *buffer =
        arch_alloc(self->node, part->tensor.columns * kernels->panel, kernels->element_size);
    if (!buffer)
        return ARCH_ENOMEM;
    for (nn_strip strip = {0}; nn_packing_next_strip(&self->packing, part, &strip);) {
        move_strip(self, plane, &strip, buffer, false);
        if (writing) {
            nn_pack_strip(&self->packing, &strip, values, buffer);
            move_strip(self, plane, &strip, buffer, true);
        } else {
            nn_unpack_strip(&self->packing, &strip, buffer, values);
        }
    }
    arch_free(buffer);
    return ARCH_OK;
}

arch_status nn_replicated_transfer(nn_layout *layout, int plane, const nn_part *part, void *values,
                                   bool writing)
{
    return NN_ON_ROOT(move_part((nn_replicated *)layout, plane, part, values, writing));
}
