/* The element types, and the choice of their kernels. This file is compiled without SIMD flags. */
#include "blas/kernels/kernels_impl.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The sets that are built for this architecture, best first. */
#if defined(__x86_64__)
#define SETS(each, bits) each(avx512, bits), each(avx2, bits), each(portable, bits)
#elif defined(__aarch64__)
#define SETS(each, bits) each(neon, bits), each(portable, bits)
#else
#define SETS(each, bits) each(portable, bits)
#endif
#define TABLE(set, bits) spread_kernels_##set##_##bits
#define ADDRESS(set, bits) &TABLE(set, bits)

extern const spread_kernels SETS(TABLE, 32), SETS(TABLE, 64);

static const spread_element elements[] = {
    {ARCH_FLOAT, FLT_EPSILON, FLT_MIN, FLT_MAX_EXP, FLT_DECIMAL_DIG, {SETS(ADDRESS, 32)}},
    {ARCH_DOUBLE, DBL_EPSILON, DBL_MIN, DBL_MAX_EXP, DBL_DECIMAL_DIG, {SETS(ADDRESS, 64)}},
};

const spread_element *spread_element_of(arch_type type)
{
    for (size_t i = 0; i < sizeof elements / sizeof *elements; i++)
        if (elements[i].type == type)
            return &elements[i];
    return NULL;
}

const spread_kernels *spread_kernels_ranked(size_t index, arch_type type)
{
    const spread_element *element = spread_element_of(type);
    for (size_t i = 0; element && i < SPREAD_MOST_SETS && element->kernels[i]; i++)
        if (arch_kernel_runs(element->kernels[i]->name) && index-- == 0)
            return element->kernels[i];
    return NULL;
}

arch_status spread_kernels_for(const char *name, arch_type type, const spread_kernels **kernels)
{
    *kernels = NULL;
    if (!spread_element_of(type))
        return ARCH_FAIL(ARCH_EINVAL, "no kernels compute in %s",
                         arch_type_name(type) ? arch_type_name(type) : "this type");
    const char *origin = "the kernel";
    if (!name || !*name) {
        origin = "ARCH_KERNEL";
        name = getenv(origin);
    }
    bool automatic = !name || !*name || strcmp(name, "auto") == 0;
    char choices[64] = "auto";
    for (size_t i = 0; (*kernels = spread_kernels_ranked(i, type)) != NULL; i++) {
        if (automatic || strcmp(name, (*kernels)->name) == 0)
            return ARCH_OK;
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, ", %s", (*kernels)->name);
    }
    return ARCH_FAIL(ARCH_EINVAL, "%s is \"%s\", but this machine runs only: %s", origin, name,
                     choices);
}
