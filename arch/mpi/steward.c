/* The steward: it keeps packets moving when no worker does, looks for deadlocks between ranks,
 * shows their watches that this rank is alive, and ends the run. A rank serves the others until all
 * have ended or one has failed. */
#include "arch/core/channel/message_impl.h"
#include "arch/mpi/mpi_impl.h"

enum { MOST_PER_ROUND = 1024 }; /* packets, before the workers get the lock back */
static const double CENSUS_INTERVAL = 5e-3;
static const double BEATS_PER_TIMEOUT = 20;

/* Each waking takes a core from a worker for some microseconds. So naps lengthen quickly, and
 * transfers under way are left to the workers if one has polled within this time. */
static const double BACK_OFF = 4, ATTENDED = 10e-3;

static void tell(arch_mpi *self, int rank, int kind, const arch_mpi_census *census)
{
    arch_header header = {.kind = kind,
                          .from = self->session->rank,
                          .to = rank,
                          .bytes = census ? sizeof *census : 0};
    arch_packet *packet = arch_packet_create(self->base.machine, header, true);
    if (!packet)
        arch_wire_give_up(self, header.bytes);
    arch_copy(arch_packet_data(packet), census, header.bytes);
    arch_wire_send(self, rank, packet, NULL);
}

static void tell_all(arch_mpi *self, int kind)
{
    for (int rank = 0; rank < self->session->ranks; rank++)
        if (rank != self->session->rank)
            tell(self, rank, kind, NULL);
}

/* ---- Deadlock ----
 *
 * Only a packet can wake an idle rank. So if two censuses in a row find every rank idle, and the
 * same number of packets sent and received, nothing happened between them and nothing ever will
 * (Mattern's method of four counters). The same test finds nodes that flow control has paused in
 * vain; they have timers set, so their ranks are not idle. */

static arch_mpi_census count_here(arch_mpi *self)
{
    arch_machine *machine = self->base.machine;
    return (arch_mpi_census){.busy_ranks = !arch_workers_idle(machine) || arch_wire_owes(self),
                             .running_nodes = (uint64_t)atomic_load(&machine->nodes_running),
                             .sent = self->work_sent,
                             .received = self->work_received,
                             .moving_ranks = !arch_workers_blocked(machine),
                             .paused_nodes = (uint64_t)atomic_load(&machine->paused)};
}

static void begin_census(arch_mpi *self)
{
    self->census = count_here(self);
    if (self->census.busy_ranks && self->census.moving_ranks)
        return;
    self->answers_due = self->session->ranks - 1;
    tell_all(self, ARCH_MPI_PROBE);
}

static void add_to_census(arch_mpi *self, const arch_mpi_census *answer)
{
    arch_mpi_census *sum = &self->census;
    sum->busy_ranks += answer->busy_ranks;
    sum->running_nodes += answer->running_nodes;
    sum->sent += answer->sent;
    sum->received += answer->received;
    sum->moving_ranks += answer->moving_ranks;
    sum->paused_nodes += answer->paused_nodes;
    if (--self->answers_due)
        return;
    bool still = sum->sent == sum->received && memcmp(sum, &self->last_census, sizeof *sum) == 0;
    if (still && sum->running_nodes && !sum->busy_ranks)
        arch_machine_fail(self->base.machine, ARCH_EDEADLOCK, ARCH_NONE, NULL, "%s", "");
    if (still && sum->paused_nodes && !sum->moving_ranks) {
        tell_all(self, ARCH_MPI_RELIEVE);
        arch_flow_relieve(self->base.machine);
    }
    self->last_census = *sum;
}

