/* Packets as MPI messages. Every packet starts with a message under one tag, which is received
 * from any rank. Long data follows under another, in pieces whose counts fit an int. */
#include "arch/mpi/mpi_impl.h"

#include <stdio.h>
#include <stdlib.h>

enum { HEADER_TAG, BODY_TAG, PIECE = 16 << 20 };

/* A packet in transit. */
typedef struct {
    arch_link link;
    arch_packet *packet;
    char *body;
    int rank, count;
    MPI_Request requests[];
} parcel;

static bool is_long(const arch_header *header)
{
    return header->bytes > ARCH_MPI_EAGER;
}

static int piece_count(const arch_header *header)
{
    return is_long(header) ? (int)((header->bytes + PIECE - 1) / PIECE) : 0;
}

static int piece_bytes(const arch_header *header, int piece)
{
    size_t left = header->bytes - (size_t)piece * PIECE;
    return left < PIECE ? (int)left : PIECE;
}

void arch_wire_give_up(const arch_mpi *self, size_t bytes)
{
    (void)fprintf(stderr, "ARCH: rank %d is out of memory for a transfer of %zu bytes\n",
                  self->session->rank, bytes);
    MPI_Abort(self->session->communicator, 1);
    abort();
}

static parcel *wrap(const arch_mpi *self, arch_packet *packet, const void *body, int rank)
{
    size_t most = (size_t)piece_count(&packet->header) + 1;
    parcel *item = malloc(sizeof *item + most * sizeof(MPI_Request));
    if (!item)
        arch_wire_give_up(self, packet->header.bytes);
    *item = (parcel){
        .packet = packet, .body = body ? (char *)body : arch_packet_data(packet), .rank = rank};
    return item;
}

/* Takes the first parcel of a list if its messages are complete, and returns its packet. */
static arch_packet *take_complete(arch_link *parcels)
{
    if (arch_list_empty(parcels))
        return NULL;
    parcel *first = ARCH_OWNER(parcels->next, parcel, link);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a parcel leaves the list before it is freed. */
    for (; first->count; first->count--) {
        int done = 0;
        MPI_Test(&first->requests[first->count - 1], &done, MPI_STATUS_IGNORE);
        if (!done)
            return NULL;
    }
    arch_packet *packet = first->packet;
    arch_list_take(parcels);
    free(first);
    return packet;
}

/* ---- Out ---- */

static MPI_Request launch_header(const arch_mpi *self, int rank, const arch_header *header)
{
    MPI_Request request;
    int bytes = (int)(sizeof *header + (is_long(header) ? 0 : header->bytes));
    MPI_Isend(header, bytes, MPI_BYTE, rank, HEADER_TAG, self->session->communicator, &request);
    return request;
}

static void launch_body(arch_mpi *self, parcel *item, MPI_Request of_header)
{
    const arch_header *header = &item->packet->header;
    item->requests[item->count++] = of_header;
    for (int piece = 0; piece < piece_count(header); piece++)
        MPI_Isend(item->body + (size_t)piece * PIECE, piece_bytes(header, piece), MPI_BYTE,
                  item->rank, BODY_TAG, self->session->communicator,
                  &item->requests[item->count++]);
    arch_list_append(&self->leaving, &item->link);
}

static void retire_sends(arch_mpi *self)
{
    for (arch_packet *packet; (packet = take_complete(&self->leaving));)
        free(packet);
}

void arch_wire_send(arch_mpi *self, int rank, arch_packet *packet, const void *body)
{
    self->sent_to[rank]++;
    self->work_sent += packet->header.kind < ARCH_MPI_STOP;
    if (self->funnelled) {
        arch_list_append(&self->unsent, &wrap(self, packet, body, rank)->link);
        pthread_cond_signal(&self->alarm);
        return;
    }
    MPI_Request request = launch_header(self, rank, &packet->header); /* before any paperwork */
    launch_body(self, wrap(self, packet, body, rank), request);
    retire_sends(self);
}

/* ---- In ---- */

void arch_wire_open(arch_mpi *self)
{
    MPI_Recv_init(self->landing, sizeof self->landing, MPI_BYTE, MPI_ANY_SOURCE, HEADER_TAG,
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

static void admit(arch_mpi *self, int rank)
{
    arch_header header;
    memcpy(&header, self->landing, sizeof header);
    char *destination = is_long(&header) ? arch_mpi_destination(self, &header) : NULL;
    arch_packet *packet = arch_packet_create(self->base.machine, header, !destination);
    if (!packet)
        arch_wire_give_up(self, header.bytes);
    if (!is_long(&header))
        memcpy(arch_packet_data(packet), self->landing + sizeof header, header.bytes);

    arch_link *queue = &self->arriving_from[rank];
    if (!is_long(&header) && arch_list_empty(queue)) {
        hand_over(self, packet);
        return;
    }
    parcel *item = wrap(self, packet, destination, rank);
    for (; item->count < piece_count(&header); item->count++)
        MPI_Irecv(item->body + (size_t)item->count * PIECE, piece_bytes(&header, item->count),
                  MPI_BYTE, rank, BODY_TAG, self->session->communicator,
                  &item->requests[item->count]);
    arch_list_append(queue, &item->link);
    self->arriving++;
}

bool arch_wire_pump(arch_mpi *self)
{
    int arrived = 0;
    MPI_Status status;
    if (!self->listening)
        MPI_Start(&self->listener);
    MPI_Test(&self->listener, &arrived, &status);
    self->listening = !arrived;
    if (arrived)
        admit(self, status.MPI_SOURCE);
    for (int rank = 0; self->arriving && rank < self->session->ranks; rank++) {
        for (arch_packet *packet; (packet = take_complete(&self->arriving_from[rank]));) {
            self->arriving--;
            hand_over(self, packet);
        }
    }
    for (arch_link *at; (at = arch_list_take(&self->unsent));) {
        parcel *item = ARCH_OWNER(at, parcel, link);
        launch_body(self, item, launch_header(self, item->rank, &item->packet->header));
    }
    retire_sends(self);
    return arrived;
}

bool arch_wire_busy(const arch_mpi *self)
{
    return self->arriving || !arch_list_empty(&self->unsent) || !arch_list_empty(&self->leaving);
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
            admit(self, status.MPI_SOURCE);
    }
}
