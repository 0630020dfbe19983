#include "arch/base/base_impl.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMED(constant) [constant] = #constant
static const char *const names[] = {
    NAMED(ARCH_OK),           NAMED(ARCH_EFAIL),   NAMED(ARCH_EINVAL),       NAMED(ARCH_ENOMEM),
    NAMED(ARCH_EIO),          NAMED(ARCH_EFORMAT), NAMED(ARCH_EUNSUPPORTED), NAMED(ARCH_ENUMERIC),
    NAMED(ARCH_EINTERRUPTED), NAMED(ARCH_ECLOSED), NAMED(ARCH_EMISUSE),      NAMED(ARCH_EDEADLOCK),
    NAMED(ARCH_EOVERFLOW)};
enum { STATUSES = sizeof names / sizeof *names };

const char *arch_status_name(arch_status status)
{
    return (size_t)status < STATUSES ? names[status] : "an unknown status";
}

static ARCH_SHARED pthread_key_t failure_key;
static ARCH_SHARED bool has_failure_key;

static void create_failure_key(void)
{
    has_failure_key = pthread_key_create(&failure_key, free) == 0;
}

/* The record of a pthread outside a run. It is too large to be thread-local: the library's
 * thread-locals are in the loader's static block, for speed, and dlopen has little room there.
 * The first pthread to ask needs no memory; a later one that gets none shares that record. */
static arch_failure *failure_of_pthread(void)
{
    static ARCH_SHARED arch_failure first;
    static ARCH_SHARED atomic_flag first_is_taken = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_first;
    if (is_first || !atomic_flag_test_and_set(&first_is_taken)) {
        is_first = true;
        return &first;
    }

    static ARCH_SHARED pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_failure_key);
    if (!has_failure_key)
        return &first;
    arch_failure *own = pthread_getspecific(failure_key);
    if (own)
        return own;
    own = calloc(1, sizeof *own);
    if (own && pthread_setspecific(failure_key, own) == 0)
        return own;
    free(own);
    return &first;
}

_Thread_local const arch_error_ops *arch_error_handler;

static arch_failure *failure_of_caller(int *node)
{
    *node = ARCH_NONE;
    arch_failure *failure = arch_error_handler ? arch_error_handler->record(node) : NULL;
    return failure ? failure : failure_of_pthread();
}

arch_failure *arch_own_failure(void)
{
    return failure_of_caller(&(int){0});
}

arch_status arch_error_status(void)
{
    return arch_own_failure()->status;
}

const char *arch_error_message(void)
{
    return arch_own_failure()->message;
}

const char *arch_error_cause(void)
{
    return arch_error_message() + arch_own_failure()->cause;
}

int arch_error_node(void)
{
    return arch_error_status() == ARCH_OK ? ARCH_NONE : arch_own_failure()->node;
}

void arch_error_set(arch_status status, const char *format, ...)
{
    char buffer[ARCH_MESSAGE_SIZE];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    arch_text_add_list(&text, format, arguments);
    va_end(arguments);
    /* Messages quote files, whose control characters a terminal would obey. */
    for (char *c = buffer; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == '\x7F')
            *c = '?';

    int node;
    arch_failure *failure = failure_of_caller(&node);
    failure->status = status;
    failure->node = node;
    failure->detail = (arch_error_detail){0};
    failure->cause = 0;
    memcpy(failure->message, buffer, text.length + 1);
}

arch_error_detail arch_error_get_detail(void)
{
    return arch_own_failure()->detail;
}

void arch_error_set_detail(arch_error_detail detail)
{
    arch_own_failure()->detail = detail;
}

arch_status arch_error_of_write(const char *what, int system_error)
{
    arch_status status = system_error == ENOMEM ? ARCH_ENOMEM : ARCH_EIO;
    arch_error_set(status, "cannot write %s: %s", what, strerror(system_error));
    arch_own_failure()->detail.system_error = system_error;
    return status;
}

arch_failure *arch_explained_failure(arch_status status, const char *who)
{
    if (arch_error_status() == status)
        return arch_own_failure();
    if ((size_t)status < STATUSES)
        arch_error_set(status, "%s returned %s", who, arch_status_name(status));
    else
        arch_error_set(status, "%s returned %d, which is no arch_status", who, (int)status);
    return arch_own_failure();
}

void(arch_abort)(arch_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (arch_error_handler)
        arch_error_handler->abort(status == ARCH_OK ? ARCH_EFAIL : status, format, arguments);
    (void)fputs("ARCH, outside a run: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void arch_abort_null(const char *function, const char *what)
{
    if (arch_error_status() == ARCH_OK)
        ARCH_MISUSE("%s was given NULL for %s", function, what);
    ARCH_MISUSE("%s was given NULL for %s, after this failure: %s", function, what,
                arch_error_message());
}
