/* What the CPU, the operating system and the launcher give this process. */
#ifndef ARCH_HOST_HOST_IMPL_H
#define ARCH_HOST_HOST_IMPL_H

#include "arch/base/base_impl.h"
#include "arch/host/host.h"

#include <sched.h>

/* ---- host.c ---- */

/* A set of CPUs with room for the most that Linux supports; use it with the CPU_*_S macros. */
typedef struct {
    cpu_set_t set[8192 / CPU_SETSIZE];
} arch_cpus;

/* The CPUs that a process may run on; with pid 0, the calling thread. Empty if unknown. */
void arch_host_cpus(pid_t pid, arch_cpus *cpus);
int arch_cpus_count(const arch_cpus *cpus);

/* The cores' worth of time that the control group allows; INT_MAX without a quota. */
int arch_host_quota(void);

/* A process's usable cores: the least of the two above, and at least 1. */
int arch_host_cores(pid_t pid);

/* The machine's memory, or the control group's limit if that is less. */
size_t arch_host_memory(void);

/* Records how many ranks share that memory. */
void arch_host_note_ranks(int ranks);

/* ---- pid.c ---- */

/* A process, as processes on any host can know it. */
typedef struct {
    uint64_t pid_namespace; /* 0 if unknown */
    pid_t pid;
    char host[68]; /* Linux allows 64 characters */
} arch_pid;

/* Describes this process. */
void arch_pid_identify(arch_pid *identity);

/* Whether the two are on one host, and know each other there by their numbers. */
bool arch_pid_can_see(const arch_pid *one, const arch_pid *other);

typedef enum {
    ARCH_PID_OTHER,    /* running, waiting, gone or hidden */
    ARCH_PID_STOPPED,  /* by a signal */
    ARCH_PID_INSPECTED /* a debugger is attached, or it is writing a core file */
} arch_pid_state;

arch_pid_state arch_pid_state_of(pid_t pid);

/* ---- kernel_sets.c ---- */

/* Their names, best first. Every CPU runs the last. */
enum { ARCH_KERNEL_SETS = 4 };
extern const char *const arch_kernel_sets[ARCH_KERNEL_SETS];

/* ---- launcher.c: what the environment says about mpirun, mpiexec or srun, without MPI ---- */

typedef struct {
    const char *variable; /* that shows it; NULL if this process is alone */
    int rank;
    int ranks;     /* 0 if the launcher does not say */
    bool launched; /* if only as its one rank */
} arch_launcher;

/* The launcher that a run obeys, given its resolved option mpi. */
arch_launcher arch_launcher_find(arch_switch mpi);

/* How many more cores the launcher, this process's parent, may use than the given number. */
int arch_launcher_spare_cores(int used);

#endif
