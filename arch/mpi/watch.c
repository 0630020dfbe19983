/* The watch, which ends the job when a rank stops answering.
 *
 * While nodes run, every steward sends every rank a beat several times in a timeout, whatever its
 * workers are doing. Between runs a rank belongs to the program, which may compute for as long as
 * it likes or call MPI itself, so nothing is sent. Silence then counts only against a process that
 * this host shows to be stopped.
 *
 * The watch has a pthread of its own and never calls MPI, because a lost rank can hold the steward
 * inside a call of MPI for ever. For the same reason it cannot make arch_run return: MPI has no way
 * to abandon a collective, or to finalise without a rank. So it ends the process, as MPI itself
 * does after an error, and the launcher ends the ranks that it can still reach. */
#include "arch/mpi/mpi_impl.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Silence is counted in the watch's own naps, and not by the clock. The time for which a whole job
 * is suspended then counts as one nap. */
static const double NAP = 0.25;

/* A rank waits so much longer if it still hears a lower one, which will report for both. */
static const double DEFERENCE = 5;

void arch_watch_open(arch_mpi_session *session)
{
    arch_watch *self = &session->watch;
    size_t ranks = (size_t)session->ranks;
    self->pids = arch_alloc(NULL, ranks, sizeof *self->pids);
    self->peers = arch_alloc(NULL, ranks, sizeof *self->peers);
    if (!arch_mpi_on_all_ranks(session->communicator, self->pids && self->peers)) {
        arch_watch_close(session);
        return;
    }
    arch_pid own;
    arch_pid_identify(&own);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, self->pids, sizeof own, MPI_BYTE,
                  session->communicator);
}

void arch_watch_close(arch_mpi_session *session)
{
    arch_free(session->watch.pids);
    arch_free(session->watch.peers);
    session->watch = (arch_watch){0};
}

/* ---- The watch's own pthread, with the lock held ---- */

static arch_pid_state state_of(const arch_mpi_session *session, int rank)
{
    const arch_pid *pids = session->watch.pids;
    return arch_pid_can_see(&pids[session->rank], &pids[rank]) ? arch_pid_state_of(pids[rank].pid)
                                                               : ARCH_PID_OTHER;
}

static void forget_silence(arch_mpi_session *session)
{
    for (int rank = 0; rank < session->ranks; rank++)
        session->watch.peers[rank].silence = 0;
}

static bool is_overdue(const arch_watch *self, int rank)
{
    return self->peers[rank].silence > self->timeout / 2.0;
}

/* Adds a nap to the silence of each rank that should have been heard. A debugger that holds one
 * rank may hold up the others too, so it excuses them all. */
static void count_silence(arch_mpi_session *session)
{
    arch_watch *self = &session->watch;
    for (int rank = 0; rank < session->ranks; rank++) {
        if (rank == session->rank)
            continue;
        arch_watch_peer *peer = &self->peers[rank];
        bool silent = self->expects_beats ? !atomic_exchange(&peer->heard, false)
                                          : state_of(session, rank) == ARCH_PID_STOPPED;
        peer->silence = silent ? peer->silence + NAP : 0;
        if (is_overdue(self, rank) && state_of(session, rank) == ARCH_PID_INSPECTED)
            forget_silence(session);
    }
}

/* The rank that has been silent for longest, if the time has come to report it, or ARCH_NONE. */
static int find_lost(const arch_mpi_session *session)
{
    const arch_watch *self = &session->watch;
    double limit = self->timeout;
    int lost = 0;
    for (int rank = 0; rank < session->ranks; rank++) {
        if (rank < session->rank && !is_overdue(self, rank))
            limit = self->timeout + DEFERENCE;
        if (self->peers[rank].silence > self->peers[lost].silence)
            lost = rank;
    }
    return self->peers[lost].silence >= limit ? lost : ARCH_NONE;
}

static ARCH_NORETURN void give_up(const arch_mpi_session *session, int lost)
{
    const arch_watch *self = &session->watch;
    char buffer[PIPE_BUF];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    arch_text_add(&text, "ARCH: rank %d (process %d on %s) has %s for %d s", lost,
                  (int)self->pids[lost].pid, self->pids[lost].host,
                  state_of(session, lost) == ARCH_PID_STOPPED ? "been stopped" : "not answered",
                  self->timeout);
    int others = 0;
    for (int rank = 0; rank < session->ranks; rank++)
        others += rank != lost && is_overdue(self, rank);
    if (others)
        arch_text_add(&text, ", and %d more %s silent", others, others > 1 ? "are" : "is");
    arch_text_add(&text,
                  ", so rank %d on %s ends the job. ARCH_RANK_TIMEOUT sets this time, and with 0 "
                  "there is no limit.\n",
                  session->rank, self->pids[session->rank].host);

    /* A node may hold the lock of stderr, and beyond a cut link nobody may be reading it. */
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 1000) > 0)
        (void)!write(STDERR_FILENO, buffer, strlen(buffer));
    _exit(EXIT_FAILURE);
}

static void *keep_watch(void *arg)
{
    arch_mpi_session *session = arg;
    arch_watch *self = &session->watch;
    pthread_mutex_lock(&self->lock);
    for (double due = arch_time() + NAP; self->on_duty;) {
        arch_condition_wait(&self->alarm, &self->lock, due);
        if (arch_time() < due)
            continue;
        due = arch_time() + NAP;
        if (self->timeout <= 0)
            continue;
        count_silence(session);
        int lost = find_lost(session);
        if (lost != ARCH_NONE)
            give_up(session, lost);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- For the thread that called the runtime ---- */

static void end_duty(arch_watch *self)
{
    self->on_duty = false;
    pthread_cond_destroy(&self->alarm);
    pthread_mutex_destroy(&self->lock);
}

arch_status arch_watch_start(arch_mpi_session *session)
{
    arch_watch *self = &session->watch;
    if (session->ranks == 1)
        return ARCH_OK;
    if (!self->peers)
        return ARCH_FAIL(ARCH_ENOMEM, "a rank is out of memory for its watch on the others");
    forget_silence(session);
    pthread_mutex_init(&self->lock, NULL);
    arch_condition_init(&self->alarm);
    self->expects_beats = false;
    self->on_duty = true;
    int error = pthread_create(&self->pthread, NULL, keep_watch, session);
    if (!error)
        return ARCH_OK;
    end_duty(self);
    return ARCH_FAIL(ARCH_ENOMEM, "cannot start the watch on the other ranks: %s", strerror(error));
}

void arch_watch_expect(arch_mpi_session *session, int timeout, bool beats)
{
    arch_watch *self = &session->watch;
    if (!self->on_duty)
        return;
    pthread_mutex_lock(&self->lock);
    self->timeout = timeout;
    self->expects_beats = beats;
    pthread_mutex_unlock(&self->lock);
}

void arch_watch_stop(arch_mpi_session *session)
{
    arch_watch *self = &session->watch;
    if (!self->on_duty)
        return;
    pthread_mutex_lock(&self->lock);
    self->on_duty = false;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->alarm);
    pthread_join(self->pthread, NULL);
    end_duty(self);
}
