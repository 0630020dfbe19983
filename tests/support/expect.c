/* Checks, and runs that check their outcome. */
#include "tests/support/test.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

enum { TEXT_SIZE = 2000, MOST_SANITIZED_NODES = 32, DEFAULT_NODES = 32 };

uint64_t test_seed(void)
{
    const char *value = getenv("TEST_SEED");
    return value ? strtoull(value, NULL, 10) : 0;
}

bool test_full(void)
{
    const char *value = getenv("TEST_FULL");
    return value && strcmp(value, "1") == 0;
}

bool test_thread_sanitized(void)
{
    return __has_feature(thread_sanitizer);
}

bool test_sanitized(void)
{
    return __has_feature(address_sanitizer) || test_thread_sanitized();
}

void test_abort(const char *file, int line, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    arch_abort(ARCH_EFAIL, "%s:%d: %s", file, line, text);
}

void test_expect_eq(const char *file, int line, const char *what, long long got, long long want)
{
    if (got != want)
        test_abort(file, line, "%s is %lld, not %lld", what, got, want);
}

void test_expect_near(const char *file, int line, const char *what, double got, double want,
                      double tolerance)
{
    if (got != want && !(fabs(got - want) <= tolerance))
        test_abort(file, line, "%s is %.17g, not %.17g within %.3g", what, got, want, tolerance);
}

/* Returns whether the outcome differs from the wanted one, and if so says how in text. */
static bool differs(arch_status got, arch_status want, const char *const *fragments,
                    char text[TEXT_SIZE])
{
    const char *message = got == ARCH_OK ? "no error" : arch_error_message();
    if (got != want) {
        snprintf(text, TEXT_SIZE, "%s, not %s: %s", arch_status_name(got), arch_status_name(want),
                 message);
        return true;
    }
    for (; *fragments; fragments++)
        if (!strstr(message, *fragments)) {
            snprintf(text, TEXT_SIZE, "a message without \"%s\": %s", *fragments, message);
            return true;
        }
    return false;
}

void test_expect_status(const char *file, int line, const char *what, arch_status got,
                        arch_status want, const char *const *fragments)
{
    char text[TEXT_SIZE];
    if (differs(got, want, fragments, text))
        test_abort(file, line, "%s gave %s", what, text);
}

void test_assert_status(const char *file, int line, const char *what, arch_status got,
                        arch_status want, const char *const *fragments)
{
    char text[TEXT_SIZE];
    if (differs(got, want, fragments, text))
        _ck_assert_failed(file, line, "status", "%s gave %s", what, text);
}

static int node_count(const arch_options *options)
{
    if (!options->rows && !options->columns)
        return DEFAULT_NODES;
    return (options->rows ? options->rows : 1) * (options->columns ? options->columns : 1);
}

bool test_fit(arch_options *options)
{
    if (options->rows == ARCH_AUTO)
        return true;
    int nodes = node_count(options);
    if (nodes < arch_rank_count() || (test_sanitized() && nodes > MOST_SANITIZED_NODES))
        return false;
    if (test_thread_sanitized() && !options->workers)
        options->workers = nodes;
    return true;
}

bool test_run_at(const char *file, int line, const arch_options *options, arch_body *body,
                 void *arg, arch_status want, const char *const *fragments)
{
    arch_options fitted = options ? *options : (arch_options){0};
    if (!test_fit(&fitted))
        return false;
    char what[64];
    snprintf(what, sizeof what, "the run on %d nodes", node_count(&fitted));
    test_assert_status(file, line, what, arch_run(&fitted, body, arg), want, fragments);
    return true;
}
