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

typedef struct arch_simulation {
    arch_model model;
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

/* ---- simulation.c ---- */

/* Sets up machine->simulation if the options ask for a model, and adjusts them to it. */
arch_status arch_simulation_open(arch_machine *machine);
void arch_simulation_close(arch_machine *machine);

/* Holds a packet until it is due. */
void arch_simulation_post(arch_machine *machine, arch_packet *packet);

/* Lets packets arrive and timers expire until it is some node's turn. NULL if it never will be. */
arch_node *arch_simulation_next(arch_worker *worker);

/* ---- cost.c: what moves a node's clock ---- */

void arch_model_work(arch_node *node, const arch_work *work);
arch_timing arch_model_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes);
void arch_model_receive(arch_node *node, arch_timing timing);
void arch_model_communicate(arch_node *node, double seconds);
void arch_model_wait_until(arch_node *node, double time);

#endif
