/* Heat flows out of a plate whose edges are held at zero. The plate is a spread array with a tile
 * per node, and each step writes the tiles' borders into the halos of their neighbours. A sine wave
 * keeps its shape and decays by a known factor, which checks the result. */
#include <arch/arch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 16, STEPS = 50 };

typedef double tile[N + 2][N + 2]; /* N by N points inside a halo */

/* Writes one border into the facing halo of the tile so far down and to the right. */
static void push_border(arch_node *node, arch_array *plate, int down, int right)
{
    if (arch_node_neighbor(node, down, right, false) == ARCH_NONE)
        return;
    tile *mine = arch_array_local(plate);
    double border[N];
    for (int k = 0; k < N; k++)
        border[k] = down ? (*mine)[down > 0 ? N : 1][k + 1] : (*mine)[k + 1][right > 0 ? N : 1];

    const size_t halo[] = {N + 1, 1, 0}; /* where it lands after a move of -1, 0 or 1 */
    size_t first[] = {arch_node_row(node) + down, arch_node_column(node) + right, halo[down + 1],
                      halo[right + 1]};
    size_t counts[] = {1, 1, down ? 1 : N, down ? N : 1};
    arch_array_put(plate, first, counts, border);
}

static void step(arch_node *node, arch_array *plate)
{
    push_border(node, plate, -1, 0);
    push_border(node, plate, 1, 0);
    push_border(node, plate, 0, -1);
    push_border(node, plate, 0, 1);
    arch_barrier(arch_world(node));

    tile *mine = arch_array_local(plate), old;
    memcpy(old, mine, sizeof old);
    arch_barrier_arrive(arch_world(node)); /* the halo may be overwritten from here on */
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++)
            (*mine)[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
    arch_barrier_wait(arch_world(node));
}

/* The exact temperature of a point of this node's tile after some steps. */
static double exact(arch_node *node, int i, int j, int steps)
{
    double a = acos(-1) / (arch_grid_rows(node) * N + 1);
    double b = acos(-1) / (arch_grid_columns(node) * N + 1);
    return pow((cos(a) + cos(b)) / 2, steps) * sin(a * (arch_node_row(node) * N + i)) *
           sin(b * (arch_node_column(node) * N + j));
}

static arch_status heat(arch_node *node, void *arg)
{
    (void)arg;
    size_t extents[] = {arch_grid_rows(node), arch_grid_columns(node), N + 2, N + 2};
    arch_array *plate;
    arch_array_create(node, sizeof(double), 4, 2, extents, &plate);
    tile *mine = arch_array_local(plate);
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++)
            (*mine)[i][j] = exact(node, i, j, 0);

    for (int t = 0; t < STEPS; t++)
        step(node, plate);

    double error = 0;
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++)
            error += fabs((*mine)[i][j] - exact(node, i, j, STEPS)) / (N * N);
    arch_allreduce(arch_world(node), &error, &error, 1, arch_max(ARCH_DOUBLE));
    arch_array_destroy(plate);
    if (!(error < 1e-12))
        return ARCH_FAIL(ARCH_EFAIL, "a tile is off by %g", error);
    if (arch_node_id(node) == 0)
        arch_print(node, "After %d steps a %zux%zu plate is within %.1e of the exact solution.",
                   STEPS, extents[0] * N, extents[1] * N, error);
    return ARCH_OK;
}

int main(void)
{
    arch_status status = arch_run(NULL, heat, NULL);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "heat: %s\n", arch_error_message());
    return status != ARCH_OK;
}
