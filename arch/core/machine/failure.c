/* The failure that ends a run. */
#include "arch/core/model/account_impl.h"

#include <signal.h>
#include <stdio.h>

void arch_machine_stop(arch_machine *machine)
{
    atomic_store(&machine->stopped, true);
    for (int i = 0; i < machine->worker_count; i++)
        arch_worker_rouse(&machine->workers[i]);
}

void arch_trap(const arch_failure *failure)
{
    (void)fprintf(stderr, "ARCH_TRAP: %s\n", failure->message);
    (void)raise(SIGTRAP);
}

static void fail(arch_machine *machine, arch_status status, int node, const arch_site *site,
                 arch_error_detail detail, const char *format, va_list arguments)
{
    if (atomic_exchange(&machine->failed, true))
        return;
    arch_failure *failure = &machine->failure;
    arch_text text = arch_text_in(failure->message, sizeof failure->message);
    if (node != ARCH_NONE && site && site->file)
        arch_text_add(&text, "node %d at %s:%d: ", node, site->file, site->line);
    else if (node != ARCH_NONE)
        arch_text_add(&text, "node %d: ", node);
    failure->status = status;
    failure->node = node;
    failure->detail = detail;
    failure->cause = text.length;
    arch_text_add_list(&text, format, arguments);
    /* A deadlock has no message yet, and traps once it has been explained. */
    if (machine->options.trap == ARCH_ON && text.length)
        arch_trap(failure);
    arch_machine_stop(machine);
}

void arch_machine_fail(arch_machine *machine, arch_status status, int node, const arch_site *site,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(machine, status, node, site, (arch_error_detail){0}, format, arguments);
    va_end(arguments);
}

ARCH_PRINTF(3)
static void fail_like(arch_machine *machine, const arch_failure *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(machine, model->status, model->node, NULL, model->detail, format, arguments);
    va_end(arguments);
}

void arch_machine_pass_on(arch_machine *machine, const arch_failure *failure)
{
    fail_like(machine, failure, "%s", failure->message);
}

static arch_failure *record_of_node(int *node)
{
    if (!arch_running)
        return NULL;
    *node = arch_running->node->id;
    return arch_running->node->failure;
}

static void abort_run(arch_status status, const char *format, va_list arguments)
{
    arch_thread *self = arch_running;
    if (!self)
        return;
    fail(self->node->machine, status, self->node->id, &self->site, (arch_error_detail){0}, format,
         arguments);
    arch_leave();
}

const arch_error_ops arch_errors_of_nodes = {record_of_node, abort_run};

void arch_mark(const char *file, int line)
{
    arch_thread *self = arch_running;
    if (!self)
        return;
    bool has_profile = self->node->profile != NULL;
    self->site = (arch_site){file, line};
    if (has_profile)
        arch_profile_mark(self);
}
