/* Times LU and Cholesky in turn with ScaLAPACK's, on the same matrices and the same ranks of one
 * thread each, and prints median ratios. Arguments: [TURNS [N [float|double]]] */
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas/element_impl.h"
#include "blas/random_impl.h"
#include "blas/spread.h"
#include "nn/report/metrics.h"
#include "tests/pblas/blacs.h"

/* ScaLAPACK installs no header. */
typedef void getrf_function(const int *m, const int *n, void *a, const int *ia, const int *ja,
                            const int *descriptor, int *pivots, int *info);
typedef void potrf_function(const char *triangle, const int *n, void *a, const int *ia,
                            const int *ja, const int *descriptor, int *info, size_t length);
getrf_function psgetrf_, pdgetrf_;
potrf_function pspotrf_, pdpotrf_;

enum { MAX_TURNS = 99, FINALISTS = 3, MAX_LAYOUTS = 256 };

typedef struct {
    bool cholesky;
    int n;
    arch_type type;
} problem;

typedef struct {
    int rows, columns;
    int block;  /* zero for our default, one block for each node */
    bool upper; /* ScaLAPACK's Cholesky may use either triangle */
    double seconds;
} layout;

/* What one factorisation took, and the log of the determinant's magnitude that it gave. */
typedef struct {
    double seconds, log_determinant;
} outcome;

static int rank, ranks;

/* Uniform from -1 to 1; for Cholesky, symmetric with a diagonal that makes it definite. */
static double element(const problem *p, size_t i, size_t j)
{
    size_t n = (size_t)p->n, index = p->cholesky && j > i ? j * n + i : i * n + j;
    double value = (double)(spread_random_bits(1, index) >> 40) / (1 << 23) - 1;
    return p->cholesky && i == j ? value + 2 + 2 * sqrt(p->n) : value;
}

