/* On-line learning. It does a few operations per weight, so its speed is that of the caches: the
 * backward pass, the gradient and the update share one visit to each weight. */

/* Flushing the velocity in every step would double the arithmetic. A negligible value takes
 * longer than this to decay into a denormal. */
enum { FLUSH_PERIOD = 32 };

typedef struct {
    vec delta[PANEL_VECTORS], push[PANEL_VECTORS]; /* push = -rate delta */
    vec momentum, decay;
    real *weights, *velocity;
} online_panel;

typedef struct {
    vec before[PANEL_VECTORS], after[PANEL_VECTORS];
} online_row;

/* Updates the weights from one input to a panel's units. */
SPECIALISED online_row learn_row(const online_panel *panel, size_t row, real x)
{
    online_row weights;
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        size_t at = row * PANEL + v * LANES;
        weights.before[v] = vec_load(panel->weights + at);
        vec change = vec_fma(panel->decay, weights.before[v], panel->push[v] * vec_set(x));
        change = vec_fma(panel->momentum, vec_load(panel->velocity + at), change);
        weights.after[v] = weights.before[v] + change;
        vec_store(panel->velocity + at, change);
        vec_store(panel->weights + at, weights.after[v]);
    }
    return weights;
}

/* The lanes of the result add up to what the row passes back. */
SPECIALISED vec learn_row_and_back(const online_panel *panel, size_t row, real x)
{
    online_row weights = learn_row(panel, row, x);
    vec back = weights.before[0] * panel->delta[0];
    UNROLLED
    for (size_t v = 1; v < PANEL_VECTORS; v++)
        back = vec_fma(weights.before[v], panel->delta[v], back);
    return back;
}

/* LANES rows at a time, so that a transposition adds up all their lanes at once. */
SPECIALISED void learn_and_go_back(const online_panel *panel, size_t inputs, const real *x,
                                   real *back)
{
    size_t i = 0;
    for (; i + LANES <= inputs; i += LANES) {
        vec sums[LANES], total = vec_load(back + i);
        UNROLLED
        for (size_t r = 0; r < LANES; r++)
            sums[r] = learn_row_and_back(panel, i + r, x[i + r]);
        vec_transpose(sums);
        UNROLLED
        for (size_t r = 0; r < LANES; r++)
            total += sums[r];
        vec_store(back + i, total);
    }
    for (; i < inputs; i++)
        back[i] += vec_total(learn_row_and_back(panel, i, x[i]));
    learn_row(panel, inputs, 1);
}

/* Sums in the order of `product`, so that a pattern has the same bits with and without this. */
SPECIALISED void learn_and_go_on(const online_panel *panel, size_t inputs, const real *x,
                                 const real *next_x, real *next_sums)
{
    online_row sums = learn_row(panel, inputs, 1);
    for (size_t i = 0; i < inputs; i++) {
        online_row weights = learn_row(panel, i, x[i]);
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums.after[v] = vec_fma(vec_set(next_x[i]), weights.after[v], sums.after[v]);
    }
    UNROLLED
    for (size_t v = 0; v < PANEL_VECTORS; v++)
        vec_store(next_sums + v * LANES, sums.after[v]);
}

/* The forward pass leaves the last panels in the cache, so this begins with them. */
static void learn(const spread_online *layer, const spread_update *rule)
{
    size_t inputs = layer->inputs, size = (inputs + 1) * PANEL;
    online_panel panel = {.momentum = vec_set((real)rule->momentum),
                          .decay = vec_set((real)(-rule->rate * rule->decay))};
    if (layer->back)
        memset(layer->back, 0, inputs * sizeof(real));
    for (size_t j = pieces(layer->units, PANEL); j-- > 0;) {
        real unwanted[PANEL];
        panel.weights = (real *)layer->weights + j * size;
        panel.velocity = (real *)layer->velocity + j * size;
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            panel.delta[v] = vec_load((const real *)layer->delta + j * PANEL + v * LANES);
            panel.push[v] = panel.delta[v] * vec_set((real)-rule->rate);
        }
        if (layer->back)
            learn_and_go_back(&panel, inputs, layer->x, layer->back);
        else
            learn_and_go_on(&panel, inputs, layer->x, layer->next_x ? layer->next_x : layer->x,
                            layer->next_x ? (real *)layer->next_sums + j * PANEL : unwanted);
        for (size_t i = 0; rule->step % FLUSH_PERIOD == 0 && i < size; i += LANES)
            vec_store(panel.velocity + i, vec_flush(vec_load(panel.velocity + i), NEGLIGIBLE));
    }
}
