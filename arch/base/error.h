/* Statuses and their messages. Each node has a record of its last failure; outside a run, each
 * thread of the operating system has one. */
#ifndef ARCH_BASE_ERROR_H
#define ARCH_BASE_ERROR_H

#include "arch/base/api.h"

ARCH_BEGIN_API

typedef enum {
    ARCH_OK,
    ARCH_EFAIL,        /* a failure that no other status describes */
    ARCH_EINVAL,       /* a bad option, setting or value */
    ARCH_ENOMEM,       /* out of memory or of stacks */
    ARCH_EIO,          /* a file cannot be opened, read or written */
    ARCH_EFORMAT,      /* a file's contents are wrong */
    ARCH_EUNSUPPORTED, /* this build, machine or version cannot do that, or read that file */
    ARCH_ENUMERIC,     /* divergence, or a singular matrix */
    ARCH_EINTERRUPTED, /* stopped on request */
    ARCH_ECLOSED,      /* the channel is closed */
    ARCH_EMISUSE,      /* the program broke a contract */
    ARCH_EDEADLOCK,    /* nodes wait and nothing can wake them */
    ARCH_EOVERFLOW     /* a thread overran its stack */
} arch_status;

/* The constant's name, such as "ARCH_EIO"; "an unknown status" if it is none. */
const char *arch_status_name(arch_status status);

/* The caller's last failure. The message is "" if there was none, and lasts until the next one.
 * After arch_run it starts with the node and, for misuse, the line; the cause is the message
 * without them. The node is where the failure arose, or -1. */
arch_status arch_error_status(void);
const char *arch_error_message(void);
const char *arch_error_cause(void);
int arch_error_node(void);

/* Records a failure. The arguments may include arch_error_message(). See ARCH_FAIL. */
void arch_error_set(arch_status status, const char *format, ...) ARCH_PRINTF(2);

/* What a failure tells a program, where its message is for people. Recording a failure clears it,
 * and it travels with the message through arch_agree and out of arch_run. */
typedef struct {
    int system_error; /* the errno of a failed write, such as EPIPE, or 0 */
    int code;         /* these two belong to the library that failed; see nn_error_remedy */
    size_t value;
} arch_error_detail;

/* The detail of the caller's last failure, which is all zero unless one was set. */
arch_error_detail arch_error_get_detail(void);

/* Adds a detail to the failure that the caller has just recorded. */
void arch_error_set_detail(arch_error_detail detail);

/* Records "cannot write what: reason" for an errno, with that detail. Returns ARCH_EIO, or
 * ARCH_ENOMEM for ENOMEM. */
arch_status arch_error_of_write(const char *what, int system_error);

/* Ends the run from any thread of any node: no node is resumed, and arch_run returns status with
 * this message. Outside a run there is nothing to return to: it prints the message and aborts. */
ARCH_NORETURN void arch_abort(arch_status status, const char *format, ...) ARCH_PRINTF(2);

/* Ends the run because function was given NULL for what; quotes the failure that may explain it.
 * See ARCH_REQUIRE. */
ARCH_NORETURN void arch_abort_null(const char *function, const char *what);

ARCH_END_API

/* Records a failure and yields its status, which is evaluated twice. */
#define ARCH_FAIL(status, ...) (arch_error_set(status, __VA_ARGS__), (arch_status)(status))

/* Ends the run because the caller broke a contract. */
#define ARCH_MISUSE(...) arch_abort(ARCH_EMISUSE, __VA_ARGS__)

/* Ends the run if object is NULL, as it is when its creation failed. */
#define ARCH_REQUIRE(object) ((object) ? (void)0 : arch_abort_null(__func__, #object))

#define arch_abort(...) (ARCH_HERE, arch_abort(__VA_ARGS__))

#endif
