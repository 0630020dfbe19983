/* The transport's methods, and what becomes of a packet that has arrived. */
#include "arch/core/channel/message_impl.h"
#include "arch/mpi/mpi_impl.h"

#include <limits.h>
#include <stdlib.h>

static int rank_of(const arch_transport *transport, int node)
{
    return transport->machine->homes[node].rank;
}

static bool mpi_shares(const arch_transport *transport, int node, int other)
{
    return rank_of(transport, node) == rank_of(transport, other);
}

/* ---- Packets ---- */

void arch_mpi_send(arch_mpi *self, arch_packet *packet, const arch_loan *loan)
{
    pthread_mutex_lock(&self->lock);
    arch_wire_send(self, rank_of(&self->base, packet->header.to), packet, loan);
    pthread_mutex_unlock(&self->lock);
}

static void mpi_send(arch_transport *transport, arch_packet *packet)
{
    if (rank_of(transport, packet->header.to) == transport->machine->rank)
        arch_post(arch_packet_address(transport->machine, packet), &packet->event);
    else
        arch_mpi_send((arch_mpi *)transport, packet, NULL);
}

static bool mpi_post(arch_transport *transport, const arch_header *header, arch_bytes head,
                     arch_bytes data)
{
    arch_mpi *self = (arch_mpi *)transport;
    int rank = rank_of(transport, header->to);
    if (!self->peers[rank].mapped || header->bytes > self->peers[rank].longest || self->funnelled)
        return false;
    pthread_mutex_lock(&self->lock);
    bool posted = arch_wire_post(self, rank, header, head, data);
    pthread_mutex_unlock(&self->lock);
    return posted;
}

static void mpi_lend(arch_transport *transport, arch_packet *packet, const arch_loan *loan)
{
    arch_mpi_send((arch_mpi *)transport, packet, loan);
}

/* Whether worker is the one that is pumping, and has no earlier packet to handle. */
static bool is_next_in_line(const arch_mpi *self, const arch_worker *worker)
{
    return worker == arch_this_worker && self->in_hand && !*self->in_hand &&
           !atomic_load_explicit(&worker->inbox, memory_order_relaxed);
}

void *arch_mpi_destination(arch_mpi *self, arch_packet *packet, size_t bytes)
{
    arch_machine *machine = self->base.machine;
    if (atomic_load(&machine->stopped))
        return NULL;
    if (packet->header.kind != ARCH_PACKET_MESSAGE)
        return arch_accesses_destination(packet);
    return is_next_in_line(self, machine->homes[packet->header.to].node->worker)
               ? arch_mail_claim(machine, packet, bytes)
               : NULL;
}

static void deliver(arch_mpi *self, arch_packet *packet)
{
    arch_worker *worker = arch_packet_address(self->base.machine, packet);
    if (is_next_in_line(self, worker))
        *self->in_hand = packet;
    else
        arch_post_to_inbox(worker, &packet->event);
}

void arch_mpi_dispatch(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    int kind = packet->header.kind;
    if (kind >= ARCH_MPI_STOP) {
        arch_steward_hear(self, packet);
        free(packet);
    } else if (atomic_load(&machine->stopped)) { /* nobody is left to want it */
        free(packet);
    } else if (kind >= ARCH_PACKET_KINDS) {
        arch_accesses_hear(self, packet);
    } else {
        deliver(self, packet);
    }
}

static void complete_request(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    arch_request_complete_one((arch_request *)(uintptr_t)packet->header.context);
    free(packet);
}

void arch_mpi_complete(arch_mpi *self, arch_packet *spent, int node, arch_request *request)
{
    arch_machine *machine = self->base.machine;
    if (atomic_load(&machine->stopped)) {
        free(spent);
        return;
    }
    spent->event.handle = complete_request;
    spent->header.context = (uintptr_t)request;
    arch_post_to_inbox(machine->homes[node].node->worker, &spent->event);
}

/* ---- The rest ---- */

static void mpi_flush(arch_transport *transport, arch_node *node)
{
    arch_accesses_flush((arch_mpi *)transport, node->worker);
    /* As a full barrier, this keeps later gets behind what was put through a region. */
    atomic_fetch_add(&node->worker->flushes, 1);
}

/* A handler may want the lock. While static data is watched, handlers run only between threads. */
static void pump_and_unlock(arch_mpi *self)
{
    arch_packet *own = NULL;
    self->in_hand = self->base.machine->statics ? NULL : &own;
    arch_wire_pump(self);
    self->in_hand = NULL;
    pthread_mutex_unlock(&self->lock);
    if (own)
        own->event.handle(&own->event);
}

/* Looks again and again for about as long as one arch_relax takes, which would add a tenth to a
 * round trip. */
static bool watch_for_work(const arch_mpi *self)
{
    enum { LOOKS = 8 };
    for (int i = 0; i < LOOKS; i++)
        if (arch_wire_has_work(self))
            return true;
    return false;
}

