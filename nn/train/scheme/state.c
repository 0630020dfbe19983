/* What a scheme has learned, for the net and for a checkpoint. */
#include "nn/train/scheme/scheme_impl.h"

#include <string.h>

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

/* A part travels between node 0 and its owner in the spare vector. */
static arch_status read_part(const nn_plane *plane, const nn_part *part, void *values)
{
    nn_scheme *self = plane->owner;
    const nn_packing *packing = &self->layout->packing;
    state s = state_at(self, plane->index);
    size_t bytes = part->count * self->kernels->element_size;
    if (s.owner == arch_team_index(self->team) && s.vector)
        memcpy(self->spare, nn_packing_at(packing, s.vector, nn_part_start(part)), bytes);
    else if (s.owner == arch_team_index(self->team))
        nn_unpack(packing, part, self->velocity, self->spare);
    arch_broadcast(self->team, self->spare, bytes, s.owner);
    if (values)
        memcpy(values, self->spare, bytes);
    return ARCH_OK;
}

static arch_status write_part(const nn_plane *plane, const nn_part *part, const void *values)
{
    nn_scheme *self = plane->owner;
    const nn_packing *packing = &self->layout->packing;
    state s = state_at(self, plane->index);
    size_t bytes = part->count * self->kernels->element_size;
    if (values)
        memcpy(self->spare, values, bytes);
    arch_broadcast(self->team, self->spare, bytes, 0);
    bool mine = s.common || s.owner == arch_team_index(self->team);
    if (mine && s.vector)
        memcpy(nn_packing_at(packing, s.vector, nn_part_start(part)), self->spare, bytes);
    else if (mine)
        nn_pack(packing, part, self->spare, self->velocity);
    return ARCH_OK;
}

bool nn_scheme_state(nn_method *method, size_t k, nn_plane *plane)
{
    nn_scheme *self = (nn_scheme *)method;
    *plane = (nn_plane){method->layout->design, read_part, write_part, self, k};
    return state_at(self, k).owner < arch_team_size(self->team);
}
