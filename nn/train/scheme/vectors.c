/* A scheme's vectors, and their way to and from the net's weights. */
#include "nn/train/scheme/scheme_impl.h"

void nn_scheme_pack(const nn_scheme *scheme, const void *vector, void *plane)
{
    nn_pack_all(&scheme->layout->packing, vector, plane);
}

void nn_scheme_unpack(const nn_scheme *scheme, const void *plane, void *vector)
{
    nn_unpack_all(&scheme->layout->packing, plane, vector);
}

void nn_scheme_combine(const nn_scheme *scheme, double alpha, const void *x, double beta,
                       const void *y, void *z)
{
    double flops = 1 + (alpha != 1) + (beta != 1 && beta != -1);
    scheme->kernels->combine(scheme->length, alpha, x, beta, y, z);
    arch_charge(scheme->layout->node, &(arch_work){.vector_flops = flops * (double)scheme->length});
}

/* Makes one node's vector the net's weights. Nodes may share those, hence the first barrier. */
static void publish(nn_scheme *self, int owner, const void *vector)
{
    const nn_copies *weights = &self->layout->weights;
    arch_barrier(self->team);
    if (arch_team_index(self->team) == owner) {
        nn_scheme_pack(self, vector, weights->data);
        nn_copies_publish(weights, weights->data,
                          self->layout->packing.count * self->kernels->element_size);
    }
    arch_barrier(self->team);
}

void nn_scheme_expose(nn_scheme *scheme)
{
    if (!scheme)
        return;
    scheme->exchange->conclude(scheme, scheme->spare);
    publish(scheme, 0, scheme->spare);
}

/* ---- Checkpoints: the weights, a manager's change, then the velocities ---- */

typedef struct {
    int owner;
    bool common;  /* every node has the same */
    void *vector; /* NULL for the velocity, which is a plane */
} memento;

static size_t weight_planes(const nn_scheme *self)
{
    return self->exchange->divergent ? (size_t)arch_team_size(self->team) : 1;
}

size_t nn_scheme_planes(const nn_scheme *scheme)
{
    size_t velocities = scheme->settings.momentum > 0 ? (size_t)arch_team_size(scheme->team) : 0;
    return weight_planes(scheme) + scheme->exchange->managed + velocities;
}

static memento memento_at(const nn_scheme *self, size_t k)
{
    if (k < weight_planes(self))
        return (memento){(int)k, !self->exchange->divergent, self->weights};
    k -= weight_planes(self);
    if (k < self->exchange->managed)
        return (memento){0, false, self->change};
    return (memento){(int)(k - self->exchange->managed), false, NULL};
}

void nn_scheme_stage(nn_scheme *scheme, size_t k)
{
    memento m = memento_at(scheme, k);
    if (!m.vector && m.owner == arch_team_index(scheme->team))
        nn_scheme_unpack(scheme, scheme->velocity, scheme->spare);
    publish(scheme, m.owner, m.vector ? m.vector : scheme->spare);
}

void nn_scheme_unstage(nn_scheme *scheme, size_t k)
{
    memento m = memento_at(scheme, k);
    if (m.common || m.owner == arch_team_index(scheme->team)) {
        nn_scheme_unpack(scheme, scheme->layout->weights.data, m.vector ? m.vector : scheme->spare);
        if (!m.vector)
            nn_scheme_pack(scheme, scheme->spare, scheme->velocity);
    }
    arch_barrier(scheme->team);
}
