/* A worker's life when it has no thread to run: it spins briefly, then sleeps. */
#include "arch/core/channel/message_impl.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Waking a sleeper takes tens of microseconds, and a sleeper leaves other ranks' messages to the
 * slower polls of the transport. So a worker stays awake this long, though soon offering its core
 * to whoever else could use it. */
static const double SPIN_SECONDS = 3e-6;
static const double AWAKE_SECONDS = 300e-6;
static const double AWAKE_SECONDS_WITH_RANKS = 3e-3;

/* An offer of the core that lasts this long was taken by a busy program, for a whole time slice. A
 * sleeper gets its core back as soon as it is woken, so for a while workers sleep instead. */
static const double SLICE_SECONDS = 1e-3;
static const double CONTENDED_SECONDS = 50e-3;
static ARCH_SHARED _Atomic double contended_until;

void arch_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void arch_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    if (deadline >= INT32_MAX) {
        pthread_cond_wait(condition, lock);
        return;
    }
    struct timespec until = {.tv_sec = (time_t)deadline};
    until.tv_nsec = (long)((deadline - (double)until.tv_sec) * 1e9);
    pthread_cond_timedwait(condition, lock, &until);
}

arch_status arch_worker_init(arch_worker *worker, arch_machine *machine, int index, int nodes)
{
    size_t capacity = 1;
    while (capacity < (size_t)nodes)
        capacity *= 2;
    worker->machine = machine;
    worker->index = index;
    atomic_init(&worker->cpu, -1);
    worker->turn_mask = capacity - 1;
    if (machine->options.shuffle)
        worker->random = arch_mix(machine->options.shuffle, (uint64_t)index) | 1;
    arch_list_init(&worker->paused);
    arch_list_init(&worker->batches);
    arch_condition_init(&worker->alarm);
    worker->turns = calloc(capacity, sizeof(arch_node *));
    worker->signal_stack = malloc(ARCH_SIGNAL_STACK);
    if (!worker->turns || !worker->signal_stack)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory for worker %d", index);
    return ARCH_OK;
}

static void discard_events(arch_event *first)
{
    for (arch_event *event = first, *next; event; event = next) {
        next = event->next;
        if (event->allocated)
            free(event);
    }
}

void arch_worker_finish(arch_worker *worker)
{
    discard_events(atomic_load(&worker->inbox));
    discard_events(atomic_load(&worker->returned_packets));
    discard_events(worker->spare_packets);
    for (arch_context *spare = worker->spare_contexts, *next; spare; spare = next) {
        next = spare->next;
        arch_context_destroy(spare);
    }
    arch_free(worker->scratch);
    free(worker->signal_stack);
    free(worker->turns);
    pthread_cond_destroy(&worker->alarm);
}

bool arch_worker_is_wanted(arch_worker *worker)
{
    return worker->turn_count || atomic_load(&worker->inbox) ||
           atomic_load_explicit(&worker->machine->stopped, memory_order_relaxed);
}

static bool poll_briefly(arch_worker *worker, int times)
{
    for (int i = 0; i < times; i++) {
        arch_transport_poll(worker->machine->transport);
        if (arch_worker_is_wanted(worker))
            return true;
        if (worker->machine->ranks == 1) /* or else polling is pause enough */
            arch_relax();
    }
    return false;
}

bool arch_worker_linger(arch_worker *worker)
{
    return worker->machine->may_spin && poll_briefly(worker, 48);
}

bool arch_offer_core(double now)
{
    if (now < atomic_load_explicit(&contended_until, memory_order_relaxed))
        return false;
    sched_yield();
    double after = arch_time();
    if (after - now > SLICE_SECONDS)
        atomic_store_explicit(&contended_until, after + CONTENDED_SECONDS, memory_order_relaxed);
    return true;
}

/* Whether something turned up, or deadline came, before the worker tired of waiting. */
static bool spin(arch_worker *worker, double deadline)
{
    arch_machine *machine = worker->machine;
    bool has_core = !machine->crowded;
    double patience = machine->ranks > 1 ? AWAKE_SECONDS_WITH_RANKS : AWAKE_SECONDS;
    bool reviewed = !has_core;
    unsigned services = 0;
    for (double start = 0;;) {
        if (poll_briefly(worker, 16))
            return true;
        double now = arch_time();
        unsigned served = atomic_load_explicit(&machine->services, memory_order_relaxed);
        if (start == 0 || served != services)
            start = now;
        services = served;
        if (now >= deadline)
            return true;
        if (now - start > (has_core ? patience : SPIN_SECONDS))
            return false;
        if (has_core && now - start <= SPIN_SECONDS)
            continue;
        if (!reviewed)
            arch_placement_review(worker, now);
        reviewed = true;
        if (!arch_offer_core(now))
            return false;
    }
}

/* With the machine's lock held. A worker counts as idle only while nothing is on its way to it:
 * whoever posts an event does this before it can go idle itself. */
static void mark_awake(arch_worker *worker)
{
    if (!atomic_exchange(&worker->asleep, false))
        return;
    worker->machine->idle_workers -= !worker->dozes_until_timer;
    worker->machine->blocked_workers -= worker->dozes_blocked;
}

