#include "nn/engine/pass_impl.h"

#include "nn/base/base_impl.h"

#include <string.h>

enum {
    CACHE_BYTES = 512 * 1024, /* what a core is taken to have to itself */
    SMALL_TILE = 192,         /* activations stay in that cache, beside the weights */
    LARGE_TILE = 256,         /* weights that come from further away serve more patterns */
    ALIGNMENT = 64,
};

/* Some patterns of a batch, ready to be read. */
typedef struct {
    const nn_batch *batch;
    size_t first, count; /* positions in the batch */
    uint64_t step;
    nn_rows inputs, targets;
    bool begun; /* on-line: the step before has left the first layer's sums */
} tile;

struct nn_pass {
    nn_pass_plan plan;
    const nn_packing *packing;
    const spread_kernels *kernels;
    size_t capacity; /* rows in a tile */

    nn_rows inputs, targets;  /* room for patterns that cannot be read where they are */
    spread_nonzeros nonzeros; /* of the tile in hand */
    void *row_weights;
    void *outputs[NN_MAX_LAYERS]; /* of the hidden layers */
    void *deltas[NN_MAX_LAYERS];  /* the last layer's sums turn into its deltas */

    /* The backward pass reads each layer's weights transposed. If several tiles will need them,
     * all are kept for the step. Otherwise a band at a time passes through the cache. */
    bool keeps_transposed;
    void *transposed[NN_MAX_LAYERS];
};

/* ---- Memory ---- */

/* The inputs of layer l that are transposed at a time: whole panels. */
static size_t band_of(const nn_pass *pass, size_t l)
{
    size_t all = pass->packing->layer[l - 1].padded, panel = pass->kernels->panel;
    size_t panel_bytes = pass->packing->layer[l].padded * panel * pass->kernels->element_size;
    size_t panels = CACHE_BYTES / 4 / panel_bytes;
    return pass->keeps_transposed ? all : nn_least(all, (panels > 12 ? panels : 12) * panel);
}

