/* The settings and the machines that suit a scheme. Failures are ARCH_EINVAL. */
#ifndef NN_SCHEME_CHOOSE_IMPL_H
#define NN_SCHEME_CHOOSE_IMPL_H

#include "nn/net/train.h"

/* Fills in those of the batch, the rate and the scheme's own settings that are zero. settings names
 * a scheme. Inside a run; local. */
arch_status nn_scheme_complete(nn_train_options *settings, size_t patterns);

/* Checks what settings says of schemes, whether or not it names one. Local. */
arch_status nn_scheme_check(const nn_train_options *settings, size_t patterns);

arch_status nn_scheme_check_nodes(nn_scheme_kind kind, int nodes);

/* Replaces a grid of ARCH_AUTO by the nearest that the scheme, if there is one, can use. Called
 * outside a run, by every process. Fails as arch_run does. */
arch_status nn_scheme_choose_grid(nn_scheme_kind kind, arch_options *machine);

#endif
