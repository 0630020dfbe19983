/* Planes, and the one way between them and the order of a file. */
#include "nn/engine/engine_impl.h"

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

double nn_packing_elements(const nn_design *design, const spread_kernels *kernels)
{
    double count = 0;
    for (nn_design_tensor tensor = {0}; nn_design_next_tensor(design, &tensor);)
        count += (double)tensor.columns * (double)whole_panels(kernels, tensor.units);
    return count;
}

arch_status nn_packing_init(nn_packing *packing, const nn_design *design,
                            const spread_kernels *kernels)
{
    /* Far beyond any memory, and leaves room to multiply by tiles and planes. */
    double count = nn_packing_elements(design, kernels);
    if (count > (double)(SIZE_MAX >> 16))
        return ARCH_FAIL(ARCH_ENOMEM, "a net of %.3g weights is too large for memory", count);
    *packing =
        (nn_packing){design, kernels, nn_precision_of(design->type), .layers = design->layers};
    for (size_t l = 0; l < design->layers; l++) {
        size_t inputs = design->widths[l], units = design->widths[l + 1];
        nn_packed_layer *layer = &packing->layer[l];
        *layer = (nn_packed_layer){
            .inputs = inputs,
            .units = units,
            .offset = packing->count,
            .panel_size = (inputs + 1) * kernels->panel,
            .padded = whole_panels(kernels, units),
            .stride = nn_packing_stride(kernels, units),
            .unit = nn_design_unit(design, l),
        };
        packing->count += (inputs + 1) * layer->padded;
        if (layer->stride > packing->widest)
            packing->widest = layer->stride;
    }
    return ARCH_OK;
}

bool nn_packing_next_strip(const nn_packing *packing, const nn_part *part, nn_strip *strip)
{
    const nn_design_tensor *tensor = &part->tensor;
    const nn_packed_layer *layer = &packing->layer[tensor->layer];
    size_t panel = packing->kernels->panel, end = part->first + part->units;
    size_t unit = strip->units ? strip->unit + strip->units : part->first;
    *strip = (nn_strip){
        .unit = unit,
        .units = nn_least(end - unit, panel - unit % panel),
        .columns = tensor->columns,
        .offset = (unit - part->first) * tensor->columns,
        .first = tensor->member * packing->count + layer->offset +
                 unit / panel * layer->panel_size + tensor->first_input * panel,
        .count = tensor->columns * panel,
    };
    return unit < end;
}

/* A single row or column that is dense on both sides needs no transposing. */
static void transpose(const spread_kernels *kernels, size_t rows, size_t columns, nn_rows from,
                      nn_rows to)
{
    if ((rows == 1 && to.stride == 1) || (columns == 1 && from.stride == 1))
        memcpy(to.data, from.data, rows * columns * kernels->element_size);
    else
        kernels->transpose(rows, columns, from.data, from.stride, to.data, to.stride);
}

static nn_rows strip_of_values(const nn_packing *packing, const nn_strip *strip, const void *values)
{
    return (nn_rows){nn_packing_at(packing, values, strip->offset), strip->columns};
}

static nn_rows strip_of_panel(const nn_packing *packing, const nn_strip *strip, const void *rows)
{
    size_t panel = packing->kernels->panel;
    return (nn_rows){nn_packing_at(packing, rows, strip->unit % panel), panel};
}

void nn_pack_strip(const nn_packing *packing, const nn_strip *strip, const void *values, void *rows)
{
    transpose(packing->kernels, strip->units, strip->columns,
              strip_of_values(packing, strip, values), strip_of_panel(packing, strip, rows));
}

void nn_unpack_strip(const nn_packing *packing, const nn_strip *strip, const void *rows,
                     void *values)
{
    transpose(packing->kernels, strip->columns, strip->units, strip_of_panel(packing, strip, rows),
              strip_of_values(packing, strip, values));
}

void nn_pack(const nn_packing *packing, const nn_part *part, const void *values, void *plane)
{
    for (nn_strip strip = {0}; nn_packing_next_strip(packing, part, &strip);)
        nn_pack_strip(packing, &strip, values, nn_packing_at(packing, plane, strip.first));
}

void nn_unpack(const nn_packing *packing, const nn_part *part, const void *plane, void *values)
{
    for (nn_strip strip = {0}; nn_packing_next_strip(packing, part, &strip);)
        nn_unpack_strip(packing, &strip, nn_packing_at(packing, plane, strip.first), values);
}

void nn_pack_all(const nn_packing *packing, const void *parameters, void *plane)
{
    for (nn_part part = {0}; nn_design_next_part(packing->design, &part);)
        nn_pack(packing, &part, nn_packing_at(packing, parameters, nn_part_start(&part)), plane);
}

void nn_unpack_all(const nn_packing *packing, const void *plane, void *parameters)
{
    for (nn_part part = {0}; nn_design_next_part(packing->design, &part);)
        nn_unpack(packing, &part, plane, nn_packing_at(packing, parameters, nn_part_start(&part)));
}