/* One more than the units, so that the panels of a band do not fall on the same cache sets. */
static size_t band_rows(const nn_pass *pass, size_t l)
{
    return pass->packing->layer[l].padded + 1;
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

static size_t lay_out(nn_pass *pass, void *block)
{
    const nn_packing *packing = pass->packing;
    size_t size = pass->kernels->element_size, rows = pass->capacity;
    arena from = {block, 0};
    take(&from, 1, sizeof *pass);
    pass->inputs.data = take(&from, rows * pass->inputs.stride, size);
    pass->targets.data = take(&from, rows * pass->targets.stride, size);
    pass->row_weights = take(&from, rows, size);
    for (size_t l = 0; l < packing->layers && !pass->plan.journal; l++) {
        if (l + 1 < packing->layers)
            pass->outputs[l] = take(&from, rows * packing->layer[l].stride, size);
        pass->deltas[l] = l < 2 ? take(&from, rows * packing->widest, size) : pass->deltas[l - 2];
    }

    size_t shared = from.used, end = from.used;
    for (size_t l = 1; l < packing->layers && pass->plan.backward; l++) {
        if (!pass->keeps_transposed)
            from.used = shared;
        pass->transposed[l] = take(&from, band_of(pass, l) * band_rows(pass, l), size);
        end = from.used > end ? from.used : end;
    }
    return end;
}

size_t nn_pass_tile(const nn_pass_plan *plan)
{
    if (plan->rows == 1)
        return SMALL_TILE; /* on-line steps fetch many patterns at once */
    bool cached = plan->packing->count * plan->packing->kernels->element_size <= CACHE_BYTES;
    return nn_least(plan->rows, cached ? SMALL_TILE : LARGE_TILE);
}

nn_pass *nn_pass_create(const nn_pass_plan *plan)
{
    const nn_packing *packing = plan->packing;
    nn_pass draft = {
        .plan = *plan,
        .packing = packing,
        .kernels = packing->kernels,
        .capacity = nn_pass_tile(plan),
        .inputs.stride = nn_packing_stride(packing->kernels, packing->layer[0].inputs),
        .targets.stride = packing->layer[packing->layers - 1].units,
    };
    draft.keeps_transposed = plan->rows > draft.capacity;
    nn_pass *pass = arch_alloc(arch_self(), 1, lay_out(&draft, NULL));
    if (pass) {
        *pass = draft;
        lay_out(pass, pass);
    }
    return pass;
}

/* ---- Patterns ---- */

/* Rows that this node holds are read in place, unless their stride is bad for the cache. */
static nn_rows fetch(const nn_pass *pass, const spread_matrix *matrix, const tile *t, nn_rows room)
{
    if (t->batch->rows) {
        spread_matrix_get_rows(matrix, t->batch->rows + t->first, t->count, room.data, room.stride);
        return room;
    }
    spread_block own = spread_matrix_local(matrix);
    size_t start = own.rows ? spread_matrix_global_row(matrix, 0) : 0;
    bool conflicts =
        own.stride != room.stride && own.stride * pass->kernels->element_size % 256 == 0;
    if (t->first >= start && t->first + t->count <= start + own.rows && !conflicts &&
        !pass->plan.journal)
        return (nn_rows){nn_packing_at(pass->packing, own.data, (t->first - start) * own.stride),
                         own.stride};
    spread_matrix_get_patch(matrix, t->first, 0, t->count, spread_matrix_columns(matrix), room.data,
                            room.stride);
    return room;
}

static bool is_led(const nn_pass *pass)
{
    return pass->plan.journal && pass->plan.journal->own_inputs;
}

static tile load_tile(const nn_pass *pass, const nn_batch *batch, size_t first, size_t end)
{
    tile t = {batch, first, nn_least(pass->capacity, end - first), batch->step, {0}, {0}, false};
    if (!is_led(pass))
        t.inputs = fetch(pass, pass->plan.patterns.inputs, &t, pass->inputs);
    if (pass->plan.patterns.targets)
        t.targets = fetch(pass, pass->plan.patterns.targets, &t, pass->targets);
    return t;
}

static const void *weigh_rows(const nn_pass *pass, const tile *t, size_t classes)
{
    if (!t->batch->class_weights)
        return NULL;
    arch_type type = spread_matrix_type(pass->plan.patterns.targets);
    spread_block targets = {t->targets.data, t->count, classes, t->targets.stride};
    for (size_t i = 0; i < t->count; i++)
        spread_store(type, pass->row_weights, i,
                     t->batch->class_weights[nn_block_class(type, targets, i)]);
    return pass->row_weights;
}

/* ---- Forward ---- */

static nn_rows inputs_of(const nn_pass *pass, const tile *t, size_t l)
{
    return l == 0 ? t->inputs : (nn_rows){pass->outputs[l - 1], pass->packing->layer[l - 1].stride};
}

static void *outputs_of(const nn_pass *pass, size_t l)
{
    return l + 1 < pass->packing->layers ? pass->outputs[l] : pass->deltas[l];
}

/* Rows of layer l's outputs or deltas, as the kernels see them. */
static spread_panels as_panels(const nn_pass *pass, size_t l, void *rows)
{
    return (spread_panels){rows, pass->packing->layer[l].stride, pass->kernels->panel};
}

/* The same units drop out of the outputs of layer l and, on the way back, of its deltas. */
static void drop_units(const nn_pass *pass, const tile *t, size_t l, void *rows)
{
    const nn_batch *batch = t->batch;
    const nn_packed_layer *layer = &pass->packing->layer[l];
    for (size_t i = 0; i < t->count && batch->dropout > 0; i++) {
        size_t row = batch->rows ? batch->rows[t->first + i] : t->first + i;
        pass->kernels->drop(nn_dropout_key(batch->seed, t->step, l, row), batch->dropout, 0,
                            layer->units, nn_packing_at(pass->packing, rows, i * layer->stride));
    }
}

static void forward_sparse(nn_pass *pass, const tile *t, spread_unit unit, void *outputs)
{
    const nn_packed_layer *layer = &pass->packing->layer[0];
    spread_panels weights = nn_packing_panels(pass->packing, pass->plan.weights, 0);
    spread_panels sums = as_panels(pass, 0, outputs);
    pass->nonzeros = nn_sparse_tiles_get(pass->plan.sparse, t->batch->rows ? SIZE_MAX : t->first,
                                         t->count, t->inputs);
    pass->kernels->gather(&pass->nonzeros, layer->units, layer->inputs, &weights, &sums);
    pass->kernels->activate(unit, t->count * layer->stride, outputs, outputs);
}

/* Returns the last layer's sums, passed through last_unit. */
static void *forward(nn_pass *pass, const tile *t, spread_unit last_unit)
{
    size_t last = pass->packing->layers - 1;
    void *outputs = NULL;
    for (size_t l = is_led(pass) ? 1 : 0; l <= last; l++) {
        spread_unit unit = l < last ? pass->packing->layer[l].unit : last_unit;
        outputs = outputs_of(pass, l);
        if (l == 0 && t->begun)
            pass->kernels->activate(unit, pass->packing->layer[l].padded, outputs, outputs);
        else if (l == 0 && pass->plan.sparse)
            forward_sparse(pass, t, unit, outputs);
        else
            nn_packing_forward(pass->packing, pass->plan.weights, l, t->count,
                               inputs_of(pass, t, l), unit, outputs);
        if (l < last)
            drop_units(pass, t, l, outputs);
    }
    return outputs;
}

/* Turns the last layer's sums, or its outputs if activated, into deltas. Returns the loss. */
static double judge(const nn_pass *pass, const tile *t, void *sums, bool activated, double scale)
{
    const nn_packed_layer *last = &pass->packing->layer[pass->packing->layers - 1];
    return pass->kernels->loss(&(spread_loss){
        .unit = last->unit,
        .cross_entropy = pass->plan.cross_entropy,
        .rows = t->count,
        .columns = last->units,
        .sums = sums,
        .sums_stride = last->stride,
        .targets = t->targets.data,
        .targets_stride = t->targets.stride,
        .weights = weigh_rows(pass, t, last->units),
        .scale = scale,
        .activated = activated,
    });
}

/* tanh is fastest over whole panels, and unlike the logistic it leaves their padding zero. */
static double forward_and_judge(nn_pass *pass, const tile *t, double scale)
{
    bool fused = pass->packing->layer[pass->packing->layers - 1].unit == SPREAD_UNIT_TANH;
    void *sums = forward(pass, t, fused ? SPREAD_UNIT_TANH : SPREAD_UNIT_LINEAR);
    return judge(pass, t, sums, fused, scale);
}

/* ---- Backward ---- */

static void add_gradient(const nn_pass *pass, const tile *t, size_t l, void *plane, bool first_tile)
{
    const nn_packed_layer *layer = &pass->packing->layer[l];
    spread_panels gradient = nn_packing_panels(pass->packing, plane, l);
    nn_patch patch = {l, 0, layer->inputs + 1, 0, layer->padded};
    if (l == 0 && pass->plan.sparse) {
        spread_panels deltas = as_panels(pass, l, pass->deltas[l]);
        if (first_tile)
            memset(gradient.data, 0, patch.rows * patch.units * pass->kernels->element_size);
        pass->kernels->scatter(&pass->nonzeros, layer->units, &deltas, &gradient);
        patch.row = layer->inputs; /* the biases remain */
        patch.rows = 1;
    }
    nn_patch_gradient(pass->packing, &patch, t->count, inputs_of(pass, t, l), pass->deltas[l],
                      !first_tile,
                      nn_packing_at(pass->packing, gradient.data, patch.row * gradient.row_stride));
}

/* Packs the weights from `count` inputs of layer l with a row for each unit. */
static void transpose_band(const nn_pass *pass, size_t l, size_t first, size_t count,
                           spread_panels band)
{
    const nn_packed_layer *layer = &pass->packing->layer[l];
    size_t panel = pass->kernels->panel, at = layer->offset + first * panel;
    for (size_t unit = 0; unit < layer->units; unit += panel, at += layer->panel_size) {
        pass->kernels->pack(true, panel, count,
                            nn_packing_at(pass->packing, pass->plan.weights, at), panel, &band);
        band.data = nn_packing_at(pass->packing, band.data, panel * panel);
    }
}

/* Dropout scaled up the outputs of layer l, whose slopes follow from their true values. */
static void unscale_outputs(const nn_pass *pass, const tile *t, size_t l)
{
    if (t->batch->dropout > 0)
        pass->kernels->affine(t->count * pass->packing->layer[l].stride, 1 - t->batch->dropout,
                              pass->outputs[l], 0, pass->outputs[l]);
}

/* From the deltas of layer l to those of the layer below. */
static void propagate(const nn_pass *pass, const tile *t, size_t l, bool first_tile)
{
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[l];
    size_t band = band_of(pass, l), panel = pass->kernels->panel;
    void *below = pass->deltas[l - 1];
    unscale_outputs(pass, t, l - 1);
    for (size_t first = 0; first < layer->inputs; first += band) {
        spread_product job = {
            .m = t->count,
            .n = nn_least(band, layer->inputs - first),
            .k = layer->units,
            .a = pass->deltas[l],
            .a_row_stride = layer->stride,
            .a_column_stride = 1,
            .b = {pass->transposed[l], panel, band_rows(pass, l) * panel},
            .c = as_panels(pass, l - 1, nn_packing_at(packing, below, first)),
            .slope = packing->layer[l - 1].unit,
            .outputs = nn_packing_at(packing, pass->outputs[l - 1], first),
        };
        if (first_tile || !pass->keeps_transposed)
            transpose_band(pass, l, first, job.n, job.b);
        pass->kernels->product(&job);
    }
    drop_units(pass, t, l - 1, below);
}

/* On-line, the weights change on the way back. next_x may be NULL. */
static void learn_layer(const nn_pass *pass, const tile *t, size_t l, const spread_update *rule,
                        void *velocity, const void *next_x)
{
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[l];
    spread_online job = {
        .inputs = layer->inputs,
        .units = layer->units,
        .x = inputs_of(pass, t, l).data,
        .delta = pass->deltas[l],
        .weights = nn_packing_at(packing, pass->plan.weights, layer->offset),
        .velocity = nn_packing_at(packing, velocity, layer->offset),
        .back = l > 0 ? pass->deltas[l - 1] : NULL,
        .next_x = next_x,
        .next_sums = outputs_of(pass, l),
    };
    pass->kernels->learn(&job, rule);
    if (l == 0)
        return;
    const nn_packed_layer *below = layer - 1;
    memset(nn_packing_at(packing, job.back, below->units), 0,
           (below->padded - below->units) * pass->kernels->element_size);
    unscale_outputs(pass, t, l - 1);
    pass->kernels->derive(below->unit, below->padded, job.x, job.back);
    drop_units(pass, t, l - 1, job.back);
}

/* ---- Whole passes ---- */

/* Tells the accounting hook about count patterns. */
static void charge(const nn_pass *pass, size_t count, bool backward)
{
    arch_work work = {0};
    for (size_t l = 0; l < pass->packing->layers; l++) {
        const nn_packed_layer *layer = &pass->packing->layer[l];
        double units = (double)count * (double)layer->units;
        work.vector_flops += (!backward ? 2 : l == 0 ? 4 : 6) * units * (double)layer->inputs;
        if (layer->unit != SPREAD_UNIT_LINEAR && layer->unit != SPREAD_UNIT_RELU)
            work.functions += units;
    }
    arch_charge(arch_self(), &work);
}

double nn_pass_gradient(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                        double scale, void *gradient)
{
    double loss = 0;
    if (count == 0)
        memset(gradient, 0, pass->packing->count * pass->kernels->element_size);
    for (size_t done = 0; done < count; done += pass->capacity) {
        tile t = load_tile(pass, batch, first + done, first + count);
        loss += forward_and_judge(pass, &t, scale);
        for (size_t l = pass->packing->layers; l-- > 0;) {
            add_gradient(pass, &t, l, gradient, done == 0);
            if (l > 0)
                propagate(pass, &t, l, done == 0);
        }
    }
    charge(pass, count, true);
    return loss;
}

/* Has the next tile work in the journal itself, from this row on. */
static void open_journal(nn_pass *pass, size_t row)
{
    const nn_journal *journal = pass->plan.journal;
    pass->inputs = nn_journal_inputs(journal, 0, row);
    for (size_t l = 0; l < pass->packing->layers; l++) {
        pass->deltas[l] = nn_journal_deltas(journal, l, row);
        if (l > 0)
            pass->outputs[l - 1] = nn_journal_inputs(journal, l, row).data;
    }
}

void nn_pass_lead(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                  size_t first_panel, size_t panels)
{
    const nn_packing *packing = pass->packing;
    const nn_packed_layer *layer = &packing->layer[0];
    size_t panel = pass->kernels->panel;
    nn_rows inputs = nn_journal_inputs(pass->plan.journal, 0, 0);

    /* Each member starts at another row, and finds the rest in a cache. */
    size_t cut = count * first_panel * panel / layer->padded;
    tile later = {batch, first + cut, .count = count - cut}, earlier = {batch, first, .count = cut};
    fetch(pass, pass->plan.patterns.inputs, &later, nn_journal_inputs(pass->plan.journal, 0, cut));
    fetch(pass, pass->plan.patterns.inputs, &earlier, inputs);

    void *outputs = nn_journal_inputs(pass->plan.journal, 1, 0).data;
    spread_panels weights = nn_packing_panels(packing, pass->plan.weights, 0);
    weights.data = nn_packing_at(packing, weights.data, first_panel * layer->panel_size);
    pass->kernels->product(&(spread_product){
        .m = count,
        .n = panels * panel,
        .k = layer->inputs,
        .a = inputs.data,
        .a_row_stride = inputs.stride,
        .a_column_stride = 1,
        .b = weights,
        .c = as_panels(pass, 0, nn_packing_at(packing, outputs, first_panel * panel)),
        .biased = true,
        .unit = layer->unit,
    });
}

double nn_pass_record(nn_pass *pass, const nn_batch *batch, size_t first, size_t count,
                      double scale, size_t row)
{
    double loss = 0;
    for (size_t done = 0; done < count; done += pass->capacity) {
        open_journal(pass, row + done);
        tile t = load_tile(pass, batch, first + done, first + count);
        loss += forward_and_judge(pass, &t, scale);
        for (size_t l = pass->packing->layers - 1; l > 0; l--)
            propagate(pass, &t, l, done == 0);
    }
    charge(pass, count, true);
    return loss;
}

double nn_pass_learn(nn_pass *pass, const nn_batch *run, size_t first, size_t count, double scale,
                     const spread_update *rule, void *velocity)
{
    double loss = 0;
    spread_update now = *rule;
    for (size_t end = first + count; first < end; first += pass->capacity) {
        tile loaded = load_tile(pass, run, first, end), t = loaded;
        for (t.count = 1; t.first < first + loaded.count; t.first++, now.step++) {
            t.step = run->step + t.first;
            loss += forward_and_judge(pass, &t, scale);
            t.begun = t.first + 1 < first + loaded.count;
            void *next_x = nn_packing_at(pass->packing, t.inputs.data, t.inputs.stride);
            for (size_t l = pass->packing->layers; l-- > 0;)
                learn_layer(pass, &t, l, &now, velocity, l == 0 && t.begun ? next_x : NULL);
            t.inputs.data = next_x;
            t.targets.data = nn_packing_at(pass->packing, t.targets.data, t.targets.stride);
        }
    }
    charge(pass, count, true);
    return loss;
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
        tile t = load_tile(pass, &all, start + done, start + count);
        void *sums = forward(pass, &t, SPREAD_UNIT_LINEAR);
        if (outputs.data) {
            nn_rows to = {nn_packing_at(packing, outputs.data, done * outputs.stride),
                          outputs.stride};
            nn_packing_emit(packing, t.count, sums, to);
        }
        if (pass->plan.patterns.targets)
            loss += judge(pass, &t, sums, false, 1);
    }
    charge(pass, count, false);
    return loss;
}
