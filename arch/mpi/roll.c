/* The roll call, in which the ranks compare what they must have in common.
 *
 * Ranks call the roll before each run and before they exit. One that exits early then fails the
 * others' next run, instead of leaving them to wait for it while it waits in MPI_Finalize. */
#include "arch/mpi/mpi_impl.h"

#include <limits.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT = 60, NO_TIMEOUT = INT_MAX }; /* in seconds */

/* Where an answer names a rank, it is the rank's number plus one, and 0 names none. */
enum {
    EXITING,     /* a rank */
    WITHDRAWING, /* the number of ranks less the rank, so that the lowest wins */
    FAILED,
    VERSION,
    MODEL, /* before the settings that a model changes */
    ROWS,
    COLUMNS,
    PRIVATE,
    TRACE,
    STATS,
    MAPPING,
    TIMEOUT,                             /* 0 if the rank leaves it to the others */
    ASKS_FOR,                            /* a rank for each set of kernels */
    LACKS = ASKS_FOR + ARCH_KERNEL_SETS, /* likewise */
    ANSWERS = LACKS + ARCH_KERNEL_SETS
};

typedef struct {
    int most[ANSWERS], negated_least[ANSWERS];
} roll;

/* Replaces this rank's answers, in `most`, by the extremes of all. */
static void call_roll(arch_mpi_session *session, roll *answers)
{
    if (session->deserter != ARCH_NONE)
        return;
    for (int i = 0; i < ANSWERS; i++)
        answers->negated_least[i] = -answers->most[i];
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, answers, 2 * ANSWERS, MPI_INT, MPI_MAX, session->communicator,
                   &request);
    double start = arch_time();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        arch_mpi_pause(start);
    if (answers->most[EXITING])
        session->deserter = answers->most[EXITING] - 1;
    if (answers->most[WITHDRAWING]) {
        session->deserter = session->ranks - answers->most[WITHDRAWING];
        MPI_Bcast(&session->excuse, sizeof session->excuse, MPI_BYTE, session->deserter,
                  session->communicator);
    }
}

static bool differs(const roll *answers, int question)
{
    return answers->most[question] != -answers->negated_least[question];
}

static int mapping_digest(const arch_mpi_session *session, const arch_options *options)
{
    int count = arch_nodes_asked_for(options, session->all_cores);
    uint64_t digest = 0;
    for (int id = 0; id < count; id++)
        digest = arch_mix(digest, (uint64_t)(options->mapping ? options->mapping(id, count) : id));
    return (int)(digest & INT32_MAX);
}

/* A debugger can hold a rank for any time, and no other host could tell that from a fault. */
static int own_timeout(const arch_options *options)
{
    bool debugged = arch_pid_state_of(getpid()) == ARCH_PID_INSPECTED;
    return debugged || options->rank_timeout < 0 ? NO_TIMEOUT : options->rank_timeout;
}

static roll own_answers(const arch_mpi_session *session, const arch_machine *machine)
{
    const arch_options *options = &machine->options;
    roll own = {.most = {[FAILED] = atomic_load(&machine->failed),
                         [VERSION] = ARCH_VERSION_NUMBER,
                         [MODEL] = options->model != NULL,
                         [ROWS] = options->rows & INT32_MAX,
                         [COLUMNS] = options->columns & INT32_MAX,
                         [PRIVATE] = options->private_memory == ARCH_ON,
                         [TRACE] = options->trace != NULL,
                         [STATS] = options->stats == ARCH_ON,
                         [TIMEOUT] = own_timeout(options)}};
    if (!own.most[FAILED])
        own.most[MAPPING] = mapping_digest(session, options);
    for (int set = 0; set < ARCH_KERNEL_SETS; set++) {
        if (options->kernel && strcmp(options->kernel, arch_kernel_sets[set]) == 0)
            own.most[ASKS_FOR + set] = session->rank + 1;
        if (!arch_kernel_runs(arch_kernel_sets[set]))
            own.most[LACKS + set] = session->rank + 1;
    }
    return own;
}

