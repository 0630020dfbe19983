/* The runtime's own calls to the accounting hook. */
#ifndef ARCH_CORE_MODEL_ACCOUNT_IMPL_H
#define ARCH_CORE_MODEL_ACCOUNT_IMPL_H

#include "arch/core/machine/machine_impl.h"

typedef enum {
    ARCH_TRANSFER_MESSAGE,
    ARCH_TRANSFER_WRITE,
    ARCH_TRANSFER_READ,   /* there and back */
    ARCH_TRANSFER_DIRECT, /* a collective's copy through shared memory */
    /* These are not counted as messages. */
    ARCH_TRANSFER_NOTICE,  /* an acknowledgement: it takes time to arrive, but none to send */
    ARCH_TRANSFER_INSTANT, /* part of a barrier on a network of its own */
    ARCH_TRANSFER_CHECK    /* the runtime's comparison of calls, which a model does not see */
} arch_transfer;

/* Under a model, when a transfer is complete and for how long it keeps its receiver busy; otherwise
 * zero. */
typedef struct {
    double arrival, occupancy;
} arch_timing;

/* The node starts a transfer to or from peer. */
arch_timing arch_account_transfer(arch_node *node, arch_transfer kind, int peer, size_t bytes);

/* So many bytes, in so many rows of the owner's block. */
typedef struct {
    size_t bytes, rows, block_bytes;
} arch_extent;

/* The same for a get or a put, which the owner's host has to serve. May yield. */
arch_timing arch_account_access(arch_node *node, arch_transfer kind, int owner, arch_extent extent);

/* The node takes in a message, or has waited for some other transfer. The second may yield. */
void arch_account_receipt(arch_node *node, arch_timing timing);
void arch_account_completion(arch_node *node, double arrival);

/* The node has applied a reduction's operation to so many elements, has passed a barrier whose
 * messages were instant, or is about to yield. */
void arch_account_reduction(arch_node *node, size_t elements, size_t bytes);
void arch_account_barrier(arch_node *node);
void arch_account_yield(arch_node *node);

/* On a modelled core: the node acts for several members of a team on its host, who have all come.
 */
void arch_account_meeting(arch_node *node, double latest_arrival);

/* While the machine keeps time: a blocked thread is about to become ready. */
void arch_account_wake(const arch_thread *thread);

/* The node's statistics up to its last switch. */
arch_stats arch_account_totals(const arch_node *node);

/* ---- The profile, which a node has with ARCH_STATS or ARCH_TRACE ---- */

typedef enum {
    ARCH_COMPUTING,
    ARCH_COMMUNICATING, /* only a model tells it from computing */
    ARCH_AWAITING_CORE, /* it has a thread that is ready */
    ARCH_AWAITING_NODE, /* it has none */
    ARCH_ACTIVITIES,
    ARCH_ENDED = ARCH_ACTIVITIES
} arch_activity;

typedef struct {
    double seconds[ARCH_ACTIVITIES];
    double idle_seconds; /* of those that it awaited a node: its worker had nothing to run */
    uint64_t calls;
} arch_time_spent;

/* The time from each call at a line up to the thread's next call. */
typedef struct arch_line {
    arch_entry entry;
    struct arch_line *next;
    arch_site site;
    arch_time_spent time;
} arch_line;

/* Begins where the one before it ends. It has one activity, unless others were merged into it. */
typedef struct {
    double seconds[ARCH_ACTIVITIES];
    const arch_site *site; /* NULL if several */
    uint64_t merged;
} arch_span;

typedef struct {
    arch_span *spans; /* NULL without ARCH_TRACE */
    int count, capacity;
    double grain; /* spans are merged up to this length */
} arch_timeline;

typedef struct arch_profile {
    arch_time_spent total;
    arch_line *line, *lines; /* the present one, and all */
    arch_line unmarked;
    arch_table by_site;
    arch_timeline timeline;

    /* Without a model. */
    arch_activity activity;
    double since;       /* from the start of the run */
    double busy_before; /* how long its worker had been busy by then */
} arch_profile;

/* ---- profile.c; all but the first two are for a node that has a profile ---- */

/* Fails with ARCH_ENOMEM; close it even then. */
arch_status arch_profile_open(arch_node *node);
void arch_profile_close(arch_node *node);

/* A thread has noted a line, leaves its worker, is about to become ready, or gets its worker. */
void arch_profile_mark(const arch_thread *thread);
void arch_profile_leave(const arch_thread *thread);
void arch_profile_wake(const arch_thread *thread);
void arch_profile_resume(const arch_thread *thread);

/* For a model. Negative seconds take back the end of the activity just before. */
void arch_profile_add(arch_profile *profile, arch_activity activity, double seconds);

/* Counts the measured time up to now. Restarting then clears all but the timeline. */
void arch_profile_update(arch_node *node);
void arch_profile_restart(arch_node *node);

/* ---- timeline.c ---- */

/* For one of so many nodes. Fails with ARCH_ENOMEM. arch_free frees the spans. */
arch_status arch_timeline_open(arch_timeline *timeline, int nodes);
void arch_timeline_add(arch_timeline *timeline, arch_activity activity, const arch_site *site,
                       double seconds);
double arch_span_seconds(const arch_span *span);

#endif