static outcome over_ranks(outcome got)
{
    MPI_Allreduce(MPI_IN_PLACE, &got.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &got.log_determinant, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return got;
}

/* ---- ScaLAPACK ---- */

static size_t global_index(int local, int block, int place, int parts)
{
    int index = (local / block * parts + place) * block + local % block;
    return (size_t)index;
}

static int factor_theirs(const problem *p, layout l, void *a, const int *descriptor, int *pivots)
{
    bool single = p->type == ARCH_FLOAT;
    int first = 1, info;
    if (p->cholesky)
        (single ? pspotrf_ : pdpotrf_)(l.upper ? "U" : "L", &p->n, a, &first, &first, descriptor,
                                       &info, 1);
    else
        (single ? psgetrf_ : pdgetrf_)(&p->n, &p->n, a, &first, &first, descriptor, pivots, &info);
    return info;
}

static outcome run_theirs(const problem *p, layout l)
{
    int context, row, column, source = 0;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", l.rows, l.columns);
    Cblacs_gridinfo(context, &l.rows, &l.columns, &row, &column);
    int height = numroc_(&p->n, &l.block, &row, &source, &l.rows);
    int width = numroc_(&p->n, &l.block, &column, &source, &l.columns);
    int stride = height + 8; /* a power of two would slow it down */
    const int descriptor[] = {1, context, p->n, p->n, l.block, l.block, 0, 0, stride};
    /* arch_alloc gives it the huge pages that our matrices have. */
    void *a = arch_alloc(NULL, (size_t)stride * (size_t)width, arch_type_size(p->type));
    int *pivots = arch_alloc(NULL, (size_t)height + (size_t)l.block, sizeof *pivots);
    if (!a || !pivots)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    for (int j = 0; j < width; j++)
        for (int i = 0; i < height; i++)
            spread_store(p->type, a, (size_t)j * (size_t)stride + (size_t)i,
                         element(p, global_index(i, l.block, row, l.rows),
                                 global_index(j, l.block, column, l.columns)));

    MPI_Barrier(MPI_COMM_WORLD);
    double start = arch_time();
    int info = factor_theirs(p, l, a, descriptor, pivots);
    outcome got = {arch_time() - start, 0};
    if (info != 0)
        arch_abort(ARCH_ENUMERIC, "ScaLAPACK reports %d", info);

    for (int j = 0; j < width; j++) {
        int index = (int)global_index(j, l.block, column, l.columns);
        size_t i = (size_t)numroc_(&index, &l.block, &row, &source, &l.rows);
        if (index / l.block % l.rows == row)
            got.log_determinant +=
                log(fabs(spread_load(p->type, a, (size_t)j * (size_t)stride + i)));
    }
    arch_free(a);
    arch_free(pivots);
    Cblacs_gridexit(context);
    return over_ranks(got);
}

static int quicker(const void *a, const void *b)
{
    double x = ((const layout *)a)->seconds, y = ((const layout *)b)->seconds;
    return (x > y) - (x < y);
}

/* Tries every grid and triangle with several block sizes, and the best few twice more. */
static layout tune_theirs(const problem *p)
{
    layout all[MAX_LAYOUTS];
    size_t count = 0;
    for (int rows = 1; rows <= ranks; rows++)
        for (int block = 32; ranks % rows == 0 && block <= 256; block *= 2)
            for (int upper = 0; upper <= p->cholesky && count < MAX_LAYOUTS; upper++)
                all[count++] = (layout){rows, ranks / rows, block, upper, INFINITY};
    for (int pass = 0; pass < 3; pass++, count = FINALISTS) {
        for (size_t i = 0; i < count; i++)
            all[i].seconds = fmin(all[i].seconds, run_theirs(p, all[i]).seconds);
        qsort(all, count, sizeof *all, quicker);
    }
    return all[0];
}

/* ---- ARCH ---- */

typedef struct {
    const problem *problem;
    size_t block;
    outcome got;
} job;

static void fill_block(spread_block block, size_t row, size_t column, void *arg)
{
    const problem *p = ((const job *)arg)->problem;
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            spread_store(p->type, block.data, i * block.stride + j,
                         element(p, row + i, column + j));
}

/* A rank has one worker, so its nodes can add to one total. */
static void add_diagonal(spread_block block, size_t row, size_t column, void *arg)
{
    job *j = arg;
    for (size_t i = 0; i < block.rows; i++)
        if (row + i >= column && row + i < column + block.columns)
            j->got.log_determinant += log(fabs(
                spread_load(j->problem->type, block.data, i * block.stride + row + i - column)));
}

static arch_status factor_ours(arch_node *node, void *arg)
{
    job *j = arg;
    size_t n = (size_t)j->problem->n, *order = arch_alloc(node, n, sizeof *order);
    const spread_options options = {.block_rows = j->block, .block_columns = j->block};
    spread_matrix *a;
    spread_matrix_create(node, j->problem->type, n, n, &options, &a);
    spread_apply(a, fill_block, j);

    double start = arch_team_time(arch_world(node));
    arch_status status =
        j->problem->cholesky ? spread_cholesky_factor(a, a) : spread_lu_factor(a, order, a);
    double seconds = arch_team_time(arch_world(node)) - start;
    if (arch_node_id(node) == 0)
        j->got.seconds = seconds;
    arch_barrier(arch_world(node));
    spread_apply(a, add_diagonal, j);
    return status;
}

static outcome run_ours(const problem *p, layout l)
{
    MPI_Comm world = MPI_COMM_WORLD;
    const arch_options options = {
        .rows = l.rows, .columns = l.columns, .workers = 1, .communicator = &world};
    job j = {.problem = p, .block = (size_t)l.block};
    if (arch_run(&options, factor_ours, &j) != ARCH_OK)
        arch_abort(arch_error_status(), "%s", arch_error_message());
    return over_ranks(j.got);
}

/* ---- The comparison ---- */

static void print_layout(const char *who, layout l, double rate)
{
    char name[64];
    int length = snprintf(name, sizeof name, "%s, %dx%d, ", who, l.rows, l.columns);
    snprintf(name + length, sizeof name - (size_t)length,
             l.block ? "cyclic blocks of %d%s" : "blocks", l.block, l.upper ? ", upper" : "");
    printf("  %-46s %7.1f", name, rate);
}

static void compare(const problem *p, int turns)
{
    const layout ours[] = {
        {ranks, 1, .block = 32}, {ranks, .columns = 1}, {4, 8, .block = 64}, {4, .columns = 8}};
    enum { OURS = sizeof ours / sizeof *ours };
    layout best = tune_theirs(p);
    double giga = 1e-9 * (p->cholesky ? 1 : 2) * pow(p->n, 3) / 3;
    double theirs[MAX_TURNS], rates[OURS][MAX_TURNS], ratios[OURS][MAX_TURNS];
    for (int turn = 0; turn < turns; turn++) {
        outcome peer = run_theirs(p, best);
        theirs[turn] = giga / peer.seconds;
        for (int i = 0; i < OURS; i++) {
            outcome got = run_ours(p, ours[i]);
            if (!(fabs(got.log_determinant - peer.log_determinant) <
                  (p->type == ARCH_FLOAT ? 0.5 : 1e-6)))
                arch_abort(ARCH_ENUMERIC, "the determinants differ: their logs are %.9g and %.9g",
                           got.log_determinant, peer.log_determinant);
            rates[i][turn] = giga / got.seconds;
            ratios[i][turn] = peer.seconds / got.seconds;
        }
    }
    if (rank != 0)
        return;
    printf("%-48s GFLOP/s  ratio  range of %d turns\n", p->cholesky ? "Cholesky" : "LU", turns);
    print_layout("ScaLAPACK", best, nn_median(theirs, (size_t)turns));
    puts("");
    for (int i = 0; i < OURS; i++) {
        double ratio = nn_median(ratios[i], (size_t)turns);
        print_layout("ARCH", ours[i], nn_median(rates[i], (size_t)turns));
        printf(" %6.2f  %.2f-%.2f\n", ratio, ratios[i][0], ratios[i][turns - 1]);
    }
    fflush(stdout);
}

int main(int argc, char **argv)
{
    long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 7;
    long n = argc > 2 ? strtol(argv[2], NULL, 10) : 4096;
    const char *type = argc > 3 ? argv[3] : "double";
    bool single = strcmp(type, "float") == 0;
    if (argc > 4 || turns < 1 || turns > MAX_TURNS || n < 1 || n > 1 << 15 ||
        (!single && strcmp(type, "double") != 0)) {
        fprintf(stderr, "usage: %s [TURNS [N [float|double]]]\n", argv[0]);
        return 2;
    }
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    openblas_set_num_threads(1);
    if (rank == 0)
        printf("n = %ld in %s on %d ranks, %s\n", n, type, ranks, openblas_get_config());
    for (int cholesky = 0; cholesky <= 1; cholesky++)
        compare(&(problem){cholesky, (int)n, single ? ARCH_FLOAT : ARCH_DOUBLE}, (int)turns);
    MPI_Finalize();
    return 0;
}
