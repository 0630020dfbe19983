/* The transport between ranks. It uses only two-sided messages, from one thread at a time, since
 * windows and MPI_THREAD_MULTIPLE are unreliable in common builds of MPI.
 *
 * A worker with nothing to run polls MPI itself. The caller of arch_run is no worker here but the
 * rank's steward: it polls about every millisecond, so that accesses are served while all workers
 * compute or sleep, and it brings the run to an end. If the program initialised MPI for one thread
 * only, the steward makes every MPI call. */
#ifndef ARCH_MPI_MPI_IMPL_H
#define ARCH_MPI_MPI_IMPL_H

#include "arch/core/transport/transport_impl.h"

#include <mpi.h>

enum {
    ARCH_MPI_ACCESS = ARCH_PACKET_KINDS, /* an arch_access, and any data that it writes */
    ARCH_MPI_REPLY,                      /* any data that it read */
    /* The stewards' own, whose from and to are ranks. */
    ARCH_MPI_STOP,
    ARCH_MPI_RELIEVE,
    ARCH_MPI_PROBE,
    ARCH_MPI_CENSUS
};

/* A packet with up to so much data is one message. Otherwise the data follows its header. */
enum { ARCH_MPI_EAGER = 4096 - 128 };

/* What outlasts a run on one communicator. */
typedef struct {
    MPI_Comm communicator; /* our own duplicate */
    int rank, ranks;
    int cores, all_cores, idle_cores;
    bool in_use;
    int deserter;        /* a rank that is known to be exiting, or ARCH_NONE */
    arch_failure excuse; /* of that rank, if it gave one */
} arch_mpi_session;

/* What ranks tell rank 0 when it suspects a deadlock; also the sums of that. */
typedef struct {
    uint64_t busy_ranks, running_nodes, sent, received;
    uint64_t moving_ranks, paused_nodes; /* for flow control */
} arch_mpi_census;

typedef struct {
    arch_transport base;
    arch_mpi_session *session;
    bool funnelled; /* only the steward may call MPI */

    pthread_mutex_t lock;      /* for MPI, and for all that follows */
    pthread_cond_t alarm;      /* the steward's */
    uint64_t *sent_to;         /* packets, by rank */
    arch_link *arriving_from;  /* parcels by rank, the first of which is not whole yet */
    arch_link unsent, leaving; /* parcels; see wire.c */
    int arriving;              /* from all ranks */
    uint64_t received;
    MPI_Request listener;
    bool listening;
    alignas(16) char landing[sizeof(arch_header) + ARCH_MPI_EAGER];

    uint64_t work_sent, work_received; /* packets that are not the stewards' own */
    bool worker_polled;                /* since the steward last looked */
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

/* Fills in the session's counts of cores. Collective. */
void arch_mpi_share_cores(arch_mpi_session *session);

/* ---- roll.c; both are collective ---- */

/* Before a run: refuses settings that differ between the ranks, and settles the kernels. If some
 * rank's machine has failed already, it stops the others'. */
arch_status arch_mpi_check_in(arch_mpi_session *session, arch_machine *machine);

/* Before this process exits. Unless it is NULL, the excuse is what the others' runs fail with. */
void arch_mpi_check_out(arch_mpi_session *session, const arch_failure *excuse);

/* ---- wire.c; with the lock held ---- */

void arch_wire_open(arch_mpi *self);
void arch_wire_close(arch_mpi *self);

/* Takes the packet. If body is not NULL, the data is there instead of in the packet, is longer than
 * ARCH_MPI_EAGER, and stays until it has been received. */
void arch_wire_send(arch_mpi *self, int rank, arch_packet *packet, const void *body);

/* Moves packets on, and hands those that are whole to arch_mpi_dispatch. It admits only one, so
 * that its receiver can answer at once, and returns whether it did. */
bool arch_wire_pump(arch_mpi *self);

/* Aborts the job. A message that cannot be sent or received leaves the ranks unable even to agree
 * on a failure. */
ARCH_NORETURN void arch_wire_give_up(const arch_mpi *self, size_t bytes);

/* Whether some packet is on its way out of this rank or into it. */
bool arch_wire_busy(const arch_mpi *self);

/* Completes all that is in transit and stops listening, so that no request of ours is pending. */
void arch_wire_rest(arch_mpi *self);

/* ---- transport.c ---- */

/* Makes machine->transport one over a session. Collective. Fails with ARCH_ENOMEM. */
arch_status arch_mpi_create(arch_machine *machine, arch_mpi_session *session, bool funnelled);
void arch_mpi_destroy(arch_mpi *self);

/* With the lock held: where a long packet's data should go instead of into the packet, or NULL. */
void *arch_mpi_destination(arch_mpi *self, const arch_header *header);

/* With the lock held: takes a packet that has arrived. */
void arch_mpi_dispatch(arch_mpi *self, arch_packet *packet);

/* ---- steward.c ---- */

void arch_steward_run(arch_transport *transport);

/* With the lock held: acts on one of the stewards' own packets. */
void arch_steward_hear(arch_mpi *self, arch_packet *packet);

#endif
