/* Turning a stack overflow into a failure that names its node. */
#include "arch/machine/machine_impl.h"

#include <signal.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int watchers;
static struct sigaction earlier;

void arch_overflow(void)
{
    arch_thread *self = arch_running;
    arch_node *node = self->node;
    char buffer[256];
    arch_text who = arch_text_in(buffer, sizeof buffer);
    self->ops->introduce(self, &who);
    arch_machine_fail(node->machine, ARCH_EOVERFLOW, node->id, NULL,
                      "stack overflow in %s, which has %zu KiB; ARCH_STACK sizes the stack of a "
                      "node's body, and the option stack that of a thread or process",
                      who.start, (self->context->size - ARCH_STACK_RESERVE) / (64 << 10) * 64);
    arch_leave();
}

/* The stack pointer at the fault; where that is not known, the address at fault. */
static uintptr_t stack_pointer(const ucontext_t *registers, uintptr_t fault)
{
    (void)registers, (void)fault;
#if defined(__linux__) && defined(__x86_64__)
    return (uintptr_t)registers->uc_mcontext.gregs[REG_RSP];
#elif defined(__linux__) && defined(__aarch64__)
    return registers->uc_mcontext.sp;
#else
    return (uintptr_t)arch_running->context->low;
#endif
}

static void on_fault(int number, siginfo_t *info, void *registers)
{
    if (arch_running && info->si_code > 0) {
        uintptr_t low = (uintptr_t)arch_running->context->low;
        uintptr_t fault = (uintptr_t)info->si_addr;
        /* A frame that was compiled without probes can jump right over the guard. */
        if ((fault < low && low - fault <= ARCH_STACK_GUARD) ||
            stack_pointer(registers, fault) < low)
            arch_overflow();
    }
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        /* A real fault happens again on return, at the instruction that a debugger should show. */
        sigaction(number, &earlier, NULL);
        if (info->si_code <= 0)
            (void)raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, registers);
    } else {
        earlier.sa_handler(number);
    }
}

void arch_overflow_watch(void)
{
    /* After an overflow the handler never returns, so it must leave the signal unblocked. */
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    pthread_mutex_lock(&lock);
    if (watchers++ == 0)
        sigaction(SIGSEGV, &ours, &earlier);
    pthread_mutex_unlock(&lock);
}

void arch_overflow_unwatch(void)
{
    struct sigaction current;
    pthread_mutex_lock(&lock);
    if (--watchers == 0 && !sigaction(SIGSEGV, NULL, &current) && current.sa_sigaction == on_fault)
        sigaction(SIGSEGV, &earlier, NULL);
    pthread_mutex_unlock(&lock);
}
