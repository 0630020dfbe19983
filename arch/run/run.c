/* A run from start to finish. Every rank takes each of these steps, whatever has failed, so that
 * none is left waiting for another. */
#include "arch/barrier/team_impl.h"
#include "arch/run/run_impl.h"
#ifdef ARCH_HAVE_MPI
#include "arch/mpi/mpi_impl.h"
#endif

/* The runs in progress, for the debugger's script. */
static ARCH_SHARED arch_link arch_machines = {&arch_machines, &arch_machines};
static ARCH_SHARED pthread_mutex_t machines_lock = PTHREAD_MUTEX_INITIALIZER;

static void fail_on_error(arch_machine *machine, arch_status status)
{
    if (status != ARCH_OK)
        arch_machine_fail(machine, status, ARCH_NONE, NULL, "%s", arch_error_message());
}

static arch_status open_between_processes(arch_machine *machine)
{
    arch_launcher launcher = arch_launcher_find(machine->options.mpi);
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

/* Opens machine->transport, which sets the machine's ranks and cores. */
static arch_status open_transport(arch_machine *machine)
{
    ARCH_TRY(open_between_processes(machine));
    if (machine->options.private_memory == ARCH_ON)
        fail_on_error(machine, arch_private_open(machine));
    return ARCH_OK;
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

/* A run that failed has a trace too, and keeps its own failure. */
static void write_trace(arch_machine *machine)
{
    arch_status status = arch_trace_write(machine);
    if (machine->failure.status != ARCH_OK || !machine->options.trace)
        return;
    fail_on_error(machine, status);
    if (machine->ranks > 1)
        agree_on_failure(machine);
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
    write_trace(machine);
    pthread_mutex_lock(&machines_lock);
    arch_list_remove(&machine->in_machines);
    pthread_mutex_unlock(&machines_lock);
}

static arch_status run(arch_machine *machine, arch_body *body, void *arg)
{
    fail_on_error(machine, arch_settings_resolve(&machine->options));
    if (!atomic_load(&machine->failed))
        fail_on_error(machine, arch_simulation_open(machine));
    ARCH_TRY(open_transport(machine));
    if (!atomic_load(&machine->failed))
        fail_on_error(machine, arch_machine_build(machine, body, arg));
    if (!atomic_load(&machine->failed))
        fail_on_error(machine, arch_trace_open(machine));

    if (!atomic_load(&machine->stopped))
        machine->start = arch_time();
    execute(machine);
    conclude(machine, arch_time() - machine->start);
    arch_trace_close(machine);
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
    arch_list_init(&machine.all_shared);
    if (options)
        machine.options = *options;

    arch_host_cpus(0, &machine.cpus);
    machine.cores = machine.all_cores = arch_host_cores(0);
    arch_status status = run(&machine, body, arg);
    arch_simulation_close(&machine);
    pthread_mutex_destroy(&machine.lock);
    return status;
}

/* The launcher that a run with default options obeys. */
static arch_launcher default_launcher(void)
{
    /* A bad ARCH_MPI is for arch_run to report, and must not replace the caller's last failure. */
    arch_failure last = *arch_own_failure();
    arch_options options = {0};
    if (arch_settings_resolve_mpi(&options) != ARCH_OK)
        *arch_own_failure() = last;
    return arch_launcher_find(options.mpi);
}

void arch_withdraw(arch_status status)
{
    if (arch_running)
        ARCH_MISUSE("arch_withdraw cannot be called from inside a run; arch_abort ends one");
    const arch_failure *excuse = arch_explained_failure(status ? status : ARCH_EFAIL, "a rank");
#ifdef ARCH_HAVE_MPI
    if (default_launcher().variable)
        arch_mpi_withdraw(excuse);
#endif
    (void)excuse;
}

bool arch_hosts_node_zero(void)
{
    return (arch_running ? arch_running->node->machine->rank : default_launcher().rank) == 0;
}

int arch_rank_count(void)
{
    if (arch_running)
        return arch_running->node->machine->ranks;
    arch_launcher launcher = default_launcher();
#ifdef ARCH_HAVE_MPI
    if (!launcher.ranks)
        launcher.ranks = arch_mpi_count_ranks();
#endif
    return launcher.ranks > launcher.rank ? launcher.ranks : launcher.rank + 1;
}
