/* A zero-dimensional model of the burn in a tokamak. It is ITER-like and our own: the paper of
 * Vitela et al. gives no equations, and these are not verified ITER design data.
 *
 * Units are seconds, keV, 1e20 particles per cubic metre, and 16.02 kW per cubic metre. */
#ifndef EXAMPLES_TOKAMAK_BURN_H
#define EXAMPLES_TOKAMAK_BURN_H

#include <nn/nn.h>

/* A point: the relative deviations of the electron density, the helium fraction and the temperature
 * from their nominal values, then the energy confinement time. */
enum { DENSITY, HELIUM, TEMPERATURE, STATES, CONFINEMENT = STATES, POINT };

/* The controls: injection of D-T fuel and of helium, and auxiliary heating. */
enum { FUELLING, INJECTION, HEATING, CONTROLS };

extern const nn_plant burn_plant;
extern const double burn_nominal[STATES];

/* The controls under which the nominal state is at rest, though not stable. */
void burn_equilibrium(double confinement, double *controls);

#endif
