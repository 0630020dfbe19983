/* The machine: all that one run holds in this process. */
#ifndef ARCH_CORE_MACHINE_MACHINE_IMPL_H
#define ARCH_CORE_MACHINE_MACHINE_IMPL_H

#include "arch/core/machine/memory.h"
#include "arch/core/model/account.h"
#include "arch/core/thread/thread_impl.h"
#include "arch/core/transport/transfer.h"
#include "arch/host/host_impl.h"

enum { ARCH_WRITE_SLOTS = 509, ARCH_FILED_SHAPES = 3 };

typedef struct arch_transport arch_transport;
typedef struct arch_statics arch_statics;

/* Wishes for packets that have not come yet; see mailbox.c. */
typedef struct {
    arch_link all;
    arch_table filed;
    uint64_t ever_filed;
    unsigned shapes; /* a bit for each that may be among the filed */
} arch_wishes;

typedef struct {
    arch_link packets;             /* that nobody has taken yet */
    arch_wishes receives, watches; /* the second only want to be woken */
    arch_link spare_receives;
    arch_table filed[ARCH_FILED_SHAPES];
} arch_mailbox;

/* A node's part in flow control; see flow.c. Sizes are in bytes. */
typedef struct {
    size_t unmarked, interval; /* sent since the last mark, and up to the next */
    size_t marks_held;         /* in its own mailbox */
    unsigned idle_yields;      /* with marks held, since it last took a message */
    unsigned streak;           /* of messages from its own worker, since it last took one */
    size_t unreceived, window;
    size_t allowance; /* above the window for now, since no receipts came */
    size_t resume_at;
    uint64_t random;
    arch_link in_paused;
} arch_flow;

/* The requests that a node has yet to wait for; see request.c. */
typedef struct {
    arch_link recent, spare;
    size_t recent_count;
    arch_index by_request, by_segment;
} arch_open_requests;

/* What a node knows of all its channels. */
typedef struct {
    arch_table ends, tallies; /* of those that were opened to a peer */
    /* For alt.c. */
    uint64_t clock;
    size_t ready, ready_in_order; /* how many have a sender waiting, and are in the index */
    arch_index by_turn;
    arch_link lookouts;
    size_t last_enabled;
} arch_channels;

typedef enum {
    ARCH_WORLD,
    ARCH_ROW,
    ARCH_COLUMN,
    ARCH_LOCAL,
    ARCH_STANDING_TEAMS
} arch_standing_team;

/* All that a node has given to arch_require_same, and its latest call. */
typedef struct {
    uint64_t digest;
    const char *what;
    arch_site site;
} arch_sameness;

/* Held by whoever makes an atomic access to a node's memory. */
typedef struct {
    alignas(ARCH_CACHE_LINE) atomic_bool held;
    bool watched; /* some thread of the node wants to hear of the next access */
} arch_guard;

struct arch_node {
    alignas(ARCH_CACHE_LINE) arch_machine *machine;
    arch_worker *worker;
    struct arch_profile *profile; /* or NULL */
    int id;
    bool has_turn;            /* is in its worker's ring */
    bool unfenced;            /* has made puts that may not be visible yet */
    arch_index ready;         /* threads, by priority */
    arch_thread *sole_thread; /* that may run, while the node is paused */
    arch_team *teams[ARCH_STANDING_TEAMS];
    arch_sameness sameness;
    arch_link threads; /* those that have not ended */
    unsigned threads_made;

    arch_link allocations; /* oldest first */
    arch_table locals;

    arch_flow flow;
    arch_mailbox mail, team_mail;
    arch_request *sending; /* of a thread that waits for a long message to leave, or NULL */
    arch_channels channels;

    uint64_t segments_made;
    unsigned gets_made;
    arch_request puts;             /* that other ranks have not confirmed */
    struct arch_delay *delayed;    /* puts that the private transport holds back */
    arch_thread *counter_watchers; /* in arch_signal_wait */
    arch_open_requests requests;

    struct arch_core *core; /* under a model with cores; otherwise NULL */
    arch_stats stats;
    arch_failure *failure;

    /* Under a model, in virtual seconds. */
    double clock;
    double stats_since;
    double just_waited;       /* since it last did anything */
    double last_signal;       /* when the latest addition to its memory arrives */
    arch_table last_arrivals; /* of its packets, by receiver */

    arch_guard guard; /* unless the machine has guards */
    arch_event counter_changed;
};

/* Where a logical node lives. */
typedef struct {
    int place, rank;
    arch_node *node; /* NULL on another rank */
} arch_home;

struct arch_machine {
    arch_options options;
    bool keeps_time;                    /* for a profile or a model */
    double start;                       /* when the nodes began to run, or 0 */
    struct arch_outfile *trace;         /* on rank 0 */
    struct arch_simulation *simulation; /* under a model */
    arch_statics *statics;              /* with private memory */
    bool crowded;                       /* its workers outnumber its cores */
    bool may_spin;  /* within a thread: each worker has a core, and no clock would count it */
    int node_count; /* over all ranks */
    int rank, ranks;
    int cores, all_cores; /* this rank's, and the sum over all */
    int idle_cores;       /* see arch_idle_cores */
    arch_home *homes;
    int *node_at;           /* by place */
    arch_node *nodes;       /* those hosted here, by place */
    arch_failure *failures; /* theirs; kept apart, since most are never touched */
    int hosted;
    arch_worker *workers;
    int worker_count;
    arch_transport *transport;
    struct arch_heap *heap; /* for segments, if other ranks of this host can reach them there */
    arch_guard *guards;     /* by node, if other ranks of this host take them too */
    atomic_bool stopped;
    arch_link in_machines;
    arch_cpus cpus; /* that its workers may run on */

