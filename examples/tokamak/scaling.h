/* Figures 3 and 4 of Vitela et al.: the speed-up and the efficiency of training. */
#ifndef TOKAMAK_SCALING_H
#define TOKAMAK_SCALING_H

#include <nn/nn.h>

/* Trains on 1 to 30 processors of a modelled machine, prints the results and draws them. Outside a
 * run. */
arch_status scaling_show(const char *machine, const nn_control_options *training, const char *plot);

#endif
