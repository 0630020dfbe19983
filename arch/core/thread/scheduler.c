/* Choosing the next thread. A worker's nodes take turns, and each turn goes to that node's ready
 * thread of highest priority. One thread switches straight to the next. */
#include "arch/core/channel/message_impl.h"
#include "arch/core/model/model_impl.h"

#include <limits.h>
#include <sched.h>

_Thread_local arch_thread *arch_running;
_Thread_local arch_worker *arch_this_worker;

static uint64_t next_random(arch_worker *worker)
{
    worker->random = arch_mix(worker->random, 0) | 1;
    return worker->random >> 1;
}

static inline arch_node **turn(arch_worker *worker, size_t i)
{
    return &worker->turns[(worker->first_turn + i) & worker->turn_mask];
}

static inline void give_turn(arch_node *node)
{
    *turn(node->worker, node->worker->turn_count++) = node;
    node->has_turn = true;
}

static inline arch_node *take_turn(arch_worker *worker)
{
    if (worker->machine->simulation)
        return arch_simulation_next(worker);
    if (!worker->turn_count)
        return NULL;
    arch_node *node = *turn(worker, 0);
    if (worker->random) {
        arch_node **other = turn(worker, next_random(worker) % worker->turn_count);
        arch_node *first = node;
        node = *other;
        *other = first;
    }
    worker->first_turn++;
    worker->turn_count--;
    node->has_turn = false;
    return node;
}

/* Equals have one key, and so take turns. A shuffle lets each overtake the last few. */
static inline arch_key place_in_line(const arch_thread *thread)
{
    enum { MOST_OVERTAKEN = 8 };
    arch_worker *worker = thread->node->worker;
    uint64_t lot = worker->random ? worker->shuffled++ + next_random(worker) % MOST_OVERTAKEN : 0;
    return (arch_key){(uint64_t)((int64_t)INT_MAX - thread->priority), lot};
}

static inline void make_ready(arch_thread *thread)
{
    arch_node *node = thread->node;
    arch_index_add(&node->ready, &thread->in_ready, place_in_line(thread));
    thread->state = ARCH_THREAD_READY;
    if (!node->has_turn)
        give_turn(node);
}

void arch_wake(arch_thread *thread)
{
    if (thread->state != ARCH_THREAD_BLOCKED)
        return;
    if (thread->node->machine->keeps_time)
        arch_account_wake(thread);
    make_ready(thread);
}

void arch_wake_all(arch_thread **waiters)
{
    for (arch_thread *thread = *waiters; thread; thread = thread->next_waiter)
        arch_wake(thread);
    *waiters = NULL;
}

void arch_requeue(arch_thread *thread)
{
    arch_index_remove(&thread->node->ready, &thread->in_ready);
    make_ready(thread);
}

void arch_post(arch_worker *worker, arch_event *event)
{
    if (worker == arch_this_worker)
        event->handle(event);
    else
        arch_post_to_inbox(worker, event);
}

void arch_post_to_inbox(arch_worker *worker, arch_event *event)
{
    /* Guessing that the inbox is empty saves fetching its cache line twice. */
    event->next = NULL;
    while (!atomic_compare_exchange_weak(&worker->inbox, &event->next, event))
        continue;
    /* The worker sets asleep and then looks at its inbox, so one of us sees the other. */
    if (atomic_load(&worker->asleep))
        arch_worker_rouse(worker);
}

static void handle_inbox(arch_worker *worker)
{
    arch_event *oldest = NULL;
    for (arch_event *event = atomic_exchange(&worker->inbox, NULL), *next; event; event = next) {
        /* Most are small packets that another core has written, so fetch the rest of them too. */
        __builtin_prefetch((char *)event + ARCH_CACHE_LINE);
        __builtin_prefetch((char *)event + sizeof(arch_packet));
        next = event->next;
        event->next = oldest;
        oldest = event;
    }
    for (arch_event *event = oldest, *next; event; event = next) {
        next = event->next;
        event->handle(event);
    }
}

static void wake_sleepers(arch_worker *worker)
{
    double now = arch_time();
    for (arch_thread *first; (first = arch_first_sleeper(worker)) && first->deadline <= now;) {
        arch_index_remove(&worker->timers, &first->in_timers);
        arch_wake(first);
    }
}

static inline void catch_up(arch_worker *worker)
{
    if (atomic_load_explicit(&worker->inbox, memory_order_relaxed))
        handle_inbox(worker);
    if (worker->timers.root && !worker->machine->simulation)
        wake_sleepers(worker);
}

