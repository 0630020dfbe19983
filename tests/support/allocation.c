/* Allocations that fail on request. A program's own malloc takes the place of the C library's, so
 * the calls inside other libraries and stdio come here too. The linker's --wrap sends the project's
 * calls of mmap and pthread_create here, and leaves MPI's alone. */
#include "tests/support/allocation.h"

#include "arch/arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

/* The loader allocates before a sanitizer is ready. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define EARLY __attribute__((disable_sanitizer_instrumentation, no_sanitize("address")))
#else
#define EARLY __attribute__((no_sanitize("address", "thread")))
#endif
#define REPLACEMENT EARLY __attribute__((visibility("default")))

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *memory, size_t size);
void *__real_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset);
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset);
int __real_pthread_create(pthread_t *id, const pthread_attr_t *how, void *body(void *), void *arg);
int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *how, void *body(void *), void *arg);

static ARCH_SHARED atomic_long countdown;
static ARCH_SHARED atomic_bool lasting;

/* A sanitizer allocates as it sets a pthread up, and cannot bear a failure there. */
static _Thread_local bool takes_part;

bool test_fail_allocation(long nth)
{
    takes_part = true;
    atomic_store(&lasting, false);
    return atomic_exchange(&countdown, nth) <= 0;
}

void test_fail_allocations_from(long nth)
{
    test_fail_allocation(nth);
    atomic_store(&lasting, true);
}

EARLY static bool refuse(void)
{
    if (!takes_part)
        return false;
    long left = atomic_load_explicit(&countdown, memory_order_relaxed);
    if (left > 0)
        left = atomic_fetch_sub(&countdown, 1);
    if (left != 1 && !(left <= 0 && atomic_load_explicit(&lasting, memory_order_relaxed)))
        return false;
    errno = ENOMEM;
    return true;
}

/* libarchive does not survive the lack of a few bytes for its own records. Its buffers and those
 * of the decompressors are refused like any other. */
EARLY static bool refuse_to(const void *caller, size_t size)
{
    int before = errno;
    if (!refuse())
        return false;
    Dl_info in;
    bool spared = size < 4096 && dladdr(caller, &in) &&
                  (strstr(in.dli_fname, "/libarchive.") || strstr(in.dli_fname, "/liblzma."));
    errno = spared ? before : ENOMEM;
    return !spared;
}

#define REFUSE(size) refuse_to(__builtin_return_address(0), size)

REPLACEMENT void *malloc(size_t size)
{
    return REFUSE(size) ? NULL : REAL(malloc)(size);
}

REPLACEMENT void *calloc(size_t nmemb, size_t size)
{
    return REFUSE(nmemb * size) ? NULL : REAL(calloc)(nmemb, size);
}

REPLACEMENT void *realloc(void *ptr, size_t size)
{
    return REFUSE(size) ? NULL : REAL(realloc)(ptr, size);
}

/* A sanitizer's own does not call malloc. */
REPLACEMENT char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

/* Jansson's parser does not survive every failed allocation (see doc/limits.md), so a whole parse
 * counts as one. */
typedef void *json_parser(const char *text, size_t length, size_t flags, void *error);
json_parser json_loadb;

REPLACEMENT void *json_loadb(const char *text, size_t length, size_t flags, void *error)
{
    if (refuse())
        return NULL;
    bool took_part = takes_part;
    takes_part = false;
    json_parser *parse;
    *(void **)&parse = dlsym(RTLD_NEXT, "json_loadb");
    void *value = parse(text, length, flags, error);
    takes_part = took_part;
    return value;
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    return refuse() ? MAP_FAILED : __real_mmap(at, size, protection, flags, file, offset);
}

typedef struct {
    void *(*body)(void *);
    void *arg;
} beginning;

static void *begin(void *own)
{
    beginning b = *(beginning *)own;
    free(own);
    takes_part = true;
    return b.body(b.arg);
}

int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *how, void *body(void *), void *arg)
{
    beginning *b = malloc(sizeof *b);
    if (!b)
        return EAGAIN;
    *b = (beginning){body, arg};
    int error = __real_pthread_create(id, how, begin, b);
    if (error)
        free(b);
    return error;
}