void arch_steward_hear(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    arch_mpi_census census;
    if (packet->header.kind == ARCH_MPI_BEAT || atomic_load(&machine->stopped))
        return;
    if (packet->header.kind == ARCH_MPI_STOP) {
        self->all_know = true;
        arch_machine_stop(machine);
        pthread_cond_signal(&self->alarm);
    } else if (packet->header.kind == ARCH_MPI_RELIEVE) {
        arch_flow_relieve(machine);
    } else if (packet->header.kind == ARCH_MPI_PROBE) {
        census = count_here(self);
        tell(self, packet->header.from, ARCH_MPI_CENSUS, &census);
    } else {
        memcpy(&census, arch_packet_data(packet), sizeof census);
        add_to_census(self, &census);
    }
}

/* ---- The run ---- */

typedef struct {
    bool finishing;      /* this rank has no more to do, and is in the barrier */
    MPI_Request barrier; /* of the ranks that are finishing */
    double last_event, last_census, last_beat, last_worker_poll;
} duties;

/* One round of duties. Returns true once all ranks are finishing. */
static bool attend(arch_mpi *self, duties *state)
{
    arch_machine *machine = self->base.machine;
    double now = arch_time();
    uint64_t before = self->work_received;
    bool had_mail = !arch_list_empty(&self->unsent);
    for (int i = 0; i < MOST_PER_ROUND && arch_wire_pump(self); i++)
        continue;
    bool stalled = arch_wire_busy(self) && now - state->last_worker_poll > ATTENDED;
    if (atomic_exchange(&self->worker_polled, false))
        state->last_worker_poll = now;
    else if (had_mail || self->work_received != before || stalled)
        state->last_event = now;

    bool stopped = atomic_load(&machine->stopped);
    if (stopped && !self->all_know) {
        self->all_know = true;
        tell_all(self, ARCH_MPI_STOP);
    }
    if (!stopped && machine->rank == 0 && !self->answers_due &&
        now - state->last_census > CENSUS_INTERVAL) {
        state->last_census = now;
        begin_census(self);
    }
    int timeout = machine->options.rank_timeout;
    if (timeout > 0 && now - state->last_beat > timeout / BEATS_PER_TIMEOUT) {
        state->last_beat = now;
        tell_all(self, ARCH_MPI_BEAT);
    }
    /* A node may compute on long after a failure, and the beats must last until it has done. */
    if (!state->finishing && (self->nodes_ended || (stopped && arch_workers_try_join(machine)))) {
        state->finishing = true;
        state->last_event = now;
        MPI_Ibarrier(self->session->communicator, &state->barrier);
    }
    int done = 0;
    if (state->finishing)
        MPI_Test(&state->barrier, &done, MPI_STATUS_IGNORE);
    return done;
}

static void rest(arch_mpi *self, double last_event)
{
    double now = arch_time();
    if (arch_list_empty(&self->unsent))
        arch_condition_wait(&self->alarm, &self->lock,
                            now + arch_mpi_nap(BACK_OFF * (now - last_event)));
}

/* Receives all that was sent to this rank, so that the next run starts clean. A stopped machine
 * sends nothing more, so the counts are final. */
static void drain(arch_mpi *self)
{
    uint64_t expected = 0;
    MPI_Request request;
    MPI_Ireduce_scatter_block(self->sent_to, &expected, 1, MPI_UINT64_T, MPI_SUM,
                              self->session->communicator, &request);
    double start = arch_time();
    for (int counted = 0; !counted || self->received < expected || arch_wire_busy(self);) {
        if (!arch_wire_pump(self))
            arch_mpi_pause(start);
        MPI_Test(&request, &counted, MPI_STATUS_IGNORE);
    }
}

void arch_steward_run(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    arch_machine *machine = transport->machine;
    duties state = {.last_event = arch_time(), .last_beat = arch_time()};
    arch_wire_open(self);
    arch_workers_start(machine, 0);

    pthread_mutex_lock(&self->lock);
    while (!attend(self, &state))
        rest(self, state.last_event);
    pthread_mutex_unlock(&self->lock);

    arch_machine_stop(machine);
    arch_workers_join(machine);
    drain(self);
    arch_watch_expect(self->session, machine->options.rank_timeout, false);
    arch_wire_close(self);
}
