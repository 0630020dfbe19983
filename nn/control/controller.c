/* Making a controller; its cells, and its feedback law. */
#include "nn/control/control_impl.h"

enum { MAX_CELLS = 1 << 30, MAX_STEPS = 1 << 30 };
static const double FIRST_WEIGHTS = 0.1;

static arch_status resolve_number(double *value, double usual, const char *name)
{
    if (*value == 0)
        *value = usual;
    if (*value > 0 && isfinite(*value))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "%s must be positive and finite, not %g", name, *value);
}

static arch_status resolve_options(nn_controller_options *o)
{
    o->max_steps = o->max_steps ? o->max_steps : 300;
    o->hold = o->hold ? o->hold : 20;
    if (o->max_steps > MAX_STEPS)
        return ARCH_FAIL(ARCH_EINVAL, "max_steps is %zu, over %d", o->max_steps, MAX_STEPS);
    if (o->hold > o->max_steps)
        return ARCH_FAIL(ARCH_EINVAL, "nothing can hold for %zu steps when max_steps is %zu",
                         o->hold, o->max_steps);
    ARCH_TRY(resolve_number(&o->time_step, 0.1, "time_step"));
    ARCH_TRY(resolve_number(&o->tolerance, 0.01, "tolerance"));
    return resolve_number(&o->escape, 4, "escape");
}

static arch_status adopt_ranges(nn_controller *self)
{
    nn_plant *plant = &self->plant;
    size_t length = nn_point_length(plant);
    self->ranges = arch_alloc(arch_self(), length + plant->controls, sizeof *self->ranges);
    if (!self->ranges)
        return ARCH_ENOMEM;
    plant->region = memcpy(self->ranges, plant->region, length * sizeof(nn_range));
    plant->limits =
        memcpy(self->ranges + length, plant->limits, plant->controls * sizeof(nn_range));

    self->cells = 1;
    for (size_t i = 0; i < length; i++) {
        nn_range *range = &self->ranges[i];
        range->cells = range->cells ? range->cells : 1;
        if (range->cells > MAX_CELLS / self->cells)
            return ARCH_FAIL(ARCH_EINVAL, "the plant's region has over %d cells", MAX_CELLS);
        self->cells *= range->cells;
        if (i < plant->states && fmax(-range->low, range->high) > self->options.escape)
            return ARCH_FAIL(ARCH_EINVAL,
                             "state %zu starts in %g to %g, beyond escape, which is %g", i,
                             range->low, range->high, self->options.escape);
    }
    return ARCH_OK;
}

static arch_status allocate_workspace(nn_controller *self)
{
    arch_node *node = arch_self();
    size_t states = self->plant.states, controls = self->plant.controls;
    size_t length = nn_point_length(&self->plant);
    self->frame_length = 2 * length + self->net->units + 2 * controls;
    self->tape = arch_alloc(node, self->options.max_steps + 1, self->frame_length * sizeof(double));
    self->recent = arch_alloc(node, NN_ORDER * states, sizeof(double));
    self->work = arch_alloc(node, 2 * states + length + controls, sizeof(double));
    self->probe = arch_alloc(node, length + controls + 2 * states, sizeof(double));
    self->start = arch_alloc(node, length, sizeof(double));
    bool complete = self->tape && self->recent && self->work && self->probe && self->start;
    return complete ? ARCH_OK : ARCH_ENOMEM;
}

static arch_status prepare(nn_controller *self)
{
    const nn_plant *plant = &self->plant;
    ARCH_TRY(nn_plant_check(plant));
    ARCH_TRY(resolve_options(&self->options));
    ARCH_TRY(adopt_ranges(self));
    ARCH_TRY(
        nn_rbf_create(nn_point_length(plant), plant->controls, &self->options.net, &self->net));
    nn_rbf_randomize(self->net, self->options.seed, FIRST_WEIGHTS);
    return allocate_workspace(self);
}

arch_status nn_controller_create(const nn_plant *plant, const nn_controller_options *options,
                                 nn_controller **out)
{
    ARCH_REQUIRE(plant);
    ARCH_REQUIRE(out);
    *out = NULL;
    nn_controller *self = arch_alloc(arch_self(), 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    self->plant = *plant;
    if (options)
        self->options = *options;

    arch_status status = prepare(self);
    if (status == ARCH_OK)
        *out = self;
    else
        nn_controller_destroy(self);
    return status;
}

void nn_controller_destroy(nn_controller *controller)
{
    if (!controller)
        return;
    nn_rbf_destroy(controller->net);
    arch_free(controller->ranges);
    arch_free(controller->tape);
    arch_free(controller->recent);
    arch_free(controller->work);
    arch_free(controller->probe);
    arch_free(controller->start);
    arch_free(controller);
}

nn_rbf *nn_controller_net(nn_controller *controller)
{
    ARCH_REQUIRE(controller);
    return controller->net;
}

/* ---- Cells ---- */

size_t nn_controller_cells(const nn_controller *controller)
{
    ARCH_REQUIRE(controller);
    return controller->cells;
}

/* Turns point from fractions of a cell's sides into a point of that cell. */
static void place_in_cell(const nn_plant *plant, size_t cell, double *point)
{
    size_t length = nn_point_length(plant);
    for (size_t digit = length; digit-- > 0;) {
        size_t i = (digit + plant->states) % length; /* the parameters lead */
        const nn_range *range = &plant->region[i];
        double side = (range->high - range->low) / (double)range->cells;
        point[i] = range->low + side * ((double)(cell % range->cells) + point[i]);
        cell /= range->cells;
    }
}

void nn_controller_cell_center(const nn_controller *controller, size_t cell, double *point)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(point);
    if (cell >= controller->cells)
        ARCH_MISUSE("there are cells 0 to %zu, not %zu", controller->cells - 1, cell);
    for (size_t i = 0; i < nn_point_length(&controller->plant); i++)
        point[i] = 0.5;
    place_in_cell(&controller->plant, cell, point);
}

void nn_controller_draw(const nn_controller *controller, size_t cell, uint64_t key, double *point)
{
    size_t length = nn_point_length(&controller->plant);
    for (size_t i = 0; i < length; i++)
        point[i] = spread_random_uniform(key, cell * length + i);
    place_in_cell(&controller->plant, cell, point);
}

/* ---- The feedback law ---- */

void nn_controller_respond(nn_controller *controller, const nn_tape_frame *frame)
{
    const nn_plant *plant = &controller->plant;
    for (size_t i = 0; i < nn_point_length(plant); i++) {
        const nn_range *range = &plant->region[i];
        frame->inputs[i] = (frame->point[i] - range->low) * (2 / (range->high - range->low)) - 1;
    }
    nn_rbf_forward(controller->net, frame->inputs, frame->units, frame->outputs);
    for (size_t i = 0; i < plant->controls; i++) {
        const nn_range *range = &plant->limits[i];
        frame->controls[i] = range->low + (range->high - range->low) * frame->outputs[i];
    }
}

void nn_controller_act(nn_controller *controller, const double *point, double *controls)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(point);
    ARCH_REQUIRE(controls);
    nn_tape_frame frame = nn_controller_frame(controller, 0);
    memcpy(frame.point, point, nn_point_length(&controller->plant) * sizeof *point);
    nn_controller_respond(controller, &frame);
    memcpy(controls, frame.controls, controller->plant.controls * sizeof *controls);
}
