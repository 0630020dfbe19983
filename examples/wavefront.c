/* A pipeline of small messages, as in the Parallel Research Kernels' Synch_p2p.
 *
 * Each point of a grid follows from those above it and to its left. A node holds some columns, and
 * passes the last point of each row to the next node, so the sweep moves through them as a wave.
 * The far corner then feeds the first one for the next sweep, and grows by a known amount. */
#include "flags.h"

enum { ROW_END, CORNER }; /* tags */

static const program self = {
    "wavefront", "Usage: wavefront [--size N] [--steps N]\n"
                 "\n"
                 "Sweeps a square grid as a pipeline, checks the result and times the sweeps.\n"
                 "\n"
                 "Flags:\n"
                 "  --size N    the points along a side (default 500)\n"
                 "  --steps N   the sweeps (default 10)\n"
                 "  -h, --help  show this help\n"
                 "  --version   show the version\n"
                 "\n"
                 "Examples:\n"
                 "  wavefront --size 4000 --steps 20\n"};

typedef struct {
    size_t size, steps;
} task;

/* A node's columns, after a copy of the column to their left. */
typedef struct {
    double *points;
    size_t rows, width;
    int left, right; /* nodes, or ARCH_NONE */
} strip;

static void sweep(arch_node *node, strip own)
{
    for (size_t i = 1; i < own.rows; i++) {
        double *row = &own.points[i * own.width];
        const double *above = row - own.width;
        arch_receive(node, own.left, ROW_END, &row[0], sizeof *row, NULL);
        double point = row[0];
        for (size_t j = 1; j < own.width; j++)
            row[j] = point += above[j] - above[j - 1];
        arch_send(node, own.right, ROW_END, &row[own.width - 1], sizeof *row);
    }
    arch_charge(node, &(arch_work){.scalar_flops = 2 * (double)(own.rows * own.width)});
}

static arch_status wavefront(arch_node *node, void *arg)
{
    const task *job = arg;
    int id = arch_node_id(node), last = arch_node_count(node) - 1;
    arch_range columns = arch_block_range(job->size - 1, last + 1, id);
    strip own = {.rows = job->size,
                 .width = 1 + columns.count,
                 .left = id > 0 ? id - 1 : ARCH_NONE,
                 .right = id < last ? id + 1 : ARCH_NONE};
    if (!(own.points = arch_alloc(node, own.rows * own.width, sizeof(double))))
        return ARCH_ENOMEM;
    for (size_t i = 0; i < own.rows; i++)
        for (size_t j = 0; j < own.width; j++)
            own.points[i * own.width + j] =
                i == 0 || columns.first + j == 0 ? (double)(i + columns.first + j) : 0;
    const double *corner = &own.points[own.rows * own.width - 1];

    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(arch_world(node));
    for (size_t k = 0; k < job->steps; k++) {
        sweep(node, own);
        if (id == last)
            arch_send(node, 0, CORNER, &(double){-*corner}, sizeof *corner);
        if (id == 0)
            arch_receive(node, last, CORNER, &own.points[0], sizeof *corner, NULL);
    }
    double seconds = arch_team_time(arch_world(node)) - start;

    double result = *corner, expected = 2 * (double)job->steps * (double)(job->size - 1);
    arch_broadcast(arch_world(node), &result, sizeof result, last);
    if (result != expected)
        return ARCH_FAIL(ARCH_EFAIL, "the far corner is %.0f, not %.0f", result, expected);
    if (id == 0)
        arch_print(node, "The far corner is right at %.0f.\nThe steps took %.6f s.", result,
                   seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    task job = {.size = 500, .steps = 10};
    const flag flags[] = {{"--size", .number = &job.size, .least = 2, .most = 1 << 20},
                          {"--steps", .number = &job.steps, .least = 1, .most = 1 << 30},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, wavefront, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "wavefront: %s\n", arch_error_message());
    return status != ARCH_OK;
}
