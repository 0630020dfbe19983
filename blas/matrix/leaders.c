#include "blas/matrix/matrix_impl.h"

/* Whether the node is the first of those that share its worker and its memory. */
static bool leads(arch_node *node)
{
    size_t workers = (size_t)arch_worker_count(node);
    int64_t *firsts = spread_alloc(node, workers * sizeof *firsts);
    for (size_t i = 0; i < workers; i++)
        firsts[i] = i == (size_t)arch_node_worker(node) ? arch_node_id(node) : ARCH_MAX_NODES;
    arch_allreduce(arch_local_team(node), firsts, firsts, workers, arch_min(ARCH_INT64));
    bool first = firsts[arch_node_worker(node)] == arch_node_id(node);
    arch_free(firsts);
    return first;
}

arch_team *spread_leaders(arch_node *node)
{
    static const char key = 0;
    struct {
        bool known;
        arch_team *team;
    } *kept = arch_local(node, &key, sizeof *kept);
    if (!kept->known) {
        arch_status status =
            arch_team_split(arch_world(node), leads(node) ? 0 : -1, 0, &kept->team);
        if (status != ARCH_OK)
            arch_abort(status, "%s", arch_error_message());
        kept->known = true;
    }
    return kept->team;
}
