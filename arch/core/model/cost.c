/* The equations of a machine model. */
#include "arch/core/model/model_impl.h"

#include <math.h>

static const arch_model *model_of(const arch_node *node)
{
    return &node->machine->simulation->model;
}

static void note(const arch_node *node, arch_activity activity, double seconds)
{
    if (node->profile)
        arch_profile_add(node->profile, activity, seconds);
}

static void wait_until(arch_node *node, arch_activity activity, double time)
{
    if (time <= node->clock)
        return;
    note(node, activity, time - node->clock);
    node->stats.waiting_seconds += time - node->clock;
    node->just_waited += time - node->clock;
    node->clock = time;
}

static void pass(arch_node *node, double *account, double seconds)
{
    bool computes = account != &node->stats.communication_seconds;
    note(node, computes ? ARCH_COMPUTING : ARCH_COMMUNICATING, seconds);
    *account += seconds;
    node->clock += seconds;
    node->just_waited = 0;
}

/* The core may have had other work: the other nodes on it, or serving other hosts. */
static void wait_for_core(arch_node *node)
{
    const arch_core *core = node->core;
    if (core->nodes > 1)
        wait_until(node, ARCH_AWAITING_CORE, core->busy_until);
    else if (core->busy_until > node->clock)
        pass(node, &node->stats.communication_seconds, core->busy_until - node->clock);
}

static void spend(arch_node *node, double *account, double seconds)
{
    if (node->core)
        wait_for_core(node);
    pass(node, account, seconds);
    if (node->core)
        node->core->busy_until = node->clock;
}

void arch_model_take_core(arch_node *node)
{
    bool changes = node->core->last && node->core->last != node;
    node->core->last = node;
    if (changes)
        spend(node, &node->stats.scalar_seconds, model_of(node)->switch_time);
}

/* ---- Work ---- */

static double time_for(double amount, double rate)
{
    return rate > 0 ? amount / rate : 0;
}

/* A cache keeps less and less of what outgrows it. */
static double share_of_hits(const arch_cache_costs *cache, double footprint)
{
    double fitting = footprint > cache->bytes ? cache->bytes / footprint : 1;
    return fitting * fitting;
}

/* The nodes run one program, so all that share a cache are taken to have as much in it. */
static double memory_time(const arch_node *node, double bytes, double footprint)
{
    const arch_model *model = model_of(node);
    const arch_core *core = node->core;
    footprint = fmax(footprint, bytes);
    double near = share_of_hits(&model->cache, footprint * (core ? core->nodes : 1));
    double far = share_of_hits(&model->shared_cache, footprint * (core ? core->host->nodes : 1));
    double missed = bytes * (1 - near) * (1 - far);
    return time_for(bytes * near, model->cache.rate) +
           time_for(bytes * (1 - near) * far, model->shared_cache.rate) +
           fmax(time_for(missed, model->memory_rate),
                time_for(missed * (core ? core->host->cores : 1), model->host_memory_rate));
}

/* By how much the host's other cores, and the other hosts, slow this core down. */
static double slowdown(const arch_node *node)
{
    const arch_model *model = model_of(node);
    if (!node->core)
        return 1;
    double others = model->cores > 1 ? (node->core->host->cores - 1.0) / (model->cores - 1) : 0;
    double jitter = node->machine->simulation->host_count > 1 ? model->jitter : 0;
    return (1 + model->crowding * others) * (1 + jitter);
}

static double for_precision(const arch_work *work, double of_float, double of_double)
{
    return work->is_float && of_float > 0 ? of_float : of_double;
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
        double rate = for_precision(work, model->float_rate, model->vector_rate);
        double lanes = work->is_float && model->float_rate > 0 ? 2 : 1;
        vector = model->operation_time +
                 work->vector_flops / rate * (1 + lanes * model->vector_half_length / length);
    }
    double function_time = for_precision(work, model->float_function_time, model->function_time);
    double scalar = time_for(scalar_flops, model->scalar_rate) + work->functions * function_time +
                    work->bytes_moved * model->move_time + work->products * model->product_time;
    vector *= slowdown(node);
    scalar *= slowdown(node);
    /* A kernel copies its operands and then computes, whereas a plain loop is slow enough for
     * memory to keep pace with it, or else waits for memory alone. */
    double memory = memory_time(node, work->bytes, work->footprint);
    if (vector > 0)
        vector += memory;
    else
        scalar = fmax(scalar, memory);
    spend(node, &node->stats.vector_seconds, vector);
    spend(node, &node->stats.scalar_seconds, scalar + work->seconds);
}

/* ---- Transfers ---- */

