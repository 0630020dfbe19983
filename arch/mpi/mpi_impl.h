/* The transport between ranks. Of MPI it uses only two-sided messages, from one thread at a time,
 * since windows and MPI_THREAD_MULTIPLE are unreliable in common builds. Ranks on one host, which
 * are called neighbours, also share memory.
 *
 * A worker with nothing to run polls MPI itself. The caller of arch_run is no worker here but the
 * rank's steward: it polls about every millisecond, so that accesses are served while all workers
 * compute or sleep, and it brings the run to an end. If the program initialised MPI for one thread
 * only, the steward makes every MPI call. */
#ifndef ARCH_MPI_MPI_IMPL_H
#define ARCH_MPI_MPI_IMPL_H

#include "arch/core/transport/region_impl.h"
#include "arch/core/transport/transport_impl.h"

#include <mpi.h>

enum {
    ARCH_MPI_READ = ARCH_PACKET_KINDS, /* an arch_access */
    ARCH_MPI_REPLY,                    /* the data that it read */
    ARCH_MPI_WRITES,                   /* a batch */
    ARCH_MPI_WRITTEN,                  /* its confirmation */
    ARCH_MPI_SIGNAL,                   /* a neighbour has changed a counter that the node watches */
    /* The stewards' own, whose from and to are ranks. */
    ARCH_MPI_STOP,
    ARCH_MPI_RELIEVE,
    ARCH_MPI_BEAT,
    ARCH_MPI_PROBE,
    ARCH_MPI_CENSUS
};

/* A packet with up to so much data is one MPI message. Otherwise the data follows its header. */
enum { ARCH_MPI_EAGER = (16 << 10) - 128 };

typedef struct {
    atomic_bool heard; /* since the watch last looked */
    double silence;    /* in seconds */
} arch_watch_peer;

/* See watch.c. A guest has none, and then all is zero. */
typedef struct {
    arch_pid *pids; /* by rank, as are the peers */
    arch_watch_peer *peers;
    pthread_t pthread;
    pthread_cond_t alarm;
    pthread_mutex_t lock; /* for what follows, which the watch's pthread only reads */
    bool on_duty, expects_beats;
    int timeout; /* in seconds, as the latest run settled it; none unless positive */
} arch_watch;

/* What outlasts a run on one communicator. */
typedef struct {
    MPI_Comm communicator; /* our own duplicate */
    int rank, ranks;
    int cores, all_cores, idle_cores;
    int host, host_place,
        host_ranks; /* this host's lowest rank, our place among its ranks, and their number */
    bool crowded;   /* the host has more ranks than cores */
    bool in_use;
    int deserter;        /* a rank that is known to be exiting, or ARCH_NONE */
    arch_failure excuse; /* of that rank, if it gave one */
    arch_watch watch;
} arch_mpi_session;

/* What ranks tell rank 0 when it suspects a deadlock; also the sums of that. */
typedef struct {
    uint64_t busy_ranks, running_nodes, sent, received;
    uint64_t moving_ranks, paused_nodes; /* for flow control */
} arch_mpi_census;

/* Another rank. */
typedef struct {
    /* Only for a neighbour. */
    arch_region region; /* at its address in that rank */
    char *mapped;       /* and here */
    arch_ring in, out;
    size_t longest;            /* data that goes through a ring */
    atomic_size_t unconfirmed; /* batches of writes that it has not served */

    /* Parcels (see wire.c): waiting for room in the ring, being sent, and being received. */
    arch_link blocked, leaving, arriving;
    arch_link in_busy;
} arch_mpi_peer;

/* The writes that one worker has gathered for one rank. Only that worker touches them. */
typedef struct {
    arch_packet *packet; /* or NULL */
    size_t room;
    arch_link in_worker;
} arch_mpi_batch;

