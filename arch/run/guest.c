#include "arch/mpi/mpi_impl.h"
#include "arch/run/guest_impl.h"
#include "arch/run/run_impl.h"

enum { STACK = 8 << 20 };

struct arch_guest {
    arch_machine machine;
    arch_mpi_session session;
};

/* Is the node's worker until its threads have ended. It polls as MPI_Wait would, and so yields the
 * core when the program's MPI is set to. */
static arch_status work(arch_machine *machine)
{
    arch_mpi *mpi = (arch_mpi *)machine->transport;
    arch_this_worker = machine->workers;
    for (;;) {
        arch_run_ready(machine->workers);
        if (!atomic_load(&machine->nodes_running) || atomic_load(&machine->failed))
            break;
        arch_transport_poll(machine->transport);
    }
    arch_this_worker = NULL;
    if (atomic_load(&machine->failed))
        return ARCH_FAIL(machine->failure.status, "%s", machine->failure.message);
    arch_wire_rest(mpi);
    return ARCH_OK;
}

arch_status arch_guest_call(arch_guest *guest, arch_body *body, void *arg)
{
    arch_machine *machine = &guest->machine;
    arch_plain_thread thread = {.body = body, .arg = arg};
    ARCH_TRY(arch_thread_init(&thread.base, &arch_plain_ops, machine->nodes, STACK, 0));
    atomic_store(&machine->nodes_running, 1);
    arch_wake(&thread.base);
    return work(machine);
}

static arch_status do_nothing(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    return ARCH_OK;
}

/* A guest that fails is not freed, which would take the other ranks' help. */
arch_status arch_guest_create(MPI_Comm communicator, int columns, arch_guest **guest)
{
    *guest = NULL;
    arch_guest *self = arch_alloc(NULL, 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    arch_mpi_session_join(&self->session, communicator);
    self->session.cores = 1;
    self->session.all_cores = self->session.ranks;

    arch_machine *machine = &self->machine;
    pthread_mutex_init(&machine->lock, NULL);
    arch_list_init(&machine->all_shared);
    machine->options = (arch_options){.rows = self->session.ranks / columns,
                                      .columns = columns,
                                      .stack = STACK,
                                      .kernel = "auto"};
    ARCH_TRY(arch_mpi_create(machine, &self->session, false));
    ARCH_TRY(arch_machine_build(machine, do_nothing, NULL));
    arch_wire_open((arch_mpi *)machine->transport);
    ARCH_TRY(work(machine));
    *guest = self;
    return ARCH_OK;
}

void arch_guest_destroy(arch_guest *guest)
{
    if (!guest)
        return;
    arch_mpi *mpi = (arch_mpi *)guest->machine.transport;
    arch_wire_close(mpi);
    arch_machine_dismantle(&guest->machine);
    arch_mpi_destroy(mpi);
    pthread_mutex_destroy(&guest->machine.lock);
    MPI_Comm_free(&guest->session.communicator);
    arch_free(guest);
}
