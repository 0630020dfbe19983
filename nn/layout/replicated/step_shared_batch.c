/* The step for a batch that is small for the net. The learners share every layer's inputs and
 * deltas for the whole batch, which are then cheaper to exchange than gradients. Each computes only
 * the gradient that it owns, and can apply it piece by piece without storing it. */
#include "nn/layout/replicated/replicated_impl.h"

enum {
    /* The shared batch is only read by the others, whereas gradients move between caches twice. So
     * it pays until it is as large as this many planes. */
    MOST_PLANES = 3,
    DEEP_ROWS = 48,   /* from here on the product matters more than the cache, */
    WIDE_PANELS = 13, /* and it is fastest on this many panels */
};

/* Where a layer's rows lie in this node's copy of the shared batch. */
typedef struct {
    nn_rows inputs, deltas;
    size_t panels; /* in one piece of its gradient */
} shared_layer;

static size_t input_stride(const nn_packing *packing, size_t l)
{
    return nn_packing_stride(packing->kernels, packing->layer[l].inputs);
}

static size_t elements_in_row(const nn_packing *packing)
{
    size_t count = 0;
    for (size_t l = 0; l < packing->layers; l++)
        count += input_stride(packing, l) + packing->layer[l].stride;
    return count;
}

/* On its way back, dropout changes the outputs that the gradient would need later. */
static bool applicable(const nn_replicated *self)
{
    return !self->training.plan.dropout;
}

static bool pays(const nn_replicated *self)
{
    size_t most_rows = MOST_PLANES * self->packing.count / elements_in_row(&self->packing);
    return self->training.learners > 1 && self->training.plan.batch <= most_rows;
}

/* The count is chosen to make a layer's pieces even. */
static size_t panels_in_piece(const nn_replicated *self, const nn_packed_layer *layer)
{
    size_t least = self->training.plan.batch >= DEEP_ROWS ? WIDE_PANELS : 1;
    size_t cached = NN_PIECE_BYTES / nn_replicated_size(self, layer->panel_size);
    size_t most = cached > least ? cached : least, all = layer->padded / self->base.kernels->panel;
    return nn_pieces(all, nn_pieces(all, most));
}

static nn_rows rows_from(const nn_packing *packing, nn_rows rows, size_t row)
{
    return (nn_rows){nn_packing_at(packing, rows.data, row * rows.stride), rows.stride};
}

static arch_status prepare(nn_replicated *self)
{
    nn_replicated_training *t = &self->training;
    const nn_packing *packing = &self->packing;
    size_t batch = t->plan.batch, longest = 0;
    ARCH_TRY(
        nn_copies_create(&t->shared, nn_replicated_size(self, batch * elements_in_row(packing))));
    if (!t->pass)
        return ARCH_OK;
    shared_layer *layers = t->own = arch_alloc(self->node, packing->layers, sizeof *layers);
    if (!layers)
        return ARCH_ENOMEM;
    void *next = t->shared.data;
    for (size_t l = 0; l < packing->layers; l++) {
        const nn_packed_layer *layer = &packing->layer[l];
        nn_rows inputs = {next, input_stride(packing, l)};
        nn_rows deltas = {rows_from(packing, inputs, batch).data, layer->stride};
        next = rows_from(packing, deltas, batch).data;
        layers[l] = (shared_layer){inputs, deltas, panels_in_piece(self, layer)};
        if (layers[l].panels * layer->panel_size > longest)
            longest = layers[l].panels * layer->panel_size;
    }
    t->piece = arch_alloc(self->node, longest, nn_replicated_size(self, 1));
    return t->piece ? ARCH_OK : ARCH_ENOMEM;
}

/* Has the next tile work in the shared batch itself, from this row on. */
static void lend_rows(const shared_layer *layers, nn_pass *pass, size_t row)
{
    const nn_packing *packing = pass->packing;
    pass->inputs = rows_from(packing, layers[0].inputs, row);
    for (size_t l = 0; l < packing->layers; l++) {
        nn_rows outputs = l + 1 < packing->layers ? layers[l + 1].inputs : layers[l].deltas;
        pass->outputs[l] = rows_from(packing, outputs, row).data;
        pass->deltas[l] = rows_from(packing, layers[l].deltas, row).data;
    }
}

static void publish(const nn_replicated *self, nn_rows all, const nn_step_rows *own)
{
    nn_copies_publish(&self->training.shared, rows_from(&self->packing, all, own->row).data,
                      nn_replicated_size(self, own->count * all.stride));
}

static double learn(nn_replicated *self, const nn_step_rows *rows)
{
    const shared_layer *layers = self->training.own;
    nn_pass *pass = self->training.pass;
    bool backward = !rows->run->error_only;
    double loss = 0;
    nn_pass_begin(pass);
    for (size_t done = 0; done < rows->count; done += pass->capacity) {
        lend_rows(layers, pass, rows->row + done);
        nn_tile t = nn_pass_load(pass, rows->run, rows->first + done, rows->first + rows->count);
        loss += nn_pass_loss(pass, &t, rows->scale);
        if (backward)
            nn_pass_backward(pass, &t, done == 0, NULL);
    }
    nn_pass_charge(pass, rows->count, backward);
    for (size_t l = 0; backward && l < self->packing.layers; l++) {
        publish(self, layers[l].inputs, rows);
        publish(self, layers[l].deltas, rows);
    }
    return loss;
}

static void collect(const nn_replicated *self, size_t first, size_t limit, void *buffer,
                    nn_slice *piece)
{
    const nn_packing *packing = &self->packing;
    size_t l = 0, panel = packing->kernels->panel;
    while (l + 1 < packing->layers && packing->layer[l + 1].offset <= first)
        l++;
    const nn_packed_layer *layer = &packing->layer[l];
    const shared_layer *shared = (const shared_layer *)self->training.own + l;
    size_t within = first - layer->offset, row = within % layer->panel_size / panel;
    nn_patch patch = {l, row, layer->inputs + 1 - row, within / layer->panel_size * panel, panel};
    if (patch.rows * panel > limit) { /* a slice may begin and end inside a panel */
        patch.rows = limit / panel;
    } else if (row == 0) {
        size_t panels = nn_least(limit / layer->panel_size, shared->panels);
        patch.units = nn_least(panels * panel, layer->padded - patch.unit);
    }
    nn_patch_gradient(self->training.pass, &patch, self->training.pending, shared->inputs,
                      shared->deltas.data, false, buffer);
    piece->count = patch.rows * patch.units;
    piece->gradient = buffer;
}

const nn_step_strategy nn_step_shared_batch = {
    .name = "shared-batch",
    .applicable = applicable,
    .pays = pays,
    .borrows_rows = true,
    .prepare = prepare,
    .learn = learn,
    .collect = collect,
};
