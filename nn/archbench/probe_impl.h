/* The probes of a calibration. Each is a small piece of work whose time depends mostly on one
 * constant of a machine. The same code is timed here and then run under the model. */
#ifndef NN_ARCHBENCH_PROBE_IMPL_H
#define NN_ARCHBENCH_PROBE_IMPL_H

#include "nn/archbench/archbench_impl.h"

/* The nodes that a probe runs on. */
typedef enum {
    BENCH_ONE_NODE,
    BENCH_ONE_CORE,  /* the default grid, all on one core */
    BENCH_ALL_CORES, /* a node for each core of a host */
    BENCH_ALL_HOSTS  /* a node for each host */
} bench_stage;

typedef struct bench_probe bench_probe;

/* What a probe works on. The end of the run frees it. */
typedef struct {
    arch_node *node;
    const bench_probe *probe;
    const arch_model *machine; /* with the sizes of its caches that the system gives */
    spread_matrix *a, *b, *c;
    arch_segment *segment;
    double *buffer;
} bench_operands;

struct bench_probe {
    const char *key; /* of the constant, in a machine file */
    size_t offset;
    bool is_rate; /* or a size: then its inverse is the cost */
    bench_stage stage;
    arch_status (*prepare)(bench_operands *x); /* optional */
    void (*round)(bench_operands *x);
    arch_type type;
    size_t m, n, k; /* what they mean is up to the two functions */
};

/* Mostly, a probe depends only on its own constant and on those before it. Ends in {0}. */
extern const bench_probe bench_probes[];

#endif
