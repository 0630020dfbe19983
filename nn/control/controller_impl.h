#ifndef NN_CONTROL_CONTROLLER_IMPL_H
#define NN_CONTROL_CONTROLLER_IMPL_H

#include "nn/control/controller.h"
#include "nn/control/rbf_impl.h"

enum { NN_ORDER = 4 }; /* of the Adams-Bashforth method */

struct nn_controller {
    nn_plant plant; /* its region and limits lie in ranges */
    nn_range *ranges;
    nn_controller_options options; /* with the defaults filled in */
    nn_rbf *net;
    size_t cells;

    double *tape; /* max_steps + 1 frames: what the backward pass needs of each step */
    size_t frame_length;
    double *recent; /* NN_ORDER vectors of states: the last rates, or the last costates */
    double *work;  /* two vectors of states, a point and a set of controls, for the backward pass */
    double *probe; /* a point, a set of controls and two rates, for differences */
    double *start; /* a point */
};

/* One step on the tape. */
typedef struct {
    double *point, *inputs, *units, *outputs, *controls;
} nn_frame;

static inline size_t nn_point_length(const nn_plant *plant)
{
    return plant->states + plant->parameters;
}

static inline nn_frame nn_controller_frame(const nn_controller *controller, size_t step)
{
    nn_frame frame = {.point = controller->tape + step * controller->frame_length};
    frame.inputs = frame.point + controller->net->inputs;
    frame.units = frame.inputs + controller->net->inputs;
    frame.outputs = frame.units + controller->net->units;
    frame.controls = frame.outputs + controller->net->outputs;
    return frame;
}

/* Fills the rest of a frame from its point. */
void nn_controller_respond(nn_controller *controller, const nn_frame *frame);

/* Sets point to a uniform draw from a cell that depends on the key and the cell alone. */
void nn_controller_draw(const nn_controller *controller, size_t cell, uint64_t key, double *point);

/* What a trajectory of so many steps costs, for machine models. */
arch_work nn_trajectory_work(const nn_controller *controller, size_t steps, bool gradient);

/* Fails with ARCH_EINVAL, naming what is wrong with the plant. */
arch_status nn_plant_check(const nn_plant *plant);

/* The plant's adjoint method, or central differences in its place. */
void nn_plant_adjoint(const nn_plant *plant, const double *point, const double *controls,
                      const double *by_rate, double *probe, double *by_state, double *by_controls);

#endif
