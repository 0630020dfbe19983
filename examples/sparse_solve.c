/* Conjugate gradients on a sparse matrix in compressed rows, with a block of rows on each node.
 *
 * The matrix is the 27-point Laplacian of a cube, but the solver does not know that: it plans its
 * exchange from the list of columns. The right-hand side is such that the solution is all ones. */
#include "flags.h"

static const program self = {
    "sparse_solve",
    "Usage: sparse_solve [--size N] [--steps N]\n"
    "\n"
    "Solves Poisson's equation on a cube, checks the solution and times the solver.\n"
    "\n"
    "Flags:\n"
    "  --size N    the points along an edge (default 16)\n"
    "  --steps N   how often to solve it (default 1)\n"
    "  -h, --help  show this help\n"
    "  --version   show the version\n"
    "\n"
    "Examples:\n"
    "  sparse_solve --size 64\n"};

typedef struct {
    size_t size, steps;
} task;

/* A node's rows. The entries of row i are those from starts[i] up to starts[i + 1]. */
typedef struct {
    arch_node *node;
    size_t rows, *starts;
    double *values;
    uint32_t *places; /* of the entries' columns, in a vector with ghost cells */
    arch_halo *halo;
} matrix;

/* Appends a point's row to the entries, and returns their new number. */
static size_t add_row(size_t n, size_t point, size_t entries, size_t *columns, double *values)
{
    for (size_t k = 0; k < 27; k++) {
        size_t x = point % n + k % 3 - 1, y = point / n % n + k / 3 % 3 - 1,
               z = point / n / n + k / 9 - 1;
        if (x < n && y < n && z < n) {
            columns[entries] = (z * n + y) * n + x;
            values[entries] = columns[entries] == point ? 26 : -1;
            entries++;
        }
    }
    return entries;
}

static arch_status build(arch_node *node, size_t n, matrix *a)
{
    arch_range own = arch_block_range(n * n * n, arch_node_count(node), arch_node_id(node));
    *a = (matrix){node, own.count, .starts = arch_alloc(node, own.count + 1, sizeof *a->starts),
                  .values = arch_alloc(node, 27 * own.count, sizeof *a->values),
                  .places = arch_alloc(node, 27 * own.count, sizeof *a->places)};
    size_t *columns = arch_alloc(node, 27 * own.count, sizeof *columns);
    if (!a->starts || !a->values || !a->places || !columns)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < own.count; i++)
        a->starts[i + 1] = add_row(n, own.first + i, a->starts[i], columns, a->values);

    size_t entries = a->starts[own.count];
    if (arch_halo_create(node, sizeof(double), own.count, columns, entries, &a->halo) != ARCH_OK)
        return arch_error_status();
    for (size_t k = 0; k < entries; k++)
        a->places[k] = (uint32_t)arch_halo_place(a->halo, columns[k]);
    arch_free(columns);
    return ARCH_OK;
}

static void multiply(const matrix *a, double *x, double *restrict product)
{
    arch_halo_exchange(a->halo, x);
    for (size_t i = 0; i < a->rows; i++) {
        double sum = 0;
        for (size_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            sum += a->values[k] * x[a->places[k]];
        product[i] = sum;
    }
    arch_charge(a->node, &(arch_work){.scalar_flops = 2 * (double)a->starts[a->rows]});
}

static double dot(const matrix *a, const double *x, const double *y)
{
    double sum = 0;
    for (size_t i = 0; i < a->rows; i++)
        sum += x[i] * y[i];
    arch_allreduce(arch_world(a->node), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
    return sum;
}

typedef struct {
    double *b, *x, *residual, *direction, *product;
} vectors;

/* Returns the number of iterations. */
static int solve(const matrix *a, vectors v)
{
    for (size_t i = 0; i < a->rows; i++) {
        v.x[i] = 0;
        v.residual[i] = v.direction[i] = v.b[i];
    }
    int iterations = 0;
    double squares = dot(a, v.b, v.b), goal = 1e-20 * squares;
    for (; squares > goal && iterations < 10000; iterations++) {
        multiply(a, v.direction, v.product);
        double previous = squares, step = squares / dot(a, v.direction, v.product);
        for (size_t i = 0; i < a->rows; i++) {
            v.x[i] += step * v.direction[i];
            v.residual[i] -= step * v.product[i];
        }
        squares = dot(a, v.residual, v.residual);
        for (size_t i = 0; i < a->rows; i++)
            v.direction[i] = v.residual[i] + squares / previous * v.direction[i];
        arch_charge(a->node, &(arch_work){.scalar_flops = 10 * (double)a->rows});
    }
    return iterations;
}

static arch_status sparse_solve(arch_node *node, void *arg)
{
    const task *job = arg;
    arch_team *world = arch_world(node);
    matrix a;
    if (build(node, job->size, &a) != ARCH_OK)
        return arch_error_status();
    size_t length = arch_halo_length(a.halo);
    double *all = arch_alloc(node, 5 * length, sizeof *all);
    if (!all)
        return ARCH_ENOMEM;
    vectors v = {all, all + length, all + 2 * length, all + 3 * length, all + 4 * length};
    for (size_t i = 0; i < a.rows; i++)
        v.x[i] = 1;
    multiply(&a, v.x, v.b);

    int iterations = 0;
    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(world);
    for (size_t k = 0; k < job->steps; k++)
        iterations = solve(&a, v);
    double seconds = arch_team_time(world) - start;

    for (size_t i = 0; i < a.rows; i++)
        v.x[i] -= 1;
    double error = sqrt(dot(&a, v.x, v.x) / pow((double)job->size, 3));
    if (!(error < 1e-7))
        return ARCH_FAIL(ARCH_ENUMERIC, "the solution is off by %g", error);
    if (arch_node_id(node) == 0)
        arch_print(node,
                   "After %d iterations the solution is right to %.6e.\nThe steps took %.6f s.",
                   iterations, error, seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    task job = {.size = 16, .steps = 1};
    const flag flags[] = {{"--size", .number = &job.size, .least = 1, .most = 1600},
                          {"--steps", .number = &job.steps, .least = 1, .most = 1 << 30},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, sparse_solve, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "sparse_solve: %s\n", arch_error_message());
    return status != ARCH_OK;
}