    alignas(ARCH_CACHE_LINE) atomic_int nodes_running;
    atomic_int paused; /* nodes; see flow.c */
    atomic_uint receipts;
    atomic_uint services; /* to other ranks, which keep the workers awake */
    atomic_bool failed;
    arch_failure failure; /* the first; read only once the workers have stopped */

    pthread_mutex_t lock; /* for what follows, and for a worker's falling asleep */
    int idle_workers, blocked_workers;
    arch_table shared;
    arch_link all_shared;

    _Atomic(const char *) being_written[ARCH_WRITE_SLOTS]; /* see buffers.c */
};

/* ---- statics.c ---- */

/* Sets machine->statics, if the static data of the program that body belongs to must be watched.
 * Fails with ARCH_ENOMEM; close it even then. */
arch_status arch_statics_open(arch_machine *machine, arch_body *body);
void arch_statics_close(arch_machine *machine);

/* A worker runs threads only between these two. */
void arch_statics_acquire(arch_statics *self);
void arch_statics_release(void);

/* The node has been running. Fails the run if it has changed what another node has. */
void arch_statics_end_turn(const arch_node *node);

/* The runtime writes this memory for the node from now on, perhaps while another is running. */
void arch_statics_lend_now(const arch_node *node, const void *memory, size_t bytes);
static inline void arch_statics_lend(const arch_node *node, const void *memory, size_t bytes)
{
    if (node->machine->statics)
        arch_statics_lend_now(node, memory, bytes);
}

/* ---- failure.c ---- */

extern const arch_error_ops arch_errors_of_nodes;

/* Tells the workers to stop. */
void arch_machine_stop(arch_machine *machine);

/* Stops the run, and keeps this failure unless there has been one. node may be ARCH_NONE and site
 * NULL. Safe on any pthread. */
void arch_machine_fail(arch_machine *machine, arch_status status, int node, const arch_site *site,
                       const char *format, ...) ARCH_PRINTF(5);

/* The same for a failure that a thread has returned, with its detail. */
void arch_machine_pass_on(arch_machine *machine, const arch_failure *failure);

/* What ARCH_TRAP asks for. */
void arch_trap(const arch_failure *failure);

/* ---- memory.c ---- */

enum { ARCH_HUGE_PAGE = 2 << 20 };

/* Count bytes against the memory of this process. The first fails with ARCH_ENOMEM, as false. */
bool arch_memory_reserve(size_t bytes);
void arch_memory_release(size_t bytes);

/* As arch_alloc, for a handler: it may run on the stack of any thread of the node's worker. */
void *arch_alloc_unchecked(arch_node *node, size_t count, size_t size);

/* As arch_alloc, but ends the run on failure. */
void *arch_alloc_or_abort(arch_node *node, size_t count, size_t size);

void arch_memory_finalize_all(arch_node *node);
void arch_memory_free_all(arch_node *node);

/* ---- shared.c ---- */

/* The one object of this process with this key. The first node to ask allocates it, zeroed, and
 * calls init if that is not NULL; the last to release it frees it. NULL with ARCH_ENOMEM. */
void *arch_shared_acquire(arch_machine *machine, uint64_t key, size_t bytes,
                          void (*init)(void *object, const void *arg), const void *arg);
void arch_shared_release(arch_machine *machine, void *object);
void arch_shared_free_all(arch_machine *machine);
uint64_t arch_shared_key(const void *object);

/* ---- node.c ---- */

/* The number of nodes that resolved options give to a job with so many cores. */
int arch_nodes_asked_for(const arch_options *options, int cores);

/* The part, of so many nearly equal runs, that item i of count falls in. */
static inline int arch_run_of(int i, int count, int parts)
{
    return (int)((long long)i * parts / count);
}

ARCH_NORETURN void arch_refuse_entry(const arch_node *node);

/* Begins a public call on node, or on something that it holds: checks that the caller is a thread
 * of that node, that its stack has room and that the run is still going. */
static inline arch_thread *arch_enter(const arch_node *node)
{
    arch_thread *self = arch_running;
    if (!self || self->node != node)
        arch_refuse_entry(node);
    uintptr_t depth = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)self->context->low;
    if (depth < ARCH_STACK_RESERVE || depth > self->context->size)
        arch_overflow();
    if (atomic_load_explicit(&node->machine->stopped, memory_order_relaxed))
        arch_leave();
    return self;
}

/* Ends the run unless other is the number of a node. role says what it is to the call. */
static inline void arch_check_node(const arch_node *node, int other, const char *role)
{
    if (other < 0 || other >= node->machine->node_count)
        ARCH_MISUSE("the %s is node %d, but the nodes are 0 to %d", role, other,
                    node->machine->node_count - 1);
}

#endif
