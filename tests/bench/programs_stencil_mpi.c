/* examples/stencil.c on a Cartesian communicator. The borders travel straight from tile to tile. */
#include "tests/bench/programs.h"

enum { RADIUS = 2 };

typedef struct {
    long top, bottom, left, right;
} box;

typedef struct {
    double *points; /* the first inside the ghost cells */
    long first[2], count[2], down;
    MPI_Comm grid;
} tile;

static long clamp(long index, long count)
{
    return index < 0 ? 0 : index > count ? count : index;
}

static tile create_tile(job self)
{
    tile own;
    int parts[2] = {0, 0}, place[2];
    MPI_Dims_create(self.ranks, 2, parts);
    MPI_Cart_create(MPI_COMM_WORLD, 2, parts, (int[]){0, 0}, 0, &own.grid);
    MPI_Cart_coords(own.grid, self.rank, 2, place);
    for (int d = 0; d < 2; d++) {
        own.first[d] = block_start(self.size, parts[d], place[d]);
        own.count[d] = block_start(self.size, parts[d], place[d] + 1) - own.first[d];
        require(own.count[d] >= RADIUS, "a tile is narrower than the stencil");
    }
    own.down = own.count[1] + 2 * RADIUS;
    own.points = allocate((own.count[0] + 2 * RADIUS) * own.down, sizeof(double));
    own.points += RADIUS * own.down + RADIUS;
    for (long i = 0; i < own.count[0]; i++)
        for (long j = 0; j < own.count[1]; j++)
            own.points[i * own.down + j] = (double)(own.first[0] + i + own.first[1] + j);
    return own;
}

/* Rows go with their ghost cells, which makes them contiguous. */
static void plan_exchange(const tile *own, MPI_Request requests[8])
{
    MPI_Datatype borders[2];
    MPI_Type_contiguous((int)(RADIUS * own->down), MPI_DOUBLE, &borders[0]);
    MPI_Type_vector((int)own->count[0], RADIUS, (int)own->down, MPI_DOUBLE, &borders[1]);
    for (int d = 0; d < 2; d++) {
        int before, after;
        long apart = d == 0 ? own->down : 1;
        double *low = own->points - (d == 0 ? RADIUS : 0), *high = low + own->count[d] * apart;
        MPI_Type_commit(&borders[d]);
        MPI_Cart_shift(own->grid, d, 1, &before, &after);
        MPI_Recv_init(low - RADIUS * apart, 1, borders[d], before, 0, own->grid, &requests[2 * d]);
        MPI_Recv_init(high, 1, borders[d], after, 0, own->grid, &requests[2 * d + 1]);
        MPI_Send_init(low, 1, borders[d], before, 0, own->grid, &requests[2 * d + 4]);
        MPI_Send_init(high - RADIUS * apart, 1, borders[d], after, 0, own->grid,
                      &requests[2 * d + 5]);
    }
}

static void step(const tile *own, box inner, double *restrict out)
{
    double *restrict in = own->points;
    long rows = own->count[0], columns = own->count[1], down = own->down;
    for (long i = inner.top; i < inner.bottom; i++)
        for (long j = inner.left; j < inner.right; j++) {
            const double *at = &in[i * down + j];
            out[i * columns + j] += (at[1] - at[-1] + at[down] - at[-down]) / 4 +
                                    (at[2] - at[-2] + at[2 * down] - at[-2 * down]) / 8;
        }
    for (long i = 0; i < rows; i++)
        for (long j = 0; j < columns; j++)
            in[i * down + j] += 1;
}

int main(int argc, char **argv)
{
    job self = begin(argc, argv);
    tile own = create_tile(self);
    double *out = allocate(own.count[0] * own.count[1], sizeof *out);
    box inner = {clamp(RADIUS - own.first[0], own.count[0]),
                 clamp(self.size - RADIUS - own.first[0], own.count[0]),
                 clamp(RADIUS - own.first[1], own.count[1]),
                 clamp(self.size - RADIUS - own.first[1], own.count[1])};
    MPI_Request requests[8];
    plan_exchange(&own, requests);

    double start = time_of_all();
    for (long k = 0; k < self.steps; k++) {
        MPI_Startall(8, requests);
        MPI_Waitall(8, requests, (MPI_Status[8]){{0}});
        step(&own, inner, out);
    }
    double seconds = time_of_all() - start;

    for (long i = inner.top; i < inner.bottom; i++)
        for (long j = inner.left; j < inner.right; j++)
            require(out[i * own.count[1] + j] == 2 * (double)self.steps, "a point is wrong");
    free(out);
    return end(self, seconds);
}