typedef struct {
    arch_transport base;
    arch_mpi_session *session;
    bool funnelled; /* only the steward may call MPI */

    arch_mpi_peer *peers; /* by rank */
    arch_mpi_peer **neighbors;
    int neighbor_count;
    arch_region region;
    arch_heap heap;
    arch_mpi_batch *batches; /* by worker, and then by rank */
    size_t batch_count;
    atomic_bool needs_pump;    /* some peer is busy */
    atomic_bool worker_polled; /* since the steward last looked */

    alignas(ARCH_CACHE_LINE) pthread_mutex_t lock; /* for MPI, and for all that follows */
    pthread_cond_t alarm;                          /* the steward's */
    uint64_t *sent_to;                             /* packets, by rank */
    arch_link unsent;                              /* parcels that the steward is to send */
    arch_link busy;                                /* the peers that have parcels */
    size_t loans;                                  /* that have a request, and have not ended */
    int last_heard;                                /* of the neighbours */
    uint64_t received;
    arch_packet **in_hand; /* where the worker that is pumping takes a packet of its own, or NULL */
    MPI_Request listener;
    bool listening;
    alignas(16) char landing[sizeof(arch_header) + ARCH_MPI_EAGER];

    uint64_t work_sent, work_received; /* packets that are not the stewards' own */
    bool nodes_ended;
    bool all_know; /* that the run has stopped */

    /* Rank 0's search for a deadlock. */
    int answers_due;
    arch_mpi_census census, last_census;
} arch_mpi;

/* ---- session.c ---- */

/* Joins the other ranks for a run, initialising MPI if need be, and opens machine->transport, whose
 * closing ends the session. Failures that all ranks can agree on stop the machine instead of being
 * returned. */
arch_status arch_mpi_open(arch_machine *machine);
void arch_mpi_session_end(arch_mpi_session *session);

/* The ranks of the job, or 0 if MPI cannot tell. Initialises MPI. */
int arch_mpi_count_ranks(void);

/* arch_withdraw, under a launcher. */
void arch_mpi_withdraw(const arch_failure *excuse);

/* Gives a session its own duplicate of a communicator, and its rank there. Collective. */
void arch_mpi_session_join(arch_mpi_session *session, MPI_Comm communicator);

/* Comes between the polls of a wait that began at start, so that it does not burn a core. */
void arch_mpi_pause(double start);

/* How long to sleep between polls when nothing has happened for so long. */
double arch_mpi_nap(double quiet_seconds);

/* ---- cores.c ---- */

/* Fills in what the session knows of its host, and its counts of cores. Collective. */
void arch_mpi_share_cores(arch_mpi_session *session);

/* ---- roll.c; both are collective ---- */

/* Before a run: refuses settings that differ between the ranks, and settles the kernels and the
 * timeout. If some rank's machine has failed already, it stops the others'. */
arch_status arch_mpi_check_in(arch_mpi_session *session, arch_machine *machine);

/* Before this process exits. Unless it is NULL, the excuse is what the others' runs fail with. */
void arch_mpi_check_out(arch_mpi_session *session, const arch_failure *excuse);

/* ---- neighbors.c ---- */

/* What a rank tells the others of itself. */
typedef struct {
    arch_region region;
    int32_t host, place;
} arch_mpi_card;

/* Shares memory with the ranks of this host that are willing and able, and gives the machine its
 * heap and guards. cards is room for one of each rank. Collective. */
void arch_neighbors_meet(arch_mpi *self, arch_mpi_card *cards);
void arch_neighbors_part(arch_mpi *self);

/* ---- accesses.c ---- */

/* The transport's method. */
void arch_accesses_start(arch_transport *transport, arch_node *node, const arch_access *access,
                         arch_request *request);

/* Sends the writes that the calling worker has gathered. */
void arch_accesses_flush(arch_mpi *self, arch_worker *worker);

/* Their parts of arch_mpi_destination and arch_mpi_dispatch. */
void *arch_accesses_destination(arch_packet *packet);
void arch_accesses_hear(arch_mpi *self, arch_packet *packet);

