/* Turning a stack overflow into a failure that names its node. */
#include "arch/core/machine/machine_impl.h"

#include <link.h>
#include <signal.h>
#include <unistd.h>

static ARCH_SHARED pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARCH_SHARED int watchers;
static ARCH_SHARED struct sigaction earlier;
static ARCH_SHARED struct {
    uintptr_t start, bytes;
} libc_code;

static void explain(const arch_thread *thread, arch_text *text)
{
    arch_text_add(text, "stack overflow in ");
    thread->ops->introduce(thread, text);
    arch_text_add(text,
                  ", which has %zu KiB; ARCH_STACK sizes the stack of a node's body, and the "
                  "option stack that of a thread or process",
                  (thread->context->size - ARCH_STACK_RESERVE) / (64 << 10) * 64);
}

void arch_overflow(void)
{
    char buffer[512];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    explain(arch_running, &text);
    arch_node *node = arch_running->node;
    arch_machine_fail(node->machine, ARCH_EOVERFLOW, node->id, NULL, "%s", buffer);
    arch_leave();
}

/* A thread that is abandoned inside malloc or printf keeps their lock, and the next caller would
 * hang. So the process has to die of the fault, and this is the only chance to say why. */
static void say_last_words(void)
{
    char buffer[512];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    arch_text_add(&text, "ARCH, inside the C library: node %d: ", arch_running->node->id);
    explain(arch_running, &text);
    arch_text_add(&text, "\n");
    ssize_t ignored = write(STDERR_FILENO, buffer, text.length);
    (void)ignored;
}

typedef struct {
    uintptr_t stack, instruction;
} position;

/* Where the running thread was at the fault. If that is not known, a place that proves nothing. */
static position position_in(const ucontext_t *registers)
{
    (void)registers;
#if defined(__linux__) && defined(__x86_64__)
    return (position){(uintptr_t)registers->uc_mcontext.gregs[REG_RSP],
                      (uintptr_t)registers->uc_mcontext.gregs[REG_RIP]};
#elif defined(__linux__) && defined(__aarch64__)
    return (position){registers->uc_mcontext.sp, registers->uc_mcontext.pc};
#else
    return (position){(uintptr_t)arch_running->context->low, 0};
#endif
}

/* Does what the system would have done without us. */
static void pass_on(int number, siginfo_t *info, void *registers)
{
    struct sigaction theirs = earlier;
    if (theirs.sa_handler == SIG_DFL || theirs.sa_handler == SIG_IGN) {
        /* A real fault happens again on return, at the instruction that a debugger should show. */
        sigaction(number, &theirs, NULL);
        if (info->si_code <= 0)
            (void)raise(number);
        return;
    }
    if (theirs.sa_flags & SA_RESETHAND)
        earlier = (struct sigaction){.sa_handler = SIG_DFL};
    if (!(theirs.sa_flags & SA_NODEFER))
        sigaddset(&theirs.sa_mask, number);
    pthread_sigmask(SIG_BLOCK, &theirs.sa_mask, NULL); /* until our handler returns */
    if (theirs.sa_flags & SA_SIGINFO)
        theirs.sa_sigaction(number, info, registers);
    else
        theirs.sa_handler(number);
}

static void on_fault(int number, siginfo_t *info, void *registers)
{
    if (arch_running && info->si_code > 0) {
        uintptr_t low = (uintptr_t)arch_running->context->low;
        uintptr_t guard = low - ARCH_STACK_GUARD;
        position at = position_in(registers);
        /* A frame that was compiled without probes can jump right over the guard. */
        if (at.stack < guard)
            arch_overflow();
        if ((uintptr_t)info->si_addr - guard < ARCH_STACK_GUARD || at.stack < low) {
            if (at.instruction - libc_code.start >= libc_code.bytes)
                arch_overflow();
            say_last_words();
            (void)signal(number, SIG_DFL);
            return;
        }
    }
    pass_on(number, info, registers);
}

static int find_libc_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(object->dlpi_name, "/libc.so") && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            libc_code.start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            libc_code.bytes = object->dlpi_phdr[i].p_memsz;
            return 1;
        }
    }
    return 0;
}

void arch_overflow_watch(void)
{
    /* After an overflow the handler never returns, so it must leave the signal unblocked. */
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    pthread_mutex_lock(&lock);
    if (watchers++ == 0) {
        dl_iterate_phdr(find_libc_code, NULL);
        sigaction(SIGSEGV, &ours, &earlier);
    }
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
