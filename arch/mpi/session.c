/* Initialising and finalising MPI, and the communicators that runs use. */
#include "arch/mpi/mpi_impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static ARCH_SHARED pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARCH_SHARED arch_mpi_session world; /* has no ranks until it is opened */
static ARCH_SHARED int session_key = MPI_KEYVAL_INVALID;
static ARCH_SHARED atomic_int runs;
static ARCH_SHARED pid_t initialiser; /* the process that must finalise MPI, if we initialised it */

double arch_mpi_nap(double quiet_seconds)
{
    double nap = quiet_seconds / 4;
    return nap < 20e-6 ? 20e-6 : nap > 1e-3 ? 1e-3 : nap;
}

void arch_mpi_pause(double start)
{
    double now = arch_time();
    double waited = now - start;
    if (waited >= 1e-3 || !arch_offer_core(now))
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * arch_mpi_nap(waited))}, NULL);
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
    if (session->ranks)
        return;
    session->deserter = ARCH_NONE;
    arch_mpi_session_join(session, communicator);
    arch_mpi_share_cores(session);
    arch_watch_open(session);
}

/* ---- MPI's life ---- */

static void finalise(void)
{
    int finalised = 0;
    MPI_Finalized(&finalised);
    /* After an exit from within a run, it is for the launcher to end the other ranks. */
    if (finalised || getpid() != initialiser || atomic_load(&runs))
        return;
    (void)fflush(NULL); /* the launcher kills the rest when one rank ends with a failure */
    open_session(&world, MPI_COMM_WORLD); /* the others may be doing so for their first run */
    arch_mpi_check_out(&world, NULL);
#ifdef MPICH
    /* Over TCP, MPICH 4.0 hangs if a rank answers another's farewell before it has sent its own. So
     * let every rank leave the roll call before any begins. */
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
#endif
    MPI_Finalize();
}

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
    arch_launcher launcher = arch_launcher_find(options->mpi);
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

int arch_mpi_count_ranks(void)
{
    int ranks = 0;
    arch_failure last = *arch_own_failure(); /* a refusal is for arch_run to report */
    pthread_mutex_lock(&lock);
    if (initialise(&(arch_options){.mpi = ARCH_ON}) == ARCH_OK)
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pthread_mutex_unlock(&lock);
    *arch_own_failure() = last;
    return ranks;
}

void arch_mpi_withdraw(const arch_failure *excuse)
{
    if (!arch_mpi_count_ranks())
        return;
    open_session(&world, MPI_COMM_WORLD);
    arch_mpi_check_out(&world, excuse);
}

/* ---- Sessions ---- */

/* Called by MPI when the program frees its communicator. */
static int forget_session(MPI_Comm communicator, int key, void *value, void *extra)
{
    (void)communicator, (void)key, (void)extra;
    arch_mpi_session *session = value;
    MPI_Comm_free(&session->communicator);
    arch_watch_close(session);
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

arch_status arch_mpi_open(arch_machine *machine)
{
    const MPI_Comm *given = machine->options.communicator;
    MPI_Comm communicator = given ? *given : MPI_COMM_WORLD;
    arch_mpi_session *session = NULL;
    bool funnelled = false;
    pthread_mutex_lock(&lock);
    arch_status status = initialise(&machine->options);
    if (status == ARCH_OK)
        status = claim(communicator, &session, &funnelled);
    pthread_mutex_unlock(&lock);
    ARCH_TRY(status);

    open_session(session, communicator);
    if (arch_watch_start(session) != ARCH_OK)
        arch_machine_fail(machine, ARCH_ENOMEM, ARCH_NONE, NULL, "%s", arch_error_message());
    status = arch_mpi_check_in(session, machine);
    if (status == ARCH_OK)
        status = session->ranks > 1 ? arch_mpi_create(machine, session, funnelled)
                                    : arch_threads_open(machine);
    if (status != ARCH_OK || session->ranks == 1)
        arch_mpi_session_end(session);
    return status;
}

void arch_mpi_session_end(arch_mpi_session *session)
{
    arch_watch_stop(session);
    pthread_mutex_lock(&lock);
    session->in_use = false;
    atomic_fetch_sub(&runs, 1);
    pthread_mutex_unlock(&lock);
}
