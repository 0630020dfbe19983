/* A run's options, and what a node knows of the machine. */
#ifndef ARCH_CORE_MACHINE_NODE_H
#define ARCH_CORE_MACHINE_NODE_H

#include "arch/base/error.h"

ARCH_BEGIN_API

enum {
    ARCH_AUTO = -1, /* as rows and columns: a node per core, over all ranks */
    ARCH_MAX_NODES = 16384
};

/* Zero leaves an option to the environment variable beside it, and then to its default. */
typedef struct {
    int rows, columns;          /* ARCH_GRID: 4 by 8. If only one is given, the other is 1. */
    int workers;                /* ARCH_WORKERS: per rank; one per usable core */
    size_t stack;               /* ARCH_STACK: bytes for a node's body; 8 MiB */
    const char *kernel;         /* ARCH_KERNEL: the SIMD kernels; the best that all ranks run */
    const char *model;          /* ARCH_MODEL: cm5, ipsc2, transputer or a machine file; none */
    arch_switch private_memory; /* ARCH_PRIVATE: act as if no two nodes shared memory */
    arch_switch stats;          /* ARCH_STATS: report time and traffic on stderr at the end */
    arch_switch trap;           /* ARCH_TRAP: raise SIGTRAP at the failure that ends the run */
    arch_switch mpi;            /* ARCH_MPI: off runs alone, even under a launcher */
    uint64_t shuffle;           /* ARCH_SHUFFLE: a seed; schedule in a random order, for testing */

    /* The physical place, 0 to count - 1, of each logical node; by default its own number.
     * Neighbouring places share a worker and a rank. Must be one to one, and alike on all ranks. */
    int (*mapping)(int node, int count);

    /* Points to an MPI_Comm to run on, in a program that has initialised MPI itself. */
    const void *communicator;

    /* A machine to model, in place of one named by model. */
    const struct arch_model *machine;
    int hosts; /* ARCH_HOSTS: the modelled machine has so many, in place of its own number */

    arch_switch network; /* ARCH_NETWORK: this rank shares no memory with the others of its host */

    /* ARCH_RANK_TIMEOUT: a rank that is silent for so many seconds ends the job; 60. ARCH_NONE, or
     * 0 in the variable, sets no limit. */
    int rank_timeout;

    /* ARCH_TRACE: a file for the run's timeline; none. With stats off the variable is ignored. */
    const char *trace;
} arch_options;

/* What a node or a thread runs. Any status but ARCH_OK ends the run. */
typedef arch_status arch_body(arch_node *node, void *arg);

/* The node that is calling, or NULL outside a run. */
arch_node *arch_self(void);

/* Nodes are numbered from 0, by rows of the grid. */
int arch_node_id(const arch_node *node);
int arch_node_count(const arch_node *node);
int arch_node_row(const arch_node *node);
int arch_node_column(const arch_node *node);
int arch_grid_rows(const arch_node *node);
int arch_grid_columns(const arch_node *node);

/* The node so many rows down and columns to the right. Off the grid that is ARCH_NONE, or with
 * wrap the node on the opposite side. */
int arch_node_neighbor(const arch_node *node, int down, int right, bool wrap);

/* The physical place of node other; see arch_options.mapping. */
int arch_node_place(const arch_node *node, int other);

/* The worker that runs this node, and the number of workers of this rank. */
int arch_node_worker(const arch_node *node);
int arch_worker_count(const arch_node *node);

/* The core whose time this node takes: its worker, or under a model of hosts with cores, its core
 * in its host. Deal work out by this, and the model follows what a real run does. */
int arch_node_core(const arch_node *node);

/* The cores of this host that the launcher could use, but has bound no rank to. ARCH never leaves
 * the cores that it was given, so these stay idle. 0 without a launcher. */
int arch_idle_cores(const arch_node *node);

/* The options in force, with the environment and the defaults filled in. model is NULL if none was
 * asked for. So is kernel in one process; several ranks have the set that they agreed on. Lasts for
 * the run. */
const arch_options *arch_node_options(const arch_node *node);

ARCH_END_API

#define arch_node_place(...) (ARCH_HERE, arch_node_place(__VA_ARGS__))

#endif