/* ---- watch.c ---- */

/* With the session. Opening is collective, and starting reports its failure. */
void arch_watch_open(arch_mpi_session *session);
void arch_watch_close(arch_mpi_session *session);

/* Around each stay in the runtime. Starting fails with ARCH_ENOMEM; stopping is then harmless. */
arch_status arch_watch_start(arch_mpi_session *session);
void arch_watch_stop(arch_mpi_session *session);

/* Sets the timeout, and says whether the other ranks' stewards are sending beats. */
void arch_watch_expect(arch_mpi_session *session, int timeout, bool beats);

/* Whatever comes from a rank is a sign of life, since its beats may be queued behind much data. */
static inline void arch_watch_hear(arch_mpi_session *session, int rank)
{
    if (session->watch.peers)
        atomic_store_explicit(&session->watch.peers[rank].heard, true, memory_order_relaxed);
}

/* ---- wire.c; with the lock held ---- */

void arch_wire_open(arch_mpi *self);
void arch_wire_close(arch_mpi *self);

/* Takes the packet. With a loan, the end of its data is there instead of in the packet. */
void arch_wire_send(arch_mpi *self, int rank, arch_packet *packet, const arch_loan *loan);

/* Writes a short packet's parts into a neighbour's ring, if there is room. */
bool arch_wire_post(arch_mpi *self, int rank, const arch_header *header, arch_bytes head,
                    arch_bytes data);

/* Moves packets on, and hands those that are whole to arch_mpi_dispatch. It admits only one from
 * the rings and one from MPI, so that its receiver can answer at once. Returns whether any packet
 * came or any loan ended. */
bool arch_wire_pump(arch_mpi *self);

/* Whether pumping might do anything. This one needs no lock. */
bool arch_wire_has_work(const arch_mpi *self);

/* Aborts the job. A message that cannot be sent or received leaves the ranks unable even to agree
 * on a failure. */
ARCH_NORETURN void arch_wire_give_up(const arch_mpi *self, size_t bytes);

/* Whether some packet is on its way out of this rank or into it. */
bool arch_wire_busy(const arch_mpi *self);

/* Whether some node waits for the end of a loan. */
static inline bool arch_wire_owes(const arch_mpi *self)
{
    return self->loans > 0;
}

/* Completes all that is in transit and stops listening, so that no request of ours is pending. */
void arch_wire_rest(arch_mpi *self);

/* ---- transport.c ---- */

/* Makes machine->transport one over a session. Collective. Fails with ARCH_ENOMEM. */
arch_status arch_mpi_create(arch_machine *machine, arch_mpi_session *session, bool funnelled);
void arch_mpi_destroy(arch_mpi *self);

/* Whether something holds on every rank. Collective. */
bool arch_mpi_on_all_ranks(MPI_Comm communicator, bool holds);

static inline arch_mpi_peer *arch_mpi_peer_of(const arch_mpi *self, int node)
{
    return &self->peers[self->base.machine->homes[node].rank];
}

/* Takes the lock, and sends a packet to the rank of its receiver. */
void arch_mpi_send(arch_mpi *self, arch_packet *packet, const arch_loan *loan);

/* Has a node's worker complete one operation of request. Takes a packet that is no longer needed.
 */
void arch_mpi_complete(arch_mpi *self, arch_packet *spent, int node, arch_request *request);

/* With the lock held: where so many further bytes of a packet should go instead of into the packet,
 * or NULL. */
void *arch_mpi_destination(arch_mpi *self, arch_packet *packet, size_t bytes);

/* With the lock held: takes a packet that has arrived. */
void arch_mpi_dispatch(arch_mpi *self, arch_packet *packet);

/* ---- steward.c ---- */

void arch_steward_run(arch_transport *transport);

/* With the lock held: acts on one of the stewards' own packets. */
void arch_steward_hear(arch_mpi *self, arch_packet *packet);

#endif