static void doze(arch_worker *worker, double deadline)
{
    arch_machine *machine = worker->machine;
    bool deadlock = false, stalled = false;
    pthread_mutex_lock(&machine->lock);
    worker->dozes_until_timer = !isinf(deadline);
    machine->idle_workers += !worker->dozes_until_timer;
    worker->dozes_blocked = !worker->sleepers;
    machine->blocked_workers += worker->dozes_blocked;
    atomic_store(&worker->asleep, true);
    if (!arch_worker_is_wanted(worker)) {
        deadlock = machine->ranks == 1 && machine->idle_workers == machine->worker_count;
        stalled = machine->ranks == 1 && machine->blocked_workers == machine->worker_count &&
                  atomic_load(&machine->paused);
        while (!deadlock && !stalled && atomic_load(&worker->asleep) && arch_time() < deadline)
            arch_condition_wait(&worker->alarm, &machine->lock, deadline);
    }
    mark_awake(worker);
    pthread_mutex_unlock(&machine->lock);
    if (stalled)
        arch_flow_relieve(machine);
    if (deadlock)
        arch_machine_fail(machine, ARCH_EDEADLOCK, ARCH_NONE, NULL, "%s", "");
}

void arch_worker_rouse(arch_worker *worker)
{
    if (arch_this_worker)
        arch_placement_note(arch_this_worker); /* the sleeper may wake on this very core */
    pthread_mutex_lock(&worker->machine->lock);
    mark_awake(worker);
    pthread_mutex_unlock(&worker->machine->lock);
    pthread_cond_signal(&worker->alarm);
}

void arch_workers_keep_awake(arch_machine *machine, bool unattended)
{
    atomic_fetch_add_explicit(&machine->services, 1, memory_order_relaxed);
    for (int i = 0; unattended && i < machine->worker_count; i++) {
        if (atomic_load(&machine->workers[i].asleep)) {
            arch_worker_rouse(&machine->workers[i]);
            return;
        }
    }
}

bool arch_workers_idle(arch_machine *machine)
{
    pthread_mutex_lock(&machine->lock);
    bool idle = machine->idle_workers == machine->worker_count;
    pthread_mutex_unlock(&machine->lock);
    return idle;
}

bool arch_workers_blocked(arch_machine *machine)
{
    pthread_mutex_lock(&machine->lock);
    bool blocked = machine->blocked_workers == machine->worker_count;
    pthread_mutex_unlock(&machine->lock);
    return blocked;
}

void arch_worker_run(arch_worker *worker)
{
    stack_t ours = {.ss_sp = worker->signal_stack, .ss_size = ARCH_SIGNAL_STACK};
    stack_t theirs;
    sigaltstack(&ours, &theirs);
    arch_this_worker = worker;
    arch_placement_note(worker);
    for (;;) {
        arch_run_ready(worker);
        if (atomic_load(&worker->machine->stopped))
            break;
        const arch_thread *sleeper = arch_first_sleeper(worker);
        double deadline = sleeper ? sleeper->deadline : INFINITY;
        if (spin(worker, deadline))
            continue;
        doze(worker, deadline);
        if (!worker->machine->crowded)
            arch_placement_review(worker, arch_time());
    }
    arch_this_worker = NULL;
    sigaltstack(&theirs, NULL);
}

static void *run_on_pthread(void *worker)
{
    if (((arch_worker *)worker)->placed)
        arch_placement_release(worker);
    arch_worker_run(worker);
    return NULL;
}

static arch_status start_worker(arch_worker *worker)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    worker->placed = arch_placement_choose(worker, &attributes);
    int error = pthread_create(&worker->pthread, &attributes, run_on_pthread, worker);
    pthread_attr_destroy(&attributes);
    if (error && worker->placed) { /* a sandbox may forbid choosing a core */
        worker->placed = false;
        error = pthread_create(&worker->pthread, NULL, run_on_pthread, worker);
    }
    if (error)
        return ARCH_FAIL(ARCH_ENOMEM, "cannot start worker %d of %d: %s", worker->index,
                         worker->machine->worker_count, strerror(error));
    worker->started = true;
    return ARCH_OK;
}

void arch_workers_start(arch_machine *machine, int first)
{
    for (int i = first; i < machine->worker_count && !atomic_load(&machine->stopped); i++)
        if (start_worker(&machine->workers[i]) != ARCH_OK)
            arch_machine_fail(machine, ARCH_ENOMEM, ARCH_NONE, NULL, "%s", arch_error_message());
}

bool arch_workers_try_join(arch_machine *machine)
{
    for (int i = 0; i < machine->worker_count; i++) {
        arch_worker *worker = &machine->workers[i];
        if (worker->started && pthread_tryjoin_np(worker->pthread, NULL) != 0)
            return false;
        worker->started = false;
    }
    return true;
}

void arch_workers_join(arch_machine *machine)
{
    for (int i = 0; i < machine->worker_count; i++)
        if (machine->workers[i].started)
            pthread_join(machine->workers[i].pthread, NULL);
}