/* Of one message, with its arrival counted from when it is sent. */
static arch_timing message_timing(const arch_node *node, int peer, size_t bytes)
{
    const arch_model *model = model_of(node);
    bool is_short = model->short_bytes > 0 && (double)bytes <= model->short_bytes;
    const arch_message_costs *costs = is_short ? &model->short_message : &model->message;
    double streaming = (double)bytes * model->byte_time;
    return (arch_timing){costs->latency + arch_hops(node, peer) * costs->hop_latency + streaming,
                         costs->occupancy + streaming};
}

void arch_model_communicate(arch_node *node, double seconds)
{
    spend(node, &node->stats.communication_seconds, seconds);
}

/* Each row costs a cache line more, for its ragged ends and the wait for its start. */
void arch_model_copy(arch_node *node, size_t rows, size_t bytes, size_t footprint)
{
    double touched = 2 * (double)bytes + (rows > 1 ? (double)rows * ARCH_CACHE_LINE : 0);
    arch_model_communicate(node, model_of(node)->access_time +
                                     memory_time(node, touched, (double)footprint));
}

/* Within a host the node copies the bytes itself. Only a message then has to reach another core. */
static double pass_within_host(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    const arch_model *model = model_of(node);
    if (kind != ARCH_TRANSFER_NOTICE)
        arch_model_copy(node, 1, bytes, 0);
    bool is_mail = kind == ARCH_TRANSFER_MESSAGE || kind == ARCH_TRANSFER_NOTICE;
    bool crosses_cores = node->core != node->machine->homes[peer].node->core;
    return is_mail && crosses_cores ? model->core_latency : 0;
}

/* A notice may be sent by a handler, while the node's own clock stands still. */
static double present(const arch_node *node)
{
    return fmax(node->machine->simulation->now, node->clock);
}

arch_timing arch_model_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes)
{
    if (kind == ARCH_TRANSFER_INSTANT || (peer == node->id && !node->core))
        return (arch_timing){present(node), 0};
    if (arch_same_host(node->machine, node->id, peer)) {
        double delay = pass_within_host(node, kind, peer, bytes);
        return (arch_timing){present(node) + delay, 0};
    }
    if (kind != ARCH_TRANSFER_NOTICE)
        arch_model_communicate(node, model_of(node)->access_time);
    arch_timing timing = message_timing(node, peer, bytes);
    timing.arrival += present(node);
    if (kind == ARCH_TRANSFER_READ)
        timing.arrival += message_timing(node, peer, 0).arrival;
    if (kind != ARCH_TRANSFER_NOTICE)
        arch_model_communicate(node, timing.occupancy);
    return timing;
}

/* Takes a link for so many seconds, as soon after start as it is free. Returns that wait. */
static double queue_for(double *taken_until, double start, double seconds)
{
    double wait = fmax(0, *taken_until - start);
    *taken_until = start + wait + seconds;
    return wait;
}

double arch_model_serve(const arch_node *node, arch_transfer kind, int owner, size_t bytes,
                        double start)
{
    const arch_model *model = model_of(node);
    arch_core *server = node->machine->homes[owner].node->core;
    arch_modelled_host *from = kind == ARCH_TRANSFER_READ ? server->host : node->core->host;
    arch_modelled_host *to = kind == ARCH_TRANSFER_READ ? node->core->host : server->host;
    double streaming = (double)bytes * model->byte_time;
    double for_links = fmax(queue_for(&from->sending_until, start, streaming),
                            queue_for(&to->receiving_until, start, streaming));
    double for_server =
        queue_for(&server->busy_until, start, message_timing(node, owner, bytes).occupancy);
    /* Each end handles it in turn, and the answer to a put has to come back too. */
    arch_timing empty = message_timing(node, owner, 0);
    double answering = 2 * empty.occupancy + (kind == ARCH_TRANSFER_READ ? 0 : empty.arrival);
    return fmax(for_links, fmin(for_server, model->serving_time)) + answering;
}

/* ---- Waiting ---- */

void arch_model_await(arch_node *node, double arrival)
{
    pass(node, &node->stats.communication_seconds, arrival - node->clock);
}

void arch_model_wait_until(arch_node *node, double time)
{
    wait_until(node, ARCH_AWAITING_NODE, time);
}

/* A node that was waiting for a message took it in as it came. */
void arch_model_receive(arch_node *node, arch_timing timing)
{
    arch_model_wait_until(node, timing.arrival);
    if (timing.occupancy == 0)
        return;
    double overlap = node->just_waited < timing.occupancy ? node->just_waited : timing.occupancy;
    note(node, ARCH_AWAITING_NODE, -overlap);
    note(node, ARCH_COMMUNICATING, overlap);
    node->stats.waiting_seconds -= overlap;
    node->stats.communication_seconds += overlap;
    arch_model_communicate(node, timing.occupancy - overlap);
}
