/* The report of a deadlock. Each rank describes its own nodes, and nodes whose descriptions are
 * the same share an entry. */
#include "arch/run/run_impl.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS_SHOWN = 24, ENTRY_SIZE = 4096 };

static const char RETURNED[] = " returned";

static void describe_thread(const arch_thread *thread, arch_text *text)
{
    thread->ops->introduce(thread, text);
    if (thread->state == ARCH_THREAD_BLOCKED) {
        arch_text_add(text, " waits ");
        thread->describe(thread->subject, text);
    } else {
        arch_text_add(text, " is suspended");
    }
    if (thread->site.file)
        arch_text_add(text, ", at %s:%d", thread->site.file, thread->site.line);
}

static void describe_node(arch_node *node, arch_text *text)
{
    if (arch_list_empty(&node->threads))
        arch_text_add(text, "%s", RETURNED);
    bool several = node->threads.next != node->threads.previous;
    int count = 0;
    ARCH_EACH (at, &node->threads) {
        if (++count > MOST_THREADS_SHOWN)
            continue;
        arch_text_add(text, several ? "\n    " : " ");
        describe_thread(ARCH_OWNER(at, arch_thread, in_node), text);
    }
    if (count > MOST_THREADS_SHOWN)
        arch_text_add(text, "\n    and %d more threads", count - MOST_THREADS_SHOWN);
    if (arch_private_holds_writes(node))
        arch_text_add(text,
                      "\n    its last puts or accumulates are not visible without arch_fence");
}

/* The entries of all ranks, each a node's number and its description, ended by a zero byte. */
static char *pool_entries(arch_machine *machine, size_t *bytes)
{
    char *own = arch_alloc(NULL, (size_t)machine->hosted, ENTRY_SIZE);
    size_t used = 0;
    for (int i = 0; own && i < machine->hosted; i++) {
        arch_text entry = arch_text_in(own + used, ENTRY_SIZE);
        arch_text_add(&entry, "%d", machine->nodes[i].id);
        describe_node(&machine->nodes[i], &entry);
        used += entry.length + 1;
    }
    char *all = arch_transport_pool(machine->transport, own, used, bytes);
    arch_free(own);
    return all;
}

/* Lists the nodes with this description, and strikes them off. Returns how many there are. */
static int take_alike(const char **descriptions, int count, const char *description, int *alike)
{
    int found = 0;
    for (int id = 0; id < count; id++) {
        if (descriptions[id] && strcmp(descriptions[id], description) == 0) {
            descriptions[id] = NULL;
            alike[found++] = id;
        }
    }
    return found;
}

static void write_report(const char **descriptions, int count, int *alike, arch_text *report)
{
    int found = take_alike(descriptions, count, RETURNED, alike);
    if (found) {
        arch_text_add_nodes(report, alike, found);
        arch_text_add(report, " returned while others wait");
    } else {
        arch_text_add(report, "every thread waits, and none can go on");
    }
    int untold = count - found;
    for (int id = 0; id < count; id++) {
        const char *description = descriptions[id];
        if (!description)
            continue;
        if (report->length + strlen(description) + 256 > report->size)
            break;
        found = take_alike(descriptions, count, description, alike);
        untold -= found;
        arch_text_add(report, "\n  ");
        arch_text_add_nodes(report, alike, found);
        arch_text_add(report, ":%s", description);
    }
    if (untold)
        arch_text_add(report, "\n  and %d more nodes", untold);
}

void arch_deadlock_explain(arch_machine *machine)
{
    arch_text report = arch_text_in(machine->failure.message, sizeof machine->failure.message);
    arch_text_add(&report, "deadlock: ");
    size_t bytes = 0;
    char *entries = pool_entries(machine, &bytes);
    const char **descriptions = arch_alloc(NULL, (size_t)machine->node_count, sizeof(char *));
    int *alike = arch_alloc(NULL, (size_t)machine->node_count, sizeof(int));
    if (entries && descriptions && alike) {
        for (char *at = entries; at < entries + bytes; at += strlen(at) + 1) {
            long id = strtol(at, &at, 10);
            descriptions[id] = at;
        }
        write_report(descriptions, machine->node_count, alike, &report);
    } else {
        arch_text_add(&report, "there is no memory left to say more");
    }
    arch_free(alike);
    arch_free(descriptions);
    arch_free(entries);
}
