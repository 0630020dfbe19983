/* The experiments of Vanhala and Kaski, on the random patterns that nn_bits_random makes from the
 * design's seed. All are collective, and fail with ARCH_EINVAL or ARCH_ENOMEM. The design must not
 * have separate addresses, and options may be NULL. */
#ifndef NN_MEMORY_EXPERIMENT_H
#define NN_MEMORY_EXPERIMENT_H

#include "nn/memory/memory.h"

ARCH_BEGIN_API

typedef struct {
    nn_memory_info info; /* of the memory at the end; info.stored is the length of the curves */
    size_t capacity;
    bool reached; /* false if the experiment gave up, so that the capacity is at least that */

    /* With 1, 2, 3... patterns stored, the share that came back exactly, and with up to 1% of its
     * bits wrong. */
    double *exact, *close;

    /* The recalls that failed at the end. */
    size_t failures;
    size_t endings[NN_RECALL_READ]; /* how many ended in each way */
    size_t far;                     /* how many had over 1% of their bits wrong */
    size_t wrong_bits;              /* in all of them */
} nn_capacity;

/* Stores patterns one by one, and after each recalls all of them from themselves. The capacity is
 * one less than the first count, from ten on, at which fewer than half come back exactly. It gives
 * up beyond twice as many patterns as there are neurons or locations. Release a result after use.
 */
arch_status nn_capacity_measure(arch_node *node, const nn_memory_design *design,
                                const nn_recall_options *options, nn_capacity *result);
void nn_capacity_release(nn_capacity *result);

/* Gives the two shares of nn_capacity's curves at each of count loads, which rise from 1 or more,
 * however few patterns come back there. */
arch_status nn_loads_measure(arch_node *node, const nn_memory_design *design, const size_t *loads,
                             size_t count, const nn_recall_options *options, double *exact,
                             double *close);

/* Stores load patterns. Then, for each of count levels, recalls each pattern from cues with that
 * share of their bits flipped, in 100 trials or more, and gives the share that came back exactly.
 */
arch_status nn_noise_measure(arch_node *node, const nn_memory_design *design, size_t load,
                             const double *levels, size_t count, const nn_recall_options *options,
                             double *exact);

ARCH_END_API

#define nn_capacity_measure(...) (ARCH_HERE, nn_capacity_measure(__VA_ARGS__))
#define nn_loads_measure(...) (ARCH_HERE, nn_loads_measure(__VA_ARGS__))
#define nn_noise_measure(...) (ARCH_HERE, nn_noise_measure(__VA_ARGS__))

#endif