static arch_status compare_settings(const roll *answers)
{
    static const char *const variables[] = {
        [MODEL] = "ARCH_MODEL",     [ROWS] = "ARCH_GRID",   [COLUMNS] = "ARCH_GRID",
        [PRIVATE] = "ARCH_PRIVATE", [TRACE] = "ARCH_TRACE", [STATS] = "ARCH_STATS"};
    if (differs(answers, VERSION))
        return ARCH_FAIL(ARCH_EINVAL, "the ranks run different versions of ARCH, %d and %d",
                         -answers->negated_least[VERSION], answers->most[VERSION]);
    for (int question = MODEL; question <= STATS; question++)
        if (differs(answers, question))
            return ARCH_FAIL(ARCH_EINVAL,
                             "the ranks differ in %s or its option; Open MPI passes a variable to "
                             "other hosts only with -x %s",
                             variables[question], variables[question]);
    if (differs(answers, MAPPING))
        return ARCH_FAIL(ARCH_EINVAL, "the mapping does not give the same places on every rank");
    return ARCH_OK;
}

/* Sets lay packed matrices out differently and round differently, so all ranks must use one: the
 * set that any of them asks for, or else the best that all run. An unknown name is left for the
 * BLAS to refuse. */
static arch_status agree_on_kernels(const roll *answers, arch_options *options)
{
    const int *asking = answers->most + ASKS_FOR;
    const int *lacking = answers->most + LACKS;
    int chosen = ARCH_NONE;
    for (int set = 0; set < ARCH_KERNEL_SETS; set++) {
        if (!asking[set])
            continue;
        if (chosen != ARCH_NONE)
            return ARCH_FAIL(ARCH_EINVAL,
                             "the ranks differ in ARCH_KERNEL or its option: rank %d asks for %s, "
                             "and rank %d for %s",
                             asking[chosen] - 1, arch_kernel_sets[chosen], asking[set] - 1,
                             arch_kernel_sets[set]);
        chosen = set;
    }
    if (chosen != ARCH_NONE && lacking[chosen])
        return ARCH_FAIL(ARCH_EINVAL,
                         "ARCH_KERNEL or its option asks for %s, which the CPU of rank %d does not "
                         "run; without it, the ranks take the best kernels that all of them run",
                         arch_kernel_sets[chosen], lacking[chosen] - 1);
    for (int set = 0; chosen == ARCH_NONE; set++)
        if (!lacking[set])
            chosen = set;
    if (!options->kernel || !*options->kernel || strcmp(options->kernel, "auto") == 0)
        options->kernel = arch_kernel_sets[chosen];
    return ARCH_OK;
}

/* The longest that any rank asks for holds, so it is enough to set it on one host. */
static void agree_on_timeout(const roll *answers, arch_mpi_session *session, arch_options *options)
{
    int longest = answers->most[TIMEOUT];
    options->rank_timeout = longest == NO_TIMEOUT ? ARCH_NONE : longest ? longest : DEFAULT_TIMEOUT;
    arch_watch_expect(session, options->rank_timeout, true);
}

arch_status arch_mpi_check_in(arch_mpi_session *session, arch_machine *machine)
{
    roll answers = own_answers(session, machine);
    call_roll(session, &answers);
    if (session->excuse.status != ARCH_OK)
        return ARCH_FAIL(session->excuse.status, "rank %d: %s", session->deserter,
                         session->excuse.message + session->excuse.cause);
    if (session->deserter != ARCH_NONE)
        return ARCH_FAIL(ARCH_EFAIL, "rank %d has exited, and a run needs all ranks",
                         session->deserter);
    agree_on_timeout(&answers, session, &machine->options);
    if (answers.most[FAILED]) {
        arch_machine_stop(machine);
        return ARCH_OK;
    }
    ARCH_TRY(compare_settings(&answers));
    return session->ranks > 1 ? agree_on_kernels(&answers, &machine->options) : ARCH_OK;
}

void arch_mpi_check_out(arch_mpi_session *session, const arch_failure *excuse)
{
    if (excuse && session->deserter == ARCH_NONE)
        session->excuse = *excuse;
    (void)arch_watch_start(session); /* there is no run left to fail */
    call_roll(session,
              &(roll){.most = {[EXITING] = session->rank + 1,
                               [WITHDRAWING] = excuse ? session->ranks - session->rank : 0}});
    arch_watch_stop(session);
}
