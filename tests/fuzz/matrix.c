/* Matrices in Matrix Market and .npy files. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

static arch_status load(arch_node *node, void *input)
{
    spread_options cyclic = {.block_rows = 2, .block_columns = 1};
    spread_matrix *matrix;
    return spread_matrix_load(node, arch_node_id(node) == 0 ? fuzz_file(input, "") : "",
                              fuzz_text(input, "double") ? ARCH_DOUBLE : ARCH_FLOAT,
                              fuzz_text(input, "cyclic") ? &cyclic : NULL, &matrix);
}

arch_status fuzz_matrix(fuzz_input *input)
{
    arch_status status = fuzz_run(load, input);
    /* A few coordinates can stand for a vast matrix. */
    bool vast = status == ARCH_ENOMEM && strstr(arch_error_message(), "cannot load");
    return vast ? status : fuzz_verdict(status);
}
