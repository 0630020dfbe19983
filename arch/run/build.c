/* Building and dismantling the nodes and workers of one rank. */
#include "arch/core/channel/message_impl.h"
#include "arch/core/model/model_impl.h"
#include "arch/run/run_impl.h"

#include <assert.h>

/* The most nearly square grid of so many nodes. */
static void choose_grid(arch_options *options, int nodes)
{
    for (int rows = 1; rows * rows <= nodes; rows++)
        if (nodes % rows == 0)
            options->rows = rows;
    options->columns = nodes / options->rows;
}

/* Applies the mapping, and fills in its inverse. */
static arch_status place_nodes(arch_machine *machine)
{
    int *node_at = machine->node_at;
    int count = machine->node_count;
    for (int place = 0; place < count; place++)
        node_at[place] = ARCH_NONE;
    for (int id = 0; id < count; id++) {
        int place = machine->options.mapping ? machine->options.mapping(id, count) : id;
        if (place < 0 || place >= count)
            return ARCH_FAIL(ARCH_EINVAL, "the mapping puts node %d at place %d, outside 0 to %d",
                             id, place, count - 1);
        if (node_at[place] != ARCH_NONE)
            return ARCH_FAIL(ARCH_EINVAL, "the mapping puts both nodes %d and %d at place %d",
                             node_at[place], id, place);
        node_at[place] = id;
        machine->homes[id].place = place;
    }
    return ARCH_OK;
}

/* Each rank hosts a run of places, and rank 0 the run with node 0. Returns this rank's share. */
static int deal_to_ranks(arch_machine *machine)
{
    int count = machine->node_count;
    int ranks = machine->ranks;
    assert(count > 0);
    int first = arch_run_of(machine->homes[0].place, count, ranks);
    int share = 0;
    for (arch_home *home = machine->homes; home < machine->homes + count; home++) {
        home->rank = (arch_run_of(home->place, count, ranks) - first + ranks) % ranks;
        share += home->rank == machine->rank;
    }
    assert(share > 0); /* there are no more ranks than nodes */
    return share;
}

static arch_status create_workers(arch_machine *machine, int nodes)
{
    int count = machine->options.workers ? machine->options.workers : machine->cores;
    machine->options.workers = count = count < nodes ? count : nodes;
    assert(count > 0);
    machine->crowded = count > machine->cores;
    machine->may_spin = !machine->crowded && !machine->keeps_time;
    machine->workers = arch_alloc(NULL, (size_t)count, sizeof(arch_worker));
    if (!machine->workers)
        return ARCH_ENOMEM;
    while (machine->worker_count < count) {
        int index = machine->worker_count++;
        ARCH_TRY(arch_worker_init(&machine->workers[index], machine, index, nodes / count + 1));
    }
    return ARCH_OK;
}

static arch_node *add_node(arch_machine *machine, int id, arch_worker *worker)
{
    arch_node *node = &machine->nodes[machine->hosted];
    node->failure = &machine->failures[machine->hosted++];
    node->machine = machine;
    node->worker = worker;
    node->id = id;
    arch_list_init(&node->threads);
    arch_list_init(&node->allocations);
    arch_list_init(&node->channels.lookouts);
    arch_requests_init(node);
    arch_mailbox_init(&node->mail);
    arch_mailbox_init(&node->team_mail);
    arch_atomics_init(node);
    machine->homes[id].node = node;
    return node;
}

static arch_status create_nodes(arch_machine *machine, arch_body *body, void *arg)
{
    ARCH_TRY(place_nodes(machine));
    int share = deal_to_ranks(machine);
    machine->nodes = arch_alloc(NULL, (size_t)share, sizeof(arch_node));
    machine->failures = arch_alloc(NULL, (size_t)share, sizeof(arch_failure));
    if (!machine->nodes || !machine->failures)
        return ARCH_ENOMEM;
    atomic_store(&machine->nodes_running, share);
    ARCH_TRY(create_workers(machine, share));
    for (int place = 0; place < machine->node_count; place++) {
        int id = machine->node_at[place];
        if (machine->homes[id].rank != machine->rank)
            continue;
        int worker = arch_run_of(machine->hosted, share, machine->worker_count);
        arch_node *node = add_node(machine, id, &machine->workers[worker]);
        arch_flow_init(node, share);
        ARCH_TRY(arch_thread_create_main(node, body, arg));
        if (machine->options.stats == ARCH_ON || machine->options.trace)
            ARCH_TRY(arch_profile_open(node));
    }
    if (machine->simulation)
        ARCH_TRY(arch_hosts_deal(machine));
    return arch_statics_open(machine, body);
}

arch_status arch_machine_build(arch_machine *machine, arch_body *body, void *arg)
{
    arch_options *options = &machine->options;
    int cores = machine->simulation ? arch_hosts_processors(machine) : machine->all_cores;
    machine->node_count = arch_nodes_asked_for(options, cores);
    if (options->rows == ARCH_AUTO)
        choose_grid(options, machine->node_count);
    machine->keeps_time = options->stats == ARCH_ON || options->trace || machine->simulation;
    if (machine->simulation && machine->ranks > 1)
        return ARCH_FAIL(ARCH_EUNSUPPORTED, "a machine model runs in one process, whatever the "
                                            "number of nodes: start it without a launcher");
    if (machine->ranks > machine->node_count)
        return ARCH_FAIL(ARCH_EINVAL,
                         "more ranks (%d) than nodes (%d, in a %dx%d grid): start fewer ranks, or "
                         "choose a larger grid with ARCH_GRID",
                         machine->ranks, machine->node_count, options->rows, options->columns);

    machine->homes = arch_alloc(NULL, (size_t)machine->node_count, sizeof(arch_home));
    machine->node_at = arch_alloc(NULL, (size_t)machine->node_count, sizeof(int));
    return machine->homes && machine->node_at ? create_nodes(machine, body, arg) : ARCH_ENOMEM;
}

void arch_machine_dismantle(arch_machine *machine)
{
    /* Finalizers may look at stacks, and events waiting in an inbox lie within nodes and teams. */
    for (int i = 0; i < machine->hosted; i++)
        arch_memory_finalize_all(&machine->nodes[i]);
    for (int i = 0; i < machine->worker_count; i++)
        arch_worker_finish(&machine->workers[i]);
    for (int i = 0; i < machine->hosted; i++) {
        arch_node *node = &machine->nodes[i];
        ARCH_EACH (at, &node->threads)
            arch_context_destroy(ARCH_OWNER(at, arch_thread, in_node)->context);
        arch_mailbox_finish(&node->mail);
        arch_mailbox_finish(&node->team_mail);
        arch_memory_free_all(node);
        arch_profile_close(node);
        arch_table_forget(&node->locals);
        arch_table_forget(&node->channels.ends);
        arch_table_forget(&node->channels.tallies);
        arch_table_forget(&node->last_arrivals);
    }
    arch_statics_close(machine);
    arch_shared_free_all(machine);
    arch_free(machine->workers);
    arch_free(machine->failures);
    arch_free(machine->nodes);
    arch_free(machine->node_at);
    arch_free(machine->homes);
}
