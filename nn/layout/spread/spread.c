/* The spread layout of Adamo and Anguita: activations, deltas and weights are spread matrices, and
 * a step is a sequence of spread BLAS calls. As in their paper, W[l] is inputs x units. */
#include "nn/layout/spread/spread_impl.h"

typedef struct {
    nn_layout base;
    nn_spread_plane planes[NN_PLANE_STATE + NN_MAX_STATES];
    nn_plan plan;
    nn_spread_plane gradient;
    nn_spread_pass training;
} spread_layout;

/* The forward pass alone takes as many rows at a time as give this many activations. */
enum { FORWARD_ELEMENTS = 1 << 22, MIN_FORWARD_ROWS = 256 };

static arch_status plane_create(const nn_design *design, nn_spread_plane *plane)
{
    for (nn_design_tensor t = {0}; nn_design_next_tensor(design, &t);) {
        spread_matrix **out = &plane->tensors[t.index];
        if (t.rank == 1)
            ARCH_TRY(spread_vector_create(arch_self(), t.type, t.units, out));
        else
            ARCH_TRY(spread_matrix_create(arch_self(), t.type, t.columns, t.units, NULL, out));
        spread_sequential_to_parallel_space(*out);
    }
    return ARCH_OK;
}

static void plane_release(nn_spread_plane *plane)
{
    for (size_t t = 0; t < NN_MAX_TENSORS && plane->tensors[t]; t++)
        spread_matrix_destroy(plane->tensors[t]);
    *plane = (nn_spread_plane){0};
}

static arch_status layout_prepare(nn_layout *layout, const nn_plan *plan)
{
    spread_layout *self = (spread_layout *)layout;
    self->plan = *plan;
    layout->strategy = "operators";
    ARCH_TRY(plane_create(layout->design, &self->gradient));
    for (size_t k = 0; k < plan->states; k++)
        ARCH_TRY(plane_create(layout->design, &self->planes[NN_PLANE_STATE + k]));
    ARCH_TRY(nn_spread_pass_create(&self->training, layout, plan->batch,
                                   plan->shuffled ? NN_PASS_BATCHES : NN_PASS_WHOLE));
    if (!plan->shuffled)
        nn_spread_pass_load(&self->training, &plan->patterns);
    return ARCH_OK;
}

static void layout_finish(nn_layout *layout)
{
    spread_layout *self = (spread_layout *)layout;
    nn_spread_pass_release(&self->training);
    for (size_t k = 0; k < NN_MAX_STATES; k++)
        plane_release(&self->planes[NN_PLANE_STATE + k]);
    plane_release(&self->gradient);
}

static double layout_gradient(nn_layout *layout, const nn_batch *batch, double limit,
                              bool *complete)
{
    spread_layout *self = (spread_layout *)layout;
    const nn_spread_plane *net = &self->planes[NN_PLANE_WEIGHTS];
    if (batch->rows)
        nn_spread_pass_select(&self->training, &self->plan.patterns, batch);
    nn_spread_pass_forward(&self->training, net, batch);
    double error = nn_spread_pass_loss(&self->training, batch->class_weights);
    *complete = error < limit || limit == INFINITY;
    if (*complete)
        nn_spread_pass_backward(&self->training, net, batch, &self->gradient);
    return error;
}

/* All planes are spread alike, so an update is local. */
static void layout_update(nn_layout *layout, const nn_update *update, double *sums)
{
    spread_layout *self = (spread_layout *)layout;
    for (size_t i = 0; i < update->sum_count; i++)
        sums[i] = 0;

    for (nn_design_tensor t = {0}; nn_design_next_tensor(layout->design, &t);) {
        spread_block block = spread_matrix_local(self->planes[NN_PLANE_WEIGHTS].tensors[t.index]);
        nn_slice slice = {
            .kernels = layout->kernels,
            .count = block.rows * block.columns,
            .weights = block.data,
            .gradient = spread_matrix_local(self->gradient.tensors[t.index]).data,
        };
        for (size_t k = 0; k < self->plan.states; k++)
            slice.state[k] =
                spread_matrix_local(self->planes[NN_PLANE_STATE + k].tensors[t.index]).data;
        if (slice.count)
            nn_update_apply(update, &slice, sums);
    }
    if (update->sum_count)
        arch_allreduce(nn_world(), sums, sums, update->sum_count, arch_sum(ARCH_DOUBLE));
}

/* Views the same rows of the inputs, the targets and the outputs, as far as those exist. */
static arch_status view_rows(const spread_matrix *const whole[3], size_t first, size_t rows,
                             spread_matrix **views[3])
{
    for (size_t i = 0; i < 3; i++)
        if (whole[i])
            ARCH_TRY(spread_matrix_view(whole[i], first, 0, rows, spread_matrix_columns(whole[i]),
                                        views[i]));
    return ARCH_OK;
}

