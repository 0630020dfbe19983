/* A run under a machine model. */
#ifndef ARCH_CORE_MODEL_MODEL_IMPL_H
#define ARCH_CORE_MODEL_MODEL_IMPL_H

#include "arch/core/model/model.h"
#include "arch/core/transport/transport_impl.h"

/* What is due at some virtual time: a packet's arrival, or a node's turn. */
typedef struct {
    double time;
    uint64_t order; /* among those of one time */
    arch_packet *packet;
    arch_node *node;
} arch_appointment;

/* A host and a core of a machine that has cores. Times are virtual. */
typedef struct {
    int index;
    int nodes, cores;                      /* that the run uses */
    double sending_until, receiving_until; /* its link to the network is taken */
} arch_modelled_host;

typedef struct arch_core {
    arch_modelled_host *host;
    int index; /* in its host */
    int nodes;
    const arch_node *last; /* to have had a turn */
    double busy_until;
} arch_core;

typedef struct arch_simulation {
    arch_model model;
    int host_count, usable_cores; /* of each host */
    arch_modelled_host *hosts;    /* NULL if the machine has no cores */
    arch_core *cores;
    const arch_node *running; /* whose turn it is; NULL between turns */
    arch_appointment *agenda; /* a heap, soonest first */
    size_t count, capacity;
    uint64_t made;
    double now; /* of the arrival or timer being handled; otherwise 0 */
} arch_simulation;

/* ---- machines.c ---- */

/* NULL if there is none of that name. */
const arch_model *arch_model_built_in(const char *name);

/* ---- model_file.c ---- */

/* Fails with ARCH_EINVAL. */
arch_status arch_model_check(const arch_model *model);

/* ---- hosts.c ---- */

/* The cores of all hosts or, if the machine has none, its processors. */
int arch_hosts_processors(const arch_machine *machine);

/* Gives each node its core, if the machine has cores. Fails with ARCH_ENOMEM. */
arch_status arch_hosts_deal(arch_machine *machine);

/* Whether a model has put two nodes on one host. Every node is on its own. */
bool arch_same_host(const arch_machine *machine, int node, int other);

/* The hops between the hosts of two nodes. */
int arch_hops(const arch_node *node, int peer);

/* ---- simulation.c ---- */

/* Sets up machine->simulation if the options ask for a model, and adjusts them to it. */
arch_status arch_simulation_open(arch_machine *machine);
void arch_simulation_close(arch_machine *machine);

/* Holds a packet until it is due. */
void arch_simulation_post(arch_machine *machine, arch_packet *packet);

/* Lets packets arrive and timers expire until it is some node's turn. NULL if it never will be. */
arch_node *arch_simulation_next(arch_worker *worker);

/* When what is happening now, such as being woken, reaches a node. */
double arch_simulation_now(const arch_node *node);

/* ---- cost.c: what moves a node's clock ---- */

void arch_model_work(arch_node *node, const arch_work *work);
arch_timing arch_model_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes);
void arch_model_receive(arch_node *node, arch_timing timing);
void arch_model_communicate(arch_node *node, double seconds);
void arch_model_wait_until(arch_node *node, double time);

/* The node copies so many bytes in all, to or from a block of its host that has footprint. */
void arch_model_copy(arch_node *node, size_t rows, size_t bytes, size_t footprint);

/* The node waits for a transfer of its own to be complete. */
void arch_model_await(arch_node *node, double arrival);

/* The node's turn begins. */
void arch_model_take_core(arch_node *node);

/* Has the links and the owner's core carry an access between hosts that began at start. Returns how
 * much later it is complete than if they had no part in it. */
double arch_model_serve(const arch_node *node, arch_transfer kind, int owner, size_t bytes,
                        double start);

#endif
