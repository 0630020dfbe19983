/* A run from start to finish. Every rank takes each of these steps, whatever has failed, so that
 * none is left waiting for another. */
#include "arch/barrier/team_impl.h"
#include "arch/machine/host_impl.h"
#include "arch/model/model_impl.h"
#include "arch/transport/launcher_impl.h"
#include "arch/transport/transport_impl.h"

#include <string.h>

/* The runs in progress, for the debugger's script. */
static ARCH_SHARED arch_link arch_machines = {&arch_machines, &arch_machines};
static ARCH_SHARED pthread_mutex_t machines_lock = PTHREAD_MUTEX_INITIALIZER;

static void fail_before_start(arch_machine *machine, arch_status status)
{
    if (status != ARCH_OK)
        arch_machine_fail(machine, status, ARCH_NONE, NULL, "%s", arch_error_message());
}

static void execute(arch_machine *machine)
{
    pthread_mutex_lock(&machines_lock);
    arch_list_append(&arch_machines, &machine->in_machines);
    pthread_mutex_unlock(&machines_lock);
    arch_overflow_watch();
    machine->transport->ops->run(machine->transport);
    arch_overflow_unwatch();
}

/* Leaves every rank with the same failure, if there was one: the lowest rank's, except that a
 * deadlock, which has no message yet, gives way to any other. */
static void agree_on_failure(arch_machine *machine)
{
    arch_failure *failure = &machine->failure;
    size_t bytes = 0;
    arch_failure *all = arch_transport_pool(machine->transport, failure,
                                            failure->status ? sizeof *failure : 0, &bytes);
    for (size_t i = bytes / sizeof *all; i-- > 0;)
        if (all[i].message[0] || !failure->message[0])
            *failure = all[i];
    arch_free(all);
}

static void conclude(arch_machine *machine, double seconds)
{
    if (machine->ranks > 1)
        agree_on_failure(machine);
    if (machine->failure.status == ARCH_OK)
        arch_sameness_conclude(machine);
    if (machine->failure.status == ARCH_EDEADLOCK && !machine->failure.message[0]) {
        arch_deadlock_explain(machine);
        if (machine->options.trap == ARCH_ON)
            arch_trap(&machine->failure);
    }
    if (machine->failure.status == ARCH_OK && machine->options.stats == ARCH_ON)
        arch_stats_report(machine, seconds);
    pthread_mutex_lock(&machines_lock);
    arch_list_remove(&machine->in_machines);
    pthread_mutex_unlock(&machines_lock);
}

static arch_status run(arch_machine *machine, arch_body *body, void *arg)
{
    fail_before_start(machine, arch_settings_resolve(&machine->options));
    if (!atomic_load(&machine->failed))
        fail_before_start(machine, arch_simulation_open(machine));
    arch_status status = arch_transport_open(machine);
    if (status != ARCH_OK)
        return status;
    if (!atomic_load(&machine->failed))
        fail_before_start(machine, arch_machine_build(machine, body, arg));

    double start = arch_time();
    execute(machine);
    conclude(machine, arch_time() - start);
    arch_machine_dismantle(machine);
    machine->transport->ops->close(machine->transport);
    if (machine->failure.status != ARCH_OK)
        *arch_own_failure() = machine->failure;
    return machine->failure.status;
}

arch_status arch_run(const arch_options *options, arch_body *body, void *arg)
{
    if (arch_running)
        ARCH_MISUSE("arch_run cannot be called from inside a run");
    if (!body)
        return ARCH_FAIL(ARCH_EINVAL, "arch_run was given NULL for body");
    arch_machine machine = {.ranks = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (options)
        machine.options = *options;

    arch_host_cpus(0, &machine.cpus);
    machine.cores = machine.all_cores = arch_host_cores();
    arch_status status = run(&machine, body, arg);
    arch_simulation_close(&machine);
    pthread_mutex_destroy(&machine.lock);
    return status;
}

void arch_withdraw(arch_status status)
{
    if (arch_running)
        ARCH_MISUSE("arch_withdraw cannot be called from inside a run; arch_abort ends one");
    const arch_failure *excuse = arch_explained_failure(status ? status : ARCH_EFAIL, "a rank");
#ifdef ARCH_HAVE_MPI
    if (arch_launcher_by_default().variable)
        arch_mpi_withdraw(excuse);
#endif
    (void)excuse;
}

bool arch_hosts_node_zero(void)
{
    return (arch_running ? arch_running->node->machine->rank : arch_launcher_by_default().rank) ==
           0;
}

int arch_rank_count(void)
{
    if (arch_running)
        return arch_running->node->machine->ranks;
    arch_launcher launcher = arch_launcher_by_default();
#ifdef ARCH_HAVE_MPI
    if (!launcher.ranks)
        launcher.ranks = arch_mpi_count_ranks();
#endif
    return launcher.ranks > launcher.rank ? launcher.ranks : launcher.rank + 1;
}
