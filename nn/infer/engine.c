#include "nn/infer/engine_impl.h"

#include "nn/infer/packing_impl.h"

#include <stdalign.h>

struct nn_engine {
    nn_packing packing;
    void *weights;
};

enum { STACK_BYTES = 32 * 1024, LEAST_TILE = 24, HEAP_TILE = 96 };

static void pack_weights(const nn_packing *packing, const void *parameters, void *weights)
{
    for (size_t l = 0; l < packing->layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        spread_panels panels = nn_packing_panels(packing, weights, l);
        packing->kernels->pack(true, layer->inputs, layer->units, parameters, layer->inputs,
                               &panels);
        parameters = nn_packing_at(packing, parameters, layer->inputs * layer->units);
        panels.data = nn_packing_at(packing, panels.data, layer->inputs * panels.row_stride);
        packing->kernels->pack(false, 1, layer->units, parameters, layer->units, &panels);
        parameters = nn_packing_at(packing, parameters, layer->units);
    }
}

arch_status nn_engine_create(const nn_design *design, const void *parameters, const char *kernel,
                             nn_engine **out)
{
    *out = NULL;
    const spread_kernels *kernels;
    size_t size = arch_type_size(design->type);
    arch_status status = spread_kernels_for(kernel, design->type, &kernels);
    if (status != ARCH_OK)
        return status;
    nn_engine *engine = arch_alloc(NULL, 1, sizeof *engine);
    if (!engine)
        return ARCH_ENOMEM;
    status = nn_packing_init(&engine->packing, design, kernels);
    if (status == ARCH_OK && !(engine->weights = arch_alloc(NULL, engine->packing.count, size)))
        status = ARCH_ENOMEM;
    if (status != ARCH_OK) {
        nn_engine_destroy(engine);
        return status;
    }
    pack_weights(&engine->packing, parameters, engine->weights);
    *out = engine;
    return ARCH_OK;
}

/* The layers write to the two halves of the workspace in turn. */
static void forward_tile(const nn_engine *engine, size_t count, nn_rows values, void *workspace,
                         nn_rows outputs)
{
    const nn_packing *packing = &engine->packing;
    for (size_t l = 0; l < packing->layers; l++) {
        void *next = nn_packing_at(packing, workspace, l % 2 * count * packing->widest);
        spread_unit unit = l + 1 < packing->layers ? packing->layer[l].unit : SPREAD_UNIT_LINEAR;
        nn_packing_forward(packing, engine->weights, l, count, values, unit, next);
        values = (nn_rows){next, packing->layer[l].stride};
    }
    nn_packing_emit(packing, count, values.data, outputs);
}

arch_status nn_engine_forward(const nn_engine *engine, size_t count, const void *inputs,
                              size_t input_stride, void *outputs, size_t output_stride)
{
    const nn_packing *packing = &engine->packing;
    alignas(64) union {
        float floats[STACK_BYTES / sizeof(float)];
        double doubles[STACK_BYTES / sizeof(double)];
    } stack;
    size_t row_bytes = 2 * packing->widest * packing->kernels->element_size;
    size_t tile = STACK_BYTES / row_bytes;
    void *heap = NULL;
    if (tile < count && tile < LEAST_TILE) {
        tile = nn_least(count, HEAP_TILE);
        if (!(heap = arch_alloc(NULL, tile, row_bytes)))
            return ARCH_ENOMEM;
    }
    for (size_t i = 0; i < count; i += tile) {
        nn_rows from = {nn_packing_at(packing, inputs, i * input_stride), input_stride};
        nn_rows to = {nn_packing_at(packing, outputs, i * output_stride), output_stride};
        forward_tile(engine, nn_least(count - i, tile), from, heap ? heap : &stack, to);
    }
    arch_free(heap);
    return ARCH_OK;
}

void nn_engine_destroy(nn_engine *engine)
{
    if (!engine)
        return;
    arch_free(engine->weights);
    arch_free(engine);
}