static void mpi_poll(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    arch_accesses_flush(self, arch_this_worker);
    if (self->funnelled)
        return;
    if (!atomic_load_explicit(&self->worker_polled, memory_order_relaxed))
        atomic_store_explicit(&self->worker_polled, true, memory_order_relaxed);
    bool has_work = watch_for_work(self);
    if (has_work && pthread_mutex_trylock(&self->lock) == 0)
        pump_and_unlock(self);
    else if (self->session->crowded)
        sched_yield(); /* the rank that we wait for may need this core */
    else if (has_work)
        arch_relax();
}

static void mpi_nodes_ended(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    pthread_mutex_lock(&self->lock);
    self->nodes_ended = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->alarm);
}

bool arch_mpi_on_all_ranks(MPI_Comm communicator, bool holds)
{
    int all = holds;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, communicator);
    return all && holds;
}

static void *mpi_pool(arch_transport *transport, const void *own, size_t bytes, size_t *total)
{
    const arch_mpi_session *session = ((arch_mpi *)transport)->session;
    MPI_Comm communicator = session->communicator;
    uint64_t sum = bytes;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, communicator);
    *total = 0;
    if (sum == 0 || sum > INT_MAX)
        return NULL;
    char *all = arch_alloc(NULL, sum, 1);
    int *counts = arch_alloc(NULL, 2 * (size_t)session->ranks, sizeof(int));
    if (arch_mpi_on_all_ranks(communicator, all && counts)) {
        int count = (int)bytes;
        int *starts = counts + session->ranks;
        MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, communicator);
        for (int rank = 1; rank < session->ranks; rank++)
            starts[rank] = starts[rank - 1] + counts[rank - 1];
        MPI_Allgatherv(own, count, MPI_BYTE, all, counts, starts, MPI_BYTE, communicator);
        *total = sum;
    }
    arch_free(counts);
    return all;
}

static void free_parts(arch_mpi *self)
{
    if (!self)
        return;
    arch_free(self->batches);
    arch_free(self->sent_to);
    arch_free(self->neighbors);
    arch_free(self->peers);
    arch_free(self);
}

void arch_mpi_destroy(arch_mpi *self)
{
    for (size_t i = 0; i < self->batch_count; i++)
        free(self->batches[i].packet);
    arch_neighbors_part(self);
    pthread_cond_destroy(&self->alarm);
    pthread_mutex_destroy(&self->lock);
    free_parts(self);
}

static void mpi_close(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    arch_mpi_session_end(self->session);
    arch_mpi_destroy(self);
}

static const arch_transport_ops mpi_ops = {
    .shares = mpi_shares,
    .send = mpi_send,
    .post = mpi_post,
    .lend = mpi_lend,
    .start = arch_accesses_start,
    .flush = mpi_flush,
    .poll = mpi_poll,
    .run = arch_steward_run,
    .nodes_ended = mpi_nodes_ended,
    .pool = mpi_pool,
    .close = mpi_close,
};

static bool allocate_parts(arch_mpi *self, size_t ranks, int workers)
{
    self->batch_count = (size_t)workers * ranks;
    self->peers = arch_alloc(NULL, ranks, sizeof *self->peers);
    self->neighbors = arch_alloc(NULL, ranks, sizeof(arch_mpi_peer *));
    self->sent_to = arch_alloc(NULL, ranks, sizeof *self->sent_to);
    self->batches = arch_alloc(NULL, self->batch_count, sizeof *self->batches);
    return self->peers && self->neighbors && self->sent_to && self->batches;
}

arch_status arch_mpi_create(arch_machine *machine, arch_mpi_session *session, bool funnelled)
{
    size_t ranks = (size_t)session->ranks;
    int workers = machine->options.workers > 0 ? machine->options.workers : session->cores;
    arch_mpi *self = arch_alloc(NULL, 1, sizeof *self);
    arch_mpi_card *cards = arch_alloc(NULL, ranks, sizeof *cards);
    bool allocated =
        self && cards &&
        allocate_parts(self, ranks, workers < ARCH_MAX_NODES ? workers : ARCH_MAX_NODES);
    if (!arch_mpi_on_all_ranks(session->communicator, allocated) || !allocated) {
        arch_free(cards);
        free_parts(self);
        return ARCH_FAIL(ARCH_ENOMEM, "a rank is out of memory for its transport");
    }
    self->base = (arch_transport){&mpi_ops, machine};
    self->session = session;
    self->funnelled = funnelled;
    pthread_mutex_init(&self->lock, NULL);
    arch_condition_init(&self->alarm);
    for (arch_mpi_peer *peer = self->peers; peer < self->peers + ranks; peer++) {
        arch_list_init(&peer->in_busy);
        arch_list_init(&peer->blocked);
        arch_list_init(&peer->leaving);
        arch_list_init(&peer->arriving);
    }
    arch_list_init(&self->unsent);
    arch_list_init(&self->busy);
    arch_neighbors_meet(self, cards);
    arch_free(cards);

    machine->transport = &self->base;
    machine->rank = session->rank;
    machine->ranks = session->ranks;
    machine->cores = session->cores;
    machine->all_cores = session->all_cores;
    machine->idle_cores = session->idle_cores;
    return ARCH_OK;
}
