/* What every target expects of the calls that it makes. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fuzz_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: expected %s; the last failure was %s: %s\n", file, line, what,
            arch_status_name(arch_error_status()), arch_error_message());
    abort();
}

/* Inputs are small, so running out of memory means that a header was believed. */
arch_status fuzz_verdict(arch_status status)
{
    bool refused = status == ARCH_EFORMAT || status == ARCH_EINVAL || status == ARCH_ENUMERIC ||
                   status == ARCH_EUNSUPPORTED;
    FUZZ_CHECK(status == ARCH_OK || (refused && *arch_error_cause()));
    FUZZ_CHECK(status == ARCH_OK || !strpbrk(arch_error_message(), "\a\b\r\x1B"));
    return status;
}

arch_status fuzz_run(arch_body *body, fuzz_input *input)
{
    arch_options two = {.rows = 1, .columns = 2, .workers = 1, .stack = 256 << 10, .mpi = ARCH_OFF};
    return arch_run(&two, body, input);
}
