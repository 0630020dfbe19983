/* Initialising and finalising MPI, and what ranks settle before each run. */
#include "arch/transport/launcher_impl.h"
#include "arch/transport/mpi/mpi_impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static arch_mpi_session world; /* has no ranks until it is opened */
static int session_key = MPI_KEYVAL_INVALID;
static atomic_int runs;
static pid_t initialiser; /* the process that must finalise MPI, if it was we who initialised it */

double arch_mpi_nap(double quiet_seconds)
{
    double nap = quiet_seconds / 4;
    return nap < 20e-6 ? 20e-6 : nap > 1e-3 ? 1e-3 : nap;
}

void arch_mpi_pause(double start)
{
    double waited = arch_time() - start;
    if (waited < 1e-3)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * arch_mpi_nap(waited))}, NULL);
}

/* ---- The roll call ----
 *
 * Ranks call the roll before each run and before they exit. One that exits early then fails the
 * others' next run, instead of leaving them to wait for it while it waits in MPI_Finalize. */

enum { EXITING, FAILED, ROWS, COLUMNS, PRIVATE, STATS, MODEL, MAPPING, ANSWERS };

/* Replaces each answer by the greatest, and says in differs which are not the same everywhere. */
static void call_roll(arch_mpi_session *session, int answers[ANSWERS], bool differs[ANSWERS])
{
    int extremes[2][ANSWERS];
    for (int i = 0; i < ANSWERS; i++) {
        extremes[0][i] = answers[i];
        extremes[1][i] = -answers[i];
    }
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, extremes, 2 * ANSWERS, MPI_INT, MPI_MAX, session->communicator,
                   &request);
    double start = arch_time();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        arch_mpi_pause(start);
    for (int i = 0; i < ANSWERS; i++) {
        answers[i] = extremes[0][i];
        differs[i] = extremes[0][i] != -extremes[1][i];
    }
    if (answers[EXITING])
        session->deserter = answers[EXITING] - 1;
}

static int mapping_digest(const arch_mpi_session *session, const arch_options *options)
{
    int count = arch_nodes_asked_for(options, session->all_cores);
    uint64_t digest = 0;
    for (int id = 0; id < count; id++)
        digest = arch_mix(digest, (uint64_t)(options->mapping ? options->mapping(id, count) : id));
    return (int)(digest & INT32_MAX);
}

static arch_status check_in(arch_mpi_session *session, arch_machine *machine)
{
    static const char *const settings[ANSWERS] = {[ROWS] = "ARCH_GRID",
                                                  [COLUMNS] = "ARCH_GRID",
                                                  [PRIVATE] = "ARCH_PRIVATE",
                                                  [STATS] = "ARCH_STATS",
                                                  [MODEL] = "ARCH_MODEL"};
    const arch_options *options = &machine->options;
    bool differs[ANSWERS] = {false};
    int answers[ANSWERS] = {
        [FAILED] = atomic_load(&machine->failed), [ROWS] = options->rows & INT32_MAX,
        [COLUMNS] = options->columns & INT32_MAX, [PRIVATE] = options->private_memory == ARCH_ON,
        [STATS] = options->stats == ARCH_ON,      [MODEL] = options->model != NULL};
    if (!answers[FAILED])
        answers[MAPPING] = mapping_digest(session, options);
    if (session->deserter == ARCH_NONE)
        call_roll(session, answers, differs);
    if (session->deserter != ARCH_NONE)
        return ARCH_FAIL(ARCH_EFAIL, "rank %d has exited, and a run needs all ranks",
                         session->deserter);
    for (int i = ROWS; i < MAPPING && !answers[FAILED]; i++)
        if (differs[i])
            return ARCH_FAIL(ARCH_EINVAL,
                             "the ranks differ in %s or its option; Open MPI passes a variable to "
                             "other hosts only with -x %s",
                             settings[i], settings[i]);
    if (answers[FAILED])
        arch_machine_stop(machine);
    else if (differs[MAPPING])
        return ARCH_FAIL(ARCH_EINVAL, "the mapping does not give the same places on every rank");
    return ARCH_OK;
}

static void finalise(void)
{
    int finalised = 0;
    MPI_Finalized(&finalised);
    /* After an exit from within a run, it is for the launcher to end the other ranks. */
    if (finalised || getpid() != initialiser || atomic_load(&runs))
        return;
    (void)fflush(NULL); /* the launcher kills the rest when one rank ends with a failure */
    if (world.ranks && world.deserter == ARCH_NONE)
        call_roll(&world, (int[ANSWERS]){[EXITING] = world.rank + 1}, (bool[ANSWERS]){false});
#ifdef MPICH
    /* Over TCP, MPICH 4.0 hangs if a rank answers another's farewell before it has sent its own. So
     * let every rank leave the roll call before any begins. */
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
#endif
    MPI_Finalize();
}

/* ---- Sessions ---- */

