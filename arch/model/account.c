#include "arch/model/account_impl.h"

void arch_charge(arch_node *node, const arch_work *work)
{
    arch_enter(node);
    ARCH_REQUIRE(work);
    node->stats.flops += work->vector_flops + work->scalar_flops;
}

void arch_account_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    if (peer == node->id && kind != ARCH_TRANSFER_DIRECT)
        return;
    node->stats.messages++;
    node->stats.bytes += bytes;
}

void arch_account_switch(arch_worker *worker, arch_node *node)
{
    double now = arch_time();
    if (node) {
        node->stats.compute_seconds += now - worker->switched;
        if (arch_list_empty(&node->ready))
            node->waiting_since = now;
    }
    worker->switched = now;
}

void arch_account_wake(arch_node *node)
{
    node->stats.waiting_seconds += arch_time() - node->waiting_since;
    node->waiting_since = 0;
}

void arch_node_stats(const arch_node *node, arch_stats *stats)
{
    arch_enter(node);
    ARCH_REQUIRE(stats);
    *stats = node->stats;
    if (node->machine->keeps_stats)
        stats->compute_seconds += arch_time() - node->worker->switched;
}
