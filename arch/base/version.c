#include "arch/base/api.h"

int arch_version(void)
{
    return ARCH_VERSION_NUMBER;
}
