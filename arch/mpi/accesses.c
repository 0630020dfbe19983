/* Accesses to the memory of another rank. Where a neighbour's region holds that memory, the caller
 * makes the access itself. Otherwise the owner's rank serves it: a read is a packet and its reply,
 * and writes are gathered into batches, with a reply for each batch. */
#include "arch/mpi/mpi_impl.h"

#include <stdlib.h>

enum { FIRST_BATCH = 512 };

/* A batch is a row of these, each followed by its data and padded to their alignment. One without
 * bytes stands for any write but a contiguous put, and has its arch_access before its data. */
typedef struct {
    char *remote;
    size_t bytes;
} record;

/* A read that awaits its reply. Its address travels as the packets' context. */
typedef struct {
    arch_access access;
    arch_request *request;
} errand;

static errand *errand_of(const arch_header *header)
{
    return (errand *)(uintptr_t)header->context;
}

static size_t padded(size_t bytes)
{
    return bytes + -bytes % alignof(record);
}

static bool is_one_run(const arch_access *access, size_t stride)
{
    return access->strides.rows == 1 || stride == access->strides.bytes;
}

/* Whether the access is of this kind, and to one run of the owner's bytes. */
static bool is_plain(const arch_access *access, arch_access_kind kind)
{
    return access->kind == kind && !access->list &&
           is_one_run(access, access->strides.remote_stride);
}

static bool is_long(const arch_access *access)
{
    return arch_access_bytes(access) > ARCH_MPI_EAGER;
}

/* ---- Through a neighbour's region ---- */

/* An access must not overtake writes that the neighbour has yet to serve. */
static bool is_within_reach(const arch_mpi_peer *peer, const arch_access *access)
{
    return (uintptr_t)access->remote - (uintptr_t)peer->region.start < peer->region.bytes &&
           !atomic_load_explicit(&peer->unconfirmed, memory_order_acquire);
}

static void reach(arch_mpi *self, const arch_mpi_peer *peer, const arch_node *node,
                  const arch_access *access)
{
    char *remote = peer->mapped + (access->remote - peer->region.start);
    if (!arch_access_apply_at(access, remote, (arch_guard *)(void *)peer->mapped + access->owner))
        return;
    arch_header header = {.kind = ARCH_MPI_SIGNAL, .from = node->id, .to = access->owner};
    arch_packet *packet = arch_packet_create(self->base.machine, header, false);
    if (packet)
        arch_mpi_send(self, packet, NULL);
}

/* ---- Writes ---- */

static arch_packet *begin_writes(arch_mpi *self, arch_node *node, int owner, size_t room)
{
    arch_header header = {.kind = ARCH_MPI_WRITES, .from = node->id, .to = owner, .bytes = room};
    arch_packet *packet = arch_packet_create(self->base.machine, header, true);
    if (!packet)
        arch_leave();
    packet->header.bytes = 0;
    node->puts.pending++;
    atomic_fetch_add(&arch_mpi_peer_of(self, owner)->unconfirmed, 1);
    return packet;
}

static void send_batch(arch_mpi *self, arch_mpi_batch *batch)
{
    if (!batch->packet)
        return;
    arch_mpi_send(self, batch->packet, NULL);
    batch->packet = NULL;
    arch_list_remove(&batch->in_worker);
}

void arch_accesses_flush(arch_mpi *self, arch_worker *worker)
{
    while (!arch_list_empty(&worker->batches))
        send_batch(self, ARCH_OWNER(worker->batches.next, arch_mpi_batch, in_worker));
}

