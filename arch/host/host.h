/* What the CPU and the operating system give this process. All of it works outside a run too. */
#ifndef ARCH_HOST_HOST_H
#define ARCH_HOST_HOST_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* The bytes of memory that this process may use: the least of the machine's memory, its control
 * group's limit and its limits on address space and data. */
size_t arch_memory_limit(void);

/* The same if the ranks on this machine all use as much: what evenly spread work must fit in. */
size_t arch_memory_share(void);

/* Whether this CPU runs the set of SIMD kernels that has this name. */
bool arch_kernel_runs(const char *name);

/* Wall-clock seconds since some fixed moment. To time the work of several nodes, use
 * arch_team_time. */
double arch_time(void);

/* What arch_once keeps of one function. It starts as zero. */
typedef struct {
    int done;
} arch_once_flag;

/* Calls function once per process, however many threads ask; later callers wait until it has
 * returned. function must not call the runtime. */
void arch_once(arch_once_flag *flag, void (*function)(void));

ARCH_END_API

#endif
