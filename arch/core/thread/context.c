#include "arch/core/thread/context_impl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define WITH_ASAN
#include <sanitizer/asan_interface.h>
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define WITH_TSAN
#include <sanitizer/tsan_interface.h>
#endif
#if __has_include(<valgrind/valgrind.h>)
#define WITH_VALGRIND
#include <valgrind/valgrind.h>
#endif

/* ---- What the sanitizers are told ---- */

#ifdef WITH_ASAN
static _Thread_local arch_context *just_left;
#endif

static inline void announce_departure(arch_context *from, arch_context *to, void **fake_stack)
{
    (void)from, (void)to, (void)fake_stack;
#ifdef WITH_ASAN
    just_left = from;
    __sanitizer_start_switch_fiber(fake_stack, to->low, to->size);
#endif
#ifdef WITH_TSAN
    from->tsan_fiber = __tsan_get_current_fiber();
#endif
}

static inline void announce_arrival(void *fake_stack)
{
    (void)fake_stack;
#ifdef WITH_ASAN
    /* This is also how the bounds of a pthread's own stack become known. */
    const void *low = NULL;
    __sanitizer_finish_switch_fiber(fake_stack, &low, &just_left->size);
    just_left->low = (char *)low;
#endif
}

/* Frames that never returned leave their marks behind. */
static void forget_frames(arch_context *context)
{
    (void)context;
#ifdef WITH_ASAN
    if (context->entry)
        __asan_unpoison_memory_region(context->low, context->size);
#endif
#ifdef WITH_TSAN
    if (context->tsan_fiber)
        __tsan_destroy_fiber(context->tsan_fiber);
    context->tsan_fiber = NULL;
#endif
}

static void begin(arch_context *context)
{
    announce_arrival(NULL);
    context->entry();
}

/* ---- The registers ---- */

#ifdef ARCH_USE_UCONTEXT

static _Thread_local arch_context *entering;

static void begin_entering(void)
{
    begin(entering);
}

static void lay_first_frame(arch_context *context)
{
    getcontext(&context->registers);
    context->registers.uc_stack = (stack_t){.ss_sp = context->low, .ss_size = context->size};
    context->registers.uc_link = NULL;
    makecontext(&context->registers, begin_entering, 0);
}

static inline void swap_registers(arch_context *from, arch_context *to)
{
    entering = to;
    swapcontext(&from->registers, &to->registers);
}

#else

#if (defined(__CET__) && __CET__ & 2) || defined(__ARM_FEATURE_GCS_DEFAULT)
#error "arch_swap keeps no shadow stack, so this file must not be marked as safe for one"
#endif

/* arch_swap pushes a saved_frame, exchanges stack pointers and pops the other one. A new thread's
 * frame returns to arch_trampoline, which calls function(argument) as the outermost frame. The
 * floating-point mode belongs to the thread, but is slow to load and so only loaded if it differs.
 */
void arch_swap(void **save, void *load);
void arch_trampoline(void);

#define FUNCTION(name) ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"

/* clang-format off */
#if defined(__x86_64__)

typedef struct {
    uint32_t mxcsr;
    uint16_t x87_control;
    uint64_t r15, r14;
    void (*function)(arch_context *); /* r13 */
    arch_context *argument;           /* r12 */
    uint64_t rbx, rbp;
    void (*resume)(void);
} saved_frame;

__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION("arch_swap")
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; push %rax\n"
        "    stmxcsr (%rsp); fnstcw 4(%rsp)\n"
        "    mov (%rsp), %eax; movzwl 4(%rsp), %edx\n"
        "    mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "    xor (%rsp), %eax; and $0xffc0, %eax\n" /* the low bits are flags, not the mode */
        "    xor 4(%rsp), %dx; or %edx, %eax; jnz 2f\n"
        "1:  pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        "2:  ldmxcsr (%rsp); fldcw 4(%rsp); jmp 1b\n"
        ".size arch_swap, .-arch_swap\n"
        FUNCTION("arch_trampoline")
        "    .cfi_startproc; .cfi_undefined rip\n"
        "    mov %r12, %rdi; call *%r13; ud2\n"
        "    .cfi_endproc\n"
        ".size arch_trampoline, .-arch_trampoline\n.popsection\n");

static void inherit_mode(saved_frame *frame)
{
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(frame->mxcsr), "=m"(frame->x87_control));
}

#else

typedef struct {
    void (*function)(arch_context *); /* x19 */
    arch_context *argument;           /* x20 */
    uint64_t x21_to_x29[9];
    void (*resume)(void);             /* x30 */
    double d8_to_d15[8];
    uint64_t fpcr, padding;
} saved_frame;

