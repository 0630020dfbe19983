/* Memory with one copy in each address space. */
#include "nn/base/base_impl.h"

arch_status nn_copies_create(nn_copies *copies, size_t bytes)
{
    arch_node *node = arch_self();
    int id = arch_node_id(node);
    arch_segment *probe;
    *copies = (nn_copies){0};
    ARCH_TRY(arch_segment_create(node, 1, &probe));
    while (copies->holder < id && !arch_segment_direct(probe, copies->holder))
        copies->holder++;
    arch_segment_destroy(probe);

    ARCH_TRY(arch_segment_create(node, copies->holder == id ? bytes : 0, &copies->segment));
    copies->data = copies->holder == id ? arch_segment_local(copies->segment)
                                        : arch_segment_direct(copies->segment, copies->holder);
    for (int other = 0; other < arch_node_count(node); other++)
        copies->count += arch_segment_size(copies->segment, other) > 0;
    return ARCH_OK;
}

void nn_copies_publish(const nn_copies *copies, const void *first, size_t bytes)
{
    if (copies->count == 1 || bytes == 0)
        return;
    size_t offset = (size_t)((const char *)first - (const char *)copies->data);
    int nodes = arch_node_count(arch_self());
    /* Each starts with its neighbour, so that they do not all write to one node at once. */
    for (int step = 1; step < nodes; step++) {
        int node = (copies->holder + step) % nodes;
        if (arch_segment_size(copies->segment, node) > 0)
            arch_put(arch_at(copies->segment, node, offset), first, bytes);
    }
}
