/* The machine that a net trains on. */
#ifndef NN_FIT_MACHINE_H
#define NN_FIT_MACHINE_H

#include "nn/design/design.h"

ARCH_BEGIN_API

/* Gives options that name no grid the default for a layout: ARCH_GRID, or else 4 by 8 for the
 * spread layout and a node per core for the others. Needs no run. */
void nn_machine_choose(arch_options *options, nn_layout_kind layout);

/* What a run computes on. */
typedef struct {
    int rows, columns;
    int workers, ranks; /* the workers are those of the caller's rank */
    const char *kernel; /* the name of the SIMD kernels */
    bool modelled;
    arch_model model; /* if modelled */
} nn_machine;

/* Local. */
nn_machine nn_machine_of(const arch_node *node);

ARCH_END_API

#endif
