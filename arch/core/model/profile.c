/* Where each node's time goes, by activity and by line of the program. Without a model a node
 * changes its activity when the scheduler says so, and the time in between is measured. A model
 * says outright how long each activity takes. */
#include "arch/core/model/model_impl.h"

#include <stdlib.h>

static arch_line *add_line(arch_profile *profile, arch_line *line, arch_site site)
{
    line->site = site;
    line->next = profile->lines;
    arch_table_add(&profile->by_site, &line->entry,
                   (arch_key){(uintptr_t)site.file, (uint64_t)site.line});
    return profile->lines = line;
}

arch_status arch_profile_open(arch_node *node)
{
    arch_machine *machine = node->machine;
    arch_profile *profile = node->profile = arch_alloc(NULL, 1, sizeof *profile);
    if (!profile)
        return ARCH_ENOMEM;
    profile->line = add_line(profile, &profile->unmarked, (arch_site){0});
    profile->activity = ARCH_AWAITING_CORE;
    if (!machine->options.trace)
        return ARCH_OK;
    return arch_timeline_open(&profile->timeline, machine->node_count);
}

void arch_profile_close(arch_node *node)
{
    arch_profile *profile = node->profile;
    if (!profile)
        return;
    for (arch_line *line = profile->lines, *next; line != &profile->unmarked; line = next) {
        next = line->next;
        free(line);
    }
    arch_table_forget(&profile->by_site);
    arch_free(profile->timeline.spans);
    arch_free(profile);
}

/* Without memory for a new line, its time goes to the unmarked. */
static void go_to(arch_profile *profile, arch_site site)
{
    if (profile->line->site.file == site.file && profile->line->site.line == site.line)
        return;
    arch_key key = {(uintptr_t)site.file, (uint64_t)site.line};
    arch_line *line = (arch_line *)arch_table_find(&profile->by_site, key);
    if (!line && (line = calloc(1, sizeof *line)))
        add_line(profile, line, site);
    profile->line = line ? line : &profile->unmarked;
}

void arch_profile_add(arch_profile *profile, arch_activity activity, double seconds)
{
    profile->total.seconds[activity] += seconds;
    profile->line->time.seconds[activity] += seconds;
    if (profile->timeline.spans)
        arch_timeline_add(&profile->timeline, activity, &profile->line->site, seconds);
}

/* ---- Measured time ---- */

static double busy_seconds(const arch_worker *worker, double now)
{
    return worker->busy + (worker->computing ? now - worker->computing->since : 0);
}

static void change(arch_node *node, arch_activity next)
{
    arch_profile *profile = node->profile;
    arch_worker *worker = node->worker;
    if (node->machine->simulation || profile->activity == ARCH_ENDED)
        return;
    double now = arch_time() - node->machine->start;
    double seconds = now - profile->since;
    arch_profile_add(profile, profile->activity, seconds);
    if (profile->activity == ARCH_COMPUTING) {
        node->stats.compute_seconds += seconds;
        worker->busy += seconds;
        worker->computing = NULL;
    } else if (profile->activity == ARCH_AWAITING_NODE) {
        double idle = seconds - (busy_seconds(worker, now) - profile->busy_before);
        node->stats.waiting_seconds += seconds;
        profile->total.idle_seconds += idle > 0 ? idle : 0;
        profile->line->time.idle_seconds += idle > 0 ? idle : 0;
    }
    profile->busy_before = busy_seconds(worker, now);
    profile->activity = next;
    profile->since = now;
    if (next == ARCH_COMPUTING)
        worker->computing = profile;
}

void arch_profile_update(arch_node *node)
{
    change(node, node->profile->activity);
}

void arch_profile_restart(arch_node *node)
{
    arch_profile_update(node);
    node->profile->total = (arch_time_spent){0};
    for (arch_line *line = node->profile->lines; line; line = line->next)
        line->time = (arch_time_spent){0};
}

/* ---- What the threads do ---- */

void arch_profile_mark(const arch_thread *thread)
{
    arch_profile *profile = thread->node->profile;
    change(thread->node, ARCH_COMPUTING);
    go_to(profile, thread->site);
    profile->line->time.calls++;
}

void arch_profile_leave(const arch_thread *thread)
{
    arch_node *node = thread->node;
    bool has_work = node->ready.root && !node->sole_thread;
    change(node, arch_list_empty(&node->threads) ? ARCH_ENDED
                 : has_work                      ? ARCH_AWAITING_CORE
                                                 : ARCH_AWAITING_NODE);
}

/* Of all the threads that were waiting, the wait goes to the line of the one that ends it. */
void arch_profile_wake(const arch_thread *thread)
{
    arch_node *node = thread->node;
    bool was_running =
        arch_running && arch_running->node == node && arch_running->state == ARCH_THREAD_RUNNING;
    bool was_ready = node->ready.root && !node->sole_thread;
    if (was_running || was_ready || thread->suspended ||
        (node->sole_thread && node->sole_thread != thread))
        return;
    go_to(node->profile, thread->site);
    change(node, ARCH_AWAITING_CORE);
}

void arch_profile_resume(const arch_thread *thread)
{
    go_to(thread->node->profile, thread->site);
    change(thread->node, ARCH_COMPUTING);
}
