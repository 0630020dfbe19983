/* Times the solvers in turn with a peer, on the same matrices of doubles, and prints median ratios.
 * Arguments of both drivers: [TURNS [WORK...]] */
#ifndef TESTS_BENCH_SOLVERS_H
#define TESTS_BENCH_SOLVERS_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas/random_impl.h"
#include "blas/spread.h"
#include "nn/report/metrics.h"

enum { MAX_TURNS = 99, FINALISTS = 3, MAX_SETTINGS = 256 };

/* What one solution took, and a number from its result on which both sides must agree. */
typedef struct {
    double seconds, check;
} outcome;

/* One way to run a peer. */
typedef struct {
    int rows, columns, block; /* of ScaLAPACK's grid */
    bool upper, by_rows;
    double seconds;
} setting;

/* Our operands, which are made before the clock starts. B is the column after A's last. */
typedef struct {
    arch_node *node;
    spread_matrix *a, *square;
    spread_vector *b, *x;
    spread_qr *qr;
} operands;

typedef struct work work;
struct work {
    const char *name;
    int m, n;
    bool symmetric; /* and positive definite */
    int repeats;    /* of a timed call that leaves its input alone, after a warm-up; or 0 */
    arch_status (*ours)(operands *o);
    double (*our_check)(operands *o);
    outcome (*theirs)(const work *w, setting s);
};

typedef struct {
    const char *name;
    const work *works; /* until one without a name */
    arch_options options;
    size_t (*list_settings)(const work *w, setting *settings);
    void (*describe)(const work *w, setting s);
    bool speaks;
} peer;

/* Uniform from -1 to 1, but for the diagonal of a symmetric matrix. */
static double element(const work *w, size_t i, size_t j)
{
    size_t n = (size_t)w->n + 1, index = w->symmetric && j > i ? j * n + i : i * n + j;
    double value = (double)(spread_random_bits(1, index) >> 40) / (1 << 23) - 1;
    return w->symmetric && i == j ? value + 2 + 2 * sqrt(w->n) : value;
}

/* With the huge pages that our matrices have, and all of them touched. */
static void *peer_array(size_t count, size_t size)
{
    void *array = arch_alloc(NULL, count, size);
    if (!array)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    return memset(array, 0, count * size);
}

/* ---- ARCH ---- */

typedef struct {
    const work *work;
    size_t shift; /* of the columns */
    outcome got;
} job;

static void fill_block(spread_block block, size_t row, size_t column, void *arg)
{
    const job *j = arg;
    for (size_t i = 0; i < block.rows; i++)
        for (size_t k = 0; k < block.columns; k++)
            ((double *)block.data)[i * block.stride + k] =
                element(j->work, row + i, j->shift + column + k);
}

static double norm_of_x(operands *o)
{
    return spread_norm(o->x, SPREAD_NORM_EUCLID);
}

static arch_status time_ours(arch_node *node, void *arg)
{
    job *j = arg;
    const work *w = j->work;
    size_t m = (size_t)w->m, n = (size_t)w->n;
    operands o = {.node = node};
    spread_matrix_create(node, ARCH_DOUBLE, m, n, NULL, &o.a);
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &o.square);
    spread_vector_create(node, ARCH_DOUBLE, m, &o.b);
    spread_vector_create(node, ARCH_DOUBLE, n, &o.x);
    spread_apply(o.a, fill_block, &(job){.work = w});
    spread_apply(o.b, fill_block, &(job){w, .shift = n});

    int repeats = w->repeats ? w->repeats : 1;
    arch_status status = w->repeats ? w->ours(&o) : ARCH_OK;
    double start = arch_team_time(arch_world(node));
    for (int i = 0; i < repeats && status == ARCH_OK; i++)
        status = w->ours(&o);
    double seconds = (arch_team_time(arch_world(node)) - start) / repeats;
    double check = status == ARCH_OK ? w->our_check(&o) : 0;
    if (arch_node_id(node) == 0)
        j->got = (outcome){seconds, check};
    return status;
}

/* ---- The comparison ---- */

static int quicker(const void *a, const void *b)
{
    double x = ((const setting *)a)->seconds, y = ((const setting *)b)->seconds;
    return (x > y) - (x < y);
}

/* Tries every setting, and the best few twice more. */
static setting tune(const peer *other, const work *w)
{
    setting all[MAX_SETTINGS];
    size_t count = other->list_settings(w, all);
    for (int pass = 0; pass < 3; pass++, count = count < FINALISTS ? count : FINALISTS) {
        for (size_t i = 0; i < count; i++)
            all[i].seconds = fmin(pass ? all[i].seconds : INFINITY, w->theirs(w, all[i]).seconds);
        qsort(all, count, sizeof *all, quicker);
    }
    return all[0];
}

static void compare(const peer *other, const work *w, size_t turns)
{
    setting best = tune(other, w);
    double ours[MAX_TURNS], theirs[MAX_TURNS], ratios[MAX_TURNS];
    for (size_t turn = 0; turn < turns; turn++) {
        outcome their = w->theirs(w, best);
        job j = {.work = w};
        if (arch_run(&other->options, time_ours, &j) != ARCH_OK)
            arch_abort(arch_error_status(), "%s", arch_error_message());
        if (other->speaks && !(fabs(j.got.check - their.check) < 1e-9 * fabs(their.check)))
            arch_abort(ARCH_ENUMERIC, "%s: the results differ: %.12g and %.12g", w->name,
                       j.got.check, their.check);
        ours[turn] = j.got.seconds;
        theirs[turn] = their.seconds;
        ratios[turn] = their.seconds / j.got.seconds;
    }
    if (!other->speaks)
        return;
    double ratio = nn_median(ratios, turns);
    printf("%-14s %6d x %-4d %9.4f %9.4f %6.2f  %.2f-%.2f  ", w->name, w->m, w->n,
           nn_median(ours, turns), nn_median(theirs, turns), ratio, ratios[0], ratios[turns - 1]);
    other->describe(w, best);
    fflush(stdout);
}

static int compare_all(const peer *other, int argc, char **argv)
{
    long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 7;
    if (turns < 1 || turns > MAX_TURNS) {
        fprintf(stderr, "usage: %s [TURNS [WORK...]]\n", argv[0]);
        return 2;
    }
    if (other->speaks)
        printf("%-28s %9s %9s %6s  range of %ld turns, and the peer's best setting\n", "Seconds",
               "ARCH", other->name, "ratio", turns);
    for (const work *w = other->works; w->name; w++) {
        bool chosen = argc <= 2;
        for (int i = 2; i < argc; i++)
            chosen = chosen || strcmp(argv[i], w->name) == 0;
        if (chosen)
            compare(other, w, (size_t)turns);
    }
    return 0;
}

#endif
