/* Checking a design. */
#ifndef NN_DESIGN_DESIGN_IMPL_H
#define NN_DESIGN_DESIGN_IMPL_H

#include "nn/design/design.h"

/* Fails with ARCH_EINVAL unless design is complete and makes sense, and with ARCH_ENOMEM if no
 * machine could hold it. Local. */
arch_status nn_design_check(const nn_design *design);

#endif
