/* archbench: the communication tests of Mak and Egecioglu's hypercube paper, the calibration of a
 * machine model, and a program's scaling under one. */
#ifndef NN_ARCHBENCH_ARCHBENCH_IMPL_H
#define NN_ARCHBENCH_ARCHBENCH_IMPL_H

#include "arch/base/try_impl.h"
#include "nn/nn.h"

enum { MOST_LENGTHS = 32, MOST_DIMENSION = 10, MOST_METHODS = 4 };

/* One cell of a table. */
typedef struct {
    int dimension; /* of the cube; for an echo, the hops */
    int method;
    size_t bytes;
} bench_case;

typedef struct {
    const char *name;
    const char *title;
    const char *methods[MOST_METHODS + 1]; /* ending in NULL */
    /* One repetition, on every node, with room for bytes in each buffer. */
    void (*round)(arch_node *node, const bench_case *what, float *data, float *result);
    int trips; /* the time reported is that of a repetition divided by this */
} bench_test;

extern const bench_test bench_echo, bench_broadcast, bench_sum;

/* What the flags ask for. */
typedef struct {
    size_t lengths[MOST_LENGTHS], hosts[MOST_LENGTHS];
    int length_count, host_counts;
    int first_dimension, last_dimension;
    int repetitions;
    const char *model; /* the option; the environment may name one too */
    const char *output, *plot;
    bool csv;
    char **program; /* and its arguments, ending in NULL */

    const bench_test *test;
    /* The results, on the process that hosts node 0. */
    double seconds[MOST_DIMENSION + 1][MOST_METHODS][MOST_LENGTHS];
    char modelled_on[sizeof((arch_model *)0)->name]; /* empty if measured */
    int workers, ranks;
    int idle_cores; /* that some cube had the nodes for */
} bench_job;

/* measure.c */
arch_status bench_measure(bench_job *job);

/* report.c and graphs.c */

enum { BENCH_SHORT_BYTES = 100 }; /* the paper fits its line to longer messages only */

typedef struct {
    double beta, sigma, correlation; /* seconds, and seconds a byte; NaN if there are too few */
} bench_line;

/* The least-squares line through the times of the longer messages, one for each of the lengths. */
bench_line bench_fit_line(const bench_job *job, const double *seconds);

/* The paper's time for length i, if this run is comparable with it; otherwise 0. */
double bench_comparable_seconds(const bench_job *job, int dimension, int method, int i);

void bench_report(const bench_job *job);
arch_status bench_draw(const bench_job *job);

/* calibrate.c: measures this machine, and writes its model to job->output. On every rank. */
arch_status bench_calibrate(const bench_job *job);

/* sweep.c: runs job->program under a model with each number of hosts, and reports on that. */
arch_status bench_sweep(const bench_job *job);

/* paper.c: the time on the paper's iPSC/2, or 0 where it gives none. For comparison only. */
double bench_paper_seconds(const bench_test *test, const bench_case *what);

#endif
