#include "arch/host/host_impl.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static ARCH_SHARED struct {
    double cores, bytes;
} limits;
static ARCH_SHARED pthread_once_t limits_read = PTHREAD_ONCE_INIT;
static ARCH_SHARED atomic_int ranks_here = 1;

/* Number index (0 or 1) of a control group's file; infinite for "max", -1 or no file. */
static double read_limit(const char *mount, const char *group, const char *name, int index)
{
    char path[PATH_MAX + 128];
    char line[128];
    (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    char *word = fgets(line, sizeof line, file);
    (void)fclose(file);
    if (word && index)
        word = strchr(word, ' ');
    long long value = word ? strtoll(word, NULL, 10) : 0;
    return value > 0 ? (double)value : INFINITY;
}

/* A NaN, from dividing one missing limit by another, lowers nothing. */
static void lower(double *limit, double value)
{
    if (value < *limit)
        *limit = value;
}

/* A group is bound by its ancestors' limits too. Version 2 has one tree; version 1 has one for
 * each controller, with other file names. */
static void read_group_limits(char *group)
{
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        lower(&limits.cores,
              read_limit("", group, "cpu.max", 0) / read_limit("", group, "cpu.max", 1));
        lower(&limits.cores, read_limit("/cpu", group, "cpu.cfs_quota_us", 0) /
                                 read_limit("/cpu", group, "cpu.cfs_period_us", 0));
        lower(&limits.bytes, read_limit("", group, "memory.max", 0));
        /* Above this, a group without swap is throttled almost to a stop. */
        lower(&limits.bytes, read_limit("", group, "memory.high", 0));
        lower(&limits.bytes, read_limit("/memory", group, "memory.limit_in_bytes", 0));
    }
}

static void read_limits(void)
{
    limits.cores = INT_MAX;
    limits.bytes = (double)(SIZE_MAX / 2);
    if (sysconf(_SC_PHYS_PAGES) > 0)
        lower(&limits.bytes, (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) { /* number:controllers:path */
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (!group)
            continue;
        group[-(group > line)] = '\0';
        if (strstr(line, "cpu") || strstr(line, "memory") || strcmp(line, "0:") == 0)
            read_group_limits(group);
    }
    (void)fclose(groups);
}

void arch_host_cpus(pid_t pid, arch_cpus *cpus)
{
    if (sched_getaffinity(pid, sizeof *cpus, cpus->set) != 0)
        memset(cpus, 0, sizeof *cpus);
}

int arch_cpus_count(const arch_cpus *cpus)
{
    return CPU_COUNT_S(sizeof *cpus, cpus->set);
}

int arch_host_quota(void)
{
    pthread_once(&limits_read, read_limits);
    int whole = (int)limits.cores;
    return whole + (limits.cores > whole);
}

int arch_host_cores(pid_t pid)
{
    arch_cpus cpus;
    arch_host_cpus(pid, &cpus);
    int cores = arch_cpus_count(&cpus);
    if (cores > arch_host_quota())
        cores = arch_host_quota();
    return cores > 0 ? cores : 1;
}

size_t arch_host_memory(void)
{
    pthread_once(&limits_read, read_limits);
    return (size_t)limits.bytes;
}

void arch_host_note_ranks(int ranks)
{
    atomic_store(&ranks_here, ranks);
}

static size_t within_rlimits(size_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < bytes)
        bytes = limit.rlim_cur;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur < bytes)
        bytes = limit.rlim_cur;
    return bytes;
}

size_t arch_memory_limit(void)
{
    return within_rlimits(arch_host_memory());
}

size_t arch_memory_share(void)
{
    return within_rlimits(arch_host_memory() / (size_t)atomic_load(&ranks_here));
}

double arch_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void arch_once(arch_once_flag *flag, void (*function)(void))
{
    /* Recursive, so that one initialisation may depend on another. */
    static ARCH_SHARED pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (__atomic_load_n(&flag->done, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&lock);
    if (!flag->done) {
        function();
        __atomic_store_n(&flag->done, 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
}
