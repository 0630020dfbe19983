/* The transport within one process: every access is a copy, made at once. */
#include "arch/core/model/model_impl.h"

static bool threads_shares(const arch_transport *transport, int node, int other)
{
    (void)transport, (void)node, (void)other;
    return true;
}

static void threads_send(arch_transport *transport, arch_packet *packet)
{
    if (transport->machine->simulation)
        arch_simulation_post(transport->machine, packet);
    else
        arch_post(arch_packet_address(transport->machine, packet), &packet->event);
}

static void threads_start(arch_transport *transport, arch_node *node, const arch_access *access,
                          arch_request *request)
{
    (void)node, (void)request;
    arch_access_apply(transport->machine, access);
}

/* The caller of arch_run is the first worker. */
static void threads_run(arch_transport *transport)
{
    arch_machine *machine = transport->machine;
    arch_workers_start(machine, 1);
    if (!atomic_load(&machine->stopped))
        arch_worker_run(&machine->workers[0]);
    arch_workers_join(machine);
}

static void threads_nodes_ended(arch_transport *transport)
{
    arch_machine_stop(transport->machine);
}

static void *threads_pool(arch_transport *transport, const void *own, size_t bytes, size_t *total)
{
    (void)transport;
    void *all = arch_alloc(NULL, bytes, 1);
    *total = all ? bytes : 0;
    arch_copy(all, own, *total);
    return all;
}

static void threads_close(arch_transport *transport)
{
    arch_free(transport);
}

static const arch_transport_ops threads_ops = {
    .shares = threads_shares,
    .send = threads_send,
    .start = threads_start,
    .run = threads_run,
    .nodes_ended = threads_nodes_ended,
    .pool = threads_pool,
    .close = threads_close,
};

arch_status arch_threads_open(arch_machine *machine)
{
    machine->transport = arch_alloc(NULL, 1, sizeof(arch_transport));
    if (!machine->transport)
        return ARCH_ENOMEM;
    *machine->transport = (arch_transport){&threads_ops, machine};
    return ARCH_OK;
}
