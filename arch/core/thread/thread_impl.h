/* Threads, and the workers that schedule them.
 *
 * A node never leaves its worker, and only that worker touches the node's threads, mailboxes and
 * channels, so none of them has a lock. Other workers reach it by posting events. */
#ifndef ARCH_CORE_THREAD_THREAD_IMPL_H
#define ARCH_CORE_THREAD_THREAD_IMPL_H

#include "arch/base/base_impl.h"
#include "arch/core/thread/context_impl.h"
#include "arch/core/thread/thread.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { ARCH_CACHE_LINE = 64, ARCH_THREAD_STACK = 256 << 10 };

typedef struct arch_machine arch_machine;

/* A line of the user's program. */
typedef struct {
    const char *file;
    int line;
} arch_site;

/* Says what a blocked thread is waiting for, to follow the word "waits". */
typedef void arch_describer(const void *subject, arch_text *text);

typedef struct {
    arch_status (*run)(arch_thread *);
    void (*ended)(arch_thread *);                        /* may free the thread */
    void (*introduce)(const arch_thread *, arch_text *); /* for diagnoses */
} arch_thread_ops;

typedef enum {
    ARCH_THREAD_READY,
    ARCH_THREAD_RUNNING,
    ARCH_THREAD_BLOCKED,
    ARCH_THREAD_HELD, /* would be ready, but is suspended */
    ARCH_THREAD_ENDED
} arch_thread_state;

struct arch_thread {
    const arch_thread_ops *ops;
    arch_node *node;
    arch_context *context;
    arch_entry in_ready;
    arch_thread_state state;
    int priority;
    bool suspended;
    arch_site site;
    arch_describer *describe; /* while blocked, with subject */
    const void *subject;
    arch_thread *next_waiter;
    arch_entry in_timers;
    double deadline;
    arch_link in_node;
    arch_thread *joiner;
};

/* Something for a worker to do between two threads. A handler never blocks. */
typedef struct arch_event {
    struct arch_event *next;
    void (*handle)(struct arch_event *);
    bool allocated; /* to be freed if the run ends before it is handled */
} arch_event;

typedef struct {
    /* Written by other workers. */
    alignas(ARCH_CACHE_LINE) _Atomic(arch_event *) inbox; /* newest first */
    atomic_bool asleep, relief_posted;
    arch_event relief;                                               /* see flow.c */
    alignas(ARCH_CACHE_LINE) _Atomic(arch_event *) returned_packets; /* see packet.c */

    alignas(ARCH_CACHE_LINE) arch_machine *machine;
    int index;
    unsigned yields;   /* counted only while workers outnumber cores */
    arch_node **turns; /* a ring of the nodes that have a ready thread */
    size_t turn_mask, first_turn, turn_count;
    arch_index timers; /* threads, soonest first */
    uint64_t shuffled; /* threads that were made ready so */
    uint64_t random;   /* nonzero to shuffle */
    double busy;       /* seconds that it has run threads, if its nodes have profiles */
    const struct arch_profile *computing; /* whose time is not in that yet */
    arch_context home;                    /* the pthread's own stack, where it idles */
    arch_link paused;                     /* nodes */
    int sleepers;                         /* threads in arch_sleep */
    arch_context *spare_contexts;
    int spare_count;
    arch_event *spare_packets;
    int spare_packet_count;
    void *scratch;
    size_t scratch_bytes;
    void *signal_stack;
    arch_link batches;   /* of writes to other ranks, which the transport is gathering */
    atomic_uint flushes; /* of those */
    pthread_t pthread;
    pthread_cond_t alarm;
    bool started, placed, dozes_until_timer, dozes_blocked;
    double next_move; /* to another core, at the earliest */

    alignas(ARCH_CACHE_LINE) atomic_int cpu; /* where it was last seen, or -1 */
} arch_worker;

/* NULL outside a run, and while a worker is at home. */
extern _Thread_local arch_thread *arch_running;
extern _Thread_local arch_worker *arch_this_worker;

/* ---- thread.c ---- */

/* The kind of thread that runs a function. */
typedef struct {
    arch_thread base;
    arch_body *body;
    void *arg;
    unsigned number; /* within the node, whose own body is 0 */
    char name[48];
} arch_plain_thread;
extern const arch_thread_ops arch_plain_ops;

/* Makes thread, which is zeroed, a live thread of node; arch_wake starts it. Fails with
 * ARCH_ENOMEM. Until it starts, arch_thread_discard takes it back. */
arch_status arch_thread_init(arch_thread *thread, const arch_thread_ops *ops, arch_node *node,
                             size_t stack, int priority);
void arch_thread_discard(arch_thread *thread);

/* Creates the thread that runs a node's body. */
arch_status arch_thread_create_main(arch_node *node, arch_body *body, void *arg);

/* ---- scheduler.c ---- */

