/* The accounting hook: counts for the statistics, and passes on to the model if there is one. */
#include "arch/core/model/model_impl.h"

#include <math.h>

static bool is_modelled(const arch_node *node)
{
    return node->machine->simulation != NULL;
}

void(arch_charge)(arch_node *node, const arch_work *work)
{
    arch_enter(node);
    ARCH_REQUIRE(work);
    const double amounts[] = {work->vector_flops, work->scalar_flops, work->functions,
                              work->bytes_moved,  work->products,     work->seconds,
                              work->bytes,        work->footprint};
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++)
        if (!(amounts[i] >= 0 && isfinite(amounts[i])))
            ARCH_MISUSE("cannot charge an amount of %g", amounts[i]);
    node->stats.flops += work->vector_flops + work->scalar_flops;
    if (is_modelled(node))
        arch_model_work(node, work);
}

static void count_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    if (kind == ARCH_TRANSFER_DIRECT || (kind < ARCH_TRANSFER_DIRECT && peer != node->id)) {
        node->stats.messages++;
        node->stats.bytes += bytes;
    }
}

arch_timing arch_account_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    count_transfer(node, kind, peer, bytes);
    if (!is_modelled(node) || kind == ARCH_TRANSFER_CHECK)
        return (arch_timing){0, 0};
    return arch_model_transfer(node, kind, peer, bytes);
}

void arch_account_receipt(arch_node *node, arch_timing timing)
{
    if (is_modelled(node))
        arch_model_receive(node, timing);
}

arch_timing arch_account_access(arch_node *node, arch_transfer kind, int owner, arch_extent extent)
{
    size_t bytes = extent.bytes;
    if (!node->core)
        return arch_account_transfer(node, kind, owner, bytes);
    if (arch_same_host(node->machine, node->id, owner)) {
        count_transfer(node, kind, owner, bytes);
        arch_model_copy(node, extent.rows, bytes, extent.block_bytes);
        return (arch_timing){node->clock, 0};
    }
    arch_give_way(); /* so that accesses queue for the links in order of virtual time */
    double start = node->clock;
    arch_timing timing = arch_account_transfer(node, kind, owner, bytes);
    timing.arrival += arch_model_serve(node, kind, owner, bytes, start);
    return timing;
}

/* A node that shares its core leaves it to the others in the meantime. */
void arch_account_completion(arch_node *node, double arrival)
{
    if (arrival <= node->clock)
        return;
    arch_model_await(node, arrival);
    if (node->core && node->core->nodes > 1)
        arch_give_way();
}

void arch_account_reduction(arch_node *node, size_t elements, size_t bytes)
{
    if (is_modelled(node))
        arch_model_work(node,
                        &(arch_work){.vector_flops = (double)elements, .bytes = (double)bytes});
}

void arch_account_meeting(arch_node *node, double latest_arrival)
{
    bool crosses_cores = node->core->host->cores > 1;
    double latency = crosses_cores ? node->machine->simulation->model.core_latency : 0;
    arch_model_wait_until(node, latest_arrival + latency);
}

void arch_account_barrier(arch_node *node)
{
    arch_model_communicate(node, node->machine->simulation->model.barrier_time);
}

void arch_account_yield(arch_node *node)
{
    if (is_modelled(node))
        arch_model_wait_until(node, node->clock + node->machine->simulation->model.poll_time);
}

void arch_account_wake(const arch_thread *thread)
{
    arch_node *node = thread->node;
    if (node->profile)
        arch_profile_wake(thread);
    if (is_modelled(node))
        arch_model_wait_until(node, arch_simulation_now(node));
}

arch_stats arch_account_totals(const arch_node *node)
{
    arch_stats stats = node->stats;
    stats.compute_seconds += stats.vector_seconds + stats.scalar_seconds;
    return stats;
}

void arch_node_stats(const arch_node *node, arch_stats *stats)
{
    arch_enter(node);
    ARCH_REQUIRE(stats);
    if (node->profile)
        arch_profile_update(arch_running->node);
    *stats = arch_account_totals(node);
}

void arch_stats_restart(arch_node *node)
{
    arch_enter(node);
    if (node->profile)
        arch_profile_restart(node);
    node->stats = (arch_stats){0};
    node->stats_since = node->clock;
}
