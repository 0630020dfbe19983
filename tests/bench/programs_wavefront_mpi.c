/* examples/wavefront.c, call for call. */
#include "tests/bench/programs.h"

enum { ROW_END, CORNER };

static void sweep(job self, double *points, long width)
{
    for (long i = 1; i < self.size; i++) {
        double *row = &points[i * width];
        const double *above = row - width;
        if (self.rank > 0)
            MPI_Recv(&row[0], 1, MPI_DOUBLE, self.rank - 1, ROW_END, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        double point = row[0];
        for (long j = 1; j < width; j++)
            row[j] = point += above[j] - above[j - 1];
        if (self.rank < self.ranks - 1)
            MPI_Send(&row[width - 1], 1, MPI_DOUBLE, self.rank + 1, ROW_END, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    job self = begin(argc, argv);
    int last = self.ranks - 1;
    long first = block_start(self.size - 1, self.ranks, self.rank);
    long width = 1 + block_start(self.size - 1, self.ranks, self.rank + 1) - first;
    double *points = allocate(self.size * width, sizeof *points);
    for (long j = 0; j < width; j++)
        points[j] = (double)(first + j);
    for (long i = 0; i < self.size && first == 0; i++)
        points[i * width] = (double)i;
    const double *corner = &points[self.size * width - 1];

    double start = time_of_all();
    for (long k = 0; k < self.steps; k++) {
        sweep(self, points, width);
        MPI_Sendrecv(&(double){-*corner}, 1, MPI_DOUBLE, self.rank == last ? 0 : MPI_PROC_NULL,
                     CORNER, &points[0], 1, MPI_DOUBLE, self.rank == 0 ? last : MPI_PROC_NULL,
                     CORNER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    double seconds = time_of_all() - start;

    require(self.rank != last || *corner == 2 * (double)self.steps * (double)(self.size - 1),
            "the far corner is wrong");
    free(points);
    return end(self, seconds);
}
