/* A pass's memory, its tiles of patterns, and their loss. */
#include "nn/engine/pass_impl.h"

enum {
    CACHE_BYTES = 512 * 1024, /* what a core is taken to have to itself */
    SMALL_TILE = 192,         /* activations stay in that cache, beside the weights */
    LARGE_TILE = 256,         /* weights that come from further away serve more patterns */
    LEAST_FIXED_ROWS = 32,    /* with fewer, rounding the weights costs more than it saves */
    ALIGNMENT = 64,
};

/* ---- Memory ---- */

/* The inputs of layer l that are transposed at a time: whole panels. */
static size_t band_width(const nn_pass *pass, size_t l)
{
    size_t all = pass->packing->layer[l - 1].padded, panel = pass->kernels->panel;
    size_t panel_bytes = pass->packing->layer[l].padded * panel * pass->kernels->element_size;
    size_t panels = CACHE_BYTES / 4 / panel_bytes;
    return pass->keeps_forms ? all : nn_least(all, (panels > 12 ? panels : 12) * panel);
}

/* Hands out pieces of one block. Without a block it only adds up their sizes. */
typedef struct {
    char *block;
    size_t used;
} arena;

static void *take(arena *from, size_t count, size_t size)
{
    void *piece = from->block ? from->block + from->used : NULL;
    from->used += nn_pieces(count * size, ALIGNMENT) * ALIGNMENT;
    return piece;
}

static void take_rounded(nn_pass *pass, arena *from)
{
    const nn_packing *packing = pass->packing;
    pass->rounded = take(from, nn_fixed_offset(packing, packing->layers), 1);
    for (size_t l = 1; l < packing->layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        if (nn_fixed_gains(layer))
            pass->rounded_transposed[l] =
                take(from, spread_fixed_bytes(layer->units, layer[-1].padded), 1);
    }
}

static size_t lay_out(nn_pass *pass, void *block)
{
    const nn_packing *packing = pass->packing;
    size_t size = pass->kernels->element_size, rows = pass->capacity;
    arena from = {block, 0};
    take(&from, 1, sizeof *pass);
    pass->inputs.data = take(&from, rows * pass->inputs.stride, size);
    pass->targets.data = take(&from, rows * pass->targets.stride, size);
    pass->pattern_weights = take(&from, rows, size);
    pass->row_weights = take(&from, rows, size);
    for (size_t l = 0; l < packing->layers && !pass->plan.borrows; l++) {
        bool hidden = l + 1 < packing->layers;
        void *outputs = take(&from, hidden ? rows * packing->layer[l].stride : 0, size);
        pass->deltas[l] = l < 2 ? take(&from, rows * packing->widest, size) : pass->deltas[l - 2];
        pass->outputs[l] = hidden ? outputs : pass->deltas[l];
    }

    if (pass->plan.fixed16)
        pass->fixed_scratch = take(&from, SPREAD_FIXED_SCRATCH, 1);
    if (pass->plan.fixed16 && pass->keeps_forms)
        take_rounded(pass, &from);

    size_t shared = from.used, end = from.used;
    for (size_t l = 1; l < packing->layers && pass->plan.backward; l++) {
        if (!pass->keeps_forms)
            from.used = shared;
        pass->band[l] = band_width(pass, l);
        pass->transposed[l] = take(&from, pass->band[l] * nn_pass_band_rows(pass, l), size);
        end = from.used > end ? from.used : end;
    }
    return end;
}

static size_t tile_rows(const nn_pass_plan *plan)
{
    if (plan->rows == 1)
        return SMALL_TILE; /* on-line steps fetch many patterns at once */
    bool cached = plan->packing->count * plan->packing->kernels->element_size <= CACHE_BYTES;
    return nn_least(plan->rows, cached ? SMALL_TILE : LARGE_TILE);
}

