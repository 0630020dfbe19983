/* Products in 16-bit fixed point: the layers that gain, and their rounded weights. */
#include "nn/engine/engine_impl.h"

/* Rounding an input or a delta costs about as much as fixed point saves on so many weights. */
enum { ROUNDING_COST = 24 };

bool nn_fixed_gains(const nn_packed_layer *layer)
{
    return layer->inputs * layer->units >= ROUNDING_COST * (layer->inputs + layer->units);
}

static size_t layer_bytes(const nn_packed_layer *layer)
{
    return nn_fixed_gains(layer) ? spread_fixed_bytes(layer->inputs, layer->padded) : 0;
}

size_t nn_fixed_offset(const nn_packing *packing, size_t l)
{
    size_t bytes = 0;
    while (l-- > 0)
        bytes += layer_bytes(&packing->layer[l]);
    return bytes;
}

void nn_fixed_round(const nn_packing *packing, const void *weights, void *rounded)
{
    for (size_t l = 0; l < packing->layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        spread_panels panels = nn_packing_panels(packing, weights, l);
        if (nn_fixed_gains(layer))
            packing->kernels->quantise(layer->inputs, layer->units, &panels, rounded);
        rounded = (char *)rounded + layer_bytes(layer);
    }
}

void nn_multiply(const nn_packing *packing, size_t l, const spread_product *job, spread_fixed fixed)
{
    if (fixed.scratch && nn_fixed_gains(&packing->layer[l]))
        packing->kernels->fixed_product(job, &fixed);
    else
        packing->kernels->product(job);
}
