/* What the environment says about mpirun, mpiexec or srun. None of this needs MPI. */
#ifndef ARCH_TRANSPORT_LAUNCHER_IMPL_H
#define ARCH_TRANSPORT_LAUNCHER_IMPL_H

#include "arch/machine/host_impl.h"
#include "arch/machine/run.h"

typedef struct {
    const char *variable; /* that shows it; NULL if this process is alone */
    int rank;
    int ranks; /* 0 if the launcher does not say */
} arch_launcher;

/* The launcher that a run with these resolved options obeys, and one with default options. */
arch_launcher arch_launcher_find(const arch_options *options);
arch_launcher arch_launcher_by_default(void);

/* Frees the calling thread from a binding to cores that nobody asked for. If there was one, returns
 * true and the binding, to be put back afterwards. */
bool arch_launcher_unbind(arch_cpus *binding);
void arch_launcher_bind(const arch_cpus *binding);

#endif
