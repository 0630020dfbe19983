/* Transposing a square matrix, as in the Parallel Research Kernels' Transpose.
 *
 * Each step adds the transpose of A to B, and then raises A by 1. Both lie in blocks of rows, so a
 * node has some columns of B for every other. It accumulates them there as patches, with no help
 * from their owners. */
#include "flags.h"

static const program self = {"transpose",
                             "Usage: transpose [--size N] [--steps N]\n"
                             "\n"
                             "Transposes a square matrix, checks the result and times the steps.\n"
                             "\n"
                             "Flags:\n"
                             "  --size N    the order of the matrix (default 512)\n"
                             "  --steps N   how often to transpose it (default 10)\n"
                             "  -h, --help  show this help\n"
                             "  --version   show the version\n"
                             "\n"
                             "Examples:\n"
                             "  transpose --size 4000 --steps 20\n"};

typedef struct {
    size_t size, steps;
} task;

/* The rows of a patch: whole cache lines of A, and enough of them to be worth a call. */
static size_t band_of(arch_range own)
{
    return 8 * (1 + 256 / (own.count + 1));
}

/* a holds the node's own rows of A. Each node starts at its own rows of B, so that they do not all
 * write to one owner at once. */
static void step(arch_array *b, arch_range own, double *restrict a, double *restrict patch)
{
    size_t n = arch_array_extent(b, 0), band = band_of(own);
    for (size_t done = 0, rows; done < n; done += rows) {
        size_t top = (own.first + done) % n, left = top < own.first ? own.first - top : n - top;
        rows = left < band ? left : band;
        for (size_t j = 0; j < own.count; j++)
            for (size_t i = 0; i < rows; i++)
                patch[i * own.count + j] = a[j * n + top + i]++;
        arch_array_accumulate_patch(b, (size_t[]){top, own.first}, (size_t[]){rows, own.count},
                                    patch, arch_sum(ARCH_DOUBLE));
    }
}

static arch_status transpose(arch_node *node, void *arg)
{
    const task *job = arg;
    arch_team *world = arch_world(node);
    size_t n = job->size;
    arch_range own = arch_block_range(n, arch_node_count(node), arch_node_id(node));
    arch_tiling by_rows = {sizeof(double), .dimensions = 2,
                           .axes = {{.extent = n}, {.extent = n, .parts = 1}}};
    arch_array *matrix;
    if (arch_array_create_tiled(node, &by_rows, &matrix) != ARCH_OK)
        return arch_error_status();
    double *a = arch_alloc(node, own.count * n, sizeof *a);
    double *patch = arch_alloc(node, band_of(own) * own.count, sizeof *patch);
    if (!a || !patch)
        return ARCH_ENOMEM;
    for (size_t at = 0; at < own.count * n; at++)
        a[at] = (double)(own.first * n + at);

    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(world);
    for (size_t k = 0; k < job->steps; k++) {
        step(matrix, own, a, patch);
        arch_charge(node, &(arch_work){.scalar_flops = 2 * (double)(own.count * n)});
        arch_barrier(world); /* B is now whole */
    }
    double seconds = arch_team_time(world) - start;

    const double *b = arch_array_tile(matrix).data, steps = (double)job->steps;
    for (size_t i = own.first; i < own.end; i++)
        for (size_t j = 0; j < n; j++)
            if (b[(i - own.first) * n + j] != steps * ((double)(j * n + i) + (steps - 1) / 2))
                return ARCH_FAIL(ARCH_EFAIL, "element (%zu, %zu) is wrong", i, j);
    arch_array_destroy(matrix);
    if (arch_node_id(node) == 0)
        arch_print(node, "All %zu elements are right.\nThe steps took %.6f s.", n * n, seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    task job = {.size = 512, .steps = 10};
    const flag flags[] = {{"--size", .number = &job.size, .least = 1, .most = 1 << 20},
                          {"--steps", .number = &job.steps, .least = 1, .most = 1 << 30},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, transpose, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "transpose: %s\n", arch_error_message());
    return status != ARCH_OK;
}
