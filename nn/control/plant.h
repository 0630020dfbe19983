/* The plant class: a dynamical system to be controlled, which the user supplies.
 *
 *     d state / dt = rate(point, controls)
 *
 * A point is the state followed by the parameters, which are constant along a trajectory and known
 * to the controller. The state is measured from the target, so control means taking it to zero. */
#ifndef NN_CONTROL_PLANT_H
#define NN_CONTROL_PLANT_H

#include "arch/arch.h"

ARCH_BEGIN_API

/* The methods must depend on their arguments alone, and must not wait. */
typedef struct {
    /* Sets rate to the time derivative of the state. */
    void (*rate)(const double *point, const double *controls, double *rate, void *self);

    /* Optional. Sets the derivatives of the sum of by_rate[i] * rate[i] with respect to the state
     * and to the controls. Without it they come from central differences, at two calls of rate for
     * each state and control, which may pass the limits of a control by a few millionths. */
    void (*adjoint)(const double *point, const double *controls, const double *by_rate,
                    double *by_state, double *by_controls, void *self);

    /* Optional. Whether the equations hold at point; a trajectory is lost where they do not. */
    bool (*admits)(const double *point, void *self);
} nn_plant_ops;

typedef struct {
    double low, high;
    size_t cells; /* the parts that training cuts the range into; 1. Not for controls. */
} nn_range;

typedef struct {
    const nn_plant_ops *ops;
    void *self;
    size_t states, parameters, controls;
    const nn_range *region; /* where trajectories start: a range for each element of a point */
    const nn_range *limits; /* of each control */
    arch_work work;         /* of a call of rate, for machine models; an adjoint counts as two */
} nn_plant;

ARCH_END_API

#endif
