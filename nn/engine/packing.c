#include "nn/engine/engine_impl.h"

#include "nn/layout/layout_impl.h"

static size_t whole_panels(const spread_kernels *kernels, size_t width)
{
    return nn_pieces(width, kernels->panel) * kernels->panel;
}

size_t nn_packing_stride(const spread_kernels *kernels, size_t width)
{
    enum { LINE_BYTES = 64 };
    size_t stride = whole_panels(kernels, width);
    if (stride * kernels->element_size % (4 * LINE_BYTES) == 0)
        stride += LINE_BYTES / kernels->element_size;
    return stride;
}

arch_status nn_packing_init(nn_packing *packing, const nn_design *design,
                            const spread_kernels *kernels)
{
    /* Far beyond any memory, and leaves room to multiply by tiles and planes. */
    const double most = (double)(SIZE_MAX >> 16);
    packing->kernels = kernels;
    packing->layers = design->layers;
    packing->count = packing->widest = 0;
    for (size_t l = 0; l < design->layers; l++) {
        size_t inputs = design->widths[l], units = design->widths[l + 1];
        if ((double)packing->count + ((double)inputs + 1) * ((double)units + 64) > most)
            return ARCH_FAIL(ARCH_ENOMEM, "a layer of %zu inputs and %zu units does not fit memory",
                             inputs, units);
        nn_packed_layer *layer = &packing->layer[l];
        *layer = (nn_packed_layer){
            .inputs = inputs,
            .units = units,
            .offset = packing->count,
            .panel_size = (inputs + 1) * kernels->panel,
            .padded = whole_panels(kernels, units),
            .stride = nn_packing_stride(kernels, units),
            .unit = nn_activation_unit(l + 1 < design->layers ? design->activation
                                                              : design->output_activation),
        };
        packing->count += (inputs + 1) * layer->padded;
        if (layer->stride > packing->widest)
            packing->widest = layer->stride;
    }
    return ARCH_OK;
}

void nn_packing_forward(const nn_packing *packing, const void *weights, size_t l, size_t count,
                        nn_rows inputs, spread_unit unit, void *outputs)
{
    const nn_packed_layer *layer = &packing->layer[l];
    packing->kernels->product(&(spread_product){
        .m = count,
        .n = layer->units,
        .k = layer->inputs,
        .a = inputs.data,
        .a_row_stride = inputs.stride,
        .a_column_stride = 1,
        .b = nn_packing_panels(packing, weights, l),
        .c = {outputs, layer->stride, packing->kernels->panel},
        .biased = true,
        .unit = unit,
    });
}

void nn_packing_emit(const nn_packing *packing, size_t count, const void *sums, nn_rows outputs)
{
    const nn_packed_layer *last = &packing->layer[packing->layers - 1];
    for (size_t i = 0; i < count; i++)
        packing->kernels->activate(last->unit, last->units,
                                   nn_packing_at(packing, sums, i * last->stride),
                                   nn_packing_at(packing, outputs.data, i * outputs.stride));
}
