/* Heat flows out of a plate whose edges are held at zero: heat [N [STEPS]]
 *
 * The plate is a spread array with a tile of N by N points on each node. In each step a node works
 * on the inside of its tile while the ghost cells travel, and then on the rim. A sine wave keeps
 * its shape and decays by a known factor, which checks the result. Given N, it times the steps. */
#include <arch/arch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    size_t n, steps;
    bool timed;
} task;

typedef struct {
    ptrdiff_t top, bottom, left, right;
} box;

static void relax(const arch_tile *from, const arch_tile *to, box part)
{
    const double *old = from->data;
    double *next = to->data;
    ptrdiff_t down = from->stride[0];
    for (ptrdiff_t i = part.top; i < part.bottom; i++)
        for (ptrdiff_t at = i * down + part.left; at < i * down + part.right; at++)
            next[at] = (old[at - down] + old[at + down] + old[at - 1] + old[at + 1]) / 4;
}

/* The ghost cells beyond the edges of the plate are never written, so they stay at zero. */
static void step(arch_node *node, arch_array *old, arch_array *next)
{
    arch_tile from = arch_array_tile(old), to = arch_array_tile(next);
    ptrdiff_t n = from.count[0];
    arch_ghosts_start(old);
    relax(&from, &to, (box){1, n - 1, 1, n - 1});
    double points = (double)(n * n);
    arch_charge(node,
                &(arch_work){.scalar_flops = 4 * points, .bytes = 2 * sizeof(double) * points});
    arch_ghosts_wait(old);
    relax(&from, &to, (box){0, 1, 0, n});
    relax(&from, &to, (box){n - 1, n, 0, n});
    relax(&from, &to, (box){1, n - 1, 0, 1});
    relax(&from, &to, (box){1, n - 1, n - 1, n});
}

/* Gives the node's tile the exact temperatures after some steps. */
static void find_exact(arch_node *node, arch_array *plate, size_t steps)
{
    arch_tile tile = arch_array_tile(plate);
    double a = acos(-1) / (double)(arch_array_extent(plate, 0) + 1);
    double b = acos(-1) / (double)(arch_array_extent(plate, 1) + 1);
    double decay = pow((cos(a) + cos(b)) / 2, (double)steps), *points = tile.data;
    for (ptrdiff_t i = 0; i < tile.count[0]; i++)
        for (ptrdiff_t j = 0; j < tile.count[1]; j++)
            points[i * tile.stride[0] + j] = decay * sin(a * (double)(tile.first[0] + i + 1)) *
                                             sin(b * (double)(tile.first[1] + j + 1));
    double count = (double)(tile.count[0] * tile.count[1]);
    arch_charge(node, &(arch_work){.scalar_flops = 6 * count, .functions = 2 * count});
}

/* The mean difference of two plates, in the worst tile. */
static double find_error(arch_node *node, arch_array *plate, arch_array *exact)
{
    arch_tile tile = arch_array_tile(plate);
    const double *got = tile.data, *want = arch_array_tile(exact).data;
    double error = 0, count = (double)(tile.count[0] * tile.count[1]);
    for (ptrdiff_t i = 0; i < tile.count[0]; i++)
        for (ptrdiff_t at = i * tile.stride[0]; at < i * tile.stride[0] + tile.count[1]; at++)
            error += fabs(got[at] - want[at]) / count;
    arch_charge(node, &(arch_work){.scalar_flops = 3 * count});
    arch_allreduce(arch_world(node), &error, &error, 1, arch_max(ARCH_DOUBLE));
    return error;
}

static arch_status heat(arch_node *node, void *arg)
{
    const task *job = arg;
    int rows = arch_grid_rows(node), columns = arch_grid_columns(node);
    arch_tiling tiling = {sizeof(double), .dimensions = 2, .faces_only = true,
                          .axes = {{job->n * (size_t)rows, .ghosts = 1, .parts = rows},
                                   {job->n * (size_t)columns, .ghosts = 1, .parts = columns}}};
    arch_array *plates[2]; /* they take turns to be the old one */
    if (arch_array_create_tiled(node, &tiling, &plates[0]) != ARCH_OK ||
        arch_array_create_tiled(node, &tiling, &plates[1]) != ARCH_OK)
        return arch_error_status();
    find_exact(node, plates[0], 0);

    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(arch_world(node));
    for (size_t i = 0; i < job->steps; i++)
        step(node, plates[i % 2], plates[1 - i % 2]);
    double seconds = arch_team_time(arch_world(node)) - start;

    arch_array *result = plates[job->steps % 2], *exact = plates[1 - job->steps % 2];
    find_exact(node, exact, job->steps);
    double error = find_error(node, result, exact);
    if (!(error < 1e-12))
        return ARCH_FAIL(ARCH_EFAIL, "a tile is off by %g", error);
    if (arch_node_id(node) == 0)
        arch_print(node, "After %zu steps a %zux%zu plate is within %.1e of the exact solution.",
                   job->steps, tiling.axes[0].extent, tiling.axes[1].extent, error);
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
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "heat: %s\n", arch_error_message());
    return status != ARCH_OK;
}
