/* What the operating system lets this process use. */
#ifndef ARCH_MACHINE_HOST_IMPL_H
#define ARCH_MACHINE_HOST_IMPL_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* A set of CPUs with room for the most that Linux supports; use it with the CPU_*_S macros. */
typedef struct {
    cpu_set_t set[8192 / CPU_SETSIZE];
} arch_cpus;

/* The CPUs that a process may run on; with pid 0, the calling thread. Empty if unknown. */
void arch_host_cpus(pid_t pid, arch_cpus *cpus);
int arch_cpus_count(const arch_cpus *cpus);

/* The cores' worth of time that the control group allows; INT_MAX without a quota. */
int arch_host_quota(void);

/* The usable cores: the least of the two above, and at least 1. */
int arch_host_cores(void);

/* The machine's memory, or the control group's limit if that is less. */
size_t arch_host_memory(void);

/* Records how many ranks share that memory. */
void arch_host_note_ranks(int ranks);

#endif
