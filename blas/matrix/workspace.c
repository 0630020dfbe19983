#include "blas/matrix/matrix_impl.h"

void *spread_alloc(arch_node *node, size_t bytes)
{
    void *memory = arch_alloc(node, bytes, 1);
    if (!memory)
        arch_abort(ARCH_ENOMEM, "no room for %zu bytes of workspace", bytes);
    return memory;
}

void *spread_workspace(arch_node *node, size_t bytes)
{
    static const char key = 0;
    struct {
        void *memory;
        size_t bytes;
    } *kept = arch_local(node, &key, sizeof *kept);
    if (!kept->memory || kept->bytes < bytes) {
        arch_free(kept->memory);
        kept->memory = spread_alloc(node, bytes);
        kept->bytes = bytes;
    }
    return kept->memory;
}
