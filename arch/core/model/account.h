/* The accounting hook, which statistics and machine models read. The runtime reports its own
 * transfers to it, and libraries and programs their local work. */
#ifndef ARCH_CORE_MODEL_ACCOUNT_H
#define ARCH_CORE_MODEL_ACCOUNT_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* One local operation. Leave out what does not apply. */
typedef struct {
    double vector_flops;  /* arithmetic that vector units can do */
    size_t vector_length; /* in runs of so many elements; 0 for one long run */
    double scalar_flops;  /* arithmetic on the scalar processor */
    double functions;     /* evaluations of tanh, exp and the like */
    double bytes_moved;   /* between the node's sequential and parallel memory */
    double products;      /* calls of a library's matrix product, whose flops count above */
    double seconds;       /* modelled time that is known outright */
    double bytes;         /* that it reads from memory and writes there, each counted once */
    double footprint;     /* of the node's arrays that those are part of, if that is more */
    bool is_float;        /* its vector flops and functions are in single precision */
} arch_work;

/* What a node has done so far. Under a model the times are modelled; otherwise they are measured
 * only with ARCH_STATS or ARCH_TRACE, and are 0 without. */
typedef struct {
    double compute_seconds; /* while one of its threads was running */
    double waiting_seconds; /* while none was ready to */
    /* Under a model only. The first two make up the compute time; with the third and the waiting
     * they add up to the node's clock. */
    double vector_seconds, scalar_seconds, communication_seconds;
    double flops;      /* as charged */
    uint64_t messages; /* sends, gets, puts and atomics that it started towards other nodes */
    uint64_t bytes;    /* that those carried */
} arch_stats;

/* Accounts for work that the node has just done. Never waits or yields. An amount that is
 * negative or not finite is misuse. */
void arch_charge(arch_node *node, const arch_work *work);

/* Fills stats for the calling node. */
void arch_node_stats(const arch_node *node, arch_stats *stats);

/* Leaves what the calling node has done so far, such as setting up, out of its statistics and out
 * of the modelled time that the report gives. Its clock runs on. */
void arch_stats_restart(arch_node *node);

ARCH_END_API

#define arch_charge(...) (ARCH_HERE, arch_charge(__VA_ARGS__))

#endif