__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION("arch_swap")
        "    stp x19, x20, [sp, #-176]!; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
        "    stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
        "    stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]\n"
        "    stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "    mrs x2, fpcr; str x2, [sp, #160]\n"
        "    mov x3, sp; str x3, [x0]; mov sp, x1\n"
        "    ldr x3, [sp, #160]; cmp x2, x3; b.eq 1f; msr fpcr, x3\n"
        "1:  ldp d14, d15, [sp, #144]; ldp d12, d13, [sp, #128]\n"
        "    ldp d10, d11, [sp, #112]; ldp d8, d9, [sp, #96]\n"
        "    ldp x29, x30, [sp, #80]; ldp x27, x28, [sp, #64]; ldp x25, x26, [sp, #48]\n"
        "    ldp x23, x24, [sp, #32]; ldp x21, x22, [sp, #16]; ldp x19, x20, [sp], #176\n"
        "    ret\n"
        ".size arch_swap, .-arch_swap\n"
        FUNCTION("arch_trampoline")
        "    .cfi_startproc; .cfi_undefined x30\n"
        "    mov x0, x20; blr x19; brk #0\n"
        "    .cfi_endproc\n"
        ".size arch_trampoline, .-arch_trampoline\n.popsection\n");

static void inherit_mode(saved_frame *frame)
{
    __asm__ volatile("mrs %0, fpcr" : "=r"(frame->fpcr));
}

#endif
/* clang-format on */

static void lay_first_frame(arch_context *context)
{
    /* Stacks that all began on a page boundary would compete for the same few sets of the cache. */
    size_t stagger = 64 * ((uintptr_t)context->low * 0x9E3779B97F4A7C15U >> 58);
    saved_frame *frame = (saved_frame *)(void *)(context->low + context->size - stagger) - 1;
    *frame = (saved_frame){.function = begin, .argument = context, .resume = arch_trampoline};
    inherit_mode(frame);
    context->saved = frame;
}

static inline void swap_registers(arch_context *from, arch_context *to)
{
    arch_swap(&from->saved, to->saved);
}

#endif

/* ---- Contexts ---- */

size_t arch_context_size(size_t usable)
{
    size_t page = 64 << 10; /* the largest in use */
    size_t most = SIZE_MAX / 2;
    return ((usable < most ? usable : most) + ARCH_STACK_RESERVE + page - 1) / page * page;
}

arch_status arch_context_create(size_t usable, arch_context **context)
{
    size_t size = arch_context_size(usable);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    char *guard = mmap(NULL, ARCH_STACK_GUARD + size, PROT_NONE, flags, -1, 0);
    *context = NULL;
    if (guard != MAP_FAILED && !mprotect(guard + ARCH_STACK_GUARD, size, PROT_READ | PROT_WRITE))
        *context = calloc(1, sizeof **context);
    if (!*context) {
        int cause = errno;
        if (guard != MAP_FAILED)
            munmap(guard, ARCH_STACK_GUARD + size);
        return ARCH_FAIL(ARCH_ENOMEM,
                         "out of stacks: cannot map another of %zu bytes (%s); each thread takes "
                         "two of the mappings that vm.max_map_count allows, and address space "
                         "(ulimit -v): use fewer nodes or threads, or a smaller ARCH_STACK",
                         usable, strerror(cause));
    }
    **context = (arch_context){.low = guard + ARCH_STACK_GUARD, .size = size};
#ifdef MADV_NOHUGEPAGE
    madvise((*context)->low, size, MADV_NOHUGEPAGE); /* or the first touch could cost 2 MiB */
#endif
#ifdef WITH_VALGRIND
    (*context)->valgrind_id = VALGRIND_STACK_REGISTER((*context)->low, (*context)->low + size);
#endif
    return ARCH_OK;
}

void arch_context_destroy(arch_context *context)
{
    if (!context)
        return;
    forget_frames(context);
#ifdef WITH_VALGRIND
    VALGRIND_STACK_DEREGISTER(context->valgrind_id);
#endif
    munmap(context->low - ARCH_STACK_GUARD, ARCH_STACK_GUARD + context->size);
    free(context);
}

void arch_context_prepare(arch_context *context, void (*entry)(void))
{
    forget_frames(context);
#ifdef WITH_TSAN
    context->tsan_fiber = __tsan_create_fiber(0);
#endif
    context->entry = entry;
    lay_first_frame(context);
}

void arch_context_switch(arch_context *from, arch_context *to, bool forever)
{
    void *fake_stack = NULL;
    announce_departure(from, to, forever ? NULL : &fake_stack);
#ifdef WITH_TSAN
    __tsan_switch_to_fiber(to->tsan_fiber, 0); /* here, since no function may return in between */
#endif
    swap_registers(from, to);
    announce_arrival(fake_stack);
}
