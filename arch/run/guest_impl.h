/* A guest: a run that lives inside somebody else's MPI program, between whose calls it rests.
 *
 * Each rank is one node, which runs on the calling thread. A guest starts no thread, handles no
 * signal, changes no affinity and reads no environment variable, and a call costs no message of its
 * own. In return a rank answers the others only while it waits inside a call, deadlocks are not
 * diagnosed, and a failure is known only to its rank, which must then abort the job. */
#ifndef ARCH_RUN_GUEST_IMPL_H
#define ARCH_RUN_GUEST_IMPL_H

#include "arch/core/machine/node.h"

#include <mpi.h>

typedef struct arch_guest arch_guest;

/* Makes rank r of a communicator node r of a grid with so many columns. Collective. Fails with
 * ARCH_ENOMEM. */
arch_status arch_guest_create(MPI_Comm communicator, int columns, arch_guest **guest);

/* Runs body on this rank's node. What the node has allocated or created lasts from call to call. A
 * body that others may still need must end with a barrier. */
arch_status arch_guest_call(arch_guest *guest, arch_body *body, void *arg);

/* Frees all that the runtime owns. Collective as MPI_Comm_free is. Accepts NULL. */
void arch_guest_destroy(arch_guest *guest);

#endif
