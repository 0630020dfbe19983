/* The operations that reductions, scans and accumulates combine elements with. */
#ifndef ARCH_BASE_OP_H
#define ARCH_BASE_OP_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* Fill one in for a reduction of your own. It should be associative, and need not commute. */
typedef struct {
    const char *name; /* members must agree on it, and on size */
    size_t size;      /* of one element */
    /* left[i] = left[i] op right[i], where left comes from the lower members. Any member may call
     * it on behalf of the others, with its own self. It must not call the runtime. */
    void (*combine)(void *left, const void *right, size_t count, void *self);
    void *self;
} arch_op;

/* The built-in operations. Integers wrap around; a NaN wins a maximum or a minimum. */
const arch_op *arch_sum(arch_type type);
const arch_op *arch_product(arch_type type);
const arch_op *arch_max(arch_type type);
const arch_op *arch_min(arch_type type);

/* The bitwise ones. A floating-point type is misuse. */
const arch_op *arch_bit_and(arch_type type);
const arch_op *arch_bit_or(arch_type type);
const arch_op *arch_bit_xor(arch_type type);

/* The element of the two operations below. Among equal values the lowest location wins. */
typedef struct {
    double value;
    int64_t location;
} arch_located;

/* The operations that find the largest or the smallest value of arch_located, with its location. */
const arch_op *arch_max_location(void);
const arch_op *arch_min_location(void);

ARCH_END_API

#endif