/* A batch is one node's, since its reply goes to that node. */
static record *append(arch_mpi *self, arch_mpi_batch *batch, arch_node *node, int owner,
                      size_t bytes)
{
    const arch_header *header = batch->packet ? &batch->packet->header : NULL;
    if (header && (header->from != node->id || header->bytes + bytes > ARCH_MPI_EAGER))
        send_batch(self, batch);
    if (!batch->packet) {
        batch->room = bytes > FIRST_BATCH ? bytes : FIRST_BATCH;
        batch->packet = begin_writes(self, node, owner, batch->room);
        arch_list_append(&node->worker->batches, &batch->in_worker);
    }
    size_t used = batch->packet->header.bytes;
    if (used + bytes > batch->room) {
        arch_packet *larger = realloc(batch->packet, sizeof *larger + 2 * (used + bytes));
        if (!larger)
            arch_abort(ARCH_ENOMEM, "out of memory for a transfer to node %d", owner);
        batch->packet = larger;
        batch->room = 2 * (used + bytes);
    }
    batch->packet->header.bytes += bytes;
    return (record *)(void *)(arch_packet_data(batch->packet) + used);
}

static void add_to_batch(arch_mpi *self, arch_mpi_batch *batch, arch_node *node,
                         const arch_access *access)
{
    size_t bytes = arch_access_packed_bytes(access);
    size_t head = is_plain(access, ARCH_ACCESS_PUT) ? 0 : sizeof *access;
    record *entry = append(self, batch, node, access->owner, sizeof *entry + head + padded(bytes));
    char *data = (char *)(entry + 1) + head;
    *entry = (record){access->remote, head ? 0 : bytes};
    if (head)
        memcpy(entry + 1, access, head);
    memset(data + padded(bytes) - alignof(record), 0, alignof(record));
    arch_access_pack(access, data);
    /* Another thread that is in a fence has flushed already, and now waits for this write too. */
    if (batch->packet->header.bytes > ARCH_MPI_EAGER || node->puts.waiters)
        send_batch(self, batch);
}

static void lend_put(arch_mpi *self, arch_node *node, const arch_access *access,
                     arch_request *request)
{
    arch_loan loan = {access->local, arch_access_bytes(access), request};
    arch_packet *packet = begin_writes(self, node, access->owner, sizeof(record));
    *(record *)(void *)arch_packet_data(packet) = (record){access->remote, loan.bytes};
    packet->header.bytes = sizeof(record) + loan.bytes;
    request->pending++;
    arch_mpi_send(self, packet, &loan);
}

/* ---- Reads ---- */

static void ask(arch_mpi *self, arch_node *node, const arch_access *access, arch_request *request)
{
    errand *task = arch_alloc_or_abort(node, 1, sizeof *task);
    *task = (errand){*access, request};
    arch_header header = {.kind = ARCH_MPI_READ,
                          .from = node->id,
                          .to = access->owner,
                          .context = (uintptr_t)task,
                          .bytes = sizeof *access + arch_access_list_bytes(access)};
    arch_packet *packet = arch_packet_create(self->base.machine, header, true);
    if (!packet)
        arch_leave();
    memcpy(arch_packet_data(packet), access, sizeof *access);
    arch_access_pack(access, arch_packet_data(packet) + sizeof *access);
    request->pending++;
    arch_mpi_send(self, packet, NULL);
}

static void reply_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    errand *task = errand_of(&packet->header);
    if (packet->header.bytes) /* or else they went to their destination */
        arch_access_unpack(&task->access, arch_packet_data(packet));
    arch_request_complete_one(task->request);
    arch_free(task);
    free(packet);
}

void arch_accesses_start(arch_transport *transport, arch_node *node, const arch_access *access,
                         arch_request *request)
{
    arch_mpi *self = (arch_mpi *)transport;
    arch_machine *machine = transport->machine;
    int rank = machine->homes[access->owner].rank;
    if (rank == machine->rank) {
        arch_access_apply(machine, access);
        return;
    }
    if (is_within_reach(&self->peers[rank], access)) {
        reach(self, &self->peers[rank], node, access);
        return;
    }
    arch_mpi_batch *batch = &self->batches[node->worker->index * machine->ranks + rank];
    if (!arch_access_writes(access)) {
        send_batch(self, batch);
        ask(self, node, access, request);
        return;
    }
    node->unfenced = true;
    if (request && is_long(access) && is_plain(access, ARCH_ACCESS_PUT) &&
        is_one_run(access, access->strides.local_stride)) {
        send_batch(self, batch);
        lend_put(self, node, access, request);
    } else {
        add_to_batch(self, batch, node, access);
    }
}

