#include "nn/layout/spread/spread_impl.h"

/* With this many rows a node, it pays to keep the patterns in place and move only weights. */
enum { MANY_ROWS = 32 };

/* Otherwise the activations lie over the grid, as the paper has them. */
static spread_distribution choose_distribution(size_t rows)
{
    return rows / MANY_ROWS >= (size_t)arch_node_count(arch_self()) ? SPREAD_ROWS : SPREAD_GRID;
}

/* Makes a matrix with a column for each of the units[l]. */
static arch_status create_matrix(const nn_spread_pass *pass, size_t l, spread_distribution how,
                                 spread_matrix **out)
{
    const nn_design *design = pass->layout->design;
    return spread_matrix_create(arch_self(), design->type, pass->rows, design->widths[l],
                                &(spread_options){.distribution = how}, out);
}

arch_status nn_spread_pass_create(nn_spread_pass *pass, const nn_layout *layout, size_t rows,
                                  nn_spread_pass_use use)
{
    size_t last = layout->design->layers;
    spread_distribution inner = choose_distribution(rows);
    *pass = (nn_spread_pass){.layout = layout, .rows = rows};

    /* The loss needs whole rows, for softmax and to tell a pattern's class. */
    ARCH_TRY(create_matrix(pass, last, SPREAD_ROWS, &pass->units[last]));
    ARCH_TRY(create_matrix(pass, last, SPREAD_ROWS, &pass->targets));
    if (use == NN_PASS_BATCHES || inner != SPREAD_ROWS)
        ARCH_TRY(create_matrix(pass, 0, inner, &pass->units[0]));
    for (size_t l = 1; l < last; l++) {
        ARCH_TRY(create_matrix(pass, l, inner, &pass->units[l]));
        if (use != NN_PASS_FORWARD)
            ARCH_TRY(create_matrix(pass, l, inner, &pass->deltas[l]));
    }
    return ARCH_OK;
}

void nn_spread_pass_release(nn_spread_pass *pass)
{
    for (size_t l = 0; pass->layout && l <= pass->layout->design->layers; l++) {
        spread_matrix_destroy(pass->units[l]);
        spread_matrix_destroy(pass->deltas[l]);
    }
    spread_matrix_destroy(pass->targets);
    *pass = (nn_spread_pass){0};
}

static void reshape(spread_matrix *a, size_t rows)
{
    /* No pass grows beyond its first size, so the memory is there. */
    if (a && spread_matrix_on(a, rows, spread_matrix_columns(a)) != ARCH_OK)
        arch_abort(arch_error_status(), "%s", arch_error_message());
}

static void set_rows(nn_spread_pass *pass, size_t rows)
{
    if (rows == pass->rows)
        return;
    for (size_t l = 0; l <= pass->layout->design->layers; l++) {
        reshape(pass->units[l], rows);
        reshape(pass->deltas[l], rows);
    }
    reshape(pass->targets, rows);
    pass->rows = rows;
}

void nn_spread_pass_load(nn_spread_pass *pass, const nn_patterns *patterns)
{
    set_rows(pass, patterns->count);
    pass->inputs = pass->units[0] ? pass->units[0] : patterns->inputs;
    if (pass->units[0])
        spread_copy(pass->units[0], patterns->inputs);
    if (patterns->targets)
        spread_copy(pass->targets, patterns->targets);
}

void nn_spread_pass_select(nn_spread_pass *pass, const nn_patterns *patterns, const nn_batch *batch)
{
    set_rows(pass, batch->count);
    pass->inputs = pass->units[0];
    spread_select_rows(pass->units[0], patterns->inputs, batch->rows);
    spread_select_rows(pass->targets, patterns->targets, batch->rows);
}

/* Applies to a, which is shaped like the units that layer feeds, the batch's dropout for them. */
static void drop(const nn_layout *layout, const nn_batch *batch, size_t layer, spread_matrix *a)
{
    spread_block block = spread_matrix_local(a);
    for (size_t i = 0; block.data && i < block.rows; i++) {
        size_t position = spread_matrix_global_row(a, i);
        size_t row = batch->rows ? batch->rows[position] : position;
        layout->kernels->drop(nn_dropout_key(batch->seed, batch->step, layer, row), batch->dropout,
                              spread_matrix_global_column(a, 0), block.columns,
                              nn_block_row(layout->design->type, block, i));
    }
}

