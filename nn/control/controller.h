/* A radial-basis net as the feedback law of a plant, trained by backpropagation through an
 * Adams-Bashforth integration, after Vitela, Hanebutte, Gordillo and Cortina (1999).
 *
 * The net sees a point scaled so that the plant's region is -1 to 1 on each axis, and its outputs
 * span the limits of the controls. A controller is local to its node; all but training and
 * assessing work outside a run too. */
#ifndef NN_CONTROL_CONTROLLER_H
#define NN_CONTROL_CONTROLLER_H

#include "nn/control/plant.h"
#include "nn/control/rbf.h"

ARCH_BEGIN_API

typedef struct nn_controller nn_controller;

/* A trajectory ends when the first of three things happens. */
typedef enum {
    NN_TRAJECTORY_SETTLED, /* every state has been within the tolerance for hold steps */
    NN_TRAJECTORY_LOST,    /* a state is beyond escape, or the plant does not admit the point */
    NN_TRAJECTORY_TIMED_OUT
} nn_trajectory_ending;

typedef struct {
    double time_step; /* 0.1 */
    size_t max_steps; /* 300 */
    double tolerance; /* 0.01 */
    size_t hold;      /* 20 */
    double escape;    /* 4 */
    nn_rbf_options net;
    uint64_t seed; /* of the first weights, which are uniform in -0.1 to 0.1 */
} nn_controller_options;

typedef struct {
    /* The sum over the steps of time_step * |state|^2. A lost trajectory is charged its last term
     * for every step that it had left. */
    double error;
    size_t steps;
    nn_trajectory_ending ending;
} nn_trajectory;

/* Copies plant and its ranges, but keeps its ops and self. Fails with ARCH_EINVAL or
 * ARCH_ENOMEM. */
arch_status nn_controller_create(const nn_plant *plant, const nn_controller_options *options,
                                 nn_controller **out);

/* Frees the controller and its net. Accepts NULL. */
void nn_controller_destroy(nn_controller *controller);

/* The controller's own net, to set, save or load its weights. */
nn_rbf *nn_controller_net(nn_controller *controller);

/* The number of cells in the region, and the point at the center of one. Cells are numbered by the
 * parameters and then by the states, the last state running fastest. */
size_t nn_controller_cells(const nn_controller *controller);
void nn_controller_cell_center(const nn_controller *controller, size_t cell, double *point);

/* The feedback law: sets the controls for a point. */
void nn_controller_act(nn_controller *controller, const double *point, double *controls);

/* Follows the trajectory from start to its end. Unless gradient is NULL, adds to it the derivative
 * of the error by each weight, for that number of steps. */
nn_trajectory nn_controller_follow(nn_controller *controller, const double *start,
                                   double *gradient);

/* Integrates any number of steps from start, whether or not the state settles or escapes: under
 * feedback or, unless it is NULL, under the constant controls held. Fills a row of states, and of
 * controls unless that is NULL, for each time from 0 to steps - 1. Returns the number of rows,
 * which is less if a point comes that is not finite or that the plant does not admit. */
size_t nn_controller_simulate(nn_controller *controller, const double *start, const double *held,
                              size_t steps, double *states, double *controls);

/* ---- Many trajectories at once ---- */

/* An iteration draws a start in each cell, and a sweep follows all of them. */
typedef struct {
    size_t iterations, sweeps;
    size_t settled; /* trajectories, in the last iteration's first sweep, */
    double error;   /* and the sum of their errors */
    bool converged; /* they all settled */
    size_t steps;   /* in all sweeps */
    /* Of the steps in each iteration's first sweep; see arch_balancer_imbalance. */
    double imbalance;
} nn_control_report;

typedef struct {
    size_t iterations; /* at most 200 for training; 20 for assessing */
    uint64_t seed;     /* of the starts */
    arch_balancer_options balance;
    /* Called on every member after each iteration's first sweep. All stop if any returns false. */
    bool (*keep_on_learning)(const nn_control_report *report, void *arg);
    void *arg;
} nn_control_options;

/* Trains by conjugate gradients until all trajectories of an iteration settle; see
 * report->converged. Every member passes a controller made alike, and the same options. All start
 * from member 0's weights, and end with the same bits whatever the team and the balancing scheme.
 * Collective; blocks. Fails on every member with ARCH_EINVAL, ARCH_ENOMEM, or ARCH_ENUMERIC if the
 * plant gives an error or a gradient that is not finite. Lack of memory during a sweep ends the
 * run. */
arch_status nn_controller_train(nn_controller *controller, arch_team *team,
                                const nn_control_options *options, nn_control_report *report);

/* The same without learning, from starts that training does not draw. In the report, settled, error
 * and converged cover all iterations. */
arch_status nn_controller_assess(nn_controller *controller, arch_team *team,
                                 const nn_control_options *options, nn_control_report *report);

ARCH_END_API

#define nn_controller_train(...) (ARCH_HERE, nn_controller_train(__VA_ARGS__))
#define nn_controller_assess(...) (ARCH_HERE, nn_controller_assess(__VA_ARGS__))

#endif
