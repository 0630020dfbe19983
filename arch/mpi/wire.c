/* Packets between ranks. Every packet starts with a frame: its header, and its data if that is
 * short. A frame goes through a neighbour's ring, and otherwise as an MPI message under one tag,
 * which is received from any rank. Long data, the body, always follows through MPI, under another
 * tag and in pieces whose counts fit an int. */
#include "arch/mpi/mpi_impl.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAME_TAG, BODY_TAG, PIECE = 16 << 20 };

/* A long message waits so many polls for its receive, and for the worker that can see that. */
enum { PATIENCE = 32 };

/* A packet in transit. */
typedef struct {
    arch_link link;
    arch_packet *packet;
    arch_mpi_peer *peer;
    arch_loan body;
    bool opened; /* its body is being received */
    int polls;   /* that it has waited to be opened */
    int count;
    int pieces; /* of an arriving body, that have been asked for */
    MPI_Request requests[];
} parcel;

static int rank_of(const arch_mpi *self, const arch_mpi_peer *peer)
{
    return (int)(peer - self->peers);
}

static int piece_count(size_t bytes)
{
    return (int)((bytes + PIECE - 1) / PIECE);
}

static int piece_bytes(size_t bytes, int piece)
{
    size_t left = bytes - (size_t)piece * PIECE;
    return left < PIECE ? (int)left : PIECE;
}

void arch_wire_give_up(const arch_mpi *self, size_t bytes)
{
    (void)fprintf(stderr, "ARCH: rank %d is out of memory for a transfer of %zu bytes\n",
                  self->session->rank, bytes);
    MPI_Abort(self->session->communicator, 1);
    abort();
}

static parcel *wrap(const arch_mpi *self, arch_mpi_peer *peer, arch_packet *packet, arch_loan body)
{
    size_t most = (size_t)piece_count(body.bytes) + 1;
    parcel *item = malloc(sizeof *item + most * sizeof(MPI_Request));
    if (!item)
        arch_wire_give_up(self, packet->header.bytes);
    *item = (parcel){.packet = packet, .peer = peer, .body = body};
    return item;
}

static parcel *first_of(const arch_link *parcels)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a parcel leaves the list before it is freed. */
    return arch_list_empty(parcels) ? NULL : ARCH_OWNER(parcels->next, parcel, link);
}

/* Appends a parcel to one of its peer's lists. */
static void enqueue(arch_mpi *self, arch_link *parcels, parcel *item)
{
    arch_list_append(parcels, &item->link);
    if (arch_list_empty(&item->peer->in_busy))
        arch_list_append(&self->busy, &item->peer->in_busy);
    atomic_store_explicit(&self->needs_pump, true, memory_order_relaxed);
}

static bool is_complete(parcel *item)
{
    for (int done = 0; item->count; item->count--) {
        MPI_Test(&item->requests[item->count - 1], &done, MPI_STATUS_IGNORE);
        if (!done)
            return false;
    }
    return true;
}

/* ---- Out ---- */

static size_t frame_bytes(const arch_packet *packet, arch_loan body)
{
    return sizeof packet->header + packet->header.bytes - body.bytes;
}

static bool write_to_ring(arch_mpi_peer *peer, const arch_packet *packet, arch_loan body)
{
    size_t bytes = frame_bytes(packet, body);
    char *frame = arch_ring_reserve(&peer->out, bytes);
    if (frame) {
        memcpy(frame, &packet->header, bytes);
        arch_ring_commit(&peer->out, bytes);
    }
    return frame != NULL;
}

static void count_sent(arch_mpi *self, int rank, const arch_header *header)
{
    self->sent_to[rank]++;
    self->work_sent += header->kind < ARCH_MPI_STOP;
}

bool arch_wire_post(arch_mpi *self, int rank, const arch_header *header, arch_bytes head,
                    arch_bytes data)
{
    arch_mpi_peer *peer = &self->peers[rank];
    size_t bytes = sizeof *header + header->bytes;
    char *frame = arch_list_empty(&peer->blocked) ? arch_ring_reserve(&peer->out, bytes) : NULL;
    if (!frame)
        return false;
    memcpy(frame, header, sizeof *header);
    arch_copy(frame + sizeof *header, head.start, head.count);
    arch_copy(frame + sizeof *header + head.count, data.start, data.count);
    arch_ring_commit(&peer->out, bytes);
    count_sent(self, rank, header);
    return true;
}

static void launch_body(arch_mpi *self, parcel *item)
{
    for (int piece = 0; piece < piece_count(item->body.bytes); piece++)
        MPI_Isend(item->body.start + (size_t)piece * PIECE, piece_bytes(item->body.bytes, piece),
                  MPI_BYTE, rank_of(self, item->peer), BODY_TAG, self->session->communicator,
                  &item->requests[item->count++]);
    enqueue(self, &item->peer->leaving, item);
}