/* Makes a blocked thread of this worker ready. Does nothing to any other, so a thread that waits
 * does so in a loop over its condition. */
void arch_wake(arch_thread *thread);

/* Blocks the running thread until it is woken; the second form also until arch_clock() reaches
 * deadline. */
void arch_block(arch_describer *describe, const void *subject);
void arch_block_until(double deadline, arch_describer *describe, const void *subject);

/* The thread whose deadline comes first, or NULL. */
static inline arch_thread *arch_first_sleeper(arch_worker *worker)
{
    arch_entry *first = arch_index_first(&worker->timers);
    return first ? ARCH_OWNER(first, arch_thread, in_timers) : NULL;
}

/* Blocks among the threads that the next arch_wake_all(waiters) wakes. */
void arch_block_among(arch_thread **waiters, arch_describer *describe, const void *subject);
void arch_wake_all(arch_thread **waiters);

/* Puts a ready thread where its new priority belongs. */
void arch_requeue(arch_thread *thread);

/* Runs other threads until the running one, which has set its own state, is chosen again. */
void arch_reschedule(void);

/* A yield that takes no virtual time: under a model, it lets the nodes that are behind catch up. */
void arch_give_way(void);

/* Lets another ready node of this worker go next, and comes back after the rest. No other thread of
 * the caller's node runs in the meantime. */
void arch_pass_turn(arch_node *next);

/* Abandons the running thread, once the run has stopped. */
ARCH_NORETURN void arch_leave(void);

/* From a worker's home: runs threads until none is ready. */
void arch_run_ready(arch_worker *worker);

/* Has worker handle event: at once if it is the caller's, and in order in any case. */
void arch_post(arch_worker *worker, arch_event *event);

/* The same, but never at once: for a caller that holds a lock which the handler may want. */
void arch_post_to_inbox(arch_worker *worker, arch_event *event);

/* ---- worker.c ---- */

/* A worker for at most so many nodes. Fails with ARCH_ENOMEM; finish it even then. */
arch_status arch_worker_init(arch_worker *worker, arch_machine *machine, int index, int nodes);
void arch_worker_finish(arch_worker *worker);

/* Runs the worker on the calling pthread until the run stops. */
void arch_worker_run(arch_worker *worker);

/* Starts the workers from first on, each on a pthread of its own, and joins those that started. */
void arch_workers_start(arch_machine *machine, int first);
void arch_workers_join(arch_machine *machine);

/* Joins the workers without waiting, and returns false if one has not ended. */
bool arch_workers_try_join(arch_machine *machine);

/* Ends the worker's sleep, if it is asleep. */
void arch_worker_rouse(arch_worker *worker);

/* Another rank has been served, so workers that are polling go on for a while. If none is
 * attending to the transport, one that sleeps is woken to do so. */
void arch_workers_keep_awake(arch_machine *machine, bool unattended);

/* Whether all workers sleep with no timer set, so that only another rank could wake one. */
bool arch_workers_idle(arch_machine *machine);

/* Whether all sleep with no thread in arch_sleep. Unlike idle ones, they may have timeouts set. */
bool arch_workers_blocked(arch_machine *machine);

/* Condition variables that go by arch_time(). deadline may be infinite. */
void arch_condition_init(pthread_cond_t *condition);
void arch_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

/* Whether the worker has anything better to do than to spin. */
bool arch_worker_is_wanted(arch_worker *worker);

/* Polls for a microsecond or two, and says whether the worker is now wanted. A thread that is
 * answered so soon then goes on without a switch, with its return addresses still predicted. */
bool arch_worker_linger(arch_worker *worker);

/* For a caller that waits: lets any other thread have the core for a moment. Returns false instead
 * if the machine is so busy that the caller had better sleep. */
bool arch_offer_core(double now);

/* Starts to fetch a cache line that is about to be written. For plain x86-64 the built-in fetches
 * it only to be read, so a line of another core would have to be asked for twice. */
static inline void arch_prefetch_to_write(const char *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Eases a spinning loop. */
static inline void arch_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* ---- placement.c ---- */

/* Has a new pthread start on a core of its own. If so, it must release itself from there. */
bool arch_placement_choose(arch_worker *worker, pthread_attr_t *attributes);
void arch_placement_release(const arch_worker *worker);

/* Both record where the calling worker is. The second also moves it if another is at work there. */
void arch_placement_note(arch_worker *worker);
void arch_placement_review(arch_worker *worker, double now);

/* ---- overflow.c ---- */

enum { ARCH_SIGNAL_STACK = 128 << 10 };

/* While any run watches, a fault on a thread's guard ends that thread's run. */
void arch_overflow_watch(void);
void arch_overflow_unwatch(void);

/* Ends the run because the running thread has overflowed. */
ARCH_NORETURN void arch_overflow(void);

#endif
