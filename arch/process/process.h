/* Processes: threads that start and end together. To subclass arch_process, keep the state in a
 * struct of your own and give its methods in an arch_process_ops. */
#ifndef ARCH_PROCESS_PROCESS_H
#define ARCH_PROCESS_PROCESS_H

#include "arch/core/thread/thread.h"

ARCH_BEGIN_API

typedef struct arch_process arch_process;

typedef struct {
    const char *name; /* for diagnoses */
    /* Any status but ARCH_OK ends the run. */
    arch_status (*body)(arch_process *process, void *self);
} arch_process_ops;

/* One process of a par, or several of one class. */
typedef struct {
    const arch_process_ops *ops;
    void *self;
    size_t copies; /* 0 means 1 */
    size_t stride; /* bytes from one copy's self to the next; with 0 they share it */
    int priority;
    size_t stack; /* bytes; 256 KiB */
} arch_part;

/* Runs the processes of count parts on this node, and blocks until all have ended. A process may
 * call it in turn. Fails with ARCH_ENOMEM, and then none has started. */
arch_status arch_par(arch_node *node, const arch_part *parts, size_t count);

/* A process's node, which copy of its part it is, and the thread that it is. */
arch_node *arch_process_node(const arch_process *process);
size_t arch_process_index(const arch_process *process);
arch_thread *arch_process_thread(arch_process *process);

ARCH_END_API

#define arch_par(...) (ARCH_HERE, arch_par(__VA_ARGS__))

#endif