/* NULL if no thread is ready, or if the run has stopped. */
static inline arch_thread *choose(arch_worker *worker)
{
    catch_up(worker);
    if (atomic_load_explicit(&worker->machine->stopped, memory_order_relaxed))
        return NULL;
    for (arch_node *node; (node = take_turn(worker));) {
        arch_thread *thread = node->sole_thread;
        if (!thread)
            thread = ARCH_OWNER(arch_index_first(&node->ready), arch_thread, in_ready);
        else if (thread->state != ARCH_THREAD_READY)
            continue;
        arch_index_remove(&node->ready, &thread->in_ready);
        if (node->ready.root)
            give_turn(node);
        thread->state = thread->suspended ? ARCH_THREAD_HELD : ARCH_THREAD_RUNNING;
        if (node->profile)
            (thread->suspended ? arch_profile_leave : arch_profile_resume)(thread);
        if (!thread->suspended)
            return thread;
    }
    return NULL;
}

void arch_reschedule(void)
{
    arch_thread *self = arch_running;
    arch_worker *worker = arch_this_worker;
    arch_context *context = self->context;
    bool ended = self->state == ARCH_THREAD_ENDED;
    if (self->node->profile)
        arch_profile_leave(self);
    if (worker->machine->statics)
        arch_statics_end_turn(self->node);
    if (ended)
        self->ops->ended(self);

    arch_thread *next = choose(worker);
    if (!next && !ended && arch_worker_linger(worker))
        next = choose(worker);
    if (next == self)
        return;
    arch_running = next;
    arch_context_switch(context, next ? next->context : &worker->home, ended);
}

void arch_run_ready(arch_worker *worker)
{
    arch_error_handler = &arch_errors_of_nodes;
    arch_statics *statics = worker->machine->statics;
    if (statics)
        arch_statics_acquire(statics);
    while ((arch_running = choose(worker)))
        arch_context_switch(&worker->home, arch_running->context, false);
    if (statics)
        arch_statics_release();
}

void arch_leave(void)
{
    arch_context *context = arch_running->context;
    arch_running = NULL;
    arch_context_switch(context, &arch_this_worker->home, true);
    __builtin_unreachable();
}

void arch_block(arch_describer *describe, const void *subject)
{
    arch_thread *self = arch_running;
    self->state = ARCH_THREAD_BLOCKED;
    self->describe = describe;
    self->subject = subject;
    arch_reschedule();
}

void arch_block_among(arch_thread **waiters, arch_describer *describe, const void *subject)
{
    arch_running->next_waiter = *waiters;
    *waiters = arch_running;
    arch_block(describe, subject);
}

/* The bits of a double, turned so that they sort as it does. */
static arch_key in_order_of(double time)
{
    uint64_t bits;
    memcpy(&bits, &time, sizeof bits);
    return (arch_key){bits >> 63 ? ~bits : bits | 1ULL << 63, 0};
}

void arch_block_until(double deadline, arch_describer *describe, const void *subject)
{
    arch_thread *self = arch_running;
    arch_index *timers = &arch_this_worker->timers;
    self->deadline = deadline;
    arch_index_add(timers, &self->in_timers, in_order_of(deadline));
    arch_block(describe, subject);
    arch_index_remove(timers, &self->in_timers);
}

void arch_give_way(void)
{
    make_ready(arch_running);
    arch_reschedule();
}

/* A node that has just been woken is last in the ring. One that has itself passed its turn keeps
 * its place, or else two nodes could pass to each other for ever while the others starve. */
void arch_pass_turn(arch_node *next)
{
    arch_node *node = arch_running->node;
    arch_worker *worker = node->worker;
    if (*turn(worker, worker->turn_count - 1) == next && !next->sole_thread) {
        worker->first_turn--;
        *turn(worker, 0) = next;
    }
    node->sole_thread = arch_running;
    arch_give_way();
    node->sole_thread = NULL;
}

/* A thread that yields in a loop may be waiting for a worker that has no core, such as one that
 * lost it while holding the transport's lock. */
static inline void share_core(arch_worker *worker)
{
    enum { YIELDS_PER_OFFER = 16 };
    if (worker->machine->crowded && ++worker->yields % YIELDS_PER_OFFER == 0)
        sched_yield();
}

void(arch_yield)(arch_node *node)
{
    arch_thread *self = arch_enter(node);
    if (node->machine->keeps_time)
        arch_account_yield(node);
    if (node->flow.marks_held)
        arch_flow_note_yield(node);
    share_core(node->worker);
    arch_transport_poll(node->machine->transport);
    catch_up(node->worker); /* so that whoever is woken by now goes first */
    make_ready(self);
    arch_reschedule();
}
