/* Stacks, and the switch between them. */
#ifndef ARCH_CORE_THREAD_CONTEXT_IMPL_H
#define ARCH_CORE_THREAD_CONTEXT_IMPL_H

#include "arch/base/error.h"

#if !defined(__ELF__) || !(defined(__x86_64__) || defined(__aarch64__))
#define ARCH_USE_UCONTEXT
#endif
#ifdef ARCH_USE_UCONTEXT
#include <ucontext.h>
#endif

enum {
    ARCH_STACK_GUARD = 64 << 10,
    /* Lies above the guard, beyond the size that was asked for. The runtime reports an overflow
     * rather than start a call down here, so it never faults while it holds a lock. */
    ARCH_STACK_RESERVE = 32 << 10
};

/* A stack and the registers of whoever last left it. One that is all zero stands for the stack of
 * the calling pthread. */
typedef struct arch_context {
    void *saved; /* the stack pointer, with the callee-saved registers on top */
    char *low;
    size_t size;
    void (*entry)(void);
    struct arch_context *next; /* among a worker's spare contexts */
    void *tsan_fiber;
    unsigned valgrind_id;
#ifdef ARCH_USE_UCONTEXT
    ucontext_t registers;
#endif
} arch_context;

/* The size of the context that arch_context_create makes for so many usable bytes. */
size_t arch_context_size(size_t usable);

/* Maps a stack, lazily and above a guard. Fails with ARCH_ENOMEM. */
arch_status arch_context_create(size_t usable, arch_context **context);
void arch_context_destroy(arch_context *context);

/* Makes the next switch to context call entry, which must not return. */
void arch_context_prepare(arch_context *context, void (*entry)(void));

/* Leaves from, the running context, for to. With forever, nobody will switch back. */
void arch_context_switch(arch_context *from, arch_context *to, bool forever);

#endif