nn_pass *nn_pass_create(const nn_pass_plan *plan)
{
    const nn_packing *packing = plan->packing;
    const nn_loss_class *loss = nn_loss_class_of(packing->design->loss);
    /* tanh is fastest over whole panels, and unlike the logistic it leaves their padding zero. */
    bool fused = loss->takes_outputs && packing->design->output_activation == NN_TANH;
    nn_pass draft = {
        .plan = *plan,
        .packing = packing,
        .kernels = packing->kernels,
        .capacity = tile_rows(plan),
        .loss = loss->kernel(packing->kernels),
        .last_unit = fused ? SPREAD_UNIT_TANH : SPREAD_UNIT_LINEAR,
        .inputs.stride = nn_packing_stride(packing->kernels, packing->layer[0].inputs),
        .targets.stride = packing->layer[packing->layers - 1].units,
    };
    draft.plan.fixed16 &=
        plan->rows >= LEAST_FIXED_ROWS && nn_fixed_offset(packing, packing->layers) > 0;
    draft.keeps_forms = plan->rows > draft.capacity;
    nn_pass *pass = arch_alloc(arch_self(), 1, lay_out(&draft, NULL));
    if (pass) {
        *pass = draft;
        lay_out(pass, pass);
    }
    return pass;
}

/* ---- Patterns ---- */

/* Rows that this node holds are read in place, unless a product would read them and their stride is
 * bad for the cache. */
static nn_rows fetch(const nn_pass *pass, const spread_matrix *matrix, const nn_tile *t,
                     nn_rows buffer)
{
    if (t->batch->rows) {
        spread_matrix_get_rows(matrix, t->batch->rows + t->first, t->count, buffer.data,
                               buffer.stride);
        return buffer;
    }
    spread_block own = spread_matrix_local(matrix);
    size_t start = own.rows ? spread_matrix_global_row(matrix, 0) : 0;
    bool conflicts = matrix == pass->plan.patterns.inputs && own.stride != buffer.stride &&
                     own.stride * pass->kernels->element_size % 256 == 0;
    if (t->first >= start && t->first + t->count <= start + own.rows && !conflicts &&
        !pass->plan.borrows)
        return (nn_rows){nn_packing_at(pass->packing, own.data, (t->first - start) * own.stride),
                         own.stride};
    spread_matrix_get_patch(matrix, t->first, 0, t->count, spread_matrix_columns(matrix),
                            buffer.data, buffer.stride);
    return buffer;
}

static void load_compact(const nn_pass *pass, nn_tile *t)
{
    const nn_patterns *patterns = &pass->plan.patterns;
    void *weights = patterns->weights ? pass->pattern_weights : NULL;
    t->inputs = pass->inputs;
    t->targets = pass->targets;
    t->weights = weights;
    nn_compact_fetch(patterns->compact, t->batch->rows + t->first, t->count, t->inputs, t->targets,
                     weights);
    /* A softmax chooses among all outputs, and any other unit between yes and no. */
    size_t outputs = t->targets.stride;
    double choices = pass->packing->design->output_activation == NN_SOFTMAX ? (double)outputs : 2;
    if (patterns->smoothing > 0)
        pass->kernels->affine(t->count * outputs, 1 - patterns->smoothing, t->targets.data,
                              patterns->smoothing / choices, t->targets.data);
}

nn_tile nn_pass_load(const nn_pass *pass, const nn_batch *batch, size_t first, size_t end)
{
    const nn_patterns *patterns = &pass->plan.patterns;
    nn_tile t = {batch, first, nn_least(pass->capacity, end - first), .step = batch->step,
                 .fixed_scratch = pass->fixed_scratch};
    if (patterns->compact) {
        load_compact(pass, &t);
        return t;
    }
    t.inputs = fetch(pass, patterns->inputs, &t, pass->inputs);
    if (patterns->targets)
        t.targets = fetch(pass, patterns->targets, &t, pass->targets);
    if (patterns->weights)
        t.weights = fetch(pass, patterns->weights, &t, (nn_rows){pass->pattern_weights, 1}).data;
    return t;
}

