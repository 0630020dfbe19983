#include "arch/process/process.h"

#include "arch/core/machine/machine_impl.h"

/* The processes of one arch_par. */
typedef struct {
    arch_thread *parent;
    size_t count, running;
} family;

struct arch_process {
    arch_thread base;
    const arch_part *part;
    size_t index;
    family *family;
};
_Static_assert(offsetof(arch_process, base) == 0, "base comes first");

static arch_status process_run(arch_thread *thread)
{
    arch_process *process = (arch_process *)thread;
    const arch_part *part = process->part;
    char *self = part->self;
    return part->ops->body(process, self ? self + process->index * part->stride : NULL);
}

static void process_ended(arch_thread *thread)
{
    family *all = ((arch_process *)thread)->family;
    if (--all->running == 0)
        arch_wake(all->parent);
}

static void process_introduce(const arch_thread *thread, arch_text *text)
{
    const arch_process *process = (const arch_process *)thread;
    const char *name = process->part->ops->name;
    arch_text_add(text, "process %s", name ? name : "(unnamed)");
    if (process->part->copies > 1)
        arch_text_add(text, "[%zu]", process->index);
}

static const arch_thread_ops process_ops = {process_run, process_ended, process_introduce};

static size_t copies(const arch_part *part)
{
    return part->copies ? part->copies : 1;
}

static size_t count_processes(const arch_part *parts, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i].ops || !parts[i].ops->body)
            ARCH_MISUSE("part %zu of arch_par has no body", i);
        if (__builtin_add_overflow(total, copies(&parts[i]), &total))
            return SIZE_MAX;
    }
    return total;
}

/* Creates all the processes, or none. */
static arch_status create_all(arch_node *node, const arch_part *parts, family *all,
                              arch_process *processes)
{
    for (const arch_part *part = parts; all->running < all->count; part++) {
        for (size_t index = 0; index < copies(part); index++) {
            arch_process *process = &processes[all->running];
            *process = (arch_process){.part = part, .index = index, .family = all};
            arch_status status =
                arch_thread_init(&process->base, &process_ops, node, part->stack, part->priority);
            if (status != ARCH_OK) {
                while (all->running)
                    arch_thread_discard(&processes[--all->running].base);
                return status;
            }
            all->running++;
        }
    }
    return ARCH_OK;
}

static void describe_par(const void *subject, arch_text *text)
{
    const family *all = subject;
    arch_text_add(text, "in arch_par for %zu of its %zu processes", all->running, all->count);
}

arch_status(arch_par)(arch_node *node, const arch_part *parts, size_t count)
{
    family all = {.parent = arch_enter(node)};
    if (count)
        ARCH_REQUIRE(parts);
    all.count = count_processes(parts, count);
    arch_process *processes = arch_alloc(node, all.count, sizeof *processes);
    if (!processes)
        return ARCH_ENOMEM;
    arch_status status = create_all(node, parts, &all, processes);
    for (size_t i = 0; i < all.running; i++)
        arch_wake(&processes[i].base);
    while (all.running)
        arch_block(describe_par, &all);
    arch_free(processes);
    return status;
}

arch_node *arch_process_node(const arch_process *process)
{
    ARCH_REQUIRE(process);
    return process->base.node;
}

size_t arch_process_index(const arch_process *process)
{
    ARCH_REQUIRE(process);
    return process->index;
}

arch_thread *arch_process_thread(arch_process *process)
{
    ARCH_REQUIRE(process);
    return &process->base;
}
