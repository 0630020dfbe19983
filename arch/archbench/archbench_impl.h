/* archbench: the communication tests of Mak and Egecioglu's hypercube paper. */
#ifndef ARCH_ARCHBENCH_ARCHBENCH_IMPL_H
#define ARCH_ARCHBENCH_ARCHBENCH_IMPL_H

#include "arch/arch.h"
#include "arch/base/try_impl.h"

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

typedef struct {
    const bench_test *test;
    size_t lengths[MOST_LENGTHS];
    int length_count;
    int first_dimension, last_dimension;
    int repetitions;
    const char *model; /* the option; the environment may name one too */
    bool csv;

    /* The results, on the process that hosts node 0. */
    double seconds[MOST_DIMENSION + 1][MOST_METHODS][MOST_LENGTHS];
    char modelled_on[sizeof((arch_model *)0)->name]; /* empty if measured */
    int workers, ranks;
    int idle_cores; /* that some cube had the nodes for */
} bench_job;

/* measure.c */
arch_status bench_measure(bench_job *job);

/* report.c */
void bench_report(const bench_job *job);

/* paper.c: the time on the paper's iPSC/2, or 0 where it gives none. For comparison only. */
double bench_paper_seconds(const bench_test *test, const bench_case *what);

#endif
