/* Choosing a transport, and what all of them have in common. */
#include "arch/transport/launcher_impl.h"
#include "arch/transport/transport_impl.h"

static arch_status open_between_processes(arch_machine *machine)
{
    arch_launcher launcher = arch_launcher_find(&machine->options);
    if (!launcher.variable && !machine->options.communicator) {
        if (launcher.launched)
            machine->idle_cores = arch_launcher_spare_cores(machine->cores);
        return arch_threads_open(machine);
    }
#ifdef ARCH_HAVE_MPI
    return arch_mpi_open(machine);
#else
    if (machine->options.communicator)
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "a communicator was given, but this build of ARCH lacks MPI");
    return ARCH_FAIL(ARCH_EUNSUPPORTED,
                     "a launcher started this program (%s is set), but this build of ARCH lacks "
                     "MPI; rebuild with MPI, or set ARCH_MPI=0 to run separate copies",
                     launcher.variable);
#endif
}

arch_status arch_transport_open(arch_machine *machine)
{
    arch_status status = open_between_processes(machine);
    if (status == ARCH_OK && machine->options.private_memory == ARCH_ON &&
        arch_private_open(machine) != ARCH_OK)
        arch_machine_fail(machine, ARCH_ENOMEM, ARCH_NONE, NULL, "%s", arch_error_message());
    return status;
}

void arch_workers_start(arch_machine *machine, int first)
{
    for (int i = first; i < machine->worker_count && !atomic_load(&machine->stopped); i++)
        if (arch_worker_start(&machine->workers[i]) != ARCH_OK)
            arch_machine_fail(machine, ARCH_ENOMEM, ARCH_NONE, NULL, "%s", arch_error_message());
}

void arch_workers_join(arch_machine *machine)
{
    for (int i = 0; i < machine->worker_count; i++)
        if (machine->workers[i].started)
            pthread_join(machine->workers[i].pthread, NULL);
}
