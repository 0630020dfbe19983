/* The parallel training schemes of Mak and Egecioglu, for nn_train_options.
 *
 * Each node learns its own patterns on its own copy of the net, and the nodes then exchange their
 * changes. Gradients are those of a sum over patterns, not of a mean: of (t - y)^2 / 2 over all
 * outputs, or of the cross-entropy. doc/schemes.md has the rules. */
#ifndef NN_TRAIN_SCHEME_H
#define NN_TRAIN_SCHEME_H

#include "arch/arch.h"

ARCH_BEGIN_API

/* BP takes a step after each pattern, and SD one for all of a node's patterns. */
typedef enum {
    NN_SCHEME_NONE,
    NN_PSBP, /* standard: every node gets every change. Needs 2^d nodes */
    NN_PSSD,
    NN_PPBP, /* pipelining: node 0 applies the others' changes a round late. Needs 2 or more */
    NN_PPSD,
    NN_PABP, /* averaging: a node hears its neighbours on the cube alone. Needs 2^d nodes */
    NN_PASD
} nn_scheme_kind;

/* What becomes of several nodes' changes. */
typedef enum {
    NN_COMBINE_DEFAULT,
    NN_COMBINE_SUM, /* as in the paper; the default */
    NN_COMBINE_MEAN /* with NN_PSBP, this is local SGD */
} nn_combination;

/* Spellings, indexed by the values above and ended by NULL. */
extern const char *const nn_scheme_names[];
extern const char *const nn_combination_names[];

ARCH_END_API

#endif
