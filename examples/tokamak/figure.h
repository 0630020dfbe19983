#ifndef EXAMPLES_TOKAMAK_FIGURE_H
#define EXAMPLES_TOKAMAK_FIGURE_H

#include <nn/nn.h>

/* Plots the burn from a hot and a cold start, under the controller and without it. */
arch_status figure_save(nn_controller *controller, const char *path);

#endif
