/* Threads within a node. They are cooperative: one runs until it waits, polls or yields, so the
 * threads of a node need no locks. The ready thread of highest priority goes next, and equals take
 * turns. Priorities do not reach beyond the node. A node's body is a thread of priority 0, and the
 * node ends when all its threads have. */
#ifndef ARCH_CORE_THREAD_THREAD_H
#define ARCH_CORE_THREAD_THREAD_H

#include "arch/core/machine/node.h"

ARCH_BEGIN_API

typedef struct arch_thread arch_thread;

typedef struct {
    const char *name; /* for diagnoses; copied */
    int priority;     /* higher runs first */
    size_t stack;     /* bytes; 256 KiB */
    bool suspended;   /* do not start until arch_thread_resume */
} arch_thread_options;

/* Creates a thread of this node that runs body(node, arg), and schedules it; the caller goes on.
 * Fails with ARCH_ENOMEM, which the system's limit on mappings causes near 32,000 threads. */
arch_status arch_thread_create(arch_node *node, arch_body *body, void *arg,
                               const arch_thread_options *options, arch_thread **thread);

/* Blocks until thread has ended, and frees it. At most one caller may join a thread. */
void arch_thread_join(arch_thread *thread);

/* The calling thread. */
arch_thread *arch_thread_self(arch_node *node);

/* Keeps a thread of this node from running until it is resumed; blocks if that is the caller. What
 * the thread was waiting for can still happen meanwhile. */
void arch_thread_suspend(arch_thread *thread);

/* Lets a suspended thread run again. Does nothing to any other. */
void arch_thread_resume(arch_thread *thread);

/* A new priority counts from the next time that the node chooses a thread. */
void arch_thread_set_priority(arch_thread *thread, int priority);
int arch_thread_priority(const arch_thread *thread);

/* Gives a turn to the worker's other nodes, and to this node's threads of the same or a higher
 * priority. */
void arch_yield(arch_node *node);

/* Blocks the calling thread, and no other, for at least so long. */
void arch_sleep(arch_node *node, double seconds);

ARCH_END_API

#define arch_thread_create(...) (ARCH_HERE, arch_thread_create(__VA_ARGS__))
#define arch_thread_join(...) (ARCH_HERE, arch_thread_join(__VA_ARGS__))
#define arch_thread_suspend(...) (ARCH_HERE, arch_thread_suspend(__VA_ARGS__))
#define arch_thread_resume(...) (ARCH_HERE, arch_thread_resume(__VA_ARGS__))
#define arch_thread_set_priority(...) (ARCH_HERE, arch_thread_set_priority(__VA_ARGS__))
#define arch_yield(...) (ARCH_HERE, arch_yield(__VA_ARGS__))
#define arch_sleep(...) (ARCH_HERE, arch_sleep(__VA_ARGS__))

#endif
