/* Dividing a run of indices into blocks of nearly equal size. Both calls work outside a run too. */
#ifndef ARCH_ARRAY_RANGE_H
#define ARCH_ARRAY_RANGE_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* The indices from first up to end, which is first + count. */
typedef struct {
    size_t first, count, end;
} arch_range;

/* Block number part, when the indices 0 to total - 1 are cut into so many parts. The first
 * total % parts blocks have one index more than the others, which may be empty. */
arch_range arch_block_range(size_t total, int parts, int part);

/* The block that an index falls in. */
int arch_block_owner(size_t total, int parts, size_t index);

ARCH_END_API

#define arch_block_range(...) (ARCH_HERE, arch_block_range(__VA_ARGS__))
#define arch_block_owner(...) (ARCH_HERE, arch_block_owner(__VA_ARGS__))

#endif