/* ---- The side that serves ---- */

void *arch_accesses_destination(arch_packet *packet)
{
    if (packet->header.kind == ARCH_MPI_WRITES && packet->header.bytes) { /* from lend_put */
        packet->header.bytes = 0;
        return ((const record *)(void *)arch_packet_data(packet))->remote;
    }
    if (packet->header.kind != ARCH_MPI_REPLY)
        return NULL;
    const arch_access *access = &errand_of(&packet->header)->access;
    return is_one_run(access, access->strides.local_stride) ? access->local : NULL;
}

static arch_packet *reply_to(arch_mpi *self, const arch_packet *packet, int kind, size_t bytes,
                             bool with_room)
{
    const arch_header *asked = &packet->header;
    arch_header header = {.kind = kind,
                          .from = asked->to,
                          .to = asked->from,
                          .context = asked->context,
                          .bytes = bytes};
    return arch_packet_create(self->base.machine, header, with_room);
}

static void serve_writes(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    for (char *at = arch_packet_data(packet), *end = at + packet->header.bytes; at < end;) {
        record entry = *(const record *)(void *)at;
        at += sizeof entry;
        if (entry.bytes) {
            memcpy(entry.remote, at, entry.bytes);
            at += padded(entry.bytes);
            continue;
        }
        arch_access *access = (arch_access *)(void *)at;
        arch_access_use_packed(access, access + 1, NULL);
        arch_access_apply(machine, access);
        at += sizeof *access + padded(arch_access_packed_bytes(access));
    }
    arch_packet *reply = reply_to(self, packet, ARCH_MPI_WRITTEN, 0, false);
    if (reply)
        arch_wire_send(self, machine->homes[reply->header.to].rank, reply, NULL);
}

static void serve_read(arch_mpi *self, arch_packet *packet)
{
    arch_machine *machine = self->base.machine;
    arch_access *access = (arch_access *)(void *)arch_packet_data(packet);
    arch_loan loan = {access->remote, arch_access_bytes(access), NULL};
    bool direct = is_long(access) && is_plain(access, ARCH_ACCESS_GET);
    arch_packet *reply = reply_to(self, packet, ARCH_MPI_REPLY, loan.bytes, !direct);
    if (!reply)
        return;
    if (!direct) {
        arch_access_use_packed(access, access + 1, arch_packet_data(reply));
        arch_access_apply(machine, access);
    }
    arch_wire_send(self, machine->homes[reply->header.to].rank, reply, direct ? &loan : NULL);
}

/* One request is often followed by more, which a worker answers much sooner than the steward. */
static void note_service(arch_mpi *self)
{
    bool unattended = !arch_this_worker && !self->funnelled &&
                      !atomic_load_explicit(&self->worker_polled, memory_order_relaxed);
    arch_workers_keep_awake(self->base.machine, unattended);
}

void arch_accesses_hear(arch_mpi *self, arch_packet *packet)
{
    arch_node *node = self->base.machine->homes[packet->header.to].node;
    switch (packet->header.kind) {
    case ARCH_MPI_REPLY:
        packet->event.handle = reply_arrives;
        arch_post_to_inbox(node->worker, &packet->event);
        return;
    case ARCH_MPI_WRITTEN:
        atomic_fetch_sub(&arch_mpi_peer_of(self, packet->header.from)->unconfirmed, 1);
        arch_mpi_complete(self, packet, node->id, &node->puts);
        return;
    case ARCH_MPI_SIGNAL:
        arch_post_to_inbox(node->worker, &node->counter_changed);
        break;
    case ARCH_MPI_WRITES:
        serve_writes(self, packet);
        note_service(self);
        break;
    default:
        serve_read(self, packet);
        note_service(self);
    }
    free(packet);
}
