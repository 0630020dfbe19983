/* Starting a run, and what a node knows of the machine. */
#ifndef ARCH_MACHINE_RUN_H
#define ARCH_MACHINE_RUN_H

#include "arch/machine/error.h"

ARCH_BEGIN_API

enum {
    ARCH_AUTO = -1, /* as rows and columns: a node per core, over all ranks */
    ARCH_NONE = -1, /* no such node */
    ARCH_MAX_NODES = 16384
};

/* Zero leaves an option to the environment variable beside it, and then to its default. */
typedef struct {
    int rows, columns;          /* ARCH_GRID: 4 by 8. If only one is given, the other is 1. */
    int workers;                /* ARCH_WORKERS: per rank; one per usable core */
    size_t stack;               /* ARCH_STACK: bytes for a node's body; 8 MiB */
    const char *kernel;         /* ARCH_KERNEL: the SIMD kernels; the best that all ranks run */
    const char *model;          /* ARCH_MODEL: cm5, ipsc2 or a machine file; none */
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
    ARCH_RESERVED;
} arch_options;

/* What a node or a thread runs. Any status but ARCH_OK ends the run. */
typedef arch_status arch_body(arch_node *node, void *arg);

/* Runs body on every node, and returns when all their threads have ended or at the first failure.
 * Either way it frees all that the runtime owns, and every rank gets the same status and message.
 * options may be NULL. It may be called repeatedly, and from several threads at once (under MPI, on
 * different communicators), but not from inside a run. */
arch_status arch_run(const arch_options *options, arch_body *body, void *arg);

/* For a process that has failed outside a run and is about to exit. Under a launcher, the other
 * ranks' next runs fail with this status and the caller's last message, instead of waiting for it.
 * Waits until each of them starts a run, withdraws or exits. Without a launcher it does nothing. */
void arch_withdraw(arch_status status);

/* Sets options->rows and columns from "RxC" or "auto". Fails with ARCH_EINVAL. */
arch_status arch_grid_parse(const char *text, arch_options *options);

/* Whether this process hosts node 0, and how many processes there are: true and 1 without a
 * launcher. Outside a run they describe a run with default options. */
bool arch_hosts_node_zero(void);
int arch_rank_count(void);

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

/* The cores of this host that the launcher could use, but has bound no rank to. ARCH never leaves
 * the cores that it was given, so these stay idle. 0 without a launcher. */
int arch_idle_cores(const arch_node *node);

/* The options in force, with the environment and the defaults filled in. model is NULL if none was
 * asked for. So is kernel in one process; several ranks have the set that they agreed on. Lasts for
 * the run. */
const arch_options *arch_node_options(const arch_node *node);

/* Whether this CPU runs the set of SIMD kernels that has this name. Works outside a run too. */
bool arch_kernel_runs(const char *name);

/* Wall-clock seconds since some fixed moment. Works outside a run too. To time the work of several
 * nodes, use arch_team_time. */
double arch_time(void);

/* Calls function once per process, however many threads ask; later callers wait until it has
 * returned. flag starts as zero. function must not call the runtime. Works outside a run too. */
typedef struct {
    int done;
} arch_once_flag;
void arch_once(arch_once_flag *flag, void (*function)(void));

ARCH_END_API

#define arch_node_place(...) (ARCH_HERE, arch_node_place(__VA_ARGS__))

#endif
