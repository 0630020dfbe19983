/* Flow control: a node pauses in arch_send while too much of its mail is unreceived.
 *
 * Now and then the sender marks a message with the bytes that it has sent since the last mark, and
 * whoever takes that message returns a receipt. The intervals are random, so that the marks fall
 * on each receiver and tag in proportion, and nobody keeps a count for each pair of nodes.
 *
 * A program may need more than the window, since a send never has to wait for its receiver. So a
 * pause also ends in three other ways:
 *
 * - No node can move. That proves the need, and the window doubles for the rest of the run.
 * - The receiver keeps yielding without taking mail, as in a polling loop. It then gives receipts
 *   for the mail that it holds.
 * - No receipt comes, for a reason that we cannot see. The backlog may then grow slowly. */
#include "arch/core/channel/message_impl.h"

#include <math.h>
#include <stdlib.h>

/* The nodes of a process divide a budget into their windows. */
enum { BUDGET = 32 << 20, LEAST_WINDOW = 32 << 10, MOST_WINDOW = 8 << 20, MARKS_PER_WINDOW = 8 };
enum { YIELDS_OF_A_POLLER = 4096 };

/* Bytes per second by which a process's backlog grows while it gets no receipts, and while only
 * other nodes of it do, who are probably being served first. */
static const double SILENT_GROWTH = 32e6, PASSED_OVER_GROWTH = 2e6;
static const double TICK_SECONDS = 0.05;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void draw_interval(arch_flow *flow)
{
    flow->random = arch_mix(flow->random, 0);
    flow->interval = flow->random % (2 * flow->window / MARKS_PER_WINDOW);
}

/* Under a model a pause would change the order of events, and with it the times. */
void arch_flow_init(arch_node *node, int hosted)
{
    arch_flow *flow = &node->flow;
    flow->window = arch_least(larger(BUDGET / (size_t)hosted, LEAST_WINDOW), MOST_WINDOW);
    flow->random = (uint64_t)node->id;
    draw_interval(flow);
    if (node->machine->simulation)
        flow->interval = SIZE_MAX;
}

/* ---- The sender ---- */

static void describe_pause(const void *subject, arch_text *text)
{
    (void)subject;
    arch_text_add(text, "in arch_send for its earlier messages to be received");
}

/* The ticks of all nodes fall together, so that a worker can sleep between them. */
static void wait_a_tick(arch_node *node, size_t limit)
{
    arch_machine *machine = node->machine;
    arch_flow *flow = &node->flow;
    size_t before = flow->unreceived;
    unsigned receipts = atomic_load_explicit(&machine->receipts, memory_order_relaxed);
    double start = arch_time();
    double deadline = ceil(start / TICK_SECONDS + 0.5) * TICK_SECONDS;
    arch_block_until(deadline, describe_pause, NULL);
    if (flow->unreceived < before || flow->unreceived <= flow->resume_at)
        return;
    bool silent = atomic_load_explicit(&machine->receipts, memory_order_relaxed) == receipts;
    double growth = (silent ? SILENT_GROWTH : PASSED_OVER_GROWTH) * (arch_time() - start);
    flow->allowance =
        larger(flow->allowance, limit) + (size_t)(growth / atomic_load(&machine->paused));
    flow->resume_at = larger(flow->resume_at, flow->allowance);
}

/* The node's other threads stay still too, since they may rely on a send not letting them run. */
static void pause_node(arch_node *node, size_t limit)
{
    arch_flow *flow = &node->flow;
    flow->resume_at = limit / 2;
    node->sole_thread = arch_running;
    arch_list_append(&node->worker->paused, &flow->in_paused);
    atomic_fetch_add(&node->machine->paused, 1);
    while (flow->unreceived > flow->resume_at)
        wait_a_tick(node, limit);
    atomic_fetch_sub(&node->machine->paused, 1);
    arch_list_remove(&flow->in_paused);
    node->sole_thread = NULL;
}

uint64_t arch_flow_mark(arch_node *node)
{
    arch_flow *flow = &node->flow;
    size_t bytes = flow->unmarked;
    size_t limit = larger(flow->window, 2 * bytes); /* so that long messages still overlap */
    if (flow->unreceived > larger(limit, flow->allowance))
        pause_node(node, limit);
    flow->unreceived += bytes;
    flow->unmarked = 0;
    draw_interval(flow);
    return bytes;
}

void arch_receipt_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    arch_node *node = packet->node;
    arch_flow *flow = &node->flow;
    flow->unreceived -= packet->header.context;
    free(packet);
    atomic_fetch_add_explicit(&node->machine->receipts, 1, memory_order_relaxed);
    if (node->sole_thread) {
        /* The receiver was only slow, so the allowance goes again. */
        flow->allowance = arch_least(flow->allowance, flow->unreceived);
        if (flow->unreceived <= flow->resume_at)
            arch_wake(node->sole_thread);
    } else if (flow->unreceived <= flow->window / 2) {
        /* It caught up without a pause, so the node may well need as much next time. */
        flow->window = larger(flow->window, flow->allowance);
    }
}

static void widen_windows(arch_event *event)
{
    arch_worker *worker = ARCH_OWNER(event, arch_worker, relief);
    atomic_store(&worker->relief_posted, false);
    ARCH_EACH (at, &worker->paused) {
        arch_node *node = ARCH_OWNER(at, arch_node, flow.in_paused);
        arch_flow *flow = &node->flow;
        flow->window = flow->resume_at = larger(flow->window, 2 * flow->unreceived);
        arch_wake(node->sole_thread);
    }
}

void arch_flow_relieve(arch_machine *machine)
{
    for (int i = 0; i < machine->worker_count; i++) {
        arch_worker *worker = &machine->workers[i];
        if (atomic_exchange(&worker->relief_posted, true))
            continue;
        worker->relief.handle = widen_windows;
        arch_post_to_inbox(worker, &worker->relief);
    }
}

/* ---- The receiver ---- */

void arch_flow_acknowledge(arch_packet *packet)
{
    arch_header receipt = {
        .kind = ARCH_PACKET_RECEIPT, .to = packet->header.from, .context = packet->header.context};
    packet->header.context = 0;
    packet->node->flow.marks_held--;
    packet->node->flow.idle_yields = 0;
    arch_packet_send(packet->node, &receipt, ARCH_TRANSFER_CHECK, ARCH_NO_BYTES, ARCH_NO_BYTES);
}

void arch_flow_note_yield(arch_node *node)
{
    arch_flow *flow = &node->flow;
    if (flow->idle_yields++ < YIELDS_OF_A_POLLER)
        return;
    for (arch_link *at = node->mail.packets.previous; flow->marks_held; at = at->previous)
        if (arch_is_marked(&ARCH_OWNER(at, arch_packet, link)->header))
            arch_flow_acknowledge(ARCH_OWNER(at, arch_packet, link));
}
