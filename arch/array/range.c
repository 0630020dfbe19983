#include "arch/array/array_impl.h"

arch_range(arch_block_range)(size_t total, int parts, int part)
{
    if (part < 0 || part >= parts)
        ARCH_MISUSE("there is no block %d among %d", part, parts);
    arch_cut cut = arch_cut_into(total, parts);
    return arch_cut_range(&cut, (size_t)part);
}

int(arch_block_owner)(size_t total, int parts, size_t index)
{
    if (parts < 1 || index >= total)
        ARCH_MISUSE("index %zu is not among %zu indices in %d blocks", index, total, parts);
    arch_cut cut = arch_cut_into(total, parts);
    return (int)arch_cut_part(&cut, &index);
}
