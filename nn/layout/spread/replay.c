#include "nn/layout/spread/spread_impl.h"

#include "nn/base/base_impl.h"

/* ---- The listing of Adamo and Anguita, an operator a line ---- */

/* S[l], and the deltas that go with it. The on-line version has vectors in their place. */
static nn_shape units(const nn_design *design, size_t rows, size_t l)
{
    return (nn_shape){rows, design->widths[l], design->type, rows == 1};
}

static nn_shape weights(const nn_design *design, size_t l)
{
    return (nn_shape){design->widths[l], design->widths[l + 1], design->type, false};
}

static nn_shape biases(const nn_design *design, size_t l)
{
    return units(design, 1, l + 1);
}

/* The constructor takes every object to parallel space. */
static void charge_constructor(const nn_design *design, size_t patterns, size_t rows)
{
    nn_cost_move(units(design, patterns, 0));
    for (size_t l = 0; l < design->layers; l++) {
        nn_cost_move(units(design, rows, l + 1)); /* S */
        nn_cost_move(units(design, rows, l + 1)); /* D */
        for (int copy = 0; copy < 3; copy++) {    /* the values, and two steps */
            nn_cost_move(weights(design, l));
            nn_cost_move(biases(design, l));
        }
    }
    nn_cost_move(units(design, patterns, design->layers)); /* the targets */
    nn_cost_move(units(design, rows, design->layers));     /* aux */
}

static void charge_forward(const nn_design *design, size_t rows, bool dropout)
{
    for (size_t l = 0; l < design->layers; l++) {
        bool hidden = l + 1 < design->layers;
        nn_activation activation = hidden ? design->activation : design->output_activation;
        nn_shape s = units(design, rows, l + 1);
        nn_cost_expand(s);
        nn_cost_product(SPREAD_PLAIN, units(design, rows, l), SPREAD_PLAIN, weights(design, l));
        if (activation == NN_RELU)
            nn_cost_elementwise(s, 1);
        else if (activation != NN_LINEAR)
            nn_cost_tanh(s);
        if (hidden && dropout)
            nn_cost_elementwise(s, 1);
    }
    nn_cost_elementwise(units(design, rows, design->layers), 1); /* D = T - S */
    nn_cost_norm(units(design, rows, design->layers));
}

static void charge_derivative(nn_shape d)
{
    nn_cost_elementwise(d, 1); /* aux = S * S */
    nn_cost_elementwise(d, 1); /* aux = 1 - aux */
    nn_cost_elementwise(d, 1); /* D = D * aux */
}

static void charge_backward(const nn_design *design, size_t rows)
{
    charge_derivative(units(design, rows, design->layers));
    nn_cost_elementwise(units(design, rows, design->layers), 1); /* D = u D */
    for (size_t l = design->layers - 1; l > 0; l--) {
        nn_cost_product(SPREAD_PLAIN, units(design, rows, l + 1), SPREAD_TRANSPOSED,
                        weights(design, l));
        charge_derivative(units(design, rows, l));
    }
    for (size_t l = 0; l < design->layers; l++) {
        nn_shape d = units(design, rows, l + 1);
        nn_cost_product(SPREAD_TRANSPOSED, units(design, rows, l), SPREAD_PLAIN, d); /* DW */
        nn_cost_reduce(d);
        nn_cost_elementwise(biases(design, l), 3); /* DB = alpha DB + eta DB' */
    }
}

static void charge_gradient(const nn_design *design, const nn_batch *batch, bool shuffled,
                            bool complete)
{
    if (shuffled) {
        nn_cost_select(units(design, batch->count, 0));
        nn_cost_select(units(design, batch->count, design->layers));
    }
    charge_forward(design, batch->count, batch->dropout > 0);
    if (complete)
        charge_backward(design, batch->count);
}

/* Adds the step or, after a rejection, takes it away. */
static void charge_update(const nn_design *design)
{
    for (size_t l = 0; l < design->layers; l++) {
        nn_cost_elementwise(weights(design, l), 1);
        nn_cost_elementwise(biases(design, l), 1);
    }
}

/* What the clocks see of arithmetic: all wait for the last. Returns the time. */
static double skip_arithmetic(void)
{
    arch_clock_stop(arch_self());
    arch_clock_start(arch_self());
    return arch_clock(arch_self());
}

double nn_modelled_step_seconds(const nn_design *design, size_t rows, bool shuffled)
{
    double start = skip_arithmetic();
    charge_gradient(design, &(nn_batch){.count = rows}, shuffled, true);
    skip_arithmetic();
    charge_update(design);
    return skip_arithmetic() - start;
}

/* ---- The layout ---- */

typedef struct {
    nn_layout base;
    nn_layout *inner;
} modelled_layout;
_Static_assert(offsetof(modelled_layout, base) == 0, "base comes first");

static nn_layout *inner_of(const nn_layout *layout)
{
    return ((const modelled_layout *)layout)->inner;
}

static arch_status modelled_prepare(nn_layout *layout, const nn_plan *plan)
{
    arch_clock_stop(arch_self());
    arch_status status = inner_of(layout)->ops->prepare(inner_of(layout), plan);
    arch_clock_start(arch_self());
    layout->strategy = inner_of(layout)->strategy;
    charge_constructor(layout->design, plan->patterns.count, plan->batch);
    return status;
}

static double modelled_gradient(nn_layout *layout, const nn_batch *batch, double limit,
                                bool *complete)
{
    arch_clock_stop(arch_self());
    double error = inner_of(layout)->ops->gradient(inner_of(layout), batch, limit, complete);
    arch_clock_start(arch_self());
    charge_gradient(layout->design, batch, batch->rows != NULL, *complete);
    return error;
}

static void modelled_update(nn_layout *layout, const nn_update *update, double *sums)
{
    arch_clock_stop(arch_self());
    inner_of(layout)->ops->update(inner_of(layout), update, sums);
    arch_clock_start(arch_self());
    charge_update(layout->design);
}

static arch_status modelled_forward(nn_layout *layout, const nn_patterns *patterns,
                                    const double *class_weights, spread_matrix *outputs,
                                    double *error)
{
    nn_layout *inner = inner_of(layout);
    arch_clock_stop(arch_self());
    arch_status status = inner->ops->forward(inner, patterns, class_weights, outputs, error);
    arch_clock_start(arch_self());
    if (patterns->count)
        charge_forward(layout->design, patterns->count, false);
    return status;
}

static void modelled_finish(nn_layout *layout)
{
    inner_of(layout)->ops->finish(inner_of(layout));
}

static arch_status modelled_transfer(nn_layout *layout, int plane, const nn_part *part,
                                     void *values, bool writing)
{
    return inner_of(layout)->ops->transfer(inner_of(layout), plane, part, values, writing);
}

static void modelled_destroy(nn_layout *layout)
{
    inner_of(layout)->ops->destroy(inner_of(layout));
    arch_free(layout);
}

static const nn_layout_ops modelled_ops = {
    .prepare = modelled_prepare,
    .gradient = modelled_gradient,
    .update = modelled_update,
    .sweep = nn_layout_sweep,
    .finish = modelled_finish,
    .forward = modelled_forward,
    .transfer = modelled_transfer,
    .destroy = modelled_destroy,
};

arch_status nn_modelled_layout_create(nn_layout *inner, nn_layout **out)
{
    *out = NULL;
    modelled_layout *self = nn_alloc_everywhere(1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    *self = (modelled_layout){{&modelled_ops, inner->design, .kernels = inner->kernels}, inner};
    *out = &self->base;
    return ARCH_OK;
}