/* Takes some rows through pass, and adds their E, times their number, to *total. */
static arch_status forward_rows(spread_layout *self, nn_spread_pass *pass,
                                const nn_patterns *patterns, size_t first, size_t rows,
                                const double *class_weights, spread_matrix *outputs, double *total)
{
    spread_matrix *x = NULL, *t = NULL, *y = NULL;
    const spread_matrix *whole[] = {patterns->inputs, patterns->targets, outputs};
    spread_matrix **views[] = {&x, &t, &y};
    arch_status status = arch_agree(nn_world(), view_rows(whole, first, rows, views));
    if (status == ARCH_OK) {
        nn_spread_pass_load(pass, &(nn_patterns){x, t, .count = rows});
        nn_spread_pass_forward(pass, &self->planes[NN_PLANE_WEIGHTS], &(nn_batch){.count = rows});
        if (y)
            spread_copy(y, pass->units[self->base.design->layers]);
        if (t)
            *total += nn_spread_pass_loss(pass, class_weights) * (double)rows;
    }
    spread_matrix_destroy(y);
    spread_matrix_destroy(t);
    spread_matrix_destroy(x);
    return status;
}

static void activate_outputs(const nn_layout *layout, spread_matrix *outputs)
{
    spread_block block = spread_matrix_local(outputs);
    spread_unit unit = nn_design_unit(layout->design, layout->design->layers - 1);
    for (size_t i = 0; i < block.rows; i++) {
        void *row = nn_block_row(layout->design->type, block, i);
        layout->kernels->activate(unit, block.columns, row, row);
    }
}

static arch_status layout_forward(nn_layout *layout, const nn_patterns *patterns,
                                  const double *class_weights, spread_matrix *outputs,
                                  double *error)
{
    size_t most = FORWARD_ELEMENTS / nn_design_units(layout->design) + MIN_FORWARD_ROWS;
    most = nn_least(most, patterns->count);

    nn_spread_pass pass;
    double total = 0;
    arch_status status = nn_spread_pass_create(&pass, layout, most, NN_PASS_FORWARD);
    for (size_t first = 0; first < patterns->count && status == ARCH_OK; first += most) {
        size_t rows = nn_least(most, patterns->count - first);
        status = forward_rows((spread_layout *)layout, &pass, patterns, first, rows, class_weights,
                              outputs, &total);
    }
    nn_spread_pass_release(&pass);
    if (status == ARCH_OK && outputs)
        activate_outputs(layout, outputs);
    if (patterns->targets)
        *error = total / (double)patterns->count;
    return status;
}

/* A part lies transposed in a matrix, as a patch of whole columns, or in a vector as a patch of its
 * one column. Node 0 moves it through stage. */
static void move_part(const spread_layout *self, int plane, const nn_part *part, void *values,
                      void *stage, bool writing)
{
    spread_matrix *matrix = self->planes[plane].tensors[part->tensor.index];
    bool vector = part->tensor.rank == 1;
    size_t row = vector ? part->first : 0, rows = vector ? part->units : part->tensor.columns;
    size_t column = vector ? 0 : part->first, columns = vector ? 1 : part->units;
    if (writing) {
        self->base.kernels->transpose(columns, rows, values, rows, stage, columns);
        spread_matrix_put_patch(matrix, row, column, rows, columns, stage, columns);
    } else {
        spread_matrix_get_patch(matrix, row, column, rows, columns, stage, columns);
        self->base.kernels->transpose(rows, columns, stage, columns, values, rows);
    }
}

/* Agreeing on the allocation also ends the other nodes' use of the matrix. */
static arch_status transfer(nn_layout *layout, int plane, const nn_part *part, void *values,
                            bool writing)
{
    void *stage =
        nn_alloc_everywhere(nn_is_root() ? part->count : 0, layout->kernels->element_size);
    if (!stage)
        return ARCH_ENOMEM;
    if (nn_is_root())
        move_part((spread_layout *)layout, plane, part, values, stage, writing);
    arch_barrier(nn_world());
    arch_free(stage);
    return ARCH_OK;
}

static void layout_destroy(nn_layout *layout)
{
    spread_layout *self = (spread_layout *)layout;
    plane_release(&self->planes[NN_PLANE_WEIGHTS]);
    arch_free(self);
}

static const nn_layout_ops spread_ops = {
    .prepare = layout_prepare,
    .gradient = layout_gradient,
    .update = layout_update,
    .sweep = nn_layout_sweep,
    .finish = layout_finish,
    .forward = layout_forward,
    .transfer = transfer,
    .destroy = layout_destroy,
};

static arch_status create(const nn_design *design, const spread_kernels *kernels, nn_layout **out)
{
    spread_layout *self = nn_alloc_everywhere(1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    self->base = (nn_layout){&spread_ops, design, .kernels = kernels};
    *out = &self->base;
    return plane_create(design, &self->planes[NN_PLANE_WEIGHTS]);
}

static arch_status supports(const nn_design *design, const nn_demand *demand)
{
    (void)design;
    if (demand->weighted)
        return ARCH_FAIL(ARCH_EINVAL, "row weights need the replicated layout, not spread");
    if (demand->fixed16)
        return ARCH_FAIL(ARCH_EINVAL, "fixed16 needs the replicated layout, not spread");
    if (!demand->node_planes)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL,
                     "%s copies the net to every node, so it needs the replicated layout, not "
                     "spread",
                     demand->method);
}

/* The weights, the gradient and the states, and each unit's output and delta for a batch. */
static double bytes(const nn_design *design, const spread_kernels *kernels, const nn_demand *demand,
                    int processes)
{
    (void)processes;
    double planes = (2 + (double)demand->states) * (double)nn_design_parameters(design);
    double units = 2 * (double)nn_design_units(design) * fmax(1, (double)demand->batch);
    return (planes + units) * (double)kernels->element_size;
}

const nn_layout_class nn_spread_layout = {.supports = supports, .bytes = bytes, .create = create};
