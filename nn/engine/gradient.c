#include "nn/engine/pass_impl.h"

enum {
    PIECE_BYTES = 64 * 1024, /* stays in the cache until it is applied */
    DEEP_ROWS = 48,          /* from here on the product matters more than the cache, */
    WIDE_PANELS = 13,        /* and it is fastest on this many panels */
};

void nn_patch_gradient(const nn_packing *packing, const nn_patch *patch, size_t count,
                       nn_rows inputs, const void *deltas, bool accumulate, void *gradient)
{
    static const float float_one = 1;
    static const double double_one = 1;
    const spread_kernels *kernels = packing->kernels;
    const nn_packed_layer *layer = &packing->layer[patch->layer];
    bool biases = patch->row + patch->rows > layer->inputs;
    spread_product job = {
        .m = patch->rows - biases,
        .n = patch->units,
        .k = count,
        .a = nn_packing_at(packing, inputs.data, patch->row),
        .a_row_stride = 1,
        .a_column_stride = inputs.stride,
        .b = {nn_packing_at(packing, deltas, patch->unit), layer->stride, kernels->panel},
        .c = {gradient, kernels->panel, layer->panel_size},
        .accumulate = accumulate,
    };
    if (layer->unit == SPREAD_UNIT_RELU) /* a unit that is off has no delta */
        kernels->sift(&job);
    else
        kernels->product(&job);
    if (!biases)
        return;

    /* A bias is a weight whose input is always one. */
    job.c.data = nn_packing_at(packing, gradient, job.m * kernels->panel);
    job.m = 1;
    job.a = kernels->element_size == sizeof(float) ? (const void *)&float_one : &double_one;
    job.a_column_stride = 0;
    kernels->product(&job);
}

/* The panels of a layer in one piece of gradient, chosen to make the pieces even. */
static size_t piece_panels(const nn_journal *journal, const nn_packed_layer *layer)
{
    const spread_kernels *kernels = journal->packing->kernels;
    size_t least = journal->rows >= DEEP_ROWS ? WIDE_PANELS : 1;
    size_t cached = PIECE_BYTES / (layer->panel_size * kernels->element_size);
    size_t most = cached > least ? cached : least, all = layer->padded / kernels->panel;
    return nn_pieces(all, nn_pieces(all, most));
}

static size_t input_stride(const nn_packing *packing, size_t l)
{
    return nn_packing_stride(packing->kernels, packing->layer[l].inputs);
}

void nn_journal_init(nn_journal *journal, const nn_packing *packing, size_t rows)
{
    *journal = (nn_journal){.packing = packing, .rows = rows};
    for (size_t l = 0; l < packing->layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        size_t piece = piece_panels(journal, layer) * layer->panel_size;
        journal->inputs[l] = journal->count;
        journal->deltas[l] = journal->count + rows * input_stride(packing, l);
        journal->count = journal->deltas[l] + rows * layer->stride;
        journal->longest = piece > journal->longest ? piece : journal->longest;
    }
}

nn_rows nn_journal_inputs(const nn_journal *journal, size_t l, size_t row)
{
    size_t stride = input_stride(journal->packing, l);
    void *first = l == 0 && journal->own_inputs
                      ? journal->own_inputs
                      : nn_packing_at(journal->packing, journal->data, journal->inputs[l]);
    return (nn_rows){nn_packing_at(journal->packing, first, row * stride), stride};
}

void *nn_journal_deltas(const nn_journal *journal, size_t l, size_t row)
{
    size_t stride = journal->packing->layer[l].stride;
    return nn_packing_at(journal->packing, journal->data, journal->deltas[l] + row * stride);
}

size_t nn_journal_gradient(const nn_journal *journal, size_t rows, size_t first, size_t limit,
                           void *gradient)
{
    const nn_packing *packing = journal->packing;
    size_t l = 0, panel = packing->kernels->panel;
    while (l + 1 < packing->layers && packing->layer[l + 1].offset <= first)
        l++;
    const nn_packed_layer *layer = &packing->layer[l];
    size_t within = first - layer->offset;
    nn_patch patch = {l, within % layer->panel_size / panel, 0, within / layer->panel_size * panel,
                      panel};
    patch.rows = layer->inputs + 1 - patch.row;
    if (patch.rows * panel > limit) { /* a slice may begin and end inside a panel */
        patch.rows = limit / panel;
    } else if (patch.row == 0) {
        size_t most = piece_panels(journal, layer), fit = limit / layer->panel_size;
        patch.units = nn_least(nn_least(fit, most) * panel, layer->padded - patch.unit);
    }
    nn_patch_gradient(packing, &patch, rows, nn_journal_inputs(journal, l, 0),
                      nn_journal_deltas(journal, l, 0), false, gradient);
    return patch.rows * patch.units;
}
