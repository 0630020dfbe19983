/* Timing training steps. */
#ifndef NN_FIT_BENCH_H
#define NN_FIT_BENCH_H

#include "nn/train/train.h"

ARCH_BEGIN_API

typedef struct {
    size_t patterns; /* default: 4096 */
    size_t batch;    /* default: all */
    nn_layout_kind layout;
    nn_optimizer_kind optimizer; /* default: SGD with momentum, whose every step does full work */
    size_t repetitions;          /* timed samples; default: 3 or more, as many as fit in seconds */
    double seconds;              /* default: 1 */
    bool fixed16;                /* as in nn_train_options */
} nn_bench_options;

typedef struct {
    double mcups; /* the median of the samples */
    double min_mcups, max_mcups;
    double step_seconds; /* the median time of one step */
    size_t repetitions;
    nn_layout_kind layout;
    const char *strategy; /* as in nn_train_report */
} nn_bench_result;

/* Times training steps on dense random patterns, after a warm-up. Activations that design
 * leaves open are tanh, and the loss squared error. Collective; every node gets node 0's
 * figures. Fails on every node with ARCH_EINVAL or ARCH_ENOMEM.
 * Under a machine model the figures are modelled, from one sample, which is all that the run's
 * statistics then count. The spread layout skips the arithmetic, with spread_skip_arithmetic. */
arch_status nn_bench(arch_node *node, const nn_design *design, const nn_bench_options *options,
                     nn_bench_result *result);

ARCH_END_API

#define nn_bench(...) (ARCH_HERE, nn_bench(__VA_ARGS__))

#endif
