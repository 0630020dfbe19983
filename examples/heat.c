/* Heat flows out of a plate whose edges are held at zero: heat [N [STEPS]]
 *
 * The plate is a spread array with a tile of N by N points on each node, and each step writes the
 * tiles' borders into the halos of their neighbours. A sine wave keeps its shape and decays by a
 * known factor, which checks the result. Given N, it times the steps too. */
#include <arch/arch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t n, steps;
    bool timed;
} task;

typedef struct {
    arch_node *node;
    arch_array *plate;
    size_t n, stride;   /* a tile has n by n points inside a halo */
    double *mine, *old; /* this node's tile, and room for another */
} tile;

/* Writes one border into the facing halo of the tile so far down and to the right. */
static void push_border(const tile *t, int down, int right)
{
    if (arch_node_neighbor(t->node, down, right, false) == ARCH_NONE)
        return;
    size_t n = t->n, row = down > 0 ? n : 1, column = right > 0 ? n : 1;
    double *border = t->old;
    for (size_t k = 0; k < n; k++)
        border[k] = t->mine[row * t->stride + column + k * (down ? 1 : t->stride)];
    arch_charge(t->node, &(arch_work){.scalar_flops = (double)n});

    const size_t halo[] = {n + 1, 1, 0}; /* where it lands after a move of -1, 0 or 1 */
    size_t first[] = {arch_node_row(t->node) + down, arch_node_column(t->node) + right,
                      halo[down + 1], halo[right + 1]};
    size_t counts[] = {1, 1, down ? 1 : n, down ? n : 1};
    arch_array_put(t->plate, first, counts, border);
}

static void step(const tile *t)
{
    arch_team *world = arch_world(t->node);
    push_border(t, -1, 0);
    push_border(t, 1, 0);
    push_border(t, 0, -1);
    push_border(t, 0, 1);
    arch_barrier(world);

    size_t n = t->n, stride = t->stride, bytes = stride * stride * sizeof(double);
    const double *old = memcpy(t->old, t->mine, bytes);
    arch_charge(t->node, &(arch_work){.bytes = 2 * (double)bytes});
    arch_barrier_arrive(world); /* the halo may be overwritten from here on */
    for (size_t i = 1; i <= n; i++)
        for (size_t at = i * stride + 1; at <= i * stride + n; at++)
            t->mine[at] = (old[at - stride] + old[at + stride] + old[at - 1] + old[at + 1]) / 4;
    arch_charge(t->node,
                &(arch_work){.scalar_flops = 4 * (double)(n * n), .bytes = 2 * (double)bytes});
    arch_barrier_wait(world);
}

/* Fills points, which is laid out as a tile, with the exact temperatures after some steps. */
static void find_exact(const tile *t, size_t steps, double *points)
{
    double n = (double)t->n;
    double a = acos(-1) / (arch_grid_rows(t->node) * n + 1), top = arch_node_row(t->node) * n;
    double b = acos(-1) / (arch_grid_columns(t->node) * n + 1),
           left = arch_node_column(t->node) * n;
    double decay = pow((cos(a) + cos(b)) / 2, (double)steps);
    for (size_t i = 1; i <= t->n; i++)
        for (size_t j = 1; j <= t->n; j++)
            points[i * t->stride + j] =
                decay * sin(a * (top + (double)i)) * sin(b * (left + (double)j));
    arch_charge(t->node, &(arch_work){.scalar_flops = 6 * n * n, .functions = 2 * n * n});
}

/* The mean error of the worst tile. */
static double find_error(const tile *t, size_t steps)
{
    double error = 0, points = (double)(t->n * t->n);
    find_exact(t, steps, t->old);
    for (size_t i = 1; i <= t->n; i++)
        for (size_t at = i * t->stride + 1; at <= i * t->stride + t->n; at++)
            error += fabs(t->mine[at] - t->old[at]) / points;
    arch_charge(t->node, &(arch_work){.scalar_flops = 3 * points});
    arch_allreduce(arch_world(t->node), &error, &error, 1, arch_max(ARCH_DOUBLE));
    return error;
}

static arch_status heat(arch_node *node, void *arg)
{
    const task *job = arg;
    tile t = {node, .n = job->n, .stride = job->n + 2};
    size_t extents[] = {arch_grid_rows(node), arch_grid_columns(node), t.stride, t.stride};
    if (arch_array_create(node, sizeof(double), 4, 2, extents, &t.plate) != ARCH_OK ||
        !(t.old = arch_alloc(node, t.stride * t.stride, sizeof(double))))
        return ARCH_ENOMEM;
    t.mine = arch_array_local(t.plate);
    find_exact(&t, 0, t.mine);

    double start = arch_team_time(arch_world(node));
    for (size_t i = 0; i < job->steps; i++)
        step(&t);
    double seconds = arch_team_time(arch_world(node)) - start;

    double error = find_error(&t, job->steps);
    arch_array_destroy(t.plate);
    if (!(error < 1e-12))
        return ARCH_FAIL(ARCH_EFAIL, "a tile is off by %g", error);
    if (arch_node_id(node) == 0)
        arch_print(node, "After %zu steps a %zux%zu plate is within %.1e of the exact solution.",
                   job->steps, extents[0] * t.n, extents[1] * t.n, error);
    if (arch_node_id(node) == 0 && job->timed)
        arch_print(node, "The steps took %.6f s.", seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    task job = {.n = 16, .steps = 50, .timed = argc > 1};
    for (int i = 1; i < argc; i++) {
        char *end;
        size_t number = *(i == 1 ? &job.n : &job.steps) = strtoul(argv[i], &end, 10);
        if (i > 2 || number == 0 || number > INT32_MAX || *end) {
            fprintf(stderr, "usage: heat [N [STEPS]]; not '%s'\n", argv[i]);
            return 2;
        }
    }
    arch_status status = arch_run(NULL, heat, &job);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "heat: %s\n", arch_error_message());
    return status != ARCH_OK;
}
