/* What a node knows of itself and of the grid. */
#include "arch/core/machine/machine_impl.h"

void arch_refuse_entry(const arch_node *node)
{
    if (!arch_running)
        ARCH_MISUSE("this call must be made by a node, not by another thread of the system");
    if (!node)
        ARCH_MISUSE("the node is NULL");
    ARCH_MISUSE("used a handle that belongs to node %d; nodes share C globals, so keep each node's "
                "handles in local variables or in arch_local",
                node->id);
}

int arch_nodes_asked_for(const arch_options *options, int cores)
{
    if (options->rows != ARCH_AUTO)
        return options->rows * options->columns;
    return cores < ARCH_MAX_NODES ? cores : ARCH_MAX_NODES;
}

arch_node *arch_self(void)
{
    return arch_running ? arch_running->node : NULL;
}

const arch_options *arch_node_options(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return &node->machine->options;
}

int arch_node_id(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->id;
}

int arch_node_count(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->machine->node_count;
}

int arch_grid_rows(const arch_node *node)
{
    return arch_node_options(node)->rows;
}

int arch_grid_columns(const arch_node *node)
{
    return arch_node_options(node)->columns;
}

int arch_node_row(const arch_node *node)
{
    return arch_node_id(node) / arch_grid_columns(node);
}

int arch_node_column(const arch_node *node)
{
    return arch_node_id(node) % arch_grid_columns(node);
}

static int step(int from, int by, int extent, bool wrap)
{
    long long to = (long long)from + by;
    if (wrap)
        return (int)((to % extent + extent) % extent);
    return to >= 0 && to < extent ? (int)to : ARCH_NONE;
}

int arch_node_neighbor(const arch_node *node, int down, int right, bool wrap)
{
    int row = step(arch_node_row(node), down, arch_grid_rows(node), wrap);
    int column = step(arch_node_column(node), right, arch_grid_columns(node), wrap);
    if (row == ARCH_NONE || column == ARCH_NONE)
        return ARCH_NONE;
    return row * arch_grid_columns(node) + column;
}

int(arch_node_place)(const arch_node *node, int other)
{
    ARCH_REQUIRE(node);
    arch_check_node(node, other, "node whose place is wanted");
    return node->machine->homes[other].place;
}

int arch_node_worker(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->worker->index;
}

int arch_idle_cores(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->machine->idle_cores;
}

int arch_worker_count(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->machine->worker_count;
}
