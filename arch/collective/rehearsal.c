/* The clocks stop because the machine is exchanged for one on which everything is free. */
#include "arch/collective/rehearsal.h"

#include "arch/barrier/team_impl.h"
#include "arch/core/model/model_impl.h"

typedef struct {
    bool stopped;
    arch_model model;
    arch_stats stats;
} interval;

static interval *interval_of(arch_node *node)
{
    static const char key = 0;
    return arch_local(node, &key, sizeof(interval));
}

/* Returns once all nodes have come, without a trace on any clock. From then on none depends on the
 * machine that was, so each may put the next in place. */
static void meet_unseen(const char *caller, arch_node *node)
{
    arch_team *world = arch_world(node);
    arch_call call = {.name = caller, .root = ARCH_NONE};
    arch_call_begin(world, &call);
    arch_meet(world, arch_islands_confirm);
    arch_call_end(world);
}

void(arch_clock_stop)(arch_node *node)
{
    arch_enter(node);
    arch_simulation *simulation = node->machine->simulation;
    if (!simulation)
        return;
    interval *self = interval_of(node);
    if (self->stopped)
        ARCH_MISUSE("arch_clock_stop was called while the clocks were stopped");
    *self = (interval){true, simulation->model, node->stats};

    /* A polling loop must let some time pass, or what it waits for might never be due. */
    arch_model gratis = {
        .poll_time = 1e-9, .memory = self->model.memory, .products = self->model.products};
    memcpy(gratis.name, self->model.name, sizeof gratis.name);
    meet_unseen(__func__, node);
    simulation->model = gratis;
    arch_barrier_as(__func__, arch_world(node), 0);
}

void(arch_clock_start)(arch_node *node)
{
    arch_enter(node);
    if (!node->machine->simulation)
        return;
    interval *self = interval_of(node);
    if (!self->stopped)
        ARCH_MISUSE("arch_clock_start was called without arch_clock_stop");
    self->stopped = false;

    arch_barrier_as(__func__, arch_world(node), 0);
    meet_unseen(__func__, node);
    node->machine->simulation->model = self->model;
    node->stats.flops = self->stats.flops;
    node->stats.messages = self->stats.messages;
    node->stats.bytes = self->stats.bytes;
}

void(arch_charge_get)(arch_node *node, int owner, size_t bytes)
{
    arch_enter(node);
    if (owner < 0 || owner >= node->machine->node_count)
        ARCH_MISUSE("cannot charge a get from node %d of %d", owner, node->machine->node_count);
    if (node->machine->simulation)
        arch_account_completion(node, arch_account_access(node, ARCH_TRANSFER_READ, owner,
                                                          (arch_extent){bytes, 1, bytes})
                                          .arrival);
}
