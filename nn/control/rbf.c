#include "nn/control/control_impl.h"

enum { DEFAULT_PER_AXIS = 3, MAX_UNITS = 1 << 24, WORTH_A_KERNEL = 16 };
static const double SPACINGS_PER_WIDTH = 1.5;

/* ---- Making a net ---- */

static arch_status plan_lattice(nn_rbf *net, const nn_rbf_options *options)
{
    net->per_axis = options->per_axis ? options->per_axis : DEFAULT_PER_AXIS;
    if (net->per_axis < 2)
        return ARCH_FAIL(ARCH_EINVAL, "a lattice needs at least 2 centers per axis");
    net->units = 1;
    for (size_t i = 0; i < net->inputs; i++) {
        if (net->per_axis > MAX_UNITS / net->units)
            return ARCH_FAIL(
                ARCH_EINVAL,
                "%zu centers on each of %zu axes are over %d: list the centers instead",
                net->per_axis, net->inputs, MAX_UNITS);
        net->units *= net->per_axis;
    }
    if (net->width == 0)
        net->width = SPACINGS_PER_WIDTH * 2 / (double)(net->per_axis - 1);
    return ARCH_OK;
}

static arch_status plan_list(nn_rbf *net, const nn_rbf_options *options)
{
    net->units = options->center_count;
    if (!options->centers || !net->units || net->units > MAX_UNITS || options->per_axis)
        return ARCH_FAIL(ARCH_EINVAL, "a list takes 1 to %d centers, their count, and no per_axis",
                         MAX_UNITS);
    for (size_t i = 0; i < net->units * net->inputs; i++)
        if (!isfinite(options->centers[i]))
            return ARCH_FAIL(ARCH_EINVAL, "center %zu is not finite", i / net->inputs);
    return ARCH_OK;
}

static arch_status plan(nn_rbf *net, const nn_rbf_options *options)
{
    if (!net->inputs || !net->outputs)
        return ARCH_FAIL(ARCH_EINVAL, "a net cannot have %zu inputs and %zu outputs", net->inputs,
                         net->outputs);
    bool listed = options->centers || options->center_count;
    ARCH_TRY((listed ? plan_list : plan_lattice)(net, options));
    if (net->width < 0 || !isnormal(net->width * net->width))
        return ARCH_FAIL(ARCH_EINVAL, "the units need a positive width, not %g", net->width);
    arch_node *node = arch_self();
    return spread_kernels_for(node ? arch_node_options(node)->kernel : NULL, ARCH_DOUBLE,
                              &net->kernels);
}

static double lattice_point(const nn_rbf *net, size_t index)
{
    return 2 * (double)index / (double)(net->per_axis - 1) - 1;
}

static void place_centers(nn_rbf *net, const double *list)
{
    for (size_t j = 0; j < net->units; j++)
        for (size_t i = net->inputs, rest = j; i-- > 0;) {
            double *center = &net->centers[i * net->units + j];
            if (list) {
                *center = list[j * net->inputs + i];
            } else {
                *center = lattice_point(net, rest % net->per_axis);
                rest /= net->per_axis;
            }
        }
}

arch_status nn_rbf_create(size_t inputs, size_t outputs, const nn_rbf_options *options,
                          nn_rbf **out)
{
    ARCH_REQUIRE(out);
    *out = NULL;
    nn_rbf_options given = options ? *options : (nn_rbf_options){0};
    nn_rbf planned = {.inputs = inputs, .outputs = outputs, .width = given.width};
    ARCH_TRY(plan(&planned, &given));

    arch_node *node = arch_self();
    nn_rbf *net = arch_alloc(node, 1, sizeof *net);
    if (!net)
        return ARCH_ENOMEM;
    *net = planned;
    net->weights = arch_alloc(node, outputs, (net->units + 1) * sizeof(double));
    net->centers = arch_alloc(node, inputs, net->units * sizeof(double));
    net->work = arch_alloc(node, net->units + inputs * net->per_axis, sizeof(double));
    if (!net->weights || !net->centers || !net->work) {
        nn_rbf_destroy(net);
        return ARCH_ENOMEM;
    }
    place_centers(net, given.centers);
    *out = net;
    return ARCH_OK;
}

void nn_rbf_destroy(nn_rbf *net)
{
    if (!net)
        return;
    arch_free(net->weights);
    arch_free(net->centers);
    arch_free(net->work);
    arch_free(net);
}

size_t nn_rbf_units(const nn_rbf *net)
{
    ARCH_REQUIRE(net);
    return net->units;
}

double *nn_rbf_weights(nn_rbf *net)
{
    ARCH_REQUIRE(net);
    return net->weights;
}

