/* What a scheme has learned, for the net and for a checkpoint. */
#include "nn/train/scheme/scheme_impl.h"

/* Nodes may share the net's weights, hence the first barrier. */
void nn_scheme_publish(nn_method *method)
{
    nn_scheme *self = (nn_scheme *)method;
    const nn_copies *weights = &self->layout->weights;
    self->exchange->conclude(self, self->spare);
    arch_barrier(self->team);
    if (arch_team_index(self->team) == 0) {
        nn_pack_all(&self->layout->packing, self->spare, weights->data);
        nn_copies_publish(weights, weights->data,
                          self->layout->packing.count * self->kernels->element_size);
    }
    arch_barrier(self->team);
}

/* A plane of the state, in the order of a checkpoint: the weights, a manager's change, and then
 * each node's velocity. */
typedef struct {
    int owner;    /* past the last node if there is no such plane */
    bool common;  /* every node has the same */
    void *vector; /* NULL for the velocity, which is packed */
} state;

static state state_at(const nn_scheme *self, size_t k)
{
    size_t nodes = (size_t)arch_team_size(self->team);
    size_t weights = self->exchange->divergent ? nodes : 1;
    if (k < weights)
        return (state){(int)k, !self->exchange->divergent, self->weights};
    k -= weights;
    if (k < self->exchange->managed)
        return (state){0, false, self->change};
    k -= self->exchange->managed;
    return (state){(int)(self->base.momentum > 0 ? k : nodes), false, NULL};
}

/* Copies a part between its owner's state and the spare vector. */
static void stage_part(nn_scheme *self, state s, const nn_part *part, bool writing)
{
    const nn_packing *packing = &self->layout->packing;
    void *own = s.vector ? nn_packing_at(packing, s.vector, nn_part_start(part)) : NULL;
    if (own)
        memcpy(writing ? own : self->spare, writing ? self->spare : own,
               part->count * self->kernels->element_size);
    else if (writing)
        nn_pack(packing, part, self->spare, self->velocity);
    else
        nn_unpack(packing, part, self->velocity, self->spare);
}

/* A part travels between node 0 and its owner in the spare vector. */
static arch_status transfer(const nn_plane *plane, const nn_part *part, void *values, bool writing)
{
    nn_scheme *self = plane->owner;
    state s = state_at(self, plane->index);
    size_t bytes = part->count * self->kernels->element_size;
    if (writing) {
        if (values)
            memcpy(self->spare, values, bytes);
        arch_broadcast(self->team, self->spare, bytes, 0);
    }
    if (s.common || s.owner == arch_team_index(self->team))
        stage_part(self, s, part, writing);
    if (!writing) {
        arch_broadcast(self->team, self->spare, bytes, s.owner);
        if (values)
            memcpy(values, self->spare, bytes);
    }
    return ARCH_OK;
}

bool nn_scheme_state(nn_method *method, size_t k, nn_plane *plane)
{
    nn_scheme *self = (nn_scheme *)method;
    *plane = (nn_plane){method->layout->design, transfer, self, k};
    return state_at(self, k).owner < arch_team_size(self->team);
}
