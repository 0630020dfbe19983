/* The life of a thread, and the plain threads that run a function. */
#include "arch/core/model/model.h"
#include "arch/core/transport/transport_impl.h"

#include <math.h>
#include <stdio.h>

enum { MOST_SPARE_CONTEXTS = 64 };

/* ---- Every kind of thread ---- */

static arch_status obtain_context(arch_worker *worker, size_t stack, arch_context **context)
{
    for (arch_context **at = &worker->spare_contexts; *at; at = &(*at)->next) {
        if ((*at)->size == arch_context_size(stack)) {
            *context = *at;
            *at = (*at)->next;
            worker->spare_count--;
            return ARCH_OK;
        }
    }
    return arch_context_create(stack, context);
}

/* The caller may still be running on context, so it is another that makes room. */
static void keep_context(arch_worker *worker, arch_context *context)
{
    if (worker->spare_count == MOST_SPARE_CONTEXTS) {
        arch_context *surplus = worker->spare_contexts;
        worker->spare_contexts = surplus->next;
        worker->spare_count--;
        arch_context_destroy(surplus);
    }
    context->next = worker->spare_contexts;
    worker->spare_contexts = context;
    worker->spare_count++;
}

void arch_thread_discard(arch_thread *thread)
{
    arch_list_remove(&thread->in_node);
    keep_context(thread->node->worker, thread->context);
}

static void live(void)
{
    arch_thread *self = arch_running;
    arch_node *node = self->node;
    arch_status status = self->ops->run(self);
    if (status != ARCH_OK) {
        char buffer[256];
        arch_text who = arch_text_in(buffer, sizeof buffer);
        self->ops->introduce(self, &who);
        arch_machine_pass_on(node->machine, arch_explained_failure(status, who.start));
        arch_leave();
    }
    arch_settle(node);
    arch_requests_check_thread(self);
    arch_thread_discard(self);
    if (arch_list_empty(&node->threads) && atomic_fetch_sub(&node->machine->nodes_running, 1) == 1)
        node->machine->transport->ops->nodes_ended(node->machine->transport);
    self->state = ARCH_THREAD_ENDED;
    arch_reschedule();
}

arch_status arch_thread_init(arch_thread *thread, const arch_thread_ops *ops, arch_node *node,
                             size_t stack, int priority)
{
    ARCH_TRY(obtain_context(node->worker, stack ? stack : ARCH_THREAD_STACK, &thread->context));
    arch_context_prepare(thread->context, live);
    thread->ops = ops;
    thread->node = node;
    thread->priority = priority;
    thread->state = ARCH_THREAD_BLOCKED;
    if (arch_running)
        thread->site = arch_running->site;
    arch_list_append(&node->threads, &thread->in_node);
    return ARCH_OK;
}

static arch_thread *enter_for(const arch_thread *thread)
{
    ARCH_REQUIRE(thread);
    return arch_enter(thread->node);
}

arch_thread *arch_thread_self(arch_node *node)
{
    return arch_enter(node);
}

void(arch_thread_suspend)(arch_thread *thread)
{
    arch_thread *self = enter_for(thread);
    thread->suspended = true;
    if (thread == self) {
        self->state = ARCH_THREAD_HELD;
        arch_reschedule();
    }
}

void(arch_thread_resume)(arch_thread *thread)
{
    enter_for(thread);
    thread->suspended = false;
    if (thread->state == ARCH_THREAD_HELD) {
        thread->state = ARCH_THREAD_BLOCKED;
        arch_wake(thread);
    }
}

void(arch_thread_set_priority)(arch_thread *thread, int priority)
{
    enter_for(thread);
    thread->priority = priority;
    if (thread->state == ARCH_THREAD_READY)
        arch_requeue(thread);
}

int arch_thread_priority(const arch_thread *thread)
{
    ARCH_REQUIRE(thread);
    return thread->priority;
}

static void describe_sleep(const void *subject, arch_text *text)
{
    (void)subject;
    arch_text_add(text, "for the end of a sleep");
}

void(arch_sleep)(arch_node *node, double seconds)
{
    arch_enter(node);
    if (isnan(seconds))
        ARCH_MISUSE("cannot sleep for NaN seconds");
    double deadline = arch_clock(node) + seconds;
    node->worker->sleepers++;
    do
        arch_block_until(deadline, describe_sleep, NULL);
    while (arch_clock(node) < deadline);
    node->worker->sleepers--;
}

/* ---- Plain threads ---- */

static arch_status plain_run(arch_thread *thread)
{
    arch_plain_thread *self = (arch_plain_thread *)thread;
    return self->body(thread->node, self->arg);
}

static void plain_ended(arch_thread *thread)
{
    if (thread->joiner)
        arch_wake(thread->joiner);
}

static void plain_introduce(const arch_thread *thread, arch_text *text)
{
    const arch_plain_thread *self = (const arch_plain_thread *)thread;
    if (self->name[0])
        arch_text_add(text, "thread %s", self->name);
    else if (self->number)
        arch_text_add(text, "thread %u", self->number);
    else
        arch_text_add(text, "the body");
}

const arch_thread_ops arch_plain_ops = {plain_run, plain_ended, plain_introduce};

static arch_status create_plain(arch_node *node, arch_body *body, void *arg,
                                const arch_thread_options *options, arch_thread **thread)
{
    arch_plain_thread *self = arch_alloc(node, 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    arch_status status =
        arch_thread_init(&self->base, &arch_plain_ops, node, options->stack, options->priority);
    if (status != ARCH_OK) {
        arch_free(self);
        return status;
    }
    self->body = body;
    self->arg = arg;
    self->number = node->threads_made++;
    if (options->name)
        (void)snprintf(self->name, sizeof self->name, "%s", options->name);
    self->base.suspended = options->suspended;
    arch_wake(&self->base);
    *thread = &self->base;
    return ARCH_OK;
}

arch_status arch_thread_create_main(arch_node *node, arch_body *body, void *arg)
{
    arch_thread_options options = {.stack = node->machine->options.stack};
    arch_thread *thread;
    return create_plain(node, body, arg, &options, &thread);
}

arch_status(arch_thread_create)(arch_node *node, arch_body *body, void *arg,
                                const arch_thread_options *options, arch_thread **thread)
{
    static const arch_thread_options defaults;
    arch_enter(node);
    ARCH_REQUIRE(body);
    ARCH_REQUIRE(thread);
    *thread = NULL;
    return create_plain(node, body, arg, options ? options : &defaults, thread);
}

static void describe_join(const void *subject, arch_text *text)
{
    arch_text_add(text, "to join ");
    plain_introduce(subject, text);
}

void(arch_thread_join)(arch_thread *thread)
{
    arch_thread *self = enter_for(thread);
    if (thread == self)
        ARCH_MISUSE("a thread cannot join itself");
    if (thread->ops != &arch_plain_ops)
        ARCH_MISUSE("a process cannot be joined: its arch_par waits for it");
    if (thread->joiner)
        ARCH_MISUSE("another thread is already joining that one");
    thread->joiner = self;
    while (thread->state != ARCH_THREAD_ENDED)
        arch_block(describe_join, thread);
    arch_free(thread);
}
