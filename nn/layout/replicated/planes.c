/* How parameters get in and out of the replicated layout's planes. */
#include "nn/layout/replicated/replicated_impl.h"

static size_t locate(const nn_layout *layout, size_t state, size_t index, arch_address *address)
{
    const nn_replicated *self = (const nn_replicated *)layout;
    const nn_replicated_training *t = &self->training;
    size_t within = index % t->share;
    *address = arch_at(t->segment, nn_learner_node(self, index / t->share),
                       nn_replicated_size(self, state * t->share + within));
    return t->share - within;
}

arch_status nn_replicated_transfer(nn_layout *layout, int plane, const nn_part *part, void *values,
                                   bool writing)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_packed_planes planes = {layout, &self->packing, &self->weights, locate};
    return nn_packed_transfer(&planes, plane, part, values, writing);
}