static const void *weigh_rows(const nn_pass *pass, const nn_tile *t, size_t classes)
{
    if (!t->batch->class_weights)
        return t->weights;
    arch_type type = pass->packing->precision->type;
    spread_block targets = {t->targets.data, t->count, classes, t->targets.stride};
    for (size_t i = 0; i < t->count; i++)
        spread_store(type, pass->row_weights, i,
                     t->batch->class_weights[nn_block_class(type, targets, i)] *
                         (t->weights ? spread_load(type, t->weights, i) : 1));
    return pass->row_weights;
}

/* ---- Forward ---- */

/* Turns the last layer's sums, or its outputs if activated, into deltas. Returns the loss. */
static double find_deltas(const nn_pass *pass, const nn_tile *t, bool activated, double scale)
{
    size_t l = pass->packing->layers - 1;
    const nn_packed_layer *last = &pass->packing->layer[l];
    return pass->loss(&(spread_loss){
        .unit = last->unit,
        .type = pass->packing->precision->type,
        .rows = t->count,
        .columns = last->units,
        .sums = pass->deltas[l],
        .sums_stride = last->stride,
        .targets = t->targets.data,
        .targets_stride = t->targets.stride,
        .weights = weigh_rows(pass, t, last->units),
        .scale = scale,
        .activated = activated,
        .levels = pass->packing->design->quantiles.levels,
        .level_count = pass->packing->design->quantiles.count,
    });
}

double nn_pass_loss(const nn_pass *pass, const nn_tile *tile, double scale)
{
    nn_forward(pass->packing, (nn_weights){pass->plan.weights, pass->rounded}, tile,
               pass->last_unit, pass->outputs);
    return find_deltas(pass, tile, pass->last_unit != SPREAD_UNIT_LINEAR, scale);
}

double nn_pass_score(const nn_pass *pass, const nn_tile *tile, nn_rows outputs)
{
    size_t last = pass->packing->layers - 1;
    if (outputs.data)
        nn_activate_outputs(pass->packing, pass->packing->layer[last].unit, tile->count,
                            pass->outputs[last], outputs);
    return pass->plan.patterns.targets ? find_deltas(pass, tile, false, 1) : 0;
}

void nn_pass_charge(const nn_pass *pass, size_t count, bool backward)
{
    double size = (double)pass->kernels->element_size;
    for (size_t l = 0; l < pass->packing->layers; l++) {
        const nn_packed_layer *layer = &pass->packing->layer[l];
        double units = (double)count * (double)layer->units, inputs = (double)layer->inputs;
        double products = !backward ? 1 : l == 0 ? 2 : 3, weights = inputs * (double)layer->units;
        bool curved = layer->unit != SPREAD_UNIT_LINEAR && layer->unit != SPREAD_UNIT_RELU;
        arch_charge(
            arch_self(),
            &(arch_work){.vector_flops = 2 * products * units * inputs,
                         .vector_length = layer->units,
                         .functions = curved ? units : 0,
                         .bytes_moved = curved ? 2 * units * size : 0,
                         .bytes = (products * weights + units + (double)count * inputs) * size,
                         .is_float = pass->kernels->type == ARCH_FLOAT});
    }
}

double nn_pass_forward(nn_pass *pass, const double *class_weights, nn_rows outputs)
{
    const nn_packing *packing = pass->packing;
    const spread_matrix *inputs = pass->plan.patterns.inputs;
    const nn_batch all = {.class_weights = class_weights};
    size_t count = spread_matrix_local(inputs).rows;
    size_t start = count ? spread_matrix_global_row(inputs, 0) : 0;
    double loss = 0;
    for (size_t done = 0; done < count; done += pass->capacity) {
        nn_tile t = nn_pass_load(pass, &all, start + done, start + count);
        nn_forward(packing, (nn_weights){.plane = pass->plan.weights}, &t, SPREAD_UNIT_LINEAR,
                   pass->outputs);
        void *to =
            outputs.data ? nn_packing_at(packing, outputs.data, done * outputs.stride) : NULL;
        loss += nn_pass_score(pass, &t, (nn_rows){to, outputs.stride});
    }
    nn_pass_charge(pass, count, false);
    return loss;
}
