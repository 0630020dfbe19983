/* Ranks on one host map each other's regions for the length of a run. A region holds the guards of
 * its rank's nodes, a ring from each rank of the host, and the heap. Where the system refuses any
 * of this, the ranks go through MPI as those of different hosts do. */
#include "arch/mpi/mpi_impl.h"

/* The rings into a rank share this much, within the bounds for each. */
enum { ALL_RINGS = 2 << 20, LEAST_RING = 16 << 10, MOST_RING = 256 << 10 };
enum { GUARDS_BYTES = ARCH_MAX_NODES * sizeof(arch_guard) };

static size_t ring_capacity(const arch_mpi_session *session)
{
    size_t capacity = MOST_RING;
    while (capacity > LEAST_RING && capacity * (size_t)session->host_ranks > ALL_RINGS)
        capacity /= 2;
    return capacity;
}

static size_t ring_offset(const arch_mpi_session *session, int place)
{
    return GUARDS_BYTES + (size_t)place * arch_ring_bytes(ring_capacity(session));
}

static size_t heap_offset(const arch_mpi_session *session)
{
    size_t end = ring_offset(session, session->host_ranks);
    return end + -end % ARCH_HUGE_PAGE;
}

static arch_ring ring_in(const arch_mpi_session *session, char *region, int writer_place)
{
    return (arch_ring){.memory = (void *)(region + ring_offset(session, writer_place)),
                       .capacity = ring_capacity(session)};
}

static void create_region(arch_mpi *self)
{
    const arch_options *options = &self->base.machine->options;
    const arch_mpi_session *session = self->session;
    if (session->host_ranks < 2 || options->network == ARCH_ON)
        return;
    size_t heap = options->private_memory == ARCH_ON ? 0 : arch_region_limit(session->host_ranks);
    if (!arch_region_create(&self->region, heap_offset(session) + heap - heap % ARCH_HUGE_PAGE))
        arch_region_create(&self->region, heap_offset(session));
}

static bool map_neighbors(arch_mpi *self, const arch_mpi_card *cards)
{
    const arch_mpi_session *session = self->session;
    for (int rank = 0; self->region.start && rank < session->ranks; rank++) {
        const arch_mpi_card *theirs = &cards[rank];
        arch_mpi_peer *peer = &self->peers[rank];
        if (rank == session->rank || theirs->host != session->host || !theirs->region.start)
            continue;
        if (!(peer->mapped = arch_region_map(&theirs->region)))
            return false;
        peer->region = theirs->region;
        peer->in = ring_in(session, self->region.start, theirs->place);
        peer->out = ring_in(session, peer->mapped, session->host_place);
        peer->longest = arch_ring_longest(peer->out.capacity) - sizeof(arch_header);
        self->neighbors[self->neighbor_count++] = peer;
    }
    return true;
}

static void furnish_machine(arch_mpi *self)
{
    arch_machine *machine = self->base.machine;
    size_t offset = heap_offset(self->session);
    machine->guards = (arch_guard *)(void *)self->region.start;
    if (self->region.bytes > offset) {
        arch_heap_open(&self->heap, self->region.start + offset, self->region.bytes - offset);
        machine->heap = &self->heap;
    }
}

void arch_neighbors_meet(arch_mpi *self, arch_mpi_card *cards)
{
    const arch_mpi_session *session = self->session;
    create_region(self);
    arch_mpi_card own = {self->region, session->host, session->host_place};
    MPI_Allgather(&own, sizeof own, MPI_BYTE, cards, sizeof own, MPI_BYTE, session->communicator);
    bool mapped = arch_mpi_on_all_ranks(session->communicator, map_neighbors(self, cards));
    arch_region_seal(&self->region);
    if (mapped && self->neighbor_count)
        furnish_machine(self);
    else
        arch_neighbors_part(self);
}

void arch_neighbors_part(arch_mpi *self)
{
    if (self->heap.start)
        arch_heap_close(&self->heap);
    while (self->neighbor_count) {
        arch_mpi_peer *peer = self->neighbors[--self->neighbor_count];
        arch_region_unmap(peer->mapped, peer->region.bytes);
        peer->mapped = NULL;
        peer->region = (arch_region){0};
    }
    arch_region_unmap(self->region.start, self->region.bytes);
    self->region = (arch_region){0};
}
