/* What the environment says about mpirun, mpiexec or srun. None of this needs MPI. */
#ifndef ARCH_TRANSPORT_LAUNCHER_IMPL_H
#define ARCH_TRANSPORT_LAUNCHER_IMPL_H

#include "arch/machine/machine_impl.h"

typedef struct {
    const char *variable; /* that shows it; NULL if this process is alone */
    int rank;
    int ranks;     /* 0 if the launcher does not say */
    bool launched; /* if only as its one rank */
} arch_launcher;

/* The launcher that a run with these resolved options obeys, and one with default options. */
arch_launcher arch_launcher_find(const arch_options *options);
arch_launcher arch_launcher_by_default(void);

/* How many more cores the launcher, this process's parent, may use than the given number. */
int arch_launcher_spare_cores(int used);

/* In a build with MPI: the ranks of the job, or 0 if MPI cannot tell. Initialises MPI. */
int arch_mpi_count_ranks(void);

/* Likewise: arch_withdraw, under a launcher. */
void arch_mpi_withdraw(const arch_failure *excuse);

#endif
