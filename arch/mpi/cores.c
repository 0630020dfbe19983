/* Sharing a host's cores and memory among its ranks. */
#include "arch/mpi/mpi_impl.h"

/* Deals each CPU to whichever of the ranks that may use it has fewest so far, and returns how many
 * it has dealt. */
static int deal(const arch_cpus *allowed, int *shares, int ranks)
{
    int dealt = 0;
    for (size_t cpu = 0; cpu < 8 * sizeof(arch_cpus); cpu++) {
        int poorest = ARCH_NONE;
        for (int rank = 0; rank < ranks; rank++)
            if (CPU_ISSET_S(cpu, sizeof(arch_cpus), allowed[rank].set) &&
                (poorest == ARCH_NONE || shares[rank] < shares[poorest]))
                poorest = rank;
        if (poorest != ARCH_NONE) {
            shares[poorest]++;
            dealt++;
        }
    }
    return dealt;
}

void arch_mpi_share_cores(arch_mpi_session *session)
{
    MPI_Comm communicator = session->communicator;
    MPI_Comm host;
    int rank;
    int ranks;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_size(host, &ranks);
    arch_host_note_ranks(ranks);
    session->host_place = rank;
    session->host_ranks = ranks;
    MPI_Allreduce(&session->rank, &session->host, 1, MPI_INT, MPI_MIN, host);

    arch_cpus own;
    arch_host_cpus(0, &own);
    arch_cpus *allowed = arch_alloc(NULL, (size_t)ranks, sizeof own);
    int *shares = arch_alloc(NULL, (size_t)ranks, sizeof(int));
    int ready = allowed && shares;
    int cores = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_LAND, host);
    if (ready && allowed && shares) {
        MPI_Allgather(&own, sizeof own, MPI_BYTE, allowed, sizeof own, MPI_BYTE, host);
        int dealt = deal(allowed, shares, ranks);
        session->idle_cores = arch_launcher_spare_cores(dealt);
        session->crowded = dealt < ranks;
        cores = shares[rank];
    }
    arch_free(shares);
    arch_free(allowed);
    MPI_Comm_free(&host);

    /* A quota is usually the whole job's, so it is shared too. */
    int quota = arch_host_quota() / ranks + (rank < arch_host_quota() % ranks);
    cores = cores < quota ? cores : quota;
    session->cores = cores > 0 ? cores : 1;
    MPI_Allreduce(&session->cores, &session->all_cores, 1, MPI_INT, MPI_SUM, communicator);
}
