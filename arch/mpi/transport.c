/* The transport's methods. An access to another rank is a packet, and a reply that completes it. */
#include "arch/mpi/mpi_impl.h"

#include <limits.h>
#include <stdlib.h>

/* An access that awaits its reply. Its address travels as the packets' context. */
typedef struct {
    arch_access access;
    arch_request *request; /* for a write, the node's puts */
} errand;

/* Keeps the data that follows aligned. */
typedef struct {
    alignas(16) arch_access access;
} access_head;

static errand *errand_of(const arch_header *header)
{
    return (errand *)(uintptr_t)header->context;
}

static int rank_of(const arch_transport *transport, int node)
{
    return transport->machine->homes[node].rank;
}

static bool mpi_shares(const arch_transport *transport, int node, int other)
{
    return rank_of(transport, node) == rank_of(transport, other);
}

static void mpi_send(arch_transport *transport, arch_packet *packet)
{
    arch_mpi *self = (arch_mpi *)transport;
    int rank = rank_of(transport, packet->header.to);
    if (rank == transport->machine->rank) {
        arch_post(arch_packet_address(transport->machine, packet), &packet->event);
        return;
    }
    pthread_mutex_lock(&self->lock);
    arch_wire_send(self, rank, packet, NULL);
    pthread_mutex_unlock(&self->lock);
}

/* ---- The side that asks ---- */

static void mpi_start(arch_transport *transport, arch_node *node, const arch_access *access,
                      arch_request *request)
{
    if (mpi_shares(transport, node->id, access->owner)) {
        arch_access_apply(transport->machine, access);
        return;
    }
    bool writes = arch_access_writes(access);
    errand *task = arch_alloc_or_abort(node, 1, sizeof *task);
    *task = (errand){*access, writes ? &node->puts : request};
    arch_header header = {.kind = ARCH_MPI_ACCESS,
                          .from = node->id,
                          .to = access->owner,
                          .context = (uintptr_t)task,
                          .bytes = sizeof(access_head) + arch_access_packed_bytes(access)};
    arch_packet *packet = arch_packet_create(transport->machine, header, true);
    if (!packet)
        arch_leave();
    access_head *head = (access_head *)(void *)arch_packet_data(packet);
    memset(head, 0, sizeof *head);
    head->access = *access;
    arch_access_pack(access, head + 1);
    task->request->pending++;
    node->unfenced |= writes;
    mpi_send(transport, packet);
}

static bool is_contiguous(const arch_strides *strides, size_t stride)
{
    return strides->rows == 1 || stride == strides->bytes;
}

/* Whether the data of a reply needs no packet at one end, where its rows lie stride apart. */
static bool goes_direct(const arch_access *access, size_t stride)
{
    return access->kind == ARCH_ACCESS_GET && arch_access_bytes(access) > ARCH_MPI_EAGER &&
           is_contiguous(&access->strides, stride);
}

void *arch_mpi_destination(arch_mpi *self, const arch_header *header)
{
    if (header->kind != ARCH_MPI_REPLY || atomic_load(&self->base.machine->stopped))
        return NULL;
    const arch_access *access = &errand_of(header)->access;
    return goes_direct(access, access->strides.local_stride) ? access->local : NULL;
}

static void reply_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    errand *task = errand_of(&packet->header);
    const arch_access *access = &task->access;
    if (!arch_access_writes(access) && !goes_direct(access, access->strides.local_stride))
        arch_access_unpack(access, arch_packet_data(packet));
    arch_request_complete_one(task->request);
    arch_free(task);
    free(packet);
}

/* ---- The side that serves ---- */

static void serve(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    access_head *head = (access_head *)(void *)arch_packet_data(packet);
    arch_access *access = &head->access;
    bool writes = arch_access_writes(access);
    bool direct = !access->list && goes_direct(access, access->strides.remote_stride);
    arch_header header = {.kind = ARCH_MPI_REPLY,
                          .from = packet->header.to,
                          .to = packet->header.from,
                          .context = packet->header.context,
                          .bytes = writes ? 0 : arch_access_bytes(access)};
    arch_packet *reply = arch_packet_create(machine, header, !direct);
    if (!reply)
        return;
    arch_access_use_packed(access, head + 1, arch_packet_data(reply));
    if (!direct)
        arch_access_apply(machine, access);
    arch_wire_send(self, rank_of(&self->base, header.to), reply, direct ? access->remote : NULL);
}

void arch_mpi_dispatch(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    int kind = packet->header.kind;
    if (kind >= ARCH_MPI_STOP) {
        arch_steward_hear(self, packet);
    } else if (atomic_load(&machine->stopped)) {
        /* nobody is left to want it */
    } else if (kind == ARCH_MPI_ACCESS) {
        serve(self, packet);
    } else {
        arch_worker *worker = arch_packet_address(machine, packet);
        if (kind == ARCH_MPI_REPLY)
            packet->event.handle = reply_arrives;
        arch_post_to_inbox(worker, &packet->event);
        return;
    }
    free(packet);
}

/* ---- The rest ---- */

static void mpi_poll(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    if (self->funnelled || pthread_mutex_trylock(&self->lock) != 0)
        return;
    arch_wire_pump(self);
    self->worker_polled = true;
    pthread_mutex_unlock(&self->lock);
}

static void mpi_nodes_ended(arch_transport *transport)
{
    arch_mpi *self = (arch_mpi *)transport;
    pthread_mutex_lock(&self->lock);
    self->nodes_ended = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->alarm);
}

static bool on_all_ranks(MPI_Comm communicator, bool holds)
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
    if (on_all_ranks(communicator, all && counts)) {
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

void arch_mpi_destroy(arch_mpi *self)
{
    pthread_cond_destroy(&self->alarm);
    pthread_mutex_destroy(&self->lock);
    arch_free(self);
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
    .start = mpi_start,
    .poll = mpi_poll,
    .run = arch_steward_run,
    .nodes_ended = mpi_nodes_ended,
    .pool = mpi_pool,
    .close = mpi_close,
};

arch_status arch_mpi_create(arch_machine *machine, arch_mpi_session *session, bool funnelled)
{
    size_t ranks = (size_t)session->ranks;
    arch_mpi *self =
        arch_alloc(NULL, 1, sizeof *self + ranks * (sizeof(arch_link) + sizeof(uint64_t)));
    if (!on_all_ranks(session->communicator, self)) {
        arch_free(self);
        return ARCH_FAIL(ARCH_ENOMEM, "a rank is out of memory for its transport");
    }
    self->base = (arch_transport){&mpi_ops, machine};
    self->session = session;
    self->funnelled = funnelled;
    pthread_mutex_init(&self->lock, NULL);
    arch_condition_init(&self->alarm);
    self->arriving_from = (arch_link *)(self + 1);
    self->sent_to = (uint64_t *)(self->arriving_from + ranks);
    for (size_t rank = 0; rank < ranks; rank++)
        arch_list_init(&self->arriving_from[rank]);
    arch_list_init(&self->unsent);
    arch_list_init(&self->leaving);

    machine->transport = &self->base;
    machine->rank = session->rank;
    machine->ranks = session->ranks;
    machine->cores = session->cores;
    machine->all_cores = session->all_cores;
    machine->idle_cores = session->idle_cores;
    return ARCH_OK;
}
