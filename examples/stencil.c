/* A star stencil of radius 2 on a square grid, as in the Parallel Research Kernels' Stencil.
 *
 * Each step adds the divergence of one array to another, and then raises the first by 1. The first
 * starts as row + column, whose divergence is exactly 2, and that checks every point. */
#include "flags.h"

enum { RADIUS = 2 };

static const program self = {
    "stencil", "Usage: stencil [--size N] [--steps N]\n"
               "\n"
               "Applies a stencil to a square grid, checks the result and times the steps.\n"
               "\n"
               "Flags:\n"
               "  --size N    the points along a side (default 256)\n"
               "  --steps N   how often to apply it (default 100)\n"
               "  -h, --help  show this help\n"
               "  --version   show the version\n"
               "\n"
               "Examples:\n"
               "  stencil --size 4000 --steps 20\n"};

typedef struct {
    size_t size, steps;
} task;

/* The part of a tile that lies RADIUS or more from the edges of the grid. */
typedef struct {
    ptrdiff_t top, bottom, left, right;
} box;

static ptrdiff_t clamp(ptrdiff_t index, ptrdiff_t count)
{
    return index < 0 ? 0 : index > count ? count : index;
}

static box interior_of(const arch_tile *tile, ptrdiff_t size)
{
    return (box){.top = clamp(RADIUS - tile->first[0], tile->count[0]),
                 .bottom = clamp(size - RADIUS - tile->first[0], tile->count[0]),
                 .left = clamp(RADIUS - tile->first[1], tile->count[1]),
                 .right = clamp(size - RADIUS - tile->first[1], tile->count[1])};
}

static void step(const arch_tile *tile, box inner, double *restrict out)
{
    double *restrict in = tile->data;
    ptrdiff_t rows = tile->count[0], columns = tile->count[1], down = tile->stride[0];
    for (ptrdiff_t i = inner.top; i < inner.bottom; i++)
        for (ptrdiff_t j = inner.left; j < inner.right; j++) {
            const double *at = &in[i * down + j];
            out[i * columns + j] += (at[1] - at[-1] + at[down] - at[-down]) / 4 +
                                    (at[2] - at[-2] + at[2 * down] - at[-2 * down]) / 8;
        }
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t j = 0; j < columns; j++)
            in[i * down + j] += 1;
}

static arch_status stencil(arch_node *node, void *arg)
{
    const task *job = arg;
    arch_axis axis = {.extent = job->size, .ghosts = RADIUS};
    arch_tiling tiling = {sizeof(double), .dimensions = 2, .axes = {axis, axis},
                          .faces_only = true};
    arch_array *grid;
    if (arch_array_create_tiled(node, &tiling, &grid) != ARCH_OK)
        return arch_error_status();
    arch_tile tile = arch_array_tile(grid);
    box inner = interior_of(&tile, (ptrdiff_t)job->size);
    ptrdiff_t rows = tile.count[0], columns = tile.count[1];
    double *in = tile.data, *out = arch_alloc(node, (size_t)(rows * columns), sizeof *out);
    if (!out)
        return ARCH_ENOMEM;
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t j = 0; j < columns; j++) {
            in[i * tile.stride[0] + j] = (double)(tile.first[0] + i + tile.first[1] + j);
            out[i * columns + j] = 0;
        }

    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(arch_world(node));
    for (size_t k = 0; k < job->steps; k++) {
        arch_ghosts_exchange(grid);
        step(&tile, inner, out);
        arch_charge(node, &(arch_work){.scalar_flops = 11 * (double)(rows * columns)});
    }
    double seconds = arch_team_time(arch_world(node)) - start;

    uint64_t right = 0, all = (job->size - 2 * RADIUS) * (job->size - 2 * RADIUS);
    for (ptrdiff_t at = 0; at < rows * columns; at++)
        right += out[at] == 2 * (double)job->steps;
    arch_allreduce(arch_world(node), &right, &right, 1, arch_sum(ARCH_UINT64));
    if (right != all)
        return ARCH_FAIL(ARCH_EFAIL, "%" PRIu64 " points are right, of %" PRIu64, right, all);
    if (arch_node_id(node) == 0)
        arch_print(node, "All %" PRIu64 " inner points are right.\nThe steps took %.6f s.", all,
                   seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    task job = {.size = 256, .steps = 100};
    const flag flags[] = {{"--size", .number = &job.size, .least = 2 * RADIUS + 1, .most = 1 << 20},
                          {"--steps", .number = &job.steps, .least = 1, .most = 1 << 30},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, stencil, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "stencil: %s\n", arch_error_message());
    return status != ARCH_OK;
}