static bool retire_sends(arch_mpi *self, arch_mpi_peer *peer)
{
    size_t loans = self->loans;
    for (parcel *item; (item = first_of(&peer->blocked));) {
        if (!write_to_ring(peer, item->packet, item->body))
            break;
        arch_list_take(&peer->blocked);
        launch_body(self, item);
    }
    for (parcel *item; (item = first_of(&peer->leaving)) && is_complete(item); free(item)) {
        arch_list_take(&peer->leaving);
        if (!item->body.request) {
            free(item->packet);
            continue;
        }
        self->loans--;
        arch_mpi_complete(self, item->packet, item->packet->header.from, item->body.request);
    }
    return self->loans < loans;
}

static void launch(arch_mpi *self, arch_mpi_peer *peer, arch_packet *packet, arch_loan body)
{
    if (!peer->mapped) {
        MPI_Request request; /* the frame goes before any paperwork */
        MPI_Isend(&packet->header, (int)frame_bytes(packet, body), MPI_BYTE, rank_of(self, peer),
                  FRAME_TAG, self->session->communicator, &request);
        parcel *item = wrap(self, peer, packet, body);
        item->requests[item->count++] = request;
        launch_body(self, item);
    } else if (!arch_list_empty(&peer->blocked) || !write_to_ring(peer, packet, body)) {
        enqueue(self, &peer->blocked, wrap(self, peer, packet, body));
    } else if (body.bytes) {
        launch_body(self, wrap(self, peer, packet, body));
    } else {
        free(packet);
        return;
    }
    retire_sends(self, peer);
}

void arch_wire_send(arch_mpi *self, int rank, arch_packet *packet, const arch_loan *loan)
{
    arch_mpi_peer *peer = &self->peers[rank];
    arch_loan body = loan ? *loan : (arch_loan){0};
    if (packet->header.bytes - body.bytes > (peer->mapped ? peer->longest : ARCH_MPI_EAGER))
        body = (arch_loan){arch_packet_data(packet), packet->header.bytes, NULL};
    self->loans += body.request != NULL;
    count_sent(self, rank, &packet->header);
    if (self->funnelled) {
        arch_list_append(&self->unsent, &wrap(self, peer, packet, body)->link);
        pthread_cond_signal(&self->alarm);
    } else {
        launch(self, peer, packet, body);
    }
}

/* ---- In ---- */

void arch_wire_open(arch_mpi *self)
{
    MPI_Recv_init(self->landing, sizeof self->landing, MPI_BYTE, MPI_ANY_SOURCE, FRAME_TAG,
                  self->session->communicator, &self->listener);
}

