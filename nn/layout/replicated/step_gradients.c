/* The plain step: each learner finds a whole gradient for its rows, and the owner of a slice adds
 * up that slice of them all. */
#include "nn/layout/replicated/replicated_impl.h"

/* If there are other address spaces, a second piece receives their gradients. */
arch_status nn_gradients_prepare(nn_replicated *self)
{
    nn_replicated_training *t = &self->training;
    if (!t->pass)
        return ARCH_OK;
    t->piece = arch_alloc(self->node, self->weights.count > 1 ? 2 : 1, NN_PIECE_BYTES);
    return t->piece ? ARCH_OK : ARCH_ENOMEM;
}

double nn_gradients_learn(nn_replicated *self, const nn_step_rows *rows)
{
    return nn_pass_gradient(self->training.pass, rows->run, rows->first, rows->count, rows->scale,
                            nn_replicated_state(self, self->training.plan.states, 0));
}

/* The others' gradients are added to this learner's own, in their order. */
void nn_gradients_collect(const nn_replicated *self, size_t first, size_t limit, void *buffer,
                          nn_slice *piece)
{
    (void)limit;
    const nn_replicated_training *t = &self->training;
    size_t offset = nn_replicated_size(self, t->plan.states * t->share + first);
    void *fetched = (char *)t->piece + NN_PIECE_BYTES;
    for (size_t learner = 0; learner < t->learners; learner++) {
        if (learner == t->learner)
            continue;
        int node = nn_learner_node(self, learner);
        const char *block = arch_segment_direct(t->segment, node);
        if (!block)
            arch_get(arch_at(t->segment, node, offset), fetched,
                     nn_replicated_size(self, piece->count));
        self->base.kernels->combine(piece->count, 1, piece->gradient, 1,
                                    block ? block + offset : fetched, buffer);
        piece->gradient = buffer;
    }
    double terms = (double)(t->learners - 1) * (double)piece->count;
    arch_charge(self->node,
                &(arch_work){.vector_flops = terms,
                             .bytes = terms * (double)nn_replicated_size(self, 1),
                             .footprint = (double)nn_replicated_size(self, self->packing.count)});
}

const nn_step_strategy nn_step_gradients = {
    .name = "gradients",
    .keeps_plane = true,
    .prepare = nn_gradients_prepare,
    .learn = nn_gradients_learn,
    .collect = nn_gradients_collect,
};
