/* Holding patterns out for validation. */
#ifndef NN_NET_SPLIT_IMPL_H
#define NN_NET_SPLIT_IMPL_H

#include "nn/net/net_impl.h"

typedef struct {
    nn_patterns training, validation;
    spread_matrix *copies[2][2]; /* behind those two: inputs and targets */
} nn_split;

/* How many of a class's members are held out: the nearest to their share that leaves some in both
 * parts. A class of one is trained on. */
size_t nn_split_quota(size_t members, double share);

/* Copies data into two parts, in its own order. Which rows are held out depends on the seed and
 * the classes alone. With a share of 0 nothing is copied. Collective; fails on every node with
 * ARCH_EINVAL or ARCH_ENOMEM. Release must follow, even after a failure. */
arch_status nn_split_init(nn_split *split, const nn_dataset *data, double share, uint64_t seed);
void nn_split_release(nn_split *split);

#endif
