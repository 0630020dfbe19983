/* Times spread_gemm on the 4 x 8 grid in turn with a peer, and prints median ratios.
 * Arguments of both drivers: [TURNS [float|double|both [SHAPE...]]] */
#ifndef TESTS_BENCH_PRODUCT_H
#define TESTS_BENCH_PRODUCT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas/element_impl.h"
#include "blas/random_impl.h"
#include "blas/spread.h"
#include "nn/report/metrics.h"

enum { MAX_TURNS = 99 };

typedef struct {
    const char *name;
    int m, n, k;
    bool transpose_a, transpose_b;
    bool adds; /* to the old C; for a p?gemm only */
    arch_type type;
} problem;

typedef struct {
    const char *name;
    arch_options options; /* of our runs */
    /* Chooses the peer's settings for a problem, and describes them. May be NULL. */
    const char *(*tune)(const problem *p);
    double (*seconds)(const problem *p);
    double (*our_seconds)(const problem *p); /* if not NULL, in place of a run of spread_gemm */
    const problem *problems;                 /* if not NULL, in place of those below */
} peer;

/* Square products, and those of a 784-64 layer with 60,000 patterns. */
static const problem native_problems[] = {
    {"512", 512, 512, .k = 512},
    {"1024", 1024, 1024, .k = 1024},
    {"2048", 2048, 2048, .k = 2048},
    {"4096", 4096, 4096, .k = 4096},
    {"forward", 60000, 64, .k = 784},
    {"backward", 60000, 784, 64, .transpose_b = true},
    {"gradient", 784, 64, 60000, .transpose_a = true},
    {0},
};

static double flops_of(const problem *p)
{
    return 2.0 * p->m * p->n * p->k;
}

/* A turn is so many timed products, after a warm-up unless one alone takes long. */
static int repeats_of(const problem *p)
{
    return (int)fmin(ceil(8e9 / flops_of(p)), 2000);
}

static int warm_ups_of(const problem *p)
{
    return flops_of(p) < 1e11;
}

/* A peer's operand, with every page touched. */
static void *filled_array(arch_type type, size_t count)
{
    void *array = malloc((count + 1) * arch_type_size(type));
    if (!array)
        arch_abort(ARCH_ENOMEM, "no room for %zu elements", count);
    for (size_t i = 0; i < count; i++) {
        float value = (float)(i * 2654435761U % 2048) / 1024 - 1;
        if (type == ARCH_FLOAT)
            ((float *)array)[i] = value;
        else
            ((double *)array)[i] = value;
    }
    return array;
}

static spread_matrix *operand(arch_node *node, arch_type type, int rows, int columns,
                              bool transposed)
{
    spread_matrix *a;
    spread_matrix_create(node, type, (size_t)(transposed ? columns : rows),
                         (size_t)(transposed ? rows : columns), NULL, &a);
    spread_fill_random(a, 1, -1, 1);
    return a;
}

typedef struct {
    const problem *problem;
    double seconds;
} timing;

static arch_status time_ours(arch_node *node, void *arg)
{
    timing *result = arg;
    const problem *p = result->problem;
    spread_matrix *a = operand(node, p->type, p->m, p->k, p->transpose_a);
    spread_matrix *b = operand(node, p->type, p->k, p->n, p->transpose_b);
    spread_matrix *c = operand(node, p->type, p->m, p->n, false);
    double start = 0;
    for (int i = -warm_ups_of(p); i < repeats_of(p); i++) {
        if (i == 0)
            start = arch_team_time(arch_world(node));
        spread_gemm(c, 0, NULL, 1, (spread_op)p->transpose_a, a, (spread_op)p->transpose_b, b);
    }
    double seconds = arch_team_time(arch_world(node)) - start;
    if (arch_node_id(node) == 0)
        result->seconds = seconds / repeats_of(p);
    return ARCH_OK;
}

static bool compare(const peer *other, const problem *p, int turns, bool speaks)
{
    double ours[MAX_TURNS], theirs[MAX_TURNS], ratios[MAX_TURNS];
    const char *settings = other->tune ? other->tune(p) : "";
    for (int i = 0; i < turns; i++) {
        timing result = {p, 1};
        if (other->our_seconds)
            result.seconds = other->our_seconds(p);
        else if (arch_run(&other->options, time_ours, &result) != ARCH_OK)
            return false;
        ours[i] = 1e-9 * flops_of(p) / result.seconds;
        theirs[i] = 1e-9 * flops_of(p) / other->seconds(p);
        ratios[i] = ours[i] / theirs[i];
    }
    double ratio = nn_median(ratios, (size_t)turns);
    if (speaks)
        printf("%-9s %-7s %8.1f %10.1f %6.2f  %.2f-%.2f  %s\n", p->name, arch_type_name(p->type),
               nn_median(ours, (size_t)turns), nn_median(theirs, (size_t)turns), ratio, ratios[0],
               ratios[turns - 1], settings);
    fflush(stdout);
    return true;
}

static bool is_chosen(const problem *p, int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[2], "both") != 0 && strcmp(argv[2], arch_type_name(p->type)) != 0)
        return false;
    for (int i = 3; i < argc; i++)
        if (strcmp(argv[i], p->name) == 0)
            return true;
    return argc <= 3;
}

static int compare_all(const peer *other, bool speaks, int argc, char **argv)
{
    long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 7;
    if (turns < 1 || turns > MAX_TURNS) {
        fprintf(stderr, "usage: %s [TURNS [float|double|both [SHAPE...]]]\n", argv[0]);
        return 2;
    }
    if (speaks)
        printf("%-17s %8s %10s %6s  range of %ld turns\n", "GFLOP/s", "ARCH", other->name, "ratio",
               turns);
    const problem *problems = other->problems ? other->problems : native_problems;
    for (int type = ARCH_FLOAT; type <= ARCH_DOUBLE; type++) {
        for (size_t i = 0; problems[i].name; i++) {
            problem p = problems[i];
            p.type = (arch_type)type;
            if (is_chosen(&p, argc, argv) && !compare(other, &p, (int)turns, speaks)) {
                fprintf(stderr, "%s\n", arch_error_message());
                return 1;
            }
        }
    }
    return 0;
}

#endif
