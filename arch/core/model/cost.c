/* The equations of a machine model. */
#include "arch/core/model/model_impl.h"

#include <stdlib.h>

static const arch_model *model_of(const arch_node *node)
{
    return &node->machine->simulation->model;
}

static void spend(arch_node *node, double *account, double seconds)
{
    *account += seconds;
    node->clock += seconds;
    node->just_waited = 0;
}

static double time_for(double flops, double rate)
{
    return rate > 0 ? flops / rate : 0;
}

void arch_model_work(arch_node *node, const arch_work *work)
{
    const arch_model *model = model_of(node);
    double scalar_flops = work->scalar_flops;
    double vector = 0;
    if (model->vector_rate == 0) {
        scalar_flops += work->vector_flops;
    } else if (work->vector_flops > 0) {
        double length = work->vector_length ? (double)work->vector_length : work->vector_flops;
        vector = model->operation_time +
                 work->vector_flops / model->vector_rate * (1 + model->vector_half_length / length);
    }
    double scalar = time_for(scalar_flops, model->scalar_rate) +
                    work->functions * model->function_time + work->bytes_moved * model->move_time +
                    work->products * model->product_time + work->seconds;
    spend(node, &node->stats.vector_seconds, vector);
    spend(node, &node->stats.scalar_seconds, scalar);
}

static int hops(const arch_node *node, int peer)
{
    const arch_machine *machine = node->machine;
    int a = machine->homes[node->id].place;
    int b = machine->homes[peer].place;
    int columns = machine->options.columns;
    int apart = abs(a - b);
    int levels = 0;
    switch (model_of(node)->topology) {
    case ARCH_HYPERCUBE:
        return __builtin_popcount((unsigned)(a ^ b));
    case ARCH_RING:
        return 2 * apart < machine->node_count ? apart : machine->node_count - apart;
    case ARCH_MESH:
        return abs(a / columns - b / columns) + abs(a % columns - b % columns);
    case ARCH_FAT_TREE:
        for (; a != b; a /= 4, b /= 4)
            levels++;
        return 2 * levels;
    default:
        return 1;
    }
}

/* Of one message, with its arrival counted from when it is sent. */
static arch_timing message_timing(const arch_node *node, int peer, size_t bytes)
{
    const arch_model *model = model_of(node);
    bool is_short = model->short_bytes > 0 && (double)bytes <= model->short_bytes;
    const arch_message_costs *costs = is_short ? &model->short_message : &model->message;
    double streaming = (double)bytes * model->byte_time;
    return (arch_timing){costs->latency + hops(node, peer) * costs->hop_latency + streaming,
                         costs->occupancy + streaming};
}

void arch_model_communicate(arch_node *node, double seconds)
{
    spend(node, &node->stats.communication_seconds, seconds);
}

arch_timing arch_model_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    /* A notice may be sent by a handler, while the node's own clock stands still. */
    double now = node->machine->simulation->now;
    double start = now > node->clock ? now : node->clock;
    if (peer == node->id || kind == ARCH_TRANSFER_INSTANT)
        return (arch_timing){start, 0};
    arch_timing timing = message_timing(node, peer, bytes);
    timing.arrival += start;
    if (kind == ARCH_TRANSFER_READ)
        timing.arrival += message_timing(node, peer, 0).arrival;
    if (kind != ARCH_TRANSFER_NOTICE)
        arch_model_communicate(node, timing.occupancy);
    return timing;
}

void arch_model_wait_until(arch_node *node, double time)
{
    if (time <= node->clock)
        return;
    node->stats.waiting_seconds += time - node->clock;
    node->just_waited += time - node->clock;
    node->clock = time;
}

/* A node that was waiting for a message took it in as it came. */
void arch_model_receive(arch_node *node, arch_timing timing)
{
    arch_model_wait_until(node, timing.arrival);
    if (timing.occupancy == 0)
        return;
    double overlap = node->just_waited < timing.occupancy ? node->just_waited : timing.occupancy;
    node->stats.waiting_seconds -= overlap;
    node->stats.communication_seconds += overlap;
    arch_model_communicate(node, timing.occupancy - overlap);
}
