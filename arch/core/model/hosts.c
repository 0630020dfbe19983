/* Where a model puts the nodes: on which host and core, and how far apart. */
#include "arch/core/model/model_impl.h"

#include <stdlib.h>

enum { PAPERS_PROCESSORS = 32 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

int arch_hosts_processors(const arch_machine *machine)
{
    const arch_simulation *simulation = machine->simulation;
    int hosts = simulation->model.hosts;
    if (!simulation->model.cores)
        return hosts ? hosts : PAPERS_PROCESSORS;
    return (hosts ? hosts : 1) * simulation->usable_cores;
}

/* The nodes are in order of their places. */
static void deal_to_cores(arch_modelled_host *host, arch_node *nodes, arch_core *cores)
{
    for (int i = 0; i < host->nodes; i++) {
        int index = arch_run_of(i, host->nodes, host->cores);
        arch_core *core = nodes[i].core = &cores[index];
        core->host = host;
        core->index = index;
        core->nodes++;
    }
}

arch_status arch_hosts_deal(arch_machine *machine)
{
    arch_simulation *simulation = machine->simulation;
    int count = machine->node_count;
    if (!simulation->model.cores)
        return ARCH_OK;
    int hosts = least(simulation->model.hosts ? simulation->model.hosts : 1, count);
    simulation->host_count = hosts;
    simulation->hosts = arch_alloc(NULL, (size_t)hosts, sizeof *simulation->hosts);
    simulation->cores = arch_alloc(NULL, (size_t)count, sizeof *simulation->cores);
    if (!simulation->hosts || !simulation->cores)
        return ARCH_ENOMEM;

    for (int place = 0; place < count; place++)
        simulation->hosts[arch_run_of(place, count, hosts)].nodes++;
    for (int index = 0, first = 0; index < hosts; index++) {
        arch_modelled_host *host = &simulation->hosts[index];
        host->index = index;
        host->cores = least(simulation->usable_cores, host->nodes);
        deal_to_cores(host, &machine->nodes[first], &simulation->cores[first]);
        first += host->nodes;
    }
    return ARCH_OK;
}

int arch_node_core(const arch_node *node)
{
    ARCH_REQUIRE(node);
    return node->core ? node->core->index : arch_node_worker(node);
}

bool arch_same_host(const arch_machine *machine, int node, int other)
{
    if (node == other || !machine->simulation || !machine->simulation->hosts)
        return node == other;
    return machine->homes[node].node->core->host == machine->homes[other].node->core->host;
}

/* Hosts form the squarest mesh that holds them. */
static int mesh_columns(const arch_machine *machine)
{
    if (!machine->simulation->hosts)
        return machine->options.columns;
    int columns = 1;
    while (columns * columns < machine->simulation->host_count)
        columns++;
    return columns;
}

static int network_place(const arch_machine *machine, int id)
{
    const arch_home *home = &machine->homes[id];
    return home->node->core ? home->node->core->host->index : home->place;
}

int arch_hops(const arch_node *node, int peer)
{
    const arch_machine *machine = node->machine;
    int a = network_place(machine, node->id), b = network_place(machine, peer);
    int places = node->core ? machine->simulation->host_count : machine->node_count;
    int apart = abs(a - b);
    int levels = 0, columns = 0;
    switch (machine->simulation->model.topology) {
    case ARCH_HYPERCUBE:
        return __builtin_popcount((unsigned)(a ^ b));
    case ARCH_RING:
        return 2 * apart < places ? apart : places - apart;
    case ARCH_MESH:
        columns = mesh_columns(machine);
        return abs(a / columns - b / columns) + abs(a % columns - b % columns);
    case ARCH_FAT_TREE:
        for (; a != b; a /= 4, b /= 4)
            levels++;
        return 2 * levels;
    default:
        return 1;
    }
}
