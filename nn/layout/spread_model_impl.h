/* The spread layout under a machine model. Its numbers are computed with the clocks stopped, and
 * the paper's unfused sequence of operators is charged for them. So no tuning of the layout or of
 * the BLAS changes a modelled time. Both functions are collective. */
#ifndef NN_LAYOUT_SPREAD_MODEL_IMPL_H
#define NN_LAYOUT_SPREAD_MODEL_IMPL_H

#include "nn/layout/layout_impl.h"

/* Makes a layout that computes with inner and, unless this fails with ARCH_ENOMEM, owns it. */
arch_status nn_modelled_layout_create(nn_layout *inner, nn_layout **out);

/* Takes the clocks through one full step of such a layout, without its arithmetic, and returns how
 * long that took. shuffled is as in nn_plan. */
double nn_modelled_step_seconds(const nn_design *design, size_t rows, bool shuffled);

#endif
