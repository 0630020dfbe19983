/* The backward pass: deltas from layer to layer, and the gradient. */
#include "nn/engine/pass_impl.h"

void nn_patch_gradient(const nn_pass *pass, const nn_patch *patch, size_t count, nn_rows inputs,
                       const void *deltas, bool accumulate, void *gradient)
{
    const nn_packing *packing = pass->packing;
    const spread_kernels *kernels = packing->kernels;
    const nn_packed_layer *layer = &packing->layer[patch->layer];
    bool biases = patch->row + patch->rows > layer->inputs;
    spread_product job = {
        .m = patch->rows - biases,
        .n = nn_least(patch->units, layer->units - patch->unit),
        .k = count,
        .a = nn_packing_at(packing, inputs.data, patch->row),
        .a_row_stride = 1,
        .a_column_stride = inputs.stride,
        .b = {nn_packing_at(packing, deltas, patch->unit), layer->stride, kernels->panel},
        .c = {gradient, kernels->panel, layer->panel_size},
        .accumulate = accumulate,
    };
    if (pass->fixed_scratch && nn_fixed_gains(layer))
        kernels->fixed_product(&job, &(spread_fixed){.scratch = pass->fixed_scratch});
    else if (layer->unit == SPREAD_UNIT_RELU) /* a unit that is off has no delta */
        kernels->product_skipping_zeros(&job);
    else
        kernels->product(&job);
    if (!biases)
        return;

    /* A bias is a weight whose input is always one. */
    job.c.data = nn_packing_at(packing, gradient, job.m * kernels->panel);
    job.m = 1;
    job.a = packing->precision->one;
    job.a_column_stride = 0;
    kernels->product(&job);
}

static void add_gradient(const nn_pass *pass, const nn_tile *t, size_t l, bool first_tile,
                         void *plane)
{
    const nn_packed_layer *layer = &pass->packing->layer[l];
    nn_patch_gradient(pass, &(nn_patch){l, 0, layer->inputs + 1, 0, layer->padded}, t->count,
                      nn_pass_inputs(pass, t, l), pass->deltas[l], !first_tile,
                      nn_packing_at(pass->packing, plane, layer->offset));
}

static spread_panels band_of(const nn_pass *pass, size_t l)
{
    size_t panel = pass->kernels->panel;
    return (spread_panels){pass->transposed[l], panel, nn_pass_band_rows(pass, l) * panel};
}

/* Packs the weights from `count` inputs of layer l with a row for each unit. */
static void transpose_band(const nn_pass *pass, size_t l, size_t first, size_t count)
{
    spread_panels band = band_of(pass, l);
    const nn_packed_layer *layer = &pass->packing->layer[l];
    size_t panel = pass->kernels->panel, at = layer->offset + first * panel;
    for (size_t unit = 0; unit < layer->units; unit += panel, at += layer->panel_size) {
        pass->kernels->pack(true, panel, count,
                            nn_packing_at(pass->packing, pass->plan.weights, at), panel, &band);
        band.data = nn_packing_at(pass->packing, band.data, panel * panel);
    }
}

void nn_pass_begin(const nn_pass *pass)
{
    const nn_packing *packing = pass->packing;
    if (pass->rounded)
        nn_fixed_round(packing, pass->plan.weights, pass->rounded);
    for (size_t l = 1; l < packing->layers && pass->keeps_forms; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        spread_panels all = band_of(pass, l);
        transpose_band(pass, l, 0, layer->inputs);
        if (pass->rounded_transposed[l])
            pass->kernels->quantise(layer->units, layer->inputs, &all, pass->rounded_transposed[l]);
    }
}

void nn_pass_unscale(const nn_pass *pass, const nn_tile *tile, size_t l)
{
    pass->kernels->affine(tile->count * pass->packing->layer[l].stride, 1 - tile->batch->dropout,
                          pass->outputs[l], 0, pass->outputs[l]);
}

/* From the deltas of layer l to those of the layer below. */
static void propagate(const nn_pass *pass, const nn_tile *t, size_t l)
{
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[l];
    size_t band = pass->band[l], panel = pass->kernels->panel;
    void *below = pass->deltas[l - 1];
    bool dropout = t->batch->dropout > 0;
    if (dropout)
        nn_pass_unscale(pass, t, l - 1);
    for (size_t first = 0; first < layer->inputs; first += band) {
        spread_product job = {
            .m = t->count,
            .n = nn_least(band, layer->inputs - first),
            .k = layer->units,
            .a = pass->deltas[l],
            .a_row_stride = layer->stride,
            .a_column_stride = 1,
            .b = band_of(pass, l),
            .c = {nn_packing_at(packing, below, first), packing->layer[l - 1].stride, panel},
            .slope = packing->layer[l - 1].unit,
            .outputs = nn_packing_at(packing, pass->outputs[l - 1], first),
        };
        if (!pass->keeps_forms)
            transpose_band(pass, l, first, job.n);
        nn_multiply(packing, l, &job,
                    (spread_fixed){pass->fixed_scratch, .b = pass->rounded_transposed[l]});
    }
    if (dropout)
        nn_tile_drop(packing, t, l - 1, below);
}

void nn_pass_backward(const nn_pass *pass, const nn_tile *tile, bool first_tile, void *gradient)
{
    for (size_t l = pass->packing->layers - 1; l > 0; l--) {
        if (gradient)
            add_gradient(pass, tile, l, first_tile, gradient);
        propagate(pass, tile, l);
    }
}

double nn_pass_gradient(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                        double scale, void *gradient)
{
    double loss = 0;
    if (count == 0)
        memset(gradient, 0, pass->packing->count * pass->kernels->element_size);
    nn_pass_begin(pass);
    for (size_t done = 0; done < count; done += pass->capacity) {
        nn_tile t = nn_pass_load(pass, batch, first + done, first + count);
        loss += nn_pass_loss(pass, &t, scale);
        if (batch->error_only)
            continue;
        nn_pass_backward(pass, &t, done == 0, gradient);
        add_gradient(pass, &t, 0, done == 0, gradient);
    }
    nn_pass_charge(pass, count, !batch->error_only);
    return loss;
}
