/* The forward pass on one thread, for training and prediction alike. */
#include "nn/engine/engine_impl.h"

#include <stdalign.h>
#include <stdlib.h>

enum { STACK_BYTES = 32 * 1024, LEAST_TILE = 24, HEAP_TILE = 96 };

/* Units and losses respond to changes of about 1 in a sum, however large its terms are. Scaled
 * inputs leave errors far below this in fixed point. Unscaled ones can leave errors above 1. */
static const float SUM_TOLERANCE = 0.01F;

void nn_tile_drop(const nn_packing *packing, const nn_tile *tile, size_t l, void *rows)
{
    const nn_batch *batch = tile->batch;
    const nn_packed_layer *layer = &packing->layer[l];
    for (size_t i = 0; i < tile->count; i++) {
        size_t row = batch->rows ? batch->rows[tile->first + i] : tile->first + i;
        packing->kernels->drop(nn_dropout_key(batch->seed, tile->step, l, row), batch->dropout, 0,
                               layer->units, nn_packing_at(packing, rows, i * layer->stride));
    }
}

void *nn_forward(const nn_packing *packing, nn_weights weights, const nn_tile *tile,
                 spread_unit last_unit, void *const *outputs)
{
    const spread_kernels *kernels = packing->kernels;
    nn_rows inputs = tile->inputs;
    for (size_t l = 0, layers = packing->layers; l < layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        bool hidden = l + 1 < layers;
        spread_unit unit = hidden ? layer->unit : last_unit;
        spread_product job = {
            .m = tile->count,
            .n = layer->units,
            .k = layer->inputs,
            .a = inputs.data,
            .a_row_stride = inputs.stride,
            .a_column_stride = 1,
            .b = nn_packing_panels(packing, weights.plane, l),
            .c = {outputs[l], layer->stride, kernels->panel},
            .biased = true,
            .unit = unit,
        };
        spread_fixed fixed = {.scratch = tile->fixed_scratch, .tolerance = SUM_TOLERANCE};
        if (weights.rounded)
            fixed.b = (const char *)weights.rounded + nn_fixed_offset(packing, l);
        if (l == 0 && tile->begun)
            kernels->activate(unit, (tile->count - 1) * layer->stride + layer->padded, outputs[0],
                              outputs[0]);
        else
            nn_multiply(packing, l, &job, fixed);
        if (hidden && tile->batch->dropout > 0)
            nn_tile_drop(packing, tile, l, outputs[l]);
        inputs = (nn_rows){outputs[l], layer->stride};
    }
    return inputs.data;
}

void nn_activate_outputs(const nn_packing *packing, spread_unit unit, size_t count,
                         const void *sums, nn_rows outputs)
{
    const nn_packed_layer *last = &packing->layer[packing->layers - 1];
    for (size_t i = 0; i < count; i++)
        packing->kernels->activate(unit, last->units,
                                   nn_packing_at(packing, sums, i * last->stride),
                                   nn_packing_at(packing, outputs.data, i * outputs.stride));
}

void nn_forward_nets(const nn_packing *packing, const nn_nets *nets, const nn_tile *tile,
                     void *const *outputs, void *total)
{
    const nn_packed_layer *last = &packing->layer[packing->layers - 1];
    size_t count = (tile->count - 1) * last->stride + last->units;
    double share = 1 / (double)nets->count;
    for (size_t k = 0; k < nets->count; k++) {
        void *sums = nn_forward(packing, nets->weights[k], tile, SPREAD_UNIT_LINEAR, outputs);
        if (k > 0)
            packing->kernels->combine(count, 1, total, share, sums,
                                      k + 1 < nets->count ? total : sums);
        else if (nets->count > 1)
            packing->kernels->affine(count, share, sums, 0, total);
    }
}

static arch_status forward_rows(const nn_packing *packing, const nn_nets *nets, spread_unit unit,
                                size_t count, const void *inputs, void *outputs,
                                void *fixed_scratch)
{
    alignas(64) union {
        float floats[STACK_BYTES / sizeof(float)];
        double doubles[STACK_BYTES / sizeof(double)];
    } stack;
    size_t spare = nets->count > 1 ? packing->layer[packing->layers - 1].stride : 0;
    size_t row_bytes = (2 * packing->widest + spare) * packing->kernels->element_size;
    size_t rows = nn_least(count, STACK_BYTES / row_bytes);
    void *heap = NULL;
    if (rows < count && rows < LEAST_TILE) {
        rows = nn_least(count, HEAP_TILE);
        if (!(heap = arch_alloc(NULL, rows, row_bytes)))
            return ARCH_ENOMEM;
    }

    /* The layers write to two parts of the workspace in turn, and the nets add up in a third. */
    void *workspace = heap ? heap : &stack, *parts[NN_MAX_LAYERS], *sums = NULL;
    for (size_t l = 0; l < packing->layers; l++)
        sums = parts[l] = nn_packing_at(packing, workspace, l % 2 * rows * packing->widest);
    void *total = nn_packing_at(packing, workspace, 2 * rows * packing->widest);

    static const nn_batch undropped = {0};
    size_t in = packing->layer[0].inputs, out = nn_design_outputs(packing->design);
    for (size_t i = 0; i < count; i += rows) {
        nn_tile tile = {&undropped, .count = nn_least(count - i, rows),
                        .inputs = {nn_packing_at(packing, inputs, i * in), in},
                        .fixed_scratch = fixed_scratch};
        nn_forward_nets(packing, nets, &tile, parts, total);
        nn_activate_outputs(packing, unit, tile.count, sums,
                            (nn_rows){nn_packing_at(packing, outputs, i * out), out});
    }
    arch_free(heap);
    return ARCH_OK;
}

arch_status nn_forward_rows(const nn_packing *packing, const nn_nets *nets, spread_unit unit,
                            size_t count, const void *inputs, void *outputs)
{
    /* Not from arch_alloc, which would take longer to zero it than a row takes. */
    void *scratch = nets->weights[0].rounded ? aligned_alloc(64, SPREAD_FIXED_SCRATCH) : NULL;
    if (nets->weights[0].rounded && !scratch)
        return NN_OUT_OF_MEMORY();
    arch_status status = forward_rows(packing, nets, unit, count, inputs, outputs, scratch);
    free(scratch);
    return status;
}
