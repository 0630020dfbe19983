/* The spread product beside ScaLAPACK's, on the same ranks of one thread each. */
#include "tests/bench/scalapack.h"

#include <cblas.h>

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    openblas_set_num_threads(1);
    if (rank == 0)
        printf("%s, on %d ranks\n", openblas_get_config(), ranks);
    const peer scalapack = {"ScaLAPACK",
                            {.rows = 4, .columns = 8, .workers = 1, .communicator = &world},
                            tune_scalapack,
                            .seconds = time_scalapack};
    int status = compare_all(&scalapack, rank == 0, argc, argv);
    MPI_Finalize();
    return status;
}