void arch_wire_close(arch_mpi *self)
{
    if (self->listening) {
        MPI_Cancel(&self->listener);
        MPI_Wait(&self->listener, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&self->listener);
}

static void hand_over(arch_mpi *self, arch_packet *packet)
{
    self->received++;
    self->work_received += packet->header.kind < ARCH_MPI_STOP;
    arch_mpi_dispatch(self, packet);
}

static void admit(arch_mpi *self, arch_mpi_peer *peer, const char *frame, size_t bytes)
{
    arch_watch_hear(self->session, rank_of(self, peer));
    arch_header header;
    memcpy(&header, frame, sizeof header);
    size_t body = sizeof header + header.bytes - bytes;
    header.bytes -= body;
    arch_packet *packet = arch_packet_create(self->base.machine, header, true);
    if (!packet)
        arch_wire_give_up(self, header.bytes);
    memcpy(arch_packet_data(packet), frame + sizeof header, header.bytes);
    if (!body && arch_list_empty(&peer->arriving))
        hand_over(self, packet);
    else
        enqueue(self, &peer->arriving, wrap(self, peer, packet, (arch_loan){.bytes = body}));
}

/* Starts to receive a body, or waits a little longer. Only the first parcel from a rank is opened,
 * so that what goes straight to its destination overtakes nothing. */
static void open_parcel(arch_mpi *self, parcel *item)
{
    size_t bytes = item->body.bytes;
    char *body = arch_mpi_destination(self, item->packet, bytes);
    bool may_wait = arch_this_worker && item->packet->header.kind == ARCH_PACKET_MESSAGE;
    if (!body && may_wait && item->polls++ < PATIENCE)
        return;
    if (!body) {
        size_t head = item->packet->header.bytes;
        arch_packet *whole = realloc(item->packet, sizeof *whole + head + bytes);
        if (!whole)
            arch_wire_give_up(self, bytes);
        whole->header.bytes += bytes;
        item->packet = whole;
        body = arch_packet_data(whole) + head;
    }
    item->body.start = body;
    item->opened = true;
}

/* Returns whether the body is whole. Pieces that were asked for together would all end together,
 * and on a slow link the watch would have no sign of their sender until then. */
static bool receive_pieces(arch_mpi *self, parcel *item)
{
    int rank = rank_of(self, item->peer);
    for (; is_complete(item); item->pieces++) {
        arch_watch_hear(self->session, rank);
        if (item->pieces == piece_count(item->body.bytes))
            return true;
        MPI_Irecv((char *)item->body.start + (size_t)item->pieces * PIECE,
                  piece_bytes(item->body.bytes, item->pieces), MPI_BYTE, rank, BODY_TAG,
                  self->session->communicator, &item->requests[item->count++]);
    }
    return false;
}

static bool finish_arrivals(arch_mpi *self, arch_mpi_peer *peer)
{
    bool any = false;
    for (parcel *item; (item = first_of(&peer->arriving)); free(item)) {
        if (item->body.bytes && !item->opened)
            open_parcel(self, item);
        if (item->body.bytes && !item->opened)
            break;
        if (!receive_pieces(self, item))
            break;
        arch_list_take(&peer->arriving);
        hand_over(self, item->packet);
        any = true;
    }
    return any;
}

static void admit_landed(arch_mpi *self, const MPI_Status *status)
{
    int bytes = 0;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    admit(self, &self->peers[status->MPI_SOURCE], self->landing, (size_t)bytes);
}

static bool listen_to_mpi(arch_mpi *self)
{
    int arrived = 0;
    MPI_Status status;
    if (!self->listening)
        MPI_Start(&self->listener);
    MPI_Test(&self->listener, &arrived, &status);
    self->listening = !arrived;
    if (arrived)
        admit_landed(self, &status);
    return arrived;
}

/* The neighbours take turns at being first. */
static bool listen_to_rings(arch_mpi *self)
{
    for (int tried = 0; tried < self->neighbor_count; tried++) {
        if (++self->last_heard >= self->neighbor_count)
            self->last_heard = 0;
        arch_mpi_peer *peer = self->neighbors[self->last_heard];
        size_t bytes;
        const char *frame = arch_ring_peek(&peer->in, &bytes);
        if (frame) {
            admit(self, peer, frame, bytes);
            arch_ring_drop(&peer->in, bytes);
            return true;
        }
    }
    return false;
}

/* ---- Both ways ---- */

static bool has_distant_peers(const arch_mpi *self)
{
    return self->neighbor_count < self->session->ranks - 1;
}

bool arch_wire_has_work(const arch_mpi *self)
{
    if (has_distant_peers(self) || atomic_load_explicit(&self->needs_pump, memory_order_relaxed))
        return true;
    size_t bytes;
    for (int i = 0; i < self->neighbor_count; i++)
        if (arch_ring_peek(&self->neighbors[i]->in, &bytes))
            return true;
    return false;
}

bool arch_wire_pump(arch_mpi *self)
{
    bool moved = listen_to_rings(self);
    /* The steward listens in any case, for that also advances the program's own MPI requests. */
    if (has_distant_peers(self) || !arch_this_worker)
        moved |= listen_to_mpi(self);
    for (arch_link *at; (at = arch_list_take(&self->unsent));) {
        parcel *item = ARCH_OWNER(at, parcel, link);
        launch(self, item->peer, item->packet, item->body);
        free(item);
    }
    for (arch_link *at = self->busy.next, *next; at != &self->busy; at = next) {
        arch_mpi_peer *peer = ARCH_OWNER(at, arch_mpi_peer, in_busy);
        moved |= finish_arrivals(self, peer);
        moved |= retire_sends(self, peer);
        next = at->next;
        if (!first_of(&peer->arriving) && !first_of(&peer->blocked) && !first_of(&peer->leaving))
            arch_list_remove(at);
        if (arch_list_empty(&self->busy))
            atomic_store_explicit(&self->needs_pump, false, memory_order_relaxed);
    }
    return moved;
}

bool arch_wire_busy(const arch_mpi *self)
{
    return !arch_list_empty(&self->busy) || !arch_list_empty(&self->unsent);
}

void arch_wire_rest(arch_mpi *self)
{
    for (;;) {
        while (arch_wire_busy(self))
            arch_wire_pump(self);
        if (!self->listening)
            return;
        int cancelled = 0;
        MPI_Status status;
        MPI_Cancel(&self->listener);
        MPI_Wait(&self->listener, &status);
        MPI_Test_cancelled(&status, &cancelled);
        self->listening = false;
        if (!cancelled)
            admit_landed(self, &status);
    }
}
