/* Inside the controllers. */
#ifndef NN_CONTROL_CONTROL_IMPL_H
#define NN_CONTROL_CONTROL_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/base/base_impl.h"
#include "nn/control/controller.h"

/* ---- Radial-basis nets ---- */

struct nn_rbf {
    const spread_kernels *kernels;
    size_t inputs, units, outputs;
    size_t per_axis; /* 0 if the centers are listed */
    double width;
    double *weights; /* outputs x (units + 1) */
    double *centers; /* inputs x units */
    double *work;    /* units + inputs x per_axis */
};

/* What a forward or a backward pass costs, for machine models. */
arch_work nn_rbf_work(const nn_rbf *net, bool backward);

/* ---- Controllers, their trajectories and their plants ---- */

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
} nn_tape_frame;

static inline size_t nn_point_length(const nn_plant *plant)
{
    return plant->states + plant->parameters;
}

static inline nn_tape_frame nn_controller_frame(const nn_controller *controller, size_t step)
{
    nn_tape_frame frame = {.point = controller->tape + step * controller->frame_length};
    frame.inputs = frame.point + controller->net->inputs;
    frame.units = frame.inputs + controller->net->inputs;
    frame.outputs = frame.units + controller->net->units;
    frame.controls = frame.outputs + controller->net->outputs;
    return frame;
}

/* Fills the rest of a frame from its point. */
void nn_controller_respond(nn_controller *controller, const nn_tape_frame *frame);

/* Sets point to a uniform draw from a cell that depends on the key and the cell alone. */
void nn_controller_draw(const nn_controller *controller, size_t cell, uint64_t key, double *point);

/* What a trajectory of so many steps costs, for machine models. */
arch_work nn_trajectory_work(const nn_controller *controller, size_t steps, bool gradient);

/* Fails with ARCH_EINVAL, naming what is wrong with the plant. */
arch_status nn_plant_check(const nn_plant *plant);

/* The plant's adjoint method, or central differences in its place. */
void nn_plant_adjoint(const nn_plant *plant, const double *point, const double *controls,
                      const double *by_rate, double *probe, double *by_state, double *by_controls);

/* ---- Sweeps ---- */

/* Training, apart from how the cells of a sweep are shared out. The library shares them over a
 * team; the benchmarks drive this same code with OpenMP, MPI and OpenSHMEM. */

/* What one cell adds to a sweep: these figures, then the gradient if that is wanted. */
enum { NN_TERM_ERROR, NN_TERM_SETTLED, NN_TERM_STEPS, NN_TERM_GRADIENT };

typedef struct {
    uint64_t key; /* of the starts */
    bool gradient;
    bool first;   /* of its iteration: the steps of its cells are the costs to balance by */
    size_t width; /* of a term */
} nn_sweep;

/* Fills the term of one cell. Local. */
void nn_sweep_cell(nn_controller *controller, const nn_sweep *sweep, size_t cell, double *term);

typedef struct nn_sweeper nn_sweeper;
struct nn_sweeper {
    /* Sets total to the sum of all cells' terms, in the order of the cells. */
    void (*sweep)(nn_sweeper *sweeper, const nn_sweep *sweep, double *total);
    /* Optional. Whether to go on after the first sweep of an iteration. */
    bool (*goes_on)(nn_sweeper *sweeper, nn_control_report *report);
    double *vectors; /* zeroed room for NN_SWEEPER_VECTORS terms with a gradient */
};

enum { NN_SWEEPER_VECTORS = 4 };

/* The work of nn_controller_train and nn_controller_assess, all but the report's imbalance. */
arch_status nn_sweeper_train(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                             size_t iterations, nn_control_report *report);
arch_status nn_sweeper_assess(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                              size_t iterations, nn_control_report *report);

#endif
