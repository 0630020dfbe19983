#include "arch/machine/api.h"

int arch_version(void)
{
    return ARCH_VERSION_NUMBER;
}
