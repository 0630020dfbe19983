/* examples/transpose.c by pairwise exchanges. A is raised in the pass that transposes it, so a step
 * needs no barrier. */
#include "tests/bench/programs.h"

enum { TILE = 8 }; /* rows at a time; 16, 32 and 64 were slower */

/* Puts the transpose of a block of A in to, or adds it to that, and raises the block by 1. */
static inline void transpose(double *restrict to, long to_stride, double *restrict a, long a_stride,
                             long rows, long columns, bool adds)
{
    for (long top = 0; top < rows; top += TILE) {
        long bottom = top + TILE < rows ? top + TILE : rows;
        for (long j = 0; j < columns; j++)
            for (long i = top; i < bottom; i++) {
                to[j * to_stride + i] = (adds ? to[j * to_stride + i] : -0.0) + a[i * a_stride + j];
                a[i * a_stride + j] += 1;
            }
    }
}

static void step(job self, double *a, double *b, double *leaving, double *arriving)
{
    long n = self.size, first = block_start(n, self.ranks, self.rank);
    long rows = block_start(n, self.ranks, self.rank + 1) - first;
    transpose(b + first, n, a + first, n, rows, rows, true);
    for (int phase = 1; phase < self.ranks; phase++) {
        int to = (self.rank + phase) % self.ranks,
            from = (self.rank - phase + self.ranks) % self.ranks;
        long to_first = block_start(n, self.ranks, to),
             from_first = block_start(n, self.ranks, from);
        long to_rows = block_start(n, self.ranks, to + 1) - to_first;
        long from_rows = block_start(n, self.ranks, from + 1) - from_first;
        transpose(leaving, rows, a + to_first, n, rows, to_rows, false);
        MPI_Sendrecv(leaving, (int)(to_rows * rows), MPI_DOUBLE, to, 0, arriving,
                     (int)(rows * from_rows), MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (long i = 0; i < rows; i++)
            for (long j = 0; j < from_rows; j++)
                b[i * n + from_first + j] += arriving[i * from_rows + j];
    }
}

int main(int argc, char **argv)
{
    job self = begin(argc, argv);
    long n = self.size, first = block_start(n, self.ranks, self.rank);
    long rows = block_start(n, self.ranks, self.rank + 1) - first, most = n / self.ranks + 1;
    double *a = allocate(rows * n, sizeof *a), *b = allocate(rows * n, sizeof *b);
    double *blocks = allocate(2 * most * most, sizeof *blocks);
    for (long at = 0; at < rows * n; at++)
        a[at] = (double)(first * n + at);

    double start = time_of_all();
    for (long k = 0; k < self.steps; k++)
        step(self, a, b, blocks, blocks + most * most);
    double seconds = time_of_all() - start;

    double steps = (double)self.steps;
    for (long i = 0; i < rows; i++)
        for (long j = 0; j < n; j++)
            require(b[i * n + j] == steps * ((double)(j * n + first + i) + (steps - 1) / 2),
                    "an element is wrong");
    free(blocks);
    free(b);
    free(a);
    return end(self, seconds);
}
