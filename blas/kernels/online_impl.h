/* On-line learning. It does a few operations per weight, so its speed is that of the caches: the
 * backward pass, the gradient and the update share one visit to each weight. */
#ifndef BLAS_KERNELS_ONLINE_IMPL_H
#define BLAS_KERNELS_ONLINE_IMPL_H

#include "blas/kernels/idioms_impl.h"

#include <string.h>

/* Flushing the velocity in every step would double the arithmetic. A negligible value takes
 * longer than this to decay into a denormal. */
enum { FLUSH_PERIOD = 32 };

typedef struct {
    vec delta[PANEL_VECTORS], push[PANEL_VECTORS]; /* push = -rate delta */
    vec momentum, decay;
} online_panel;

/* Updates the weights from one input to a panel's units. Returns their old values times delta. */
SPECIALISED vec learn_row(const online_panel *panel, real x, real *w, real *velocity)
{
    vec back = vec_set(0);
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        vec weight = vec_load(w + v * LANES);
        vec change = vec_fma(panel->decay, weight, panel->push[v] * vec_set(x));
        change = vec_fma(panel->momentum, vec_load(velocity + v * LANES), change);
        vec_store(velocity + v * LANES, change);
        vec_store(w + v * LANES, weight + change);
        back = v == 0 ? weight * panel->delta[v] : vec_fma(weight, panel->delta[v], back);
    }
    return back;
}

/* LANES rows at a time, so that a transposition adds up all their lanes at once. */
SPECIALISED void learn_panel(const online_panel *panel, size_t inputs, const real *x, real *w,
                             real *velocity, real *back)
{
    size_t i = 0;
    for (; back && i + LANES <= inputs; i += LANES) {
        vec sums[LANES], total = vec_load(back + i);
        UNROLLED
        for (size_t r = 0; r < LANES; r++)
            sums[r] = learn_row(panel, x[i + r], w + (i + r) * PANEL, velocity + (i + r) * PANEL);
        vec_transpose(sums);
        UNROLLED
        for (size_t r = 0; r < LANES; r++)
            total += sums[r];
        vec_store(back + i, total);
    }
    for (; back && i < inputs; i++)
        back[i] += vec_total(learn_row(panel, x[i], w + i * PANEL, velocity + i * PANEL));
    for (; i < inputs; i++)
        learn_row(panel, x[i], w + i * PANEL, velocity + i * PANEL);
    learn_row(panel, 1, w + inputs * PANEL, velocity + inputs * PANEL);
}

static void learn(const spread_online *layer, const spread_update *rule)
{
    size_t size = (layer->inputs + 1) * PANEL;
    real *w = layer->weights, *velocity = layer->velocity;
    online_panel panel = {.momentum = vec_set((real)rule->momentum),
                          .decay = vec_set((real)(-rule->rate * rule->decay))};
    if (layer->back)
        memset(layer->back, 0, layer->inputs * sizeof(real));
    for (size_t j = 0; j < layer->units; j += PANEL, w += size, velocity += size) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            panel.delta[v] = vec_load((const real *)layer->delta + j + v * LANES);
            panel.push[v] = panel.delta[v] * vec_set((real)-rule->rate);
        }
        learn_panel(&panel, layer->inputs, layer->x, w, velocity, layer->back);
        for (size_t i = 0; rule->step % FLUSH_PERIOD == 0 && i < size; i += LANES)
            vec_store(velocity + i, vec_flush(vec_load(velocity + i), NEGLIGIBLE));
    }
}

#endif
