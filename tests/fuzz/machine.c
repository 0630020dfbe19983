/* Machine files, and the settings of the environment, which are parts such as "@@ARCH_GRID 2x2". */
#include "tests/fuzz/fuzz.h"

#include "arch/run/run_impl.h"
#include "blas/kernels/kernels_impl.h"

#include <stdio.h>
#include <unistd.h>

static const char *const variables[] = {"ARCH_GRID",    "ARCH_WORKERS", "ARCH_STACK",
                                        "ARCH_SHUFFLE", "ARCH_PRIVATE", "ARCH_STATS",
                                        "ARCH_TRAP",    "ARCH_MPI",     "ARCH_KERNEL"};
enum { VARIABLES = sizeof variables / sizeof *variables };

/* Swaps in a whole environment, since setenv keeps every value that it is ever given. */
static arch_status read_settings(const fuzz_input *input)
{
    char entries[VARIABLES][80], *list[VARIABLES + 1] = {0}, **usual = environ;
    for (size_t i = 0; i < VARIABLES; i++) {
        const char *value = fuzz_text(input, variables[i]);
        snprintf(list[i] = entries[i], sizeof entries[i], "%s=%s", variables[i],
                 value ? value : "");
    }
    environ = list;
    arch_options options = {0};
    const spread_kernels *kernels;
    arch_status status = arch_settings_resolve(&options);
    if (status == ARCH_OK)
        status = spread_kernels_for(options.kernel, ARCH_FLOAT, &kernels);
    environ = usual;
    FUZZ_CHECK(status != ARCH_OK || (options.rows * options.columns <= ARCH_MAX_NODES &&
                                     options.workers >= 0 && options.stack >= 64 << 10));
    return status;
}

static arch_status talk(arch_node *node, void *arg)
{
    (void)arg;
    char message[200] = "";
    arch_broadcast(arch_world(node), message, sizeof message, 0);
    arch_barrier(arch_world(node));
    FUZZ_CHECK(arch_clock(node) >= 0);
    return ARCH_OK;
}

static arch_status read_machine(fuzz_input *input)
{
    arch_model model;
    arch_status status = arch_model_load(fuzz_file(input, ""), &model);
    if (status != ARCH_OK)
        return status;
    char text[ARCH_MODEL_TEXT];
    FUZZ_CHECK(arch_model_format(&model, text, sizeof text) < sizeof text - 1);
    arch_options three = {.rows = 3, .stack = 256 << 10, .mpi = ARCH_OFF, .machine = &model};
    return arch_run(&three, talk, NULL);
}

arch_status fuzz_machine(fuzz_input *input)
{
    arch_status status = fuzz_verdict(read_settings(input));
    return status == ARCH_OK ? fuzz_verdict(read_machine(input)) : status;
}