size_t nn_rbf_weight_count(const nn_rbf *net)
{
    ARCH_REQUIRE(net);
    return net->outputs * (net->units + 1);
}

void nn_rbf_randomize(nn_rbf *net, uint64_t seed, double bound)
{
    uint64_t key = spread_random_key(seed, 0);
    for (size_t i = 0, count = nn_rbf_weight_count(net); i < count; i++)
        net->weights[i] = bound * (2 * spread_random_uniform(key, i) - 1);
}

/* ---- The passes ---- */

/* A unit is exp(falloff * distance^2). */
static double falloff(const nn_rbf *net)
{
    return -0.5 / (net->width * net->width);
}

/* A Gaussian is a product over the axes, so the units of a lattice are an outer product. It grows
 * in place from the last axis, which runs fastest, to the first. The alignment is fixed because,
 * left to the linker, the place of these short loops moves a whole training's time by 8%. */
__attribute__((aligned(64))) static void excite_lattice(nn_rbf *net, const double *x, double *units)
{
    size_t per_axis = net->per_axis;
    const double *points = net->centers + (net->inputs - 1) * net->units;
    double *factors = net->work, scale = falloff(net);
    for (size_t i = 0; i < net->inputs; i++)
        for (size_t p = 0; p < per_axis; p++)
            factors[i * per_axis + p] = scale * (x[i] - points[p]) * (x[i] - points[p]);
    net->kernels->exp(net->inputs * per_axis, factors, 0, factors);

    units[0] = 1;
    for (size_t i = net->inputs, done = 1; i-- > 0; done *= per_axis)
        for (size_t p = per_axis; p-- > 0;) {
            double factor = factors[i * per_axis + p];
            if (done >= WORTH_A_KERNEL)
                net->kernels->affine(done, factor, units, 0, units + p * done);
            else
                for (size_t j = 0; j < done; j++)
                    units[p * done + j] = factor * units[j];
        }
}

static void excite_list(nn_rbf *net, const double *x, double *units)
{
    const spread_kernels *k = net->kernels;
    size_t n = net->units;
    memset(units, 0, n * sizeof *units);
    for (size_t i = 0; i < net->inputs; i++) {
        k->affine(n, 1, net->centers + i * n, -x[i], net->work);
        k->multiply(n, falloff(net), net->work, net->work, net->work);
        k->combine(n, 1, units, 1, net->work, units);
    }
    k->exp(n, units, 0, units);
}

void nn_rbf_forward(nn_rbf *net, const double *x, double *units, double *y)
{
    ARCH_REQUIRE(net);
    size_t n = net->units;
    (net->per_axis ? excite_lattice : excite_list)(net, x, units);
    for (size_t o = 0; o < net->outputs; o++) {
        const double *weights = net->weights + o * (n + 1);
        y[o] = weights[n] + net->kernels->dot(n, weights, units);
    }
    for (size_t o = 0; o < net->outputs; o++)
        y[o] = 1 / (1 + exp(-y[o]));
}

void nn_rbf_backward(nn_rbf *net, const double *x, const double *units, const double *y,
                     const double *by_y, double *gradient, double *by_x)
{
    ARCH_REQUIRE(net);
    const spread_kernels *k = net->kernels;
    size_t n = net->units;
    double *by_exponent = net->work;
    memset(by_exponent, 0, n * sizeof *by_exponent);
    for (size_t o = 0; o < net->outputs; o++) {
        double delta = by_y[o] * y[o] * (1 - y[o]), *row = gradient + o * (n + 1);
        k->combine(n, 1, row, delta, units, row);
        row[n] += delta;
        k->combine(n, 1, by_exponent, delta, net->weights + o * (n + 1), by_exponent);
    }
    k->multiply(n, 2 * falloff(net), by_exponent, units, by_exponent);
    double total = k->sum(n, by_exponent);
    for (size_t i = 0; i < net->inputs; i++)
        by_x[i] = total * x[i] - k->dot(n, by_exponent, net->centers + i * n);
}

/* It all counts as scalar: on the modelled machines a step is too short to set up vector units. */
arch_work nn_rbf_work(const nn_rbf *net, bool backward)
{
    double inputs = (double)net->inputs, units = (double)net->units;
    double outputs = (double)net->outputs, factors = inputs * (double)net->per_axis;
    if (backward)
        return (arch_work){.scalar_flops = (units + 1) * (4 * outputs + 2 * inputs + 3)};
    double exciting = net->per_axis ? 3 * factors + 1.5 * units : 4 * inputs * units;
    return (arch_work){.scalar_flops = exciting + 2 * outputs * (units + 2),
                       .functions = outputs + (net->per_axis ? factors : units)};
}
