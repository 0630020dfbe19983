/* How the libraries and programs pass a failure on. */
#ifndef ARCH_BASE_TRY_IMPL_H
#define ARCH_BASE_TRY_IMPL_H

#include "arch/base/error.h"

/* Returns the status of a step that fails, so it suits a function that owns nothing. A node that
 * returns alone leaves its peers waiting: try locally, arch_agree, and then communicate. */
#define ARCH_TRY(step)               \
    do {                             \
        arch_status tried_ = (step); \
        if (tried_ != ARCH_OK)       \
            return tried_;           \
    } while (0)

#endif
