/* On-line steps: the weights change on the way back, after each pattern. */
#include "nn/engine/pass_impl.h"

/* Unless next_x is NULL, the same visit to the weights leaves the layer's sums for those inputs. */
static void learn_layer(const nn_pass *pass, const nn_tile *t, size_t l, const spread_update *rule,
                        void *velocity, const void *next_x)
{
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[l];
    spread_online job = {
        .inputs = layer->inputs,
        .units = layer->units,
        .x = nn_pass_inputs(pass, t, l).data,
        .delta = pass->deltas[l],
        .weights = nn_packing_at(packing, pass->plan.weights, layer->offset),
        .velocity = nn_packing_at(packing, velocity, layer->offset),
        .back = l > 0 ? pass->deltas[l - 1] : NULL,
        .next_x = next_x,
        .next_sums = pass->outputs[l],
    };
    pass->kernels->learn(&job, rule);
    if (l == 0)
        return;
    const nn_packed_layer *below = layer - 1;
    memset(nn_packing_at(packing, job.back, below->units), 0,
           (below->padded - below->units) * pass->kernels->element_size);
    bool dropout = t->batch->dropout > 0;
    if (dropout)
        nn_pass_unscale(pass, t, l - 1);
    pass->kernels->derive(below->unit, below->padded, job.x, job.back);
    if (dropout)
        nn_tile_drop(packing, t, l - 1, job.back);
}

double nn_pass_learn(nn_pass *pass, const nn_batch *run, size_t first, size_t count, double scale,
                     const spread_update *rule, void *velocity)
{
    double loss = 0;
    spread_update now = *rule;
    for (size_t end = first + count; first < end; first += pass->capacity) {
        nn_tile loaded = nn_pass_load(pass, run, first, end), t = loaded;
        for (t.count = 1; t.first < first + loaded.count; t.first++, now.step++) {
            t.step = run->step + t.first;
            loss += nn_pass_loss(pass, &t, scale);
            t.begun = t.first + 1 < first + loaded.count;
            void *next_x = nn_packing_at(pass->packing, t.inputs.data, t.inputs.stride);
            for (size_t l = pass->packing->layers; l-- > 0;)
                learn_layer(pass, &t, l, &now, velocity, l == 0 && t.begun ? next_x : NULL);
            t.inputs.data = next_x;
            t.weights = t.weights ? nn_packing_at(pass->packing, t.weights, 1) : NULL;
            t.targets.data = nn_packing_at(pass->packing, t.targets.data, t.targets.stride);
        }
    }
    nn_pass_charge(pass, count, true);
    return loss;
}
