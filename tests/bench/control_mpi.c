/* The tokamak benchmark on plain MPI: every rank gathers all terms, and adds them up itself. */
#include "tests/bench/control.h"

#include <mpi.h>

static void sweep_in_ranks(nn_sweeper *sweeper, const nn_sweep *sweep, double *total)
{
    static double table[CELLS * WIDTH]; /* rank by rank */
    driver *self = (driver *)sweeper;
    double *terms[CELLS], *next = table;
    int sizes[self->count], offsets[self->count];
    for (int rank = 0; rank < self->count; rank++) {
        size_t count;
        const size_t *cells = arch_balancer_tasks(self->balancer, rank, &count);
        offsets[rank] = (int)(next - table);
        sizes[rank] = (int)(count * sweep->width);
        for (size_t i = 0; i < count; i++, next += sweep->width) {
            terms[cells[i]] = next;
            if (rank == self->own)
                nn_sweep_cell(self->controller, sweep, cells[i], next);
        }
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, table, sizes, offsets, MPI_DOUBLE, MPI_COMM_WORLD);
    conclude_sweep(self, sweep, terms, total);
}

int main(int argc, char **argv)
{
    driver self = {.base.sweep = sweep_in_ranks};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.own);
    MPI_Comm_size(MPI_COMM_WORLD, &self.count);
    drive(&self);
    return MPI_Finalize();
}
