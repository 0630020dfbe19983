/* Keeping workers off each other's cores, without binding them.
 *
 * A new pthread often starts on its creator's core, and one that is woken on its waker's. Two
 * workers that then take turns to wait for each other never look like an imbalance to the kernel,
 * and can stay together for a whole run while another core idles. */
#include "arch/core/machine/machine_impl.h"

/* If other programs fill the remaining cores, the kernel has reason to move us back. */
static const double SECONDS_BETWEEN_MOVES = 2e-3;

static bool allows(const arch_cpus *cpus, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof *cpus, cpus->set);
}

/* The first of cpus, which is not empty, that comes after cpu, round and round. */
static int next_of(const arch_cpus *cpus, int cpu)
{
    do
        cpu = (cpu + 1) % (int)(8 * sizeof *cpus);
    while (!allows(cpus, cpu));
    return cpu;
}

bool arch_placement_choose(arch_worker *worker, pthread_attr_t *attributes)
{
    const arch_machine *machine = worker->machine;
    int allowed = arch_cpus_count(&machine->cpus);
    int cpu = sched_getcpu();
    if (cpu < 0 || allowed < 2 || machine->crowded)
        return false;
    /* The ranks of a host tend to start on neighbouring cores, so their workers interleave. */
    int stride = machine->ranks > 1 ? allowed / machine->cores : 1;
    for (int i = 0; i < worker->index * stride; i++)
        cpu = next_of(&machine->cpus, cpu);
    arch_cpus first = {0};
    CPU_SET_S((size_t)cpu, sizeof first, first.set);
    return pthread_attr_setaffinity_np(attributes, sizeof first, first.set) == 0;
}

void arch_placement_release(const arch_worker *worker)
{
    sched_setaffinity(0, sizeof worker->machine->cpus, worker->machine->cpus.set);
}

void arch_placement_note(arch_worker *worker)
{
    atomic_store_explicit(&worker->cpu, sched_getcpu(), memory_order_relaxed);
}

void arch_placement_review(arch_worker *worker, double now)
{
    const arch_machine *machine = worker->machine;
    arch_placement_note(worker);
    int own = atomic_load_explicit(&worker->cpu, memory_order_relaxed);
    if (own < 0 || now < worker->next_move)
        return;
    bool crowded = false;
    for (int i = 0; i < machine->worker_count && !crowded; i++) {
        const arch_worker *other = &machine->workers[i];
        crowded = other != worker && !atomic_load(&other->asleep) &&
                  atomic_load_explicit(&other->cpu, memory_order_relaxed) == own;
    }
    if (!crowded)
        return;

    worker->next_move = now + SECONDS_BETWEEN_MOVES;
    arch_cpus allowed;
    arch_host_cpus(0, &allowed);
    arch_cpus vacant = allowed;
    for (int i = 0; i < machine->worker_count; i++) {
        int cpu = atomic_load_explicit(&machine->workers[i].cpu, memory_order_relaxed);
        CPU_CLR_S((size_t)cpu, sizeof vacant, vacant.set);
    }
    /* Gone before it goes, or the worker that it leaves the core to would move as well. */
    atomic_store_explicit(&worker->cpu, -1, memory_order_relaxed);
    if (arch_cpus_count(&vacant) && sched_setaffinity(0, sizeof vacant, vacant.set) == 0)
        sched_setaffinity(0, sizeof allowed, allowed.set);
    arch_placement_note(worker);
}