static const spread_matrix *inputs_of(const nn_spread_pass *pass, size_t layer)
{
    return layer == 0 ? pass->inputs : pass->units[layer];
}

static spread_matrix *weights_of(const nn_spread_plane *plane, size_t layer)
{
    return plane->tensors[2 * layer];
}

static spread_vector *biases_of(const nn_spread_plane *plane, size_t layer)
{
    return plane->tensors[2 * layer + 1];
}

void nn_spread_pass_forward(nn_spread_pass *pass, const nn_spread_plane *net, const nn_batch *batch)
{
    const nn_layout *layout = pass->layout;
    for (size_t l = 0; l < layout->design->layers; l++) {
        spread_matrix *s = pass->units[l + 1];
        spread_expand(s, SPREAD_VERTICAL, biases_of(net, l));
        spread_gemm(s, 1, s, 1, SPREAD_PLAIN, inputs_of(pass, l), SPREAD_PLAIN, weights_of(net, l));
        if (l + 1 == layout->design->layers)
            break;

        spread_block block = spread_matrix_local(s);
        layout->kernels->activate(nn_design_unit(layout->design, l), block.rows * block.columns,
                                  block.data, block.data);
        if (batch->dropout > 0)
            drop(layout, batch, l, s);
    }
}

double nn_spread_pass_loss(nn_spread_pass *pass, const double *class_weights)
{
    enum { RUN = 256 };
    const nn_design *design = pass->layout->design;
    spread_block sums = spread_matrix_local(pass->units[design->layers]);
    spread_block targets = spread_matrix_local(pass->targets);
    double terms = nn_loss_divisor(design, pass->rows);
    spread_loss_kernel *kernel = nn_loss_class_of(design->loss)->kernel(pass->layout->kernels);

    union {
        float floats[RUN];
        double doubles[RUN];
    } weights;
    spread_loss loss = {
        .unit = nn_design_unit(design, design->layers - 1),
        .type = design->type,
        .columns = nn_design_outputs(design),
        .sums_stride = sums.stride,
        .targets_stride = targets.stride,
        .weights = class_weights ? &weights : NULL,
        .scale = 1 / terms,
        .levels = design->quantiles.levels,
        .level_count = design->quantiles.count,
    };
    double total = 0;
    for (size_t first = 0; first < sums.rows; first += RUN) {
        loss.rows = nn_least(RUN, sums.rows - first);
        loss.sums = nn_block_row(design->type, sums, first);
        loss.targets = nn_block_row(design->type, targets, first);
        for (size_t i = 0; class_weights && i < loss.rows; i++)
            spread_store(design->type, &weights, i,
                         class_weights[nn_block_class(design->type, targets, first + i)]);
        total += kernel(&loss);
    }
    arch_allreduce(nn_world(), &total, &total, 1, arch_sum(ARCH_DOUBLE));
    return total / terms;
}

/* Turns dE/dS for hidden layer l into the deltas of its sums. S is not needed afterwards. */
static void derive(nn_spread_pass *pass, const nn_batch *batch, size_t l)
{
    const nn_layout *layout = pass->layout;
    if (batch->dropout > 0) {
        drop(layout, batch, l - 1, pass->deltas[l]);
        spread_scale(pass->units[l], 1 - batch->dropout, pass->units[l]);
    }
    spread_block s = spread_matrix_local(pass->units[l]);
    layout->kernels->derive(nn_design_unit(layout->design, l - 1), s.rows * s.columns, s.data,
                            spread_matrix_local(pass->deltas[l]).data);
}

void nn_spread_pass_backward(nn_spread_pass *pass, const nn_spread_plane *net,
                             const nn_batch *batch, const nn_spread_plane *gradient)
{
    size_t layers = pass->layout->design->layers;
    const spread_matrix *d = pass->units[layers];
    for (size_t l = layers; l-- > 0; d = pass->deltas[l]) {
        spread_gemm(weights_of(gradient, l), 0, NULL, 1, SPREAD_TRANSPOSED, inputs_of(pass, l),
                    SPREAD_PLAIN, d);
        spread_reduce(biases_of(gradient, l), SPREAD_VERTICAL, d);
        if (l > 0) {
            spread_gemm(pass->deltas[l], 0, NULL, 1, SPREAD_PLAIN, d, SPREAD_TRANSPOSED,
                        weights_of(net, l));
            derive(pass, batch, l);
        }
    }
}