static arch_status initialise(const arch_options *options)
{
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (finalised)
        return ARCH_FAIL(ARCH_EINVAL, "MPI has been finalised; ARCH_MPI=0 runs without it");
    if (options->communicator && !initialised)
        return ARCH_FAIL(ARCH_EINVAL, "a communicator was given, but MPI is not initialised");
    if (options->communicator)
        return ARCH_OK;
    if (!initialised) {
        int level;
        if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS)
            return ARCH_FAIL(ARCH_EFAIL, "MPI cannot be initialised");
        initialiser = getpid();
        (void)atexit(finalise);
    }
    /* Under another MPI's launcher, each copy believes that it is alone. */
    arch_launcher launcher = arch_launcher_find(options);
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (launcher.ranks ? launcher.ranks != ranks : launcher.rank >= ranks)
        return ARCH_FAIL(
            ARCH_EUNSUPPORTED,
            "the launcher has %s=%s, but MPI counts %d rank%s; use the launcher of the "
            "MPI that this program was built with, or ARCH_MPI=0 to run alone",
            launcher.variable, getenv(launcher.variable), ranks, ranks > 1 ? "s" : "");
    return ARCH_OK;
}

void arch_mpi_session_join(arch_mpi_session *session, MPI_Comm communicator)
{
    MPI_Comm_dup(communicator, &session->communicator);
    MPI_Comm_set_errhandler(session->communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(session->communicator, &session->rank);
    MPI_Comm_size(session->communicator, &session->ranks);
}

static void open_session(arch_mpi_session *session, MPI_Comm communicator)
{
    arch_mpi_session_join(session, communicator);
    session->cores = arch_mpi_share_cores(session->communicator);
    MPI_Allreduce(&session->cores, &session->all_cores, 1, MPI_INT, MPI_SUM, session->communicator);
}

/* Called by MPI when the program frees its communicator. */
static int forget_session(MPI_Comm communicator, int key, void *value, void *extra)
{
    (void)communicator, (void)key, (void)extra;
    arch_mpi_session *session = value;
    MPI_Comm_free(&session->communicator);
    arch_free(session);
    return MPI_SUCCESS;
}

/* The communicator's session, which may not be open yet; NULL with ARCH_ENOMEM. */
static arch_mpi_session *find_session(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_WORLD)
        return &world;
    if (session_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_session, &session_key, NULL);
    arch_mpi_session *session = NULL;
    int found = 0;
    MPI_Comm_get_attr(communicator, session_key, &session, &found);
    if (!found && (session = arch_alloc(NULL, 1, sizeof *session)))
        MPI_Comm_set_attr(communicator, session_key, session);
    return session;
}

/* With the lock held. */
static arch_status claim(MPI_Comm communicator, arch_mpi_session **session, bool *funnelled)
{
    int level;
    int is_main;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    *funnelled = level < MPI_THREAD_SERIALIZED;
    if (communicator == MPI_COMM_NULL)
        return ARCH_FAIL(ARCH_EINVAL, "the communicator is MPI_COMM_NULL");
    if (*funnelled && !is_main)
        return ARCH_FAIL(ARCH_EUNSUPPORTED, "MPI was initialised for its main thread only, so that "
                                            "thread must call arch_run");
    if (atomic_load(&runs) && level < MPI_THREAD_MULTIPLE)
        return ARCH_FAIL(ARCH_EUNSUPPORTED, "two runs at once under MPI need MPI_THREAD_MULTIPLE, "
                                            "and a communicator each");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (joins_two_groups)
        return ARCH_FAIL(ARCH_EINVAL, "the communicator is an intercommunicator; merge it first");
    if (!(*session = find_session(communicator)))
        return ARCH_ENOMEM;
    if ((*session)->in_use)
        return ARCH_FAIL(ARCH_EINVAL, "another run is using this communicator");
    (*session)->in_use = true;
    atomic_fetch_add(&runs, 1);
    return ARCH_OK;
}

arch_status arch_mpi_session_begin(arch_machine *machine, arch_mpi_session **session,
                                   bool *funnelled)
{
    const MPI_Comm *given = machine->options.communicator;
    MPI_Comm communicator = given ? *given : MPI_COMM_WORLD;
    pthread_mutex_lock(&lock);
    arch_status status = initialise(&machine->options);
    if (status == ARCH_OK)
        status = claim(communicator, session, funnelled);
    pthread_mutex_unlock(&lock);
    if (status != ARCH_OK)
        return status;

    if (!(*session)->ranks) {
        (*session)->deserter = ARCH_NONE;
        open_session(*session, communicator);
    }
    status = check_in(*session, machine);
    if (status != ARCH_OK)
        arch_mpi_session_end(*session);
    return status;
}

void arch_mpi_session_end(arch_mpi_session *session)
{
    pthread_mutex_lock(&lock);
    session->in_use = false;
    atomic_fetch_sub(&runs, 1);
    pthread_mutex_unlock(&lock);
}
