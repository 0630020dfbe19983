#include "arch/base/api.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [ARCH_FLOAT] = {"float", sizeof(float)},      [ARCH_DOUBLE] = {"double", sizeof(double)},
    [ARCH_INT32] = {"int32", sizeof(int32_t)},    [ARCH_INT64] = {"int64", sizeof(int64_t)},
    [ARCH_UINT64] = {"uint64", sizeof(uint64_t)},
};

static bool is_type(arch_type type)
{
    return (size_t)type < sizeof types / sizeof *types;
}

size_t arch_type_size(arch_type type)
{
    return is_type(type) ? types[type].size : 0;
}

const char *arch_type_name(arch_type type)
{
    return is_type(type) ? types[type].name : NULL;
}
